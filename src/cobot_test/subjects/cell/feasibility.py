"""Whether a cell could exist. In one that could not, a pass would mean nothing."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
from pydantic import ValidationError

from cobot_test.core.errors import SettingError
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import first_problem
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.person import GRIP, reaching
from cobot_test.subjects.cell.route import carried_to
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.paper_scene import BODY, HEIGHT, Scene, Spot
from cobot_test.world.scene.solid import Block

SHORT_BY = 0.15  # m that may be left between the person's wrist and its place on the box
STEPS_OVER = 0.15  # m; a lower fixture is no obstacle
STRIDE = 0.02  # m between the points at which the person's way is checked
_PARTS = {part.name: number for number, part in enumerate(BODY)}


def impossible(cell: CellSettings, scenario: Scenario) -> str | None:
    """Why the scenario cannot exist, or None if it can."""
    if not any("." in name for name in scenario.features):
        return None  # the campaign's own scene was checked when its file was read
    try:
        check_scene(cell.at(scenario).scene)
    except ValidationError as error:
        return first_problem(error).message
    except SettingError as error:
        return error.message
    return None


@lru_cache(maxsize=8)
def check_scene(scene: Scene) -> None:
    """Raises ``SettingError``."""
    plan_legs(scene)
    wrist = reaching(scene)[_PARTS["right_hand"], :3]
    if (short := math.dist(wrist, np.add(scene.box.centre, (0, 0, GRIP)))) > SHORT_BY:
        problem = f"the person's hand stays {short:.2f} m short of the box. Stand them nearer."
        raise SettingError(("person", "stand"), problem)
    way = (scene.person_start, *scene.person_via, scene.person_stand)
    walks = [(a, b, "via", "the person walks") for a, b in pairwise(way)]
    walks.append((way[-1], carried_to(scene), "carry_to", "the person carries the box"))
    for start, end, key, doing in walks:
        for block in scene.fixtures:
            if _blocks(block, start, end, scene):
                remedy = f"Lead them round it with person.{key}, or move it."
                problem = f"{doing} through the fixture '{block.name}'. {remedy}"
                raise SettingError(("person", key), problem)


def _blocks(block: Block, start: Spot, end: Spot, scene: Scene) -> bool:
    bottom, top = (block.centre[2] + side * block.size[2] / 2 for side in (-1, 1))
    if top < STEPS_OVER or bottom > HEIGHT * scene.person_scale:
        return False
    points = np.linspace(start, end, math.ceil(math.dist(start, end) / STRIDE) + 1)
    cos, sin = math.cos(block.yaw), math.sin(block.yaw)
    local = (points - block.centre[:2]) @ np.array([[cos, -sin], [sin, cos]])
    outside = np.maximum(np.abs(local) - np.divide(block.size[:2], 2), 0)
    return bool(np.hypot(*outside.T).min() < scene.body[_PARTS["torso"]].radius)
