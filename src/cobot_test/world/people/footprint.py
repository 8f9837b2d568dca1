"""Fixtures as triangles, and the floor that they cover between two heights."""

import math
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import ConvexHull

from cobot_test.core.arrays import Array
from cobot_test.world.mesh import face_normals
from cobot_test.world.scene.solid import Solid

STEP = 0.15  # m. People step onto whatever is lower, such as a mat or a pallet.
_CELL = 0.004  # m, of the grid that a footprint is drawn on
_MOST_CELLS = 3000  # along its longer side


@lru_cache(maxsize=1024)
def triangles_of(solid: Solid) -> Array:
    """Shape (n, 3, 3). Those of a door enclose all that it sweeps."""
    found = [np.empty((0, 3, 3))]
    for mesh in solid.meshes:
        if solid.opening is None or len(mesh.vertices) < 3:
            found.append(mesh.vertices[mesh.faces])
            continue
        shares = np.linspace(0, 1, 2 + math.ceil(abs(solid.opening.angle) / 0.1))
        stages = [mesh.placed(solid.opening.pose(share)).vertices for share in shares]
        for stage in pairwise(stages):
            hull = ConvexHull(np.vstack(stage), qhull_options="QJ")
            faces = np.vstack(stage)[hull.simplices]
            inward = (face_normals(faces) * hull.equations[:, :3]).sum(axis=1) < 0
            found.append(np.where(inward[:, None, None], faces[:, ::-1], faces))
    return np.concatenate(found)


def footprint(solid: Solid, top: float) -> shapely.Geometry:
    """The floor under whatever of its surface is between `STEP` and `top`."""
    return _footprint(solid, min(top, _height(solid)))


@lru_cache(maxsize=1024)
def _height(solid: Solid) -> float:
    return triangles_of(solid)[..., 2].max(initial=0.0) + 0.01


@lru_cache(maxsize=2048)
def _footprint(solid: Solid, top: float) -> shapely.Geometry:
    # A union of 100,000 triangles takes Shapely many seconds, so they are drawn and traced.
    outlines = _clipped(triangles_of(solid), STEP, top)
    if not len(outlines):
        return shapely.Polygon()
    cell = max(_CELL, np.ptp(outlines, axis=(0, 1)).max() / _MOST_CELLS)
    corner = outlines.min(axis=(0, 1)) - 2 * cell
    pixels = np.rint((outlines - corner) / cell).astype(np.int32)
    image = np.zeros(pixels.max(axis=(0, 1))[::-1] + 3, np.uint8)
    for outline in pixels:
        cv2.fillConvexPoly(image, outline, (1,))
    thick = cv2.dilate(image, np.ones((3, 3), np.uint8))
    contours, links = cv2.findContours(thick, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [contour[:, 0] * cell + corner for contour in contours]
    parents = links[0, :, 3]
    shapes = [
        shapely.Polygon(rings[outer], [rings[hole] for hole in np.flatnonzero(parents == outer)])
        for outer in np.flatnonzero(parents < 0)
    ]
    return shapely.union_all(shapely.make_valid(shapely.simplify(shapes, 1.2 * cell)))


def _clipped(triangles: Array, low: float, high: float) -> Array:
    """The outline from above, with shape (n, 6, 2), of each triangle's part between two heights."""
    z = triangles[..., 2]
    starts = triangles[(z.max(axis=1) > low) & (z.min(axis=1) < high)]
    edges = np.roll(starts, -1, axis=1) - starts
    rise = np.where(edges[..., 2:] == 0, 1e-12, edges[..., 2:])
    shares = np.sort((np.array([low, high]) - starts[..., 2:]) / rise, axis=-1)
    crosses = (shares[..., 0] <= 1) & (shares[..., 1] >= 0)
    ends = starts[:, :, None, :2] + shares.clip(0, 1)[..., None] * edges[:, :, None, :2]
    # At most one edge lies wholly outside. It is replaced by the end of the edge before it.
    before = np.roll(ends, 1, axis=1)[:, :, 1:]
    return np.where(crosses[..., None, None], ends, before).reshape(-1, 6, 2)


class Ground:
    """The height of what people stand on. It ramps up before an edge, so that feet clear it."""

    def __init__(self, triangles: Array) -> None:
        z, normal = triangles[..., 2], face_normals(triangles)
        level = np.abs(normal[:, 2]) > 0.5 * np.linalg.norm(normal, axis=1)
        # The underside of something taller is no place to stand, whichever way it faces.
        low = triangles[
            level & (normal[:, 2] > 0) & (z.max(axis=1) > 0.002) & (z.min(axis=1) <= STEP)
        ]
        self._heights = None
        if len(low):
            self._cell = max(0.02, np.ptp(low, axis=(0, 1)).max() / 1500)
            self._corner = low.min(axis=(0, 1))[:2] - 0.4
            pixels = np.rint((low[..., :2] - self._corner) / self._cell).astype(np.int32)
            image = np.zeros(
                pixels.max(axis=(0, 1))[::-1] + math.ceil(0.4 / self._cell), np.float32
            )
            tops = np.minimum(low[..., 2].max(axis=1), STEP)
            for index in np.argsort(tops):
                cv2.fillConvexPoly(image, pixels[index], (tops[index],))
            ramp = math.ceil(0.08 / self._cell)
            wider = ndimage.maximum_filter(image, 4 * ramp + 1)
            self._heights = ndimage.uniform_filter(wider, 2 * ramp + 1).T

    def under(self, points: Array) -> Array | float:
        """For points of shape (..., 2)."""
        if self._heights is None:
            return 0.0
        cells = np.moveaxis((points - self._corner) / self._cell, -1, 0)
        return ndimage.map_coordinates(self._heights, cells, float, order=1)
