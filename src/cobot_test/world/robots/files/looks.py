"""A robot's visual meshes, read when they are first asked for."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Vector
from cobot_test.core.errors import InputError, SettingError
from cobot_test.usercode.user_files import hash_file
from cobot_test.world.mesh import Mesh
from cobot_test.world.robots.files.tree import Visual
from cobot_test.world.scene.surfaces import joined, simplified

LINK_TRIANGLES, FIXTURE_TRIANGLES = 2000, 20_000
_UNPAINTED: Vector = (0.0, 1.0, 1 / 256)  # stands for the robot's colour, which a feature may set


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
    return tuple(simplified(mesh, len(mesh.faces) * triangles // count) for mesh in meshes)


class FileLooks:
    """`visuals` are each link's, in its frame.

    If they will be `seen`, they are read before they are pickled, so that workers need not each
    read the files.
    """

    def __init__(self, visuals: list[list[Visual]], files: tuple[Path, ...], seen: bool) -> None:
        self._visuals, self._files, self._seen = visuals, files, seen

    @cached_property
    def digest(self) -> str:
        """A hash of the files that the robot's own file names."""
        return hashlib.sha256(
            "".join(sorted(map(hash_file, set(self._files)))).encode()
        ).hexdigest()

    def meshes(self, colour: Vector) -> tuple[tuple[Mesh, ...], ...]:
        return tuple(tuple(_painted(mesh, colour) for mesh in link) for link in self._read)

    def __getstate__(self) -> dict[str, Any]:
        return (
            {"_read": self._read, "digest": self.digest, "_seen": True}
            if self._seen
            else vars(self)
        )

    @cached_property
    def _read(self) -> tuple[tuple[Mesh, ...], ...]:
        try:
            return tuple(drawn(link, _UNPAINTED, LINK_TRIANGLES) for link in self._visuals)
        except InputError as error:
            raise SettingError(("robot", "file"), str(error)) from None


def _painted(mesh: Mesh, colour: Vector) -> Mesh:
    bare = (mesh.colours == np.float32(_UNPAINTED)).all(axis=1, keepdims=True)
    return replace(mesh, colours=np.where(bare, np.float32(colour), mesh.colours))
