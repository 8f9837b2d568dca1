"""A fixture's file while it is read: the files that it names, and the shapes that it holds."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import InputError
from cobot_test.core.spaced_numbers import spaced_numbers
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.mesh import Mesh
from cobot_test.world.scene.files.packages import Packages
from cobot_test.world.scene.mesh_file import read_meshes

MAX_XML_BYTES, MAX_INCLUDES, MAX_NESTING = 20 << 20, 5000, 30
NAMED = 8  # a note names no more
_MODEL_PATHS = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "SDF_PATH")


class Role(Enum):
    """Why a shape is left out, in the words of the note that says so."""

    FIXED = ""
    JOINTED = "moving"
    LOOSE = "free to move"
    INVISIBLE = "invisible"
    MARKER = "see-through markers"
    FLOOR = "floor, which the cell has of its own"
    UNKNOWN = "shapes of a kind that cannot be read"


@dataclass(frozen=True, eq=False)
class Shape:
    """`meshes` gives it in its own frame, so that no file is read for one that is left out."""

    owner: str
    role: Role
    pose: Array = field(default_factory=lambda: np.eye(4)[:3])
    meshes: Callable[[], tuple[Mesh, ...]] = tuple


class Source:
    """`files` has every file that was read, under a name by which another machine finds it."""

    def __init__(self, user_files: UserFiles, packages: Mapping[str, str]) -> None:
        self.files: dict[str, Path] = {}
        self.notes: list[str] = []
        self._user_files, self.packages = user_files, Packages(user_files, packages)
        self._meshes: dict[tuple, tuple[Mesh, ...]] = {}
        self._opened = 0

    def find(self, name: str, beside: Path | None = None) -> Path:
        """`beside` is the file that names it, if not the campaign file."""
        name = name.strip()
        if "://" in name and not name.startswith("file://"):
            path = self.files[name] = self._user_files.copies.get(name) or self._place(name, beside)
            return path
        path = self.packages.find(name, beside)
        self.files[str(path) if beside else name] = path
        return path

    def meshes(self, name: str, beside: Path, scale: Array, colour: Vector) -> tuple[Mesh, ...]:
        key = (self.find(name, beside), tuple(scale), colour)
        if key not in self._meshes:
            self._meshes[key] = read_meshes(key[0], self.find, scale, colour, self.notes)
        return self._meshes[key]

    def see_through(self, name: str, solid: bool) -> Role:
        """A see-through shape is a pane if things collide with it, and otherwise marks a place."""
        if solid:
            self.notes.append(f"'{name}' is see-through, and is taken as opaque.")
        return Role.FIXED if solid else Role.MARKER

    def xml(self, path: Path, depth: int = 0) -> Element:
        self._opened += 1
        if depth > MAX_NESTING or self._opened > MAX_INCLUDES:
            raise InputError(
                f"{path} is included over {MAX_NESTING} deep, or after {MAX_INCLUDES} other files. "
                "See that no file includes itself."
            )
        if path.stat().st_size > MAX_XML_BYTES:
            raise InputError(f"{path} is over {MAX_XML_BYTES >> 20} MB. Split it.")
        # Gazebo's files use prefixes that they never declare, which a plain parser alone allows.
        builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        try:
            parser.Parse(path.read_bytes().lstrip(), True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InputError(
                f"{path} is neither a known kind of mesh nor valid XML ({error}). "
                "Give a GLB, glTF, OBJ, STL, DAE, PLY, URDF, SDF or MJCF file."
            ) from None
        return builder.close()

    def _place(self, uri: str, beside: Path | None) -> Path:
        """A model of Gazebo's online library is looked for by its name, on this machine only."""
        scheme, _, rest = uri.partition("://")
        if scheme.startswith("http"):
            model, _, rest = unquote(rest.partition("/models/")[2]).partition("/")
            rest = f"{model}/{rest.rpartition('files/')[2]}"
        package, _, rest = rest.partition("/")
        if scheme != "package" and package not in self.packages.folders:
            for folder in self._model_folders(beside):
                for name in (package, package.lower()):
                    if (folder / name / rest).is_file():
                        return folder / name / rest
        try:
            return self.packages.find(f"package://{package}/{rest}", beside)
        except InputError:
            raise InputError(
                f"{uri} was not found. Give the folder of '{package}' as "
                f"'packages: {{{package}: FOLDER}}' beside the key 'file'."
            ) from None

    def _model_folders(self, beside: Path | None) -> Iterator[Path]:
        for folder in (*(beside.resolve().parents if beside else ()), *self._user_files.folders):
            yield from (folder, folder / "models")
        for variable in _MODEL_PATHS:
            yield from map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep)))
        yield Path.home() / ".gazebo" / "models"


def numbers(text: str | None, what: str, default: tuple[float, ...] | int) -> Array:
    """`default` is a count where the numbers must be there."""
    if not (text or "").strip() and not isinstance(default, int):
        return np.array(default, float)
    count = default if isinstance(default, int) else len(default)
    return spaced_numbers(text or "", count, f"'{text or ''}' for {what}")


def note(what: str, names: Sequence[str]) -> list[str]:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return [f"{what}: {', '.join(names[:NAMED])}{more}."] if names else []
