"""One picture of a scenario, for checking a layout. No system under test is run."""

import numpy as np
from PIL import Image, ImageDraw

from cobot_test.core.arrays import Depth
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.person import Person, reaching
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.drawing.film import INK, RED, WHITE, font
from cobot_test.world.drawing.floor_plan import floor_plan
from cobot_test.world.drawing.view import View
from cobot_test.world.sensors.camera_faults import Lens
from cobot_test.world.simulators.simulator import Setup, Simulator

LARGE, SMALL = (582, 400), (384, 288)
GAP, TITLE = 12, 30


def draw_preview(cell: CellSettings, conditions: Conditions, simulator: Simulator) -> Image.Image:
    scene, clothing = cell.scene, cell.clothing(conditions)
    legs = plan_legs(scene)
    poses = (
        (legs[0].joints[0], Person(scene, conditions).capsules),
        (legs[scene.pick - 1].joints[-1], reaching(scene)),
    )
    frames = []
    for joints, person in poses:
        state, frame = simulator.reset(Setup(conditions.light, clothing, joints, person))
        frames.append(Lens(cell.camera, conditions, 0).deliver(frame) or frame)
    reach = 0.0 if cell.mode == "pfl" else cell.zone.size(conditions.robot_speed)
    onlooker = View(scene, LARGE, clothing).draw(state, np.full(len(state.arm), reach), False)
    zone = f", and the zone at {conditions.robot_speed:.2g} m/s" if reach else ""
    rows = {
        LARGE: {
            f"Both at the box{zone}": Image.fromarray(onlooker),
            "From above": floor_plan(scene, LARGE),
        },
        SMALL: {
            "The camera, at the start": Image.fromarray(frames[0].colour),
            "The camera, with both at the box": Image.fromarray(frames[1].colour),
            "Its depth image; red is no reading": _depth_picture(frames[1].depth),
        },
    }
    page = Image.new("RGB", (2 * LARGE[0] + 3 * GAP, LARGE[1] + SMALL[1] + 2 * TITLE + GAP), WHITE)
    pen, top = ImageDraw.Draw(page), TITLE
    for (width, height), pictures in rows.items():
        for column, (title, picture) in enumerate(pictures.items()):
            left, zoom = GAP + column * (width + GAP), min(np.divide((width, height), picture.size))
            fitted = round(picture.width * zoom), round(picture.height * zoom)
            page.paste(picture.resize(fitted, Image.Resampling.NEAREST), (left, top))
            pen.text((left, top - 9), title, INK, font(15), "ls")
        top += height + TITLE
    return page


def _depth_picture(depth: Depth) -> Image.Image:
    """Nearer is lighter."""
    read = np.isfinite(depth)
    picture = np.full((*depth.shape, 3), RED, np.uint8)
    if read.any():
        values = depth[read]
        picture[read] = (240 - 200 * (values - values.min()) / (np.ptp(values) or 1.0))[:, None]
    return Image.fromarray(picture)
