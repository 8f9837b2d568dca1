"""A robot's visual meshes, read when they are first asked for."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cobot_test.core.arrays import Vector
from cobot_test.core.errors import InputError
from cobot_test.usercode.user_files import hash_file
from cobot_test.world.mesh import Mesh
from cobot_test.world.robots.files.tree import Visual
from cobot_test.world.scene.surfaces import joined, simplified, surface

LINK_TRIANGLES, FIXTURE_TRIANGLES = 2000, 20_000
SEAM = 0.002  # the share of a mesh's size within which points are taken as one
_UNPAINTED: Vector = (0.0, 1.0, 1 / 256)  # stands for the robot's colour, which a feature may set

log = logging.getLogger(__name__)


def drawn(visuals: Sequence[Visual], colour: Vector, triangles: int) -> tuple[Mesh, ...]:
    """With about that many triangles. `colour` is for those that have none."""
    meshes = joined(
        [
            mesh.placed(visual.pose)
            for visual in visuals
            for mesh in visual.meshes(visual.rgb or colour)
            if len(mesh.faces)
        ]
    )
    count = sum(len(mesh.faces) for mesh in meshes)
    return tuple(_lighter(mesh, len(mesh.faces) * triangles // count) for mesh in meshes)


def _lighter(mesh: Mesh, triangles: int) -> Mesh:
    """CAD's patches often leave hairline seams, which could not be simplified until closed."""
    if len(mesh.faces) <= 2 * triangles or mesh.closed:
        return simplified(mesh, triangles)
    grid = np.ptp(mesh.vertices, axis=0).max() * SEAM
    corners = (np.round(mesh.vertices / grid) * grid)[mesh.faces]
    uv = None if mesh.uv is None else mesh.uv[mesh.faces].astype(float)
    light = simplified(surface(corners, mesh.colours[mesh.faces], uv, mesh.texture), triangles)
    if len(light.faces) <= 2 * triangles:
        return light
    return min(light, simplified(mesh, triangles), key=lambda other: len(other.faces))


class FileLooks:
    """`visuals` are each link's, in its frame. `files` are the robot's, and those that it names."""

    def __init__(self, visuals: list[list[Visual]], files: tuple[Path, ...]) -> None:
        self._visuals, self._files = visuals, files
        self._meshes: list[tuple[Mesh, ...]] = []

    @cached_property
    def digest(self) -> str:
        hashes = sorted(map(hash_file, set(self._files)))
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    def meshes(self, colour: Vector) -> tuple[tuple[Mesh, ...], ...]:
        for note in self.read():
            log.warning("%s", note)
        return tuple(tuple(_painted(mesh, colour) for mesh in link) for link in self._meshes)

    def read(self) -> list[str]:
        """Reads the meshes, unless that is done. Gives notes on those that cannot be read."""
        notes = []
        for link in self._visuals:
            try:
                self._meshes.append(drawn(link, _UNPAINTED, LINK_TRIANGLES))
            except InputError as error:
                self._meshes.append(())
                notes.append(f"Sensors see a link as its capsules, since {error}")
        self._visuals = []
        return notes


def _painted(mesh: Mesh, colour: Vector) -> Mesh:
    bare = (mesh.colours == np.array(_UNPAINTED, np.float32)).all(axis=1, keepdims=True)
    return replace(mesh, colours=np.where(bare, np.array(colour, np.float32), mesh.colours))
