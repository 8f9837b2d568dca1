"""Whether a cell could exist. In one that could not, a pass would mean nothing."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from pydantic import ValidationError

from cobot_test.core.errors import SettingError
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import first_problem
from cobot_test.subjects.cell.arrangement import arrangement_of
from cobot_test.subjects.cell.assembly import payload_radius, people_of
from cobot_test.subjects.cell.race_path import plan_legs
from cobot_test.subjects.cell.race_person import GRIP, reaching
from cobot_test.subjects.cell.race_route import carried_to
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.geometry import separation
from cobot_test.world.paper_scene import Scene, Spot
from cobot_test.world.people.plain_figure import BODY, HEIGHT
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.scene.solid import Block, Solid

SHORT_BY = 0.15  # m that may be left between the person's wrist and its place on the box
STEPS_OVER = 0.15  # m; a lower fixture is no obstacle
NOTICE = 0.5  # s that a system has at least, between a person's appearing and their being near
FASTEST_ROBOT = 1.0  # m/s; taken for the race, whose speed is a condition
STRIDE = 0.02  # m between the points at which the person's way is checked
_PARTS = {part.name: number for number, part in enumerate(BODY)}


def impossible(cell: CellSettings, scenario: Scenario) -> str | None:
    """Why the scenario cannot exist, or None if it can."""
    if arrangement_of(scenario) or not any("." in name for name in scenario.features):
        return None  # the campaign's own cell was checked when its file was read
    try:
        check_cell(cell.at(scenario))
    except ValidationError as error:
        return first_problem(error).message
    except SettingError as error:
        return error.message
    return None


def check_cell(cell: CellSettings) -> None:
    """Raises ``SettingError``."""
    if cell.is_race:
        check_scene(cell.scene)
        _check_way(cell)
    else:
        _ = cell.plan
    for name, script in people_of(cell)[1].items():
        if (enters := cell.people[name].enters) and (pose := script.pose(enters)):
            _check_entrance(cell, name, pose.capsules)


def check_arm(cell: CellSettings) -> None:
    """Raises unless the simulated arm follows its path and brakes as it should, all along it."""
    from cobot_test.world.simulators.tracking import check_tracking

    if not cell.is_race:
        check_tracking(cell.mounted, cell.plan, cell.robot.deceleration, cell.step)
    elif cell.robot.file is not None:
        tuned_at = None if cell.beyond_scene else cell.scene.posture
        legs = plan_legs(cell.scene)
        check_tracking(cell.mounted, legs, cell.robot.deceleration, cell.step, tuned_at)


def _check_entrance(cell: CellSettings, name: str, person: np.ndarray) -> None:
    """No system could stop for someone who appears out of nowhere beside a moving arm."""
    if cell.is_race:
        postures = np.concatenate([leg.joints[::10] for leg in plan_legs(cell.scene)])
        speed = FASTEST_ROBOT
    else:
        times = np.linspace(0, cell.plan.cycle_seconds, math.ceil(10 * cell.plan.cycle_seconds))
        postures, speed = np.array([cell.plan.joints_at(t) for t in times]), cell.plan.top_speed
    arm = Kinematics(cell.mounted, payload_radius(cell))
    room = min(separation(arm.capsules(joints), person) for joints in postures)
    needed = cell.zone.size(speed) + NOTICE * (cell.people[name].speed + speed) / 2
    if room < needed:
        raise SettingError(
            ("people", name, "start"),
            f"'{name}' would appear {room:.2f} m from the arm's path, where no system could stop "
            f"in time. Start them {needed:.2f} m or more from it, or remove 'enters'.",
        )


@lru_cache(maxsize=8)
def check_scene(scene: Scene) -> None:
    """Raises ``SettingError``."""
    plan_legs(scene)
    wrist = reaching(scene)[_PARTS["right_hand"], :3]
    if (short := math.dist(wrist, np.add(scene.box.centre, (0, 0, GRIP)))) > SHORT_BY:
        problem = f"the person's hand stays {short:.2f} m short of the box. Stand them nearer."
        raise SettingError(("person", "stand"), problem)
    for block in scene.fixtures:
        _refuse_if_crossed(scene, block.name, partial(_blocks, block))


def _check_way(cell: CellSettings) -> None:
    """As `check_scene` does for blocks, for the campaign's other fixtures."""
    blocks = {block.name for block in cell.scene.fixtures}
    for solid in cell.solids:
        if solid.name in cell.fixtures and solid.name not in blocks:
            _refuse_if_crossed(cell.scene, solid.name, partial(_covers, solid))


def _refuse_if_crossed(
    scene: Scene, fixture: str, in_the_way: Callable[[Spot, Spot, Scene], bool]
) -> None:
    way = (scene.person_start, *scene.person_via, scene.person_stand)
    walks = [(a, b, "via", "the person walks") for a, b in pairwise(way)]
    walks.append((way[-1], carried_to(scene), "carry_to", "the person carries the box"))
    for start, end, key, doing in walks:
        if in_the_way(start, end, scene):
            remedy = f"Lead them round it with person.{key}, or move it."
            problem = f"{doing} through the fixture '{fixture}'. {remedy}"
            raise SettingError(("person", key), problem)


def _covers(solid: Solid, start: Spot, end: Spot, scene: Scene) -> bool:
    import shapely

    from cobot_test.world.people.footprint import footprint

    floor = footprint(solid, HEIGHT * scene.person_scale)
    way = shapely.MultiPoint([start, end]).convex_hull
    return bool(shapely.dwithin(floor, way, scene.body[_PARTS["torso"]].radius))


def _blocks(block: Block, start: Spot, end: Spot, scene: Scene) -> bool:
    bottom, top = (block.centre[2] + side * block.size[2] / 2 for side in (-1, 1))
    if top < STEPS_OVER or bottom > HEIGHT * scene.person_scale:
        return False
    points = np.linspace(start, end, math.ceil(math.dist(start, end) / STRIDE) + 1)
    cos, sin = math.cos(block.yaw), math.sin(block.yaw)
    local = (points - block.centre[:2]) @ np.array([[cos, -sin], [sin, cos]])
    outside = np.maximum(np.abs(local) - np.divide(block.size[:2], 2), 0)
    return bool(np.hypot(*outside.T).min() < scene.body[_PARTS["torso"]].radius)
