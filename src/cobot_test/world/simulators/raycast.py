"""A colour and depth camera from MuJoCo's ray casting. It needs no OpenGL."""

import copy
import math
from typing import NamedTuple

import mujoco
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour, Depth
from cobot_test.world.paper_scene import Scene
from cobot_test.world.simulators.mjcf import FIXED, MOVING
from cobot_test.world.simulators.scene_simulator import Frame

FAR = 100.0  # m
Indices = NDArray[np.int32]


class _Layer(NamedTuple):
    """Per pixel: the shape seen (-1 for none), its depth, and how squarely the light meets it."""

    geoms: Indices
    depths: Depth
    facings: Array

    @classmethod
    def empty(cls, count: int) -> "_Layer":
        return cls(
            np.full(count, -1, np.int32), np.full(count, np.nan, np.float32), np.zeros(count)
        )


class RayCamera:
    """One ray per pixel, with matte shading under the scene's light. Shadows are not drawn.

    The fixtures are cast once. With `shortcuts`, the moving shapes are cast again only at pixels
    that one of them has entered or left, which gives the same image.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, scene: Scene, shortcuts: bool
    ) -> None:
        camera = scene.camera
        self._model, self._data, self._scene, self._shortcuts = model, data, scene, shortcuts
        self._shape = (camera.height, camera.width)
        self._eye = np.array(camera.position)
        self._projection = camera.projection
        self._rays = camera.rays.reshape(-1, 3)
        self._light = np.divide(scene.light_direction, np.linalg.norm(scene.light_direction))
        self._moving = np.eye(6, dtype=np.uint8)[MOVING]
        self._poses = (data.geom_xpos, data.geom_xmat)
        count = len(self._rays)
        self._all = np.arange(count, dtype=np.int32)
        self._hits = (np.empty(count, np.int32), np.empty(count), np.empty(3 * count))

        # Each moving shape lies within a capsule: half its length along z, and its radius.
        self._geoms = np.flatnonzero(model.geom_group == MOVING).astype(np.int32)
        is_capsule = model.geom_type[self._geoms] == int(mujoco.mjtGeom.mjGEOM_CAPSULE)
        sizes, spheres = model.geom_size[self._geoms], model.geom_rbound[self._geoms]
        self._hulls = np.where(
            is_capsule, [sizes[:, 1], sizes[:, 0]], [0 * spheres, spheres]
        ).T.copy()
        self._drawn = np.full((len(self._geoms), 12), np.nan)
        self._marks = np.zeros(self._shape, np.bool_)
        self._chosen = (np.empty(count, np.int32), np.empty(3 * count))

        self._fixed, self._seen = _Layer.empty(count), _Layer.empty(count)
        self._palette = np.zeros((model.ngeom + 1, 2, 3))
        self._colour = np.zeros((count, 3), np.uint8)
        mujoco.mj_kinematics(model, data)
        hits = self._cast(self._rays.ravel(), count, np.eye(6, dtype=np.uint8)[FIXED])
        _merge(
            self._all, *hits, self._light, *self._seen, *self._fixed, self._palette, self._colour
        )
        self._seen = copy.deepcopy(self._fixed)

    @property
    def shapes(self) -> Indices:
        """The geom that each pixel of the last frame shows; -1 for none."""
        return self._seen.geoms.reshape(self._shape).copy()

    def reset(self) -> Frame:
        """The first frame after the light or a colour has changed."""
        colours = 255 * self._model.geom_rgba[:, :3].astype(float)
        self._palette[:-1, 0] = colours * self._scene.ambient
        self._palette[:-1, 1] = colours * self._model.light_diffuse[0]
        _shade_all(self._seen.geoms, self._seen.facings, self._palette, self._colour)
        return self.photograph()

    def photograph(self) -> Frame:
        pixels, rays, count = self._all, self._rays.ravel(), len(self._all)
        if self._shortcuts:
            pixels, rays = self._chosen
            shapes = (self._geoms, self._hulls, *self._poses, self._drawn)
            count = _changed(*shapes, self._projection, self._marks, self._rays, pixels, rays)
        if count:
            hits = self._cast(rays, count, self._moving)
            _merge(
                pixels, *hits, self._light, *self._fixed, *self._seen, self._palette, self._colour
            )
        colour, depth = (
            self._colour.reshape(*self._shape, 3),
            self._seen.depths.reshape(self._shape),
        )
        return Frame(colour.copy(), depth.copy())

    def _cast(self, rays: Array, count: int, groups: Colour) -> tuple[Indices, Array, Array]:
        """The rays are one unit long on the optical axis, so their distances are depths."""
        geoms, depths, normals = self._hits
        hits = geoms[:count], depths[:count], normals[: 3 * count]
        origin = (self._model, self._data, self._eye)
        mujoco.mj_multiRay(*origin, rays[: 3 * count], groups, True, -1, *hits, count, FAR)
        return hits


@njit(cache=True, inline="always")
def _shade(pixel: int, geom: int, facing: float, palette: Array, colour: Colour) -> None:
    for k in range(3):
        colour[pixel, k] = min(255, int(palette[geom, 0, k] + facing * palette[geom, 1, k] + 0.5))


@njit(cache=True)
def _shade_all(geoms: Indices, facings: Array, palette: Array, colour: Colour) -> None:
    for pixel in range(len(geoms)):
        _shade(pixel, geoms[pixel], facings[pixel], palette, colour)


@njit(cache=True)
def _merge(
    pixels: Indices,
    hit_geoms: Indices,
    hit_depths: Array,
    normals: Array,
    light: Array,
    back_geoms: Indices,
    back_depths: Depth,
    back_facings: Array,
    geoms: Indices,
    depths: Depth,
    facings: Array,
    palette: Array,
    colour: Colour,
) -> None:
    """Draws each pixel from its hit or from the background, whichever is nearer."""
    for i in range(len(hit_geoms)):
        p = pixels[i]
        if hit_geoms[i] >= 0 and not back_depths[p] <= hit_depths[i]:
            facing = 0.0
            for k in range(3):
                facing += normals[3 * i + k] * light[k]
            geoms[p], depths[p], facings[p] = hit_geoms[i], hit_depths[i], max(facing, 0.0)
        else:
            geoms[p], depths[p], facings[p] = back_geoms[p], back_depths[p], back_facings[p]
        _shade(p, geoms[p], facings[p], palette, colour)


@njit(cache=True)
def _changed(
    geoms: Indices,
    hulls: Array,
    positions: Array,
    matrices: Array,
    drawn: Array,
    projection: Array,
    marks: NDArray[np.bool_],
    rays: Array,
    pixels: Indices,
    chosen_rays: Array,
) -> int:
    """Lists the pixels under the old or new outline of each shape that moved, and counts them."""
    count = 0
    for i, geom in enumerate(geoms):
        moved = False
        for k in range(12):
            moved |= drawn[i, k] != (positions[geom, k] if k < 3 else matrices[geom, k - 3])
        if not moved:
            continue
        if not math.isnan(drawn[i, 0]):
            count = _mark(drawn[i], hulls[i, 0], hulls[i, 1], projection, marks, pixels, count)
        for k in range(12):
            drawn[i, k] = positions[geom, k] if k < 3 else matrices[geom, k - 3]
        count = _mark(drawn[i], hulls[i, 0], hulls[i, 1], projection, marks, pixels, count)
    flat = marks.reshape(-1)
    for i in range(count):
        flat[pixels[i]] = False
        for k in range(3):
            chosen_rays[3 * i + k] = rays[pixels[i], k]
    return count


@njit(cache=True, inline="always")
def _project(projection: Array, pose: Array, along: float, row: int) -> float:
    value = projection[row, 3]
    for k in range(3):
        value += projection[row, k] * (pose[k] + along * pose[5 + 3 * k])
    return value


@njit(cache=True)
def _mark(
    pose: Array,
    half: float,
    radius: float,
    projection: Array,
    marks: NDArray[np.bool_],
    pixels: Indices,
    count: int,
) -> int:
    """Adds every pixel that a capsule may cover."""
    height, width = marks.shape
    z0, z1 = _project(projection, pose, -half, 2), _project(projection, pose, half, 2)
    nearest = min(z0, z1) - radius
    x0 = y0 = x1 = y1 = 0.0
    spread = float(width + height)  # all of the image, if the shape reaches behind the lens
    if nearest > 1e-3:
        x0, y0 = (
            _project(projection, pose, -half, 0) / z0,
            _project(projection, pose, -half, 1) / z0,
        )
        x1, y1 = _project(projection, pose, half, 0) / z1, _project(projection, pose, half, 1) / z1
        centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
        focal2 = projection[0, 0] ** 2 + projection[0, 1] ** 2 + projection[0, 2] ** 2 - centre_x**2
        off_axis2 = max(
            (x0 - centre_x) ** 2 + (y0 - centre_y) ** 2, (x1 - centre_x) ** 2 + (y1 - centre_y) ** 2
        )
        # A point within r of the axis lands within r·√(f² + off-axis²) / depth of its image.
        spread = radius * math.sqrt(focal2 + off_axis2) / nearest + 1e-6
    dx, dy = x1 - x0, y1 - y0
    inverse = 1 / max(dx * dx + dy * dy, 1e-12)
    left, right = math.ceil(min(x0, x1) - spread), math.floor(max(x0, x1) + spread)
    top, bottom = math.ceil(min(y0, y1) - spread), math.floor(max(y0, y1) + spread)
    for y in range(max(top, 0), min(bottom + 1, height)):
        for x in range(max(left, 0), min(right + 1, width)):
            if marks[y, x]:
                continue
            t = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0.0), 1.0)
            if (x - x0 - t * dx) ** 2 + (y - y0 - t * dy) ** 2 <= spread**2:
                marks[y, x] = True
                pixels[count] = y * width + x
                count += 1
    return count
