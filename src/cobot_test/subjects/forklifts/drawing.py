"""The lane from above, and a chart of who was where in which turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from cobot_test.subjects.forklifts.log import Turn
from cobot_test.subjects.forklifts.signals import WAIT

Rgb = tuple[int, int, int]
Places = Mapping[int, float]

INK: Rgb = (28, 35, 48)
GREY: Rgb = (110, 118, 130)
PALE: Rgb = (238, 240, 244)
WHITE: Rgb = (255, 255, 255)
RED: Rgb = (200, 35, 45)
AMBER: Rgb = (185, 105, 0)
GREEN: Rgb = (25, 125, 75)
_ROBOTS: Sequence[Rgb] = (
    *((31, 105, 190), (0, 145, 125), (135, 75, 185), (120, 125, 20), (190, 80, 150)),
    *((115, 80, 55), (0, 150, 200), (70, 80, 100), (75, 160, 60), (75, 55, 170)),
)
_OVERSAMPLING = 2


def colour_of(robot: int) -> Rgb:
    return _ROBOTS[(robot - 1) % len(_ROBOTS)]


class Canvas:
    """Draws large and scales down, since Pillow does not smooth lines."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), WHITE)
        self._pen = ImageDraw.Draw(self._image)

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Rgb) -> None:
        self._pen.rectangle(_scaled(min(left, right), top, max(left, right), bottom), colour)

    def line(self, *points: float, colour: Rgb, width: int = 3) -> None:
        self._pen.line(_scaled(*points), colour, width * _OVERSAMPLING)

    def dot(self, x: float, y: float, radius: float, fill: Rgb | None, edge: Rgb) -> None:
        corners = _scaled(x - radius, y - radius, x + radius, y + radius)
        self._pen.ellipse(corners, fill, edge, 2 * _OVERSAMPLING)

    def cross(self, x: float, y: float, reach: float) -> None:
        for slope in (reach, -reach):
            self.line(x - reach, y - slope, x + reach, y + slope, colour=RED, width=4)

    def text(
        self, x: float, y: float, text: str, size: int, colour: Rgb = INK, anchor: str = "lm"
    ) -> None:
        place = (x * _OVERSAMPLING, y * _OVERSAMPLING)
        self._pen.text(place, text, colour, _font(size * _OVERSAMPLING), anchor)


@dataclass(frozen=True)
class Strip:
    """The columns of a lane's segments on a canvas."""

    canvas: Canvas
    left: float
    right: float
    segments: int

    @property
    def width(self) -> float:
        return (self.right - self.left) / self.segments

    def x(self, segment: float) -> float:
        """The middle of a segment; beyond the lane, its end."""
        return min(max(self.left + (segment - 0.5) * self.width, self.left), self.right)

    def columns(self, top: float, bottom: float) -> None:
        for segment in range(1, self.segments + 1):
            x = self.x(segment)
            self.canvas.box(x - self.width / 2 + 1, top, x + self.width / 2 - 1, bottom, PALE)

    def numbers(self, y: float, size: int) -> None:
        for segment in range(1, self.segments + 1, 1 if self.width > 1.3 * size else 5):
            self.canvas.text(self.x(segment), y, str(segment), size, GREY, "mm")

    def forklift(self, robot: int, segment: float, facing: int, y: float) -> None:
        canvas, unit = self.canvas, min(self.width, 90) / 90
        x, along = self.x(segment) - 8 * unit * facing, unit * facing
        for side in (-1, 1):
            fork = y + 9 * unit * side
            canvas.line(x, fork, x + 42 * along, fork, colour=INK, width=max(round(3 * unit), 1))
            for axle in (-15, 11):
                wheel, rim = x + axle * along, y + 19 * unit * side
                canvas.box(wheel - 6 * unit, rim - 3 * unit, wheel + 6 * unit, rim + 3 * unit, INK)
        canvas.box(x - 24 * along, y - 18 * unit, x + 20 * along, y + 18 * unit, colour_of(robot))
        canvas.text(x - 2 * along, y, str(robot), max(round(20 * unit), 7), WHITE, "mm")

    def paths(
        self, turns: Sequence[Turn], places: Sequence[Places], top: float, row: float
    ) -> None:
        """Time runs downwards. `places` is one longer than `turns`, and begins before them."""
        canvas = self.canvas
        for robot, segment in places[0].items():
            canvas.dot(self.x(segment), top, 4, colour_of(robot), colour_of(robot))
        for index, (before, after) in enumerate(pairwise(places)):
            y = top + row * index
            for robot, segment in before.items():
                ends = (self.x(segment), y, self.x(after.get(robot, segment)), y + row)
                canvas.line(*ends, colour=colour_of(robot))
        for index, turn in enumerate(turns):
            if turn.robot not in places[index]:
                continue
            x, y = self.x(places[index][turn.robot]), top + row * (index + 1)
            colour = colour_of(turn.robot)
            if turn.action in ("retry", WAIT):
                canvas.dot(x, y, 4, WHITE, colour if turn.action == "retry" else GREY)
            elif turn.action == "finish":
                canvas.line(x - 9, y, x + 9, y, colour=colour, width=4)
            elif turn.action == "holdup":
                canvas.dot(x, y, 8, AMBER, AMBER)
                canvas.text(x, y, "!", 14, WHITE, "mm")


def _scaled(*numbers: float) -> list[float]:
    return [number * _OVERSAMPLING for number in numbers]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
