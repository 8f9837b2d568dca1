"""What is in a person's way: the fixtures in three dimensions, and the routes between them."""

import math
from functools import lru_cache

import numpy as np
import shapely
from numba import njit
from scipy.spatial import KDTree

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import ZERO, gap
from cobot_test.world.mesh import capsules_mesh, face_normals, plain
from cobot_test.world.people.footprint import STEP, Ground, footprint, triangles_of
from cobot_test.world.people.routes import Mask, Routes
from cobot_test.world.scene.solid import Solid

# The gap in metres that is kept at each row of a movement. It covers the way between two rows.
MARGIN = 0.01
_LEAF = 4  # triangles

Corners = tuple[tuple[float, float], ...]


class Surroundings:
    """Get one from `surroundings_of`, which keeps it for the next episode."""

    def __init__(self, solids: tuple[Solid, ...]) -> None:
        self._solids = solids
        every = np.concatenate([np.empty((0, 3, 3)), *map(triangles_of, solids)])
        self.ground = Ground(every)
        self._triangles, self._boxes = _tree(every[every[..., 2].max(axis=1) > STEP])
        self._obstacles = lru_cache(maxsize=64)(self._unite)

    def routes(self, radius: float, top: float) -> Routes:
        """For a body of this radius and height. Both are rounded up, so that people share them."""
        return _routes(self._obstacles(_rounded(top)), math.ceil((radius + 2 * MARGIN) * 100) / 100)

    def blocked(self, capsules: Array) -> Mask:
        """Whether each body, of shape (bodies, capsules, 7), is within `MARGIN` of a fixture."""
        return _blocked(capsules, self._triangles, self._boxes)

    def occupant(self, point: Array, top: float) -> str | None:
        """The name of a fixture that fills this spot of the floor, somewhere below `top`."""
        for solid in self._solids:
            covered = footprint(solid, _rounded(top))
            x, y, far_x, far_y = covered.bounds
            near = x <= point[0] <= far_x and y <= point[1] <= far_y
            if near and (shapely.contains_xy(covered, *point) or _holds(solid, point)):
                return solid.name
        return None

    def roofed(self, point: Array) -> bool:
        """Whether a fixture is close overhead, as it is inside a machine's housing."""
        return bool(self.blocked(np.array([[[*point, STEP + 0.1, *point, 2.6, 0.0]]]))[0])

    def _unite(self, top: float) -> bytes:
        """As bytes, since most heights give equal outlines and can then share their routes."""
        return shapely.union_all([footprint(solid, top) for solid in self._solids]).wkb


@lru_cache(maxsize=128)
def _routes(obstacles: bytes, radius: float) -> Routes:
    return Routes(shapely.from_wkb(obstacles), radius)


def surroundings_of(fixtures: tuple[Solid, ...], keep_clear: Array | None) -> Surroundings:
    capsules = b"" if keep_clear is None else np.asarray(keep_clear, float).tobytes()
    return _surroundings(tuple(fixtures), capsules)


def area_of(corners: Corners) -> shapely.Geometry:
    """Two corners are the opposite ones of a rectangle."""
    return shapely.MultiPoint(corners).envelope if len(corners) == 2 else shapely.Polygon(corners)


def with_barriers(fixtures: tuple[Solid, ...], areas: tuple[Corners, ...]) -> tuple[Solid, ...]:
    """With a kerb round each area. It keeps feet out, and a hand may still reach over it."""
    return *fixtures, *map(_kerb, areas)


@lru_cache(maxsize=256)
def _kerb(corners: Corners) -> Solid:
    ring = shapely.get_coordinates(area_of(corners))
    count = len(ring)
    vertices = np.vstack([np.column_stack([ring, np.full(count, z)]) for z in (0.0, STEP + 0.05)])
    sides = [(n, n + 1, n + count) for n in range(count - 1)]
    sides += [(n + 1, n + count + 1, n + count) for n in range(count - 1)]
    return Solid("an area that is off limits", (plain(vertices, np.array(sides), (0, 0, 0)),))


@lru_cache(maxsize=8)
def _surroundings(fixtures: tuple[Solid, ...], keep_clear: bytes) -> Surroundings:
    if keep_clear:
        # The facets of a capsule's mesh lie inside it, by up to 4% of its radius.
        capsules = np.frombuffer(keep_clear).reshape(-1, 7) * (1, 1, 1, 1, 1, 1, 1.04)
        fixtures += (Solid("the robot's base", (capsules_mesh(capsules, (0, 0, 0)),)),)
    return Surroundings(fixtures)


def _rounded(top: float) -> float:
    step = 0.02 if top < 1 else 0.05
    return step * math.ceil((top + MARGIN) / step)


def _holds(solid: Solid, point: Array) -> bool:
    """Whether a point at knee height is inside a solid: rays up and down both come out of it."""
    triangles = triangles_of(solid)
    left = triangles[..., 0] < point[0] + 1.3e-7
    triangles = triangles[(left[:, 0] != left[:, 1]) | (left[:, 0] != left[:, 2])]
    # The rays are a little off the point, which may well be on an edge between two faces.
    triangles = triangles - (point[0] + 1.3e-7, point[1] + 0.7e-7, 0.3)
    after = np.roll(triangles, -1, axis=1)
    sides = np.sign(triangles[..., 0] * after[..., 1] - triangles[..., 1] * after[..., 0])
    hit = triangles[np.abs(sides.sum(axis=1)) == 3]
    normal = face_normals(hit)
    leaves = np.sign((normal * hit[:, 0]).sum(axis=1))
    above = leaves * normal[:, 2] > 0
    return bool(leaves[above].sum() > 0 and leaves[~above].sum() > 0)


def _tree(triangles: Array) -> tuple[Array, Array]:
    """The triangles reordered, and bounding boxes as a heap whose leaves share them out evenly."""
    if not len(triangles):
        return triangles, np.full((2, 6), np.inf)
    triangles = triangles[KDTree(triangles.mean(axis=1), _LEAF).indices]
    leaves = 2 ** int(math.log2(max(len(triangles) // _LEAF, 1)))
    # With the upper corner negated, the box round several boxes is their minimum.
    boxes = np.hstack([triangles.min(axis=1), -triangles.max(axis=1)])
    levels = [np.minimum.reduceat(boxes, np.arange(leaves) * len(triangles) // leaves)]
    while len(levels[0]) > 1:
        levels.insert(0, levels[0].reshape(-1, 2, 6).min(axis=1))
    return triangles, np.vstack([levels[0], *levels])


@njit(cache=True)
def _touches(body: Array, part: int, corners: Array, edge: Array) -> bool:
    """Whether a capsule is within `MARGIN` of a triangle. `edge` is space to work in."""
    reach = body[part, 6] + MARGIN
    for k in range(3):
        low, high = min(body[part, k], body[part, k + 3]), max(body[part, k], body[part, k + 3])
        a, b, c = corners[0, k], corners[1, k], corners[2, k]
        if min(a, min(b, c)) > high + reach or max(a, max(b, c)) < low - reach:
            return False
    for side in range(3):
        for k in range(3):
            edge[0, k], edge[0, k + 3] = corners[side, k], corners[(side + 1) % 3, k]
        if gap(body, part, edge, ZERO) < MARGIN:
            return True
    # What is left is the face, which is nearest at the point of the axis nearest to its plane.
    area = start = end = 0.0
    for k in range(3):
        i, j = (k + 1) % 3, (k + 2) % 3
        normal = (corners[1, i] - corners[0, i]) * (corners[2, j] - corners[0, j])
        normal -= (corners[1, j] - corners[0, j]) * (corners[2, i] - corners[0, i])
        edge[0, k], area = normal, area + normal * normal
        start += normal * (body[part, k] - corners[0, k])
        end += normal * (body[part, k + 3] - corners[0, k])
    share = min(max(start / (start - end), 0.0), 1.0) if start != end else 0.0
    if (start + share * (end - start)) ** 2 >= reach * reach * area:
        return False
    for k in range(3):
        edge[0, k + 3] = body[part, k] + share * (body[part, k + 3] - body[part, k])
    for side in range(3):
        tail, head, inside = corners[side], corners[(side + 1) % 3], 0.0
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            across = (head[i] - tail[i]) * (edge[0, j + 3] - tail[j])
            across -= (head[j] - tail[j]) * (edge[0, i + 3] - tail[i])
            inside += across * edge[0, k]
        if inside < 0:
            return False
    return True


@njit(cache=True)
def _blocked(bodies: Array, triangles: Array, boxes: Array) -> Mask:
    found, leaves = np.zeros(len(bodies), np.bool_), len(boxes) // 2
    edge, ball = np.zeros((1, 7)), np.zeros((1, 7))
    for n in range(len(bodies)):
        body = bodies[n]
        for part in range(len(body)):
            node, reach = 1, body[part, 6] + MARGIN
            while node and not found[n]:
                near = True
                for k in range(3):
                    a, b = body[part, k], body[part, k + 3]
                    near &= boxes[node, k] <= max(a, b) + reach
                    near &= -boxes[node, k + 3] >= min(a, b) - reach
                if near:  # a slanting limb's own box holds much that is far from it
                    square = 0.0
                    for k in range(3):
                        ball[0, k] = ball[0, k + 3] = (boxes[node, k] - boxes[node, k + 3]) / 2
                        square += (boxes[node, k] - ball[0, k]) ** 2
                    near = gap(body, part, ball, ZERO) < MARGIN + math.sqrt(square)
                if near and node < leaves:
                    node *= 2
                    continue
                if near:
                    first = (node - leaves) * len(triangles)
                    for index in range(first // leaves, (first + len(triangles)) // leaves):
                        found[n] |= _touches(body, part, triangles[index], edge)
                while node % 2:  # up to the next box that has not been tried
                    node //= 2
                node += node > 0
    return found
