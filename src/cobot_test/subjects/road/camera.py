"""The view ahead from the windscreen: flat grass, asphalt, white edges and a yellow middle line."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.subjects.road.geometry import LANE_WIDTH
from cobot_test.subjects.road.signals import Frame

HEIGHT, AHEAD = 1.4, 0.8  # above the road, and before the middle of the car
FIELD_OF_VIEW = math.radians(70)  # from side to side
HORIZON = 0.125  # the share of the rows that show sky
LINE_WIDTH = 0.2
SKY, GRASS, ASPHALT = (150.0, 190.0, 235.0), (85.0, 135.0, 70.0), (75.0, 75.0, 80.0)
WHITE, YELLOW = (235.0, 235.0, 235.0), (235.0, 200.0, 50.0)
CELL = 0.5  # of the grid that holds each place's distance from the middle line
FAR = LANE_WIDTH + 2.0  # what that grid holds away from the road


class RoadCamera:
    """Renders one road. The cost of a frame does not depend on the road's length."""

    def __init__(self, nodes: Array, width: int, height: int, light: float = 1.0) -> None:
        self._corner = nodes.min(axis=0) - 2 * FAR
        self._offsets = _offsets(nodes - self._corner)
        self._shape = height, width, 3
        self._light = light

    def frame(self, x: float, y: float, heading: float) -> Frame:
        frame = np.empty(self._shape, np.uint8)
        east, north = x - self._corner[0], y - self._corner[1]
        _render(self._offsets, east, north, heading, self._light, frame)
        return frame


@njit(cache=True)
def _offsets(nodes: Array) -> NDArray[np.float32]:
    """How far to the left of the middle line each cell is."""
    columns, rows = (nodes[:, 0].max() + 2 * FAR) / CELL, (nodes[:, 1].max() + 2 * FAR) / CELL
    grid = np.full((int(columns), int(rows)), FAR, np.float32)
    last = len(nodes) - 2
    for n in range(last + 1):
        x, y = nodes[n]
        dx, dy = nodes[n + 1, 0] - x, nodes[n + 1, 1] - y
        length = max(math.hypot(dx, dy), 1e-9)
        dx, dy, reach = dx / length, dy / length, FAR + length
        slack = 0.3 * length + 0.1  # fills the wedge between two segments, outside a bend
        low, high = 0.0 if n == 0 else -slack, length if n == last else length + slack
        for i in range(max(int((x - reach) / CELL), 0), min(int((x + reach) / CELL), len(grid))):
            for j in range(
                max(int((y - reach) / CELL), 0), min(int((y + reach) / CELL), grid.shape[1])
            ):
                px, py = i * CELL - x, j * CELL - y
                offset = dx * py - dy * px
                if low <= px * dx + py * dy <= high and abs(offset) < abs(grid[i, j]):
                    grid[i, j] = offset
    return grid


@njit(cache=True, inline="always")
def _offset_at(grid: NDArray[np.float32], x: float, y: float) -> float:
    u, v = x / CELL, y / CELL
    if not (0 <= u < grid.shape[0] - 1 and 0 <= v < grid.shape[1] - 1):
        return FAR
    i, j = int(u), int(v)
    a, b, c, d = grid[i, j], grid[i + 1, j], grid[i, j + 1], grid[i + 1, j + 1]
    if max(a, b, c, d) - min(a, b, c, d) > 4 * CELL:  # a seam, across which nothing is blended
        return a
    u, v = u - i, v - j
    return (a + (b - a) * u) * (1 - v) + (c + (d - c) * u) * v


@njit(cache=True, inline="always")
def _cover(distance: float, half: float, blur: float) -> float:
    """The share of a pixel `blur` wide that lies on a band, at a distance from its middle."""
    return max(min(distance + blur / 2, half) - max(distance - blur / 2, -half), 0.0) / blur


@njit(cache=True)
def _render(
    grid: NDArray[np.float32], x: float, y: float, heading: float, light: float, frame: Frame
) -> None:
    height, width = frame.shape[:2]
    focal = width / 2 / math.tan(FIELD_OF_VIEW / 2)
    cos, sin = math.cos(heading), math.sin(heading)
    for row in range(height):
        below = row + 0.5 - HORIZON * height
        if below <= 0:
            for k in range(3):
                frame[row, :, k] = min(SKY[k] * light, 255.0)
            continue
        pixel = HEIGHT / below
        ahead, blur = AHEAD + focal * pixel, min(1.5 * pixel, 3.0)
        for column in range(width):
            left = (width / 2 - column - 0.5) * pixel
            offset = abs(
                _offset_at(grid, x + ahead * cos - left * sin, y + ahead * sin + left * cos)
            )
            paved = _cover(offset, LANE_WIDTH, blur)
            white = _cover(offset - LANE_WIDTH + LINE_WIDTH / 2, LINE_WIDTH / 2, blur)
            yellow = _cover(offset, LINE_WIDTH / 2, blur)
            for k in range(3):
                value = GRASS[k] * (1 - paved) + ASPHALT[k] * (paved - white - yellow)
                value += WHITE[k] * white + YELLOW[k] * yellow
                frame[row, column, k] = min(value * light, 255.0)
