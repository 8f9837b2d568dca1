"""Opens a fixture's file, and tells its format by what it holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cobot_test.core.errors import InputError, SettingError, prefixed
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.mesh import Mesh
from cobot_test.world.scene.files.macros import expand, has_macros
from cobot_test.world.scene.files.sdf import sdf_shapes
from cobot_test.world.scene.files.source import Role, Shape, Source, note
from cobot_test.world.scene.files.urdf import urdf_shapes
from cobot_test.world.scene.mesh_file import FORMATS, check_count, read_meshes, up_axis
from cobot_test.world.scene.surfaces import joined, simplified

MAX_SHAPES = 20_000
_CAD = (".step", ".stp", ".iges", ".igs", ".sldprt", ".sldasm", ".fbx", ".3ds", ".blend", ".jt")


@dataclass(frozen=True, eq=False)
class Contents:
    """`meshes` are in the file's own axes, of which `up` points up."""

    meshes: tuple[Mesh, ...]
    up: str
    files: Mapping[str, Path]
    notes: tuple[str, ...]


def load(
    file: str,
    packages: Mapping[str, str],
    arguments: Mapping[str, str],
    triangles: int,
    user_files: UserFiles,
) -> Contents:
    source = Source(user_files, packages)
    path = source.find(file)
    if path.suffix.lower() in _CAD:
        raise InputError(f"{path} is in a format that cannot be read. Export it as GLB or STL.")
    if path.suffix.lower() in FORMATS:
        meshes = read_meshes(path, source.find, notes=source.notes)
    else:
        meshes = _described(path, arguments, source)
    count = sum(len(mesh.faces) for mesh in meshes)
    if count > triangles:
        meshes = tuple(simplified(m, len(m.faces) * triangles // count) for m in meshes)
        source.notes.append(
            f"{path.name} was simplified from {count:,} triangles to "
            f"{sum(len(mesh.faces) for mesh in meshes):,}, which can thin out wires and bars. "
            "Raise 'triangles' to keep more."
        )
    return Contents(meshes, up_axis(path), source.files, tuple(dict.fromkeys(source.notes)))


def _described(path: Path, arguments: Mapping[str, str], source: Source) -> tuple[Mesh, ...]:
    root = source.xml(path)
    if root.tag != "mujoco" and has_macros(root):
        root = expand(path, arguments, source.packages, source.files)
    elif arguments:
        raise SettingError(("arguments",), f"{path.name} is no xacro file. Remove this key.")
    if root.tag == "mujoco":
        from cobot_test.world.scene.files.mjcf import mjcf_shapes as read
    elif root.tag in ("robot", "sdf"):
        read = urdf_shapes if root.tag == "robot" else sdf_shapes
    else:
        raise InputError(f"{path} begins with <{root.tag}>. Give a URDF, SDF or MJCF file.")
    with prefixed(f"{path}: "):
        return _standing(list(read(root, path, source)), path, source.notes)


def _standing(shapes: list[Shape], path: Path, notes: list[str]) -> tuple[Mesh, ...]:
    """A file with nothing fixed describes one loose thing, or has collision shapes only."""
    if len(shapes) > MAX_SHAPES:
        raise InputError(f"it has over {MAX_SHAPES:,} shapes. Leave out the small ones.")
    roles = {shape.role for shape in shapes}
    taken = next((r for r in (Role.FIXED, Role.LOOSE, Role.INVISIBLE) if r in roles), None)
    meshes: list[Mesh] = []
    count = 0
    for shape in (shape for shape in shapes if shape.role is taken):
        placed = [mesh.placed(shape.pose) for mesh in shape.meshes() if len(mesh.faces)]
        meshes += placed
        count += sum(len(mesh.faces) for mesh in placed)
        check_count(path, count)
    if not meshes:
        raise InputError("nothing in it stands still. Give a file with a fixed shape.")
    shown = {shape.owner for shape in shapes if shape.role is taken}
    for role in (role for role in Role if role in roles - {taken}):
        names = list(dict.fromkeys(shape.owner for shape in shapes if shape.role is role))
        names = [name for name in names if role is not Role.INVISIBLE or name not in shown]
        notes += note(f"{path.name}: left out as {role.value}", names)
    return joined(meshes)
