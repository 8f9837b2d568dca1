"""Puts what a fixture's file holds in its place. Each file is read once, until it changes."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.core.errors import InputError, SettingError, under
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.mesh import Mesh
from cobot_test.world.poses import rotation
from cobot_test.world.scene.files.load import Contents, load
from cobot_test.world.scene.mesh_file import read_texture
from cobot_test.world.scene.surfaces import transformed

SMALLEST, WIDEST, TALLEST = 0.02, 200.0, 30.0  # m; a fixture beyond these is refused
SMALL, WIDE, TALL = 0.05, 30.0, 10.0  # m; one beyond these gets a note
SUNK = 0.25  # so does one with more than this share of its height below the floor
_QUARTER = np.pi / 2
_UPRIGHT = {  # the roll, pitch and yaw that turn each axis to z
    "x": (0, -_QUARTER, 0),
    "-x": (0, _QUARTER, 0),
    "y": (_QUARTER, 0, 0),
    "-y": (-_QUARTER, 0, 0),
    "z": (0, 0, 0),
    "-z": (np.pi, 0, 0),
}
_KEPT = 256
_read: dict[tuple, tuple[Contents, list]] = {}


def contents_of(
    file: str,
    packages: Mapping[str, str],
    arguments: Mapping[str, str],
    triangles: int,
    user_files: UserFiles,
) -> Contents:
    key = (file, tuple(packages.items()), tuple(arguments.items()), triangles, user_files.folders)
    contents, stamps = _read.pop(key, (None, []))
    if contents is None or stamps != [_stamp(path) for path in contents.files.values()]:
        try:
            contents = load(file, packages, arguments, triangles, user_files)
        except SettingError:
            raise
        except (InputError, OSError) as error:
            raise SettingError(("file",), str(error)) from None
        stamps = [_stamp(path) for path in contents.files.values()]
    _read[key] = contents, stamps
    if len(_read) > _KEPT:
        del _read[next(iter(_read))]
    user_files.found.files.update(contents.files)
    return contents


def texture_of(file: str, user_files: UserFiles) -> "Image":
    with under("texture"):
        path = user_files.find(file)
        return _image(path, _stamp(path))


class Image:
    """A texture that can be a key of a cache."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.texels: Colour = read_texture(path)


def upright(contents: Contents, up: str | None, scale: float | Vector) -> tuple[Mesh, ...]:
    """In metres, with z up. Raises if that makes it absurdly large or small."""
    matrix = np.zeros((3, 4))
    matrix[:, :3] = rotation(_UPRIGHT[up or contents.up]).round() * scale
    meshes = tuple(transformed(mesh, matrix) for mesh in contents.meshes)
    size = np.ptp(bounds(meshes), axis=0)
    if not SMALLEST <= size.max() <= WIDEST or size[2] > TALLEST:
        raise SettingError(("scale",), f"the fixture would be {_unlikely(size)}")
    return meshes


def doubts(file: str, meshes: tuple[Mesh, ...]) -> list[str]:
    """Notes on a fixture whose size or place suggests a wrong unit or axis."""
    low, high = bounds(meshes)
    size, notes = high - low, []
    if not SMALL <= size.max() <= WIDE or size[2] > TALL:
        notes.append(f"{file} is {_unlikely(size)}")
    if high[2] > SMALL and -low[2] > SUNK * size[2]:
        notes.append(
            f"{file} reaches {-low[2]:.2f} m below the floor. If it should not, raise its "
            "'position', or name the file's upward axis as 'up'."
        )
    return notes


def bounds(meshes: tuple[Mesh, ...]) -> Array:
    """The lowest and the highest corner of the box round them."""
    low = np.min([mesh.vertices.min(axis=0) for mesh in meshes], axis=0)
    return np.array([low, np.max([mesh.vertices.max(axis=0) for mesh in meshes], axis=0)])


def _unlikely(size: Array) -> str:
    return (
        f"{' × '.join(f'{side:.4g}' for side in size)} m. 'scale' is the file's unit in metres: "
        "0.001 for millimetres, 0.01 for centimetres, 0.0254 for inches and 1 for metres."
    )


@lru_cache(maxsize=_KEPT)
def _image(path: Path, stamp: object) -> Image:
    return Image(path)


def _stamp(path: Path) -> tuple[int, int] | None:
    return ((stat := path.stat()).st_mtime_ns, stat.st_size) if path.is_file() else None
