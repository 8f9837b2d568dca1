"""Maps of sight, drawn on the floor plan."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.blindspots.cycle import stretches_of
from cobot_test.subjects.cell.blindspots.geometry import empty
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.sight import Flags, Sight, SightMap, States, over_postures, worst
from cobot_test.world.drawing.floor_plan import FloorPlan
from cobot_test.world.drawing.style import INK, VIOLET, WHITE, Rgb, font
from cobot_test.world.poses import compose
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.sensors.scanner import Curtain
from cobot_test.world.workplace import Truth, Workplace

PANEL, GAP, TITLE, LINE = 400, 12, 32, 24
# Green is kept for where the system was tried, and noticed the person.
KEY: dict[Sight, tuple[Rgb, str]] = {
    Sight.HIDDEN: ((175, 20, 35), "Hidden from every sensor"),
    Sight.HIDDEN_AT_TIMES: ((240, 130, 135), "Hidden for part of the cycle"),
    Sight.MISSED: ((245, 175, 35), "In view, but the system missed them"),
    Sight.ERROR: ((150, 90, 200), "The try ended in an error"),
    Sight.IN_VIEW: ((190, 208, 232), "In view; nothing is known of the system"),
    Sight.PARTLY_TRIED: ((185, 222, 195), "Noticed, but not tried at every moment"),
    Sight.NOTICED: ((85, 170, 120), "Noticed by the system"),
    Sight.NO_ROOM: ((205, 205, 205), "No room for a person; not examined"),
}
DOTS = "Dots: within the protective distance at some time in the cycle"


def draw_sight(
    cell: CellSettings, conditions: Conditions, sight: SightMap, states: States, by: str
) -> Image.Image:
    """One plan for each ``posture``, or for each ``moment`` with the worst of the postures."""
    workplace = empty(cell, conditions)
    stretches = stretches_of(cell, conditions, sight.survey.moments)
    width, height = np.ptp(sight.places, axis=0) + sight.survey.spacing
    size = PANEL, round(PANEL * float(np.clip(height / width, 0.5, 1.5)))
    plan = FloorPlan(workplace, size, sight.places, sight.survey.spacing / 2)
    if by == "moment":
        layers = [
            (moment.words, over_postures(states[:, :, n]), sight.near.max(axis=1), stretch.truth)
            for n, (moment, stretch) in enumerate(zip(sight.moments, stretches, strict=True))
        ]
    else:
        layers = [
            (posture.capitalize(), worst(states[:, n], 1), sight.near[:, n], stretches[0].truth)
            for n, posture in enumerate(sight.postures)
        ]
    panels = []
    for title, shown, near, truth in layers:
        plan.clear()
        paint(plan, sight, shown, near)
        plan.fixtures(truth.poses)
        plan.bodies(truth)
        _mark_sensors(plan, workplace, truth)
        plan.axes()
        panels.append((title, plan.picture()))
    return _page(panels, {Sight(state) for layer in layers for state in np.unique(layer[1])})


def paint(plan: FloorPlan, sight: SightMap, states: States, near: Flags) -> None:
    """`states` and `near` have one entry for each place."""
    colours = [KEY[Sight(state)][0] for state in states]
    plan.squares(sight.places, sight.survey.spacing, colours)
    plan.dots(sight.places[near])


def draw_key(
    pen: ImageDraw.ImageDraw, at: tuple[int, int], width: int, shown: Iterable[Sight]
) -> int:
    """Returns the height that it took."""
    entries, columns = [KEY[state] for state in KEY if state in shown], max(width // 290, 1)
    for n, (colour, words) in enumerate(entries):
        x, y = at[0] + n % columns * (width // columns), at[1] + n // columns * LINE
        pen.rectangle((x, y, x + 16, y + 16), colour)
        pen.text((x + 23, y + 8), words, INK, font(13), "lm")
    rows = -(-len(entries) // columns)
    pen.text((at[0], at[1] + rows * LINE + 8), DOTS, INK, font(13), "lm")
    return (rows + 1) * LINE


def _mark_sensors(plan: FloorPlan, workplace: Workplace, truth: Truth) -> None:
    frames = Kinematics(workplace.robot).frames(truth.arm.joint_positions)
    for name, sensor in workplace.sensors.items():
        pose: Array = sensor.pose
        if isinstance(sensor, Curtain):
            plan.way(np.array([sensor.start, sensor.end]), VIOLET)
        elif sensor.link:
            link, offset = workplace.robot.frame(sensor.link)
            pose = compose(compose(frames[link], offset), pose)
        plan.mark(pose[:, 3], name, VIOLET)


def _page(panels: Sequence[tuple[str, Image.Image]], shown: set[Sight]) -> Image.Image:
    columns = min(len(panels), 3 if len(panels) in (5, 6, 9) else 4)
    height = panels[0][1].height + TITLE
    width, bottom = columns * (PANEL + GAP) + GAP, -(-len(panels) // columns) * height + GAP
    page = Image.new("RGB", (max(width, 440), bottom + (len(KEY) + 1) * LINE), WHITE)
    pen = ImageDraw.Draw(page)
    for n, (title, panel) in enumerate(panels):
        left, top = GAP + n % columns * (PANEL + GAP), TITLE + n // columns * height
        page.paste(panel, (left, top))
        pen.text((left, top - 9), title, INK, font(15), "ls")
    bottom += draw_key(pen, (GAP, bottom), width - 2 * GAP, shown)
    return page.crop((0, 0, page.width, bottom))
