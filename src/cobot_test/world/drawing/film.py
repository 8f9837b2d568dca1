"""An episode as an animation: the cell and its zone, what the sensors see, and what it means."""

import math
import textwrap
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image, ImageDraw

from cobot_test.world.drawing import captions
from cobot_test.world.drawing.floor_plan import FloorPlan
from cobot_test.world.drawing.ink import AMBER, INK, RED, WHITE, Rgb, font
from cobot_test.world.drawing.tiles import camera_picture, fitted
from cobot_test.world.drawing.view import View, landmarks
from cobot_test.world.loop.trace import Trace
from cobot_test.world.safety.monitor import AFTERMATH
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.signals import CameraReading, Reading

WIDTH, HEIGHT, BANNER = 800, 420, 44
SCENE = (520, HEIGHT - BANNER)
TILE, TITLE, ACROSS = (256, 192), 28, 3
SIDE = SCENE[0] + 12  # the left edge of the right-hand column
MARK: Rgb = (0, 255, 120)
MOST_CAMERAS = 6
FRAME_SECONDS = 0.1
LEAD_FRAMES = 45  # at most, for all that comes before the last 2 s ahead of a hazard
IN_PICTURE = 2.5  # m from the arm, within which people are kept in the picture


def film(trace: Trace) -> Iterator[tuple[Image.Image, float]]:
    """Fast up to the failure, then in real time, with a pause where it begins and at the end."""
    tick_seconds, first, last = trace.rules.tick, trace.action[0], trace.action[-1]
    hazard = None if trace.hazard_time is None else round(trace.hazard_time / tick_seconds)
    hazard = trace.breach[1] if trace.breach else hazard
    if hazard is not None:
        last = min(last, hazard + round(AFTERMATH / tick_seconds))
    step = max(1, round(FRAME_SECONDS / tick_seconds))
    slow = last if hazard is None else max(first, hazard - 20 * step)
    stride = max(step, -((first - slow) // LEAD_FRAMES))
    ticks = sorted({*range(first, slow, stride), *range(slow, last, step), hazard or first, last})
    nearest = min(ticks, key=lambda tick: trace.moments[tick].reading.separation)
    studio = _Studio(trace, ticks, nearest if hazard is None else hazard)
    for tick in ticks:
        seconds = 2.5 if tick == last else 1.5 if tick == hazard else FRAME_SECONDS
        yield studio.picture(tick, stride / step if tick < slow else 1.0), seconds


class _Studio:
    def __init__(self, trace: Trace, ticks: list[int], key: int) -> None:
        self._trace, workplace = trace, trace.workplace
        truths = [trace.moments[tick].snapshot.truth for tick in ticks]
        shown = np.vstack([landmarks(truth, IN_PICTURE) for truth in truths])
        self._view = View(workplace, SCENE, shown, trace.moments[key].snapshot.truth)
        cameras = {n: s for n, s in workplace.sensors.items() if isinstance(s, Camera)}
        self._cameras = dict(list(cameras.items())[:MOST_CAMERAS])
        self._plan = FloorPlan(workplace, TILE, shown) if cameras != workplace.sensors else None
        if self._plan:
            self._plan.fixtures({})
            self._floor = self._plan.canvas

    def picture(self, tick: int, pace: float) -> Image.Image:
        trace = self._trace
        (snapshot, reading), rules = trace.moments[tick], trace.rules
        (title, tile), *others = self._tiles(tick).items()
        rows = math.ceil(len(others) / ACROSS)
        picture = Image.new("RGB", (WIDTH, HEIGHT + rows * (TILE[1] + TITLE + 6)), WHITE)
        pen = ImageDraw.Draw(picture)

        def write(x: float, y: float, text: str, size: int, ink: Rgb = INK, at: str = "lm") -> None:
            pen.text((x, y), text, ink, font(size), at)

        moving = captions.moving(trace, tick)
        touching = rules.mode == "pfl" and reading.distance < 0
        picture.paste(self._view.draw(snapshot.truth, reading.sizes, moving, touching), (0, BANNER))
        places = [
            (12 + n % ACROSS * 260, HEIGHT + n // ACROSS * (TILE[1] + TITLE + 6))
            for n in range(len(others))
        ]
        for (x, y), (name, shown) in zip(
            [(SIDE, BANNER), *places], [(title, tile), *others], strict=True
        ):
            write(x, y + 15, name, 14)
            picture.paste(shown, (x, y + TITLE))

        headline, colour = captions.headline(trace, tick)
        pen.rectangle((0, 0, WIDTH, BANNER - 1), colour)
        write(12, BANNER / 2, headline, 19, WHITE)
        clock = f"{snapshot.time:.1f} s" + (f"  (x{pace:.0f})" if pace >= 1.5 else "")
        write(WIDTH - 12, BANNER / 2, clock, 16, WHITE, "rm")
        if rules.mode != "pfl":
            pen.rectangle((6, HEIGHT - 29, 306, HEIGHT - 5), WHITE)
            pen.ellipse((12, HEIGHT - 24, 26, HEIGHT - 10), (239, 226, 200), AMBER, 2)
            write(32, HEIGHT - 17, "Safety zone: it grows with the arm's speed", 14)
        y = BANNER + TILE[1] + 44
        for label, value, colour in captions.status(trace, tick):
            write(SIDE, y, label, 14)
            write(WIDTH - 12, y, value, 14, colour, "rm")
            y += 21
        for line in textwrap.wrap(captions.why(trace, tick), 38, max_lines=3, placeholder=" ..."):
            write(SIDE, y + 6, line, 14, RED)
            y += 18
        return picture

    def _tiles(self, tick: int) -> dict[str, Image.Image]:
        """By their titles."""
        sensors = self._trace.sensors
        readings = next(s for n in range(tick, -1, -1) if (s := sensors[n]) is not None).readings
        tiles = {}
        for name, camera in self._cameras.items():
            named = "the camera" if len(self._cameras) == 1 else f"'{name}'"
            tiles[f"What {named} sees"] = self._camera_tile(camera, readings[name], tick)
        if self._plan:
            tiles["From above, with the beams"] = self._plan_tile(self._plan, readings, tick)
        return tiles

    def _camera_tile(self, camera: Camera, reading: Reading, tick: int) -> Image.Image:
        assert isinstance(reading, CameraReading)
        image, look = fitted(camera_picture(reading), TILE), self._trace.looks[tick]
        if look and look.detections is not None:
            pen, zoom = ImageDraw.Draw(image), image.width / camera.width
            tops = (camera.project(look.detections[:, :3], reading.pose) + 0.5) * zoom
            for x, y in tops[np.isfinite(tops).all(axis=1)].tolist():
                pen.rectangle((x - 1, y - 1, x + 1, y + 1), MARK)
        return image

    def _plan_tile(
        self, plan: FloorPlan, readings: Mapping[str, Reading], tick: int
    ) -> Image.Image:
        plan.clear(self._floor)
        plan.beams(readings)
        plan.bodies(self._trace.moments[tick].snapshot.truth)
        return plan.picture()
