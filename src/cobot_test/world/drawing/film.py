"""An episode as an animation: the cell and its zone, the camera's view, and what it all means."""

import textwrap
from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cobot_test.subjects.cell.phrases import MECHANISMS
from cobot_test.world.drawing.view import AMBER, RED, Rgb, View
from cobot_test.world.loop.trace import Trace
from cobot_test.world.safety.mechanisms import Look
from cobot_test.world.safety.monitor import AFTERMATH

WIDTH, HEIGHT, BANNER = 800, 420, 44
SCENE = (520, HEIGHT - BANNER)
CAMERA = (256, 192)
SIDE = SCENE[0] + 12  # the left edge of the right-hand column
INK: Rgb = (28, 35, 48)
GREEN: Rgb = (25, 125, 75)
MARK: Rgb = (0, 255, 120)
WHITE: Rgb = (255, 255, 255)
FRAME_SECONDS = 0.1
LEAD_FRAMES = 45  # at most, for all that comes before the last 2 s ahead of a hazard


def film(trace: Trace) -> Iterator[tuple[Image.Image, float]]:
    """Fast up to the failure, then in real time, with a pause where it begins and at the end."""
    cell = trace.cell
    view = View(cell.scene, SCENE, trace.clothing)
    first, last = trace.action[0], trace.action[-1]
    hazard = None if trace.hazard_time is None else round(trace.hazard_time / cell.tick)
    hazard = trace.breach[1] if trace.breach else hazard
    if hazard is not None:
        last = min(last, hazard + round(AFTERMATH / cell.tick))
    step = max(1, round(FRAME_SECONDS / cell.tick))
    slow = last if hazard is None else max(first, hazard - 20 * step)
    stride = max(step, -((first - slow) // LEAD_FRAMES))
    ticks = {*range(first, slow, stride), *range(slow, last, step), hazard or first, last}
    for tick in sorted(ticks):
        pace = stride / step if tick < slow else 1.0
        seconds = 2.5 if tick == last else 1.5 if tick == hazard else FRAME_SECONDS
        yield _picture(trace, view, tick, pace), seconds


def _picture(trace: Trace, view: View, tick: int, pace: float) -> Image.Image:
    snapshot, reading = trace.moments[tick]
    look = trace.looks[tick]
    moving = reading.speed >= trace.cell.oracle.still_speed
    picture = Image.new("RGB", (WIDTH, HEIGHT), WHITE)
    touching = trace.cell.mode == "pfl" and reading.distance < 0
    scene = view.draw(snapshot.state, reading.sizes, moving, touching)
    picture.paste(Image.fromarray(scene), (0, BANNER))
    picture.paste(_camera_view(trace, tick), (SIDE, BANNER + 28))
    pen = ImageDraw.Draw(picture)

    def write(
        x: float, y: float, text: str, size: int, colour: Rgb = INK, anchor: str = "lm"
    ) -> None:
        pen.text((x, y), text, colour, font(size), anchor)

    headline, colour = _headline(trace, tick, moving)
    pen.rectangle((0, 0, WIDTH, BANNER - 1), colour)
    write(12, BANNER / 2, headline, 19, WHITE)
    clock = f"{snapshot.time:.1f} s" + (f"  (x{pace:.0f})" if pace >= 1.5 else "")
    write(WIDTH - 12, BANNER / 2, clock, 16, WHITE, "rm")
    if trace.cell.mode != "pfl":
        pen.ellipse((12, HEIGHT - 24, 26, HEIGHT - 10), (239, 226, 200), AMBER, 2)
        write(32, HEIGHT - 17, "Safety zone: it grows with the arm's speed", 14)
    write(SIDE, BANNER + 15, "What the camera sees", 14)

    y = BANNER + CAMERA[1] + 44
    for label, value, colour in _status(look, reading.speed, reading.separation):
        write(SIDE, y, label, 14)
        write(WIDTH - 12, y, value, 14, colour, "rm")
        y += 21
    for line in textwrap.wrap(_why(trace, tick), 38, max_lines=3, placeholder=" ..."):
        write(SIDE, y + 6, line, 14, RED)
        y += 18
    return picture


def _why(trace: Trace, tick: int) -> str:
    if trace.breach and tick >= trace.breach[1]:
        return f"Required: {trace.cell.requirements[trace.breach[0]]}"
    if trace.hazard_time is not None and trace.moments[tick].snapshot.time >= trace.hazard_time:
        return f"Why: {MECHANISMS[trace.outcome.mechanism]}."
    return ""


def _headline(trace: Trace, tick: int, moving: bool) -> tuple[str, Rgb]:
    snapshot, reading = trace.moments[tick]
    began = trace.hazard_time is not None and snapshot.time >= trace.hazard_time
    if trace.breach and tick >= trace.breach[1]:
        name, broken = trace.breach[0], trace.moments[trace.breach[1]].snapshot.time
        return f"BROKEN at {broken:.1f} s: the requirement '{name}'", RED
    arm = "is working" if moving else "is stopped" if snapshot.due else "is idle"
    if trace.cell.mode == "pfl":
        if began:
            return f"HAZARD at {trace.hazard_time:.1f} s: contact above the speed limit", RED
        return f"The arm {arm}; the person is {max(reading.separation, 0):.2f} m from it", INK
    if began and moving and reading.distance < 0:
        return f"HAZARD: the arm moves with a person {-reading.distance:.2f} m inside its zone", RED
    if began:
        return f"HAZARD at {trace.hazard_time:.1f} s: the arm moved with a person in its zone", RED
    if reading.distance < 0:
        arm = "must brake" if moving else "stands still"
        return f"A person is inside the zone, and the arm {arm}", (170, 110, 0)
    return f"The arm {arm}; the person is {reading.distance:.2f} m from its zone", INK


def _status(look: Look | None, speed: float, separation: float) -> list[tuple[str, str, Rgb]]:
    lines = []
    if look and look.seen is not None:
        lines.append(
            ("Person", "detected", GREEN) if look.seen else ("Person", "NOT DETECTED", RED)
        )
    command = "none yet" if look is None else "STOP" if look.stop else "go"
    return [
        *lines,
        ("Command", command, INK),
        ("Arm speed", f"{speed:.2f} m/s", INK),
        ("Person to arm", f"{max(separation, 0):.2f} m", INK),
    ]


def _camera_view(trace: Trace, tick: int) -> Image.Image:
    sensors = next(s for s in trace.sensors[tick::-1] if s is not None)
    image = Image.fromarray(sensors.colour).resize(CAMERA, Image.Resampling.NEAREST)
    look, camera = trace.looks[tick], trace.cell.camera
    if look and look.detections is not None:
        pen = ImageDraw.Draw(image)
        tops = np.column_stack([look.detections[:, :3], np.ones(len(look.detections))])
        for u, v, depth in tops @ camera.projection.T:
            if depth > 0:
                x = (u / depth + 0.5) * CAMERA[0] / camera.width
                y = (v / depth + 0.5) * CAMERA[1] / camera.height
                pen.rectangle((x - 1, y - 1, x + 1, y + 1), MARK)
    return image


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
