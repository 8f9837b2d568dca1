"""A surface that is cut along the edges of garments, so that its colours meet in clean lines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.people.lifelike.template import USUAL, Template

Field = Callable[[Array, Array], Array]
"""A number for each vertex, from its place and its bones' weights. It is negative inside."""

NEAR_CORNER = 0.003  # m within which a cut goes through a vertex, and so adds no triangles


class Cloth:
    """Whatever is done to it is decided on the usual shape, and holds for every shape."""

    def __init__(self, template: Template) -> None:
        self.shapes, self.weights = template.shapes, template.weights
        self.faces: NDArray = template.faces
        self.materials = np.full(len(self.faces), "skin", "U16")

    @property
    def points(self) -> Array:
        return self.shapes[:, USUAL]

    def paint(self, material: str, *fields: Field, over: tuple[str, ...] = ()) -> None:
        """Paints what is inside all the fields, and only the materials `over` if any are given."""
        chosen = np.isin(self.materials, over) if over else np.ones(len(self.faces), bool)
        for field in fields:
            chosen &= self._values(field)[self.faces].min(axis=1) < 0
        for field in fields:
            chosen = self._cut(self._values(field), chosen)
        self.materials[chosen] = material

    def add(self, material: str, shapes: Array, faces: NDArray, bone: int) -> None:
        """Adds a piece that is fixed to one bone."""
        weights = np.zeros((len(shapes), self.weights.shape[1]))
        weights[:, bone] = 1.0
        self.faces = np.vstack([self.faces, faces + len(self.shapes)])
        self.materials = np.append(self.materials, [material] * len(faces))
        self.shapes = np.vstack([self.shapes, shapes])
        self.weights = np.vstack([self.weights, weights])

    def in_front(self, spots: Array) -> Array:
        """The foremost points of the surface, in every shape, at these y and z."""
        corners = self.points[self.faces]
        sides = (corners[:, 1:, 1:] - corners[:, :1, 1:]).transpose(0, 2, 1)
        facing = np.flatnonzero(np.linalg.det(sides) > 1e-9)
        offsets = spots[:, None] - corners[facing, 0, 1:]
        shares = np.einsum("fij,sfj->sfi", np.linalg.inv(sides[facing]), offsets)
        shares = np.dstack([1 - shares.sum(axis=2), shares])
        reach = np.where(shares.min(axis=2) >= 0, (shares * corners[facing, :, 0]).sum(2), -np.inf)
        hit = reach.argmax(axis=1)
        shares = shares[np.arange(len(spots)), hit]
        return np.einsum("sc,schi->shi", shares, self.shapes[self.faces[facing[hit]]])

    def _values(self, field: Field) -> Array:
        values = field(self.points, self.weights)
        return np.where(np.abs(values) < NEAR_CORNER, 0.0, values)

    def _cut(self, values: Array, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Splits the chosen faces where the values pass zero, and gives those inside."""
        keys = self._edges()
        crossed = values[self.faces] * values[np.roll(self.faces, -1, axis=1)] < 0
        cuts = np.unique(keys[crossed & chosen[:, None]])
        first, (a, b) = len(values), np.divmod(cuts, 1 << 20)
        share = (values[a] / (values[a] - values[b]))[:, None]
        between = self.shapes[a] + share[..., None] * (self.shapes[b] - self.shapes[a])
        self.shapes = np.vstack([self.shapes, between])
        between = self.weights[a] + share * (self.weights[b] - self.weights[a])
        self.weights = np.vstack([self.weights, between])
        # A neighbour that is not chosen is split too, or a crack would open along its edge.
        while (marked := np.isin(keys, cuts)).any():
            split = np.flatnonzero(marked.any(axis=1))
            edge = marked[split].argmax(axis=1)
            middle = first + np.searchsorted(cuts, keys[split, edge])
            start, end, apex = (self.faces[split, (edge + turn) % 3] for turn in range(3))
            self.faces = np.vstack([self.faces, np.column_stack([middle, end, apex])])
            self.faces[split] = np.column_stack([start, middle, apex])
            self.materials = np.append(self.materials, self.materials[split])
            chosen, keys = np.append(chosen, chosen[split]), self._edges()
        return chosen & (np.append(values, np.zeros(len(cuts)))[self.faces].sum(axis=1) < 0)

    def _edges(self) -> NDArray[np.int64]:
        """A number for each edge of each face, which is the same from both of its sides."""
        starts = self.faces.astype(np.int64)
        ends = np.roll(starts, -1, axis=1)
        return np.minimum(starts, ends) << 20 | np.maximum(starts, ends)
