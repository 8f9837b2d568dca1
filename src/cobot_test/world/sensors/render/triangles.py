"""Draws triangles into a depth buffer.

A triangle is tested in homogeneous coordinates, against the three planes through the eye and its
edges. That needs no clipping, and two triangles that share an edge leave no gap.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Depth
from cobot_test.world.sensors.pack import (
    CLOSED,
    FACE,
    FACE_END,
    THING,
    VERTEX,
    VERTEX_END,
    Flags,
    Floats,
    Indices,
    Table,
)

NEAR, FAR = 0.02, 2000.0  # m; nothing nearer or further is drawn
SHIFT = 3
TILE = 1 << SHIFT  # pixels a side
BITS = 63  # things share a tile's bits when there are more of them
NOTHING = -(2**31)  # in a buffer of faces, where those of the fixtures count up from here
WIDE = 8  # pixels; in a wider triangle, each row is first narrowed to where the edges cross it
Faces = NDArray[np.int32]
u32 = np.uint32


@njit(cache=True, inline="always")
def edge(points: Array, a: int, b: int) -> tuple[float, float, float]:
    """The plane through the eye and two projected vertices."""
    return (
        points[a, 1] * points[b, 2] - points[a, 2] * points[b, 1],
        points[a, 2] * points[b, 0] - points[a, 0] * points[b, 2],
        points[a, 0] * points[b, 1] - points[a, 1] * points[b, 0],
    )


@njit(cache=True, error_model="numpy")
def _clipped_bounds(points: Array, a: int, b: int, c: int) -> tuple[float, float, float, float]:
    """Of the part of a triangle that lies beyond the near plane."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for p, q in ((a, b), (b, c), (c, a), (a, c), (b, a), (c, b)):
        if points[p, 2] >= NEAR:
            x, y = points[p, 3], points[p, 4]
        elif points[q, 2] >= NEAR:
            share = (NEAR - points[p, 2]) / (points[q, 2] - points[p, 2])
            x = (points[p, 0] + share * (points[q, 0] - points[p, 0])) / NEAR
            y = (points[p, 1] + share * (points[q, 1] - points[p, 1])) / NEAR
        else:
            continue
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@njit(cache=True, inline="always")
def _narrowed(slope: float, rest: float, left: float, right: float) -> tuple[float, float]:
    """The part of a row in which ``slope * x + rest`` is not below 0, and a little more."""
    crossing = -rest / slope
    if slope > 0:
        return max(left, crossing - 0.01), right
    return left, min(right, crossing + 0.01) if slope < 0 else right


@njit(cache=True, error_model="numpy")
def rasterise(
    vertices: Array,
    faces: Indices,
    meshes: Table,
    chosen: Flags,
    first_face: int,
    projection: Array,
    ideal: Floats,
    cells: NDArray[np.int16],
    grid: Array,
    points: Array,
    depth: Depth,
    seen: Faces,
    tiles: Table,
) -> None:
    """Draws the `chosen` things, and sets each one's bit in the tiles that it may cover.

    `points` gets each vertex's projection, and its ideal column and row. Unless `seen` is empty,
    it gets each pixel's face, counted from `first_face`. Of faces equally near, the first wins.
    """
    height, width = depth.shape
    bent, named = len(ideal) > 0, len(seen) > 0
    last_x, last_y = (cells.shape[1], cells.shape[0]) if bent else (width, height)
    last_x, last_y = last_x - 1, last_y - 1
    for mesh in meshes:
        if not chosen[mesh[THING]]:
            continue
        bit, closed, nearest = 1 << mesh[THING] % BITS, mesh[CLOSED], math.inf
        for n in range(u32(mesh[VERTEX]), u32(mesh[VERTEX_END])):
            vx, vy, vz = vertices[n, 0], vertices[n, 1], vertices[n, 2]
            u = projection[0, 0] * vx + projection[0, 1] * vy + projection[0, 2] * vz
            v = projection[1, 0] * vx + projection[1, 1] * vy + projection[1, 2] * vz
            w = projection[2, 0] * vx + projection[2, 1] * vy + projection[2, 2] * vz
            u, v, w = u + projection[0, 3], v + projection[1, 3], w + projection[2, 3]
            points[n, 0], points[n, 1], points[n, 2] = u, v, w
            points[n, 3], points[n, 4], nearest = u / w, v / w, min(nearest, w)
        for f in range(u32(mesh[FACE]), u32(mesh[FACE_END])):
            a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
            ax, ay, a1 = edge(points, c, b)
            volume = ax * points[a, 0] + ay * points[a, 1] + a1 * points[a, 2]
            if volume <= 0 and (closed or volume == 0):
                continue
            if nearest >= NEAR or min(points[a, 2], points[b, 2], points[c, 2]) >= NEAR:
                left = min(points[a, 3], points[b, 3], points[c, 3])
                top = min(points[a, 4], points[b, 4], points[c, 4])
                right = max(points[a, 3], points[b, 3], points[c, 3])
                bottom = max(points[a, 4], points[b, 4], points[c, 4])
            else:
                left, top, right, bottom = _clipped_bounds(points, a, b, c)
            if bent:
                left, right = (left - grid[0]) * grid[2] - 1, (right - grid[0]) * grid[2]
                top, bottom = (top - grid[1]) * grid[2] - 1, (bottom - grid[1]) * grid[2]
            left, right = max(np.ceil(left - 1e-6), 0.0), min(np.floor(right + 1e-6), last_x)
            top, bottom = max(np.ceil(top - 1e-6), 0.0), min(np.floor(bottom + 1e-6), last_y)
            if not ((left <= right) & (top <= bottom)):
                continue
            x0, x1, y0, y1 = int(left), int(right), int(top), int(bottom)
            if bent:
                x0, y0, x1, y1 = width, height, -1, -1
                for j in range(u32(top), u32(bottom + 1)):
                    for i in range(u32(left), u32(right + 1)):
                        x0, y0 = min(x0, cells[j, i, 0]), min(y0, cells[j, i, 1])
                        x1, y1 = max(x1, cells[j, i, 2]), max(y1, cells[j, i, 3])
            bx, by, b1 = edge(points, a, c)
            cx, cy, c1 = edge(points, b, a)
            if volume < 0:
                volume, ax, ay, a1, bx, by, b1 = -volume, -ax, -ay, -a1, -bx, -by, -b1
                cx, cy, c1 = -cx, -cy, -c1
            face, wide = first_face + f, x1 - x0 > WIDE and not bent
            for y in range(u32(y0), u32(y1 + 1)):
                start, end, row = u32(x0), u32(x1 + 1), float(y)
                if wide:
                    low, high = _narrowed(ax, ay * row + a1, left, right)
                    low, high = _narrowed(bx, by * row + b1, low, high)
                    low, high = _narrowed(cx, cy * row + c1, low, high)
                    if low > high:
                        continue
                    start, end = u32(np.ceil(low)), u32(high + 1)
                for x in range(start, end):
                    column = float(x)
                    if bent:
                        column, row = float(ideal[y, x, 0]), float(ideal[y, x, 1])
                    ea = ax * column + (ay * row + a1)
                    eb = bx * column + (by * row + b1)
                    ec = cx * column + (cy * row + c1)
                    if not ((ea >= 0) & (eb >= 0) & (ec >= 0)):
                        continue
                    z = np.float32(volume / (ea + eb + ec))
                    if not NEAR <= z <= FAR:
                        continue
                    tiles[y >> SHIFT, x >> SHIFT] |= bit
                    if z > depth[y, x]:  # never true of NaN, which stands for no surface
                        continue
                    if named and (z != depth[y, x] or face < seen[y, x]):
                        seen[y, x] = face
                    depth[y, x] = z
