"""Opens a robot's file, and tells its format by what it holds."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from cobot_test.core.errors import InputError, SettingError, under
from cobot_test.world.robots.files.chain import fold_chain
from cobot_test.world.robots.files.looks import FileLooks
from cobot_test.world.robots.files.tree import MAX_FILE_BYTES, MAX_LINKS, Link
from cobot_test.world.robots.files.urdf import read_urdf
from cobot_test.world.robots.robot import Robot
from cobot_test.world.scene.files.macros import expand, has_macros
from cobot_test.world.scene.files.packages import Packages
from cobot_test.world.scene.files.source import Source


def load_robot(
    file: str,
    packages: Packages,
    tip: str | None,
    hold: Mapping[str, float],
    arguments: Mapping[str, str] | None = None,
    seen: bool = False,
) -> Robot:
    """Raises ``SettingError`` with a key below ``robot``.

    Args:
        arguments: a xacro file's.
        seen: sensors will see its visual meshes, so those are read at once.
    """
    source = Source(packages.user_files, packages.folders)
    with under("file"):
        path = packages.find(file)
    try:
        links, urdf = _links(path, arguments or {}, source)
        robot, visuals = fold_chain(path.stem, links, tip, hold)
    except SettingError:
        raise
    except InputError as error:
        raise SettingError(("file",), f"{path}: {error}") from None
    packages.user_files.found.files.update(source.files)
    looks = FileLooks(visuals, (path, *source.files.values()))
    unread = looks.read() if seen else []
    notes = *robot.notes, *unread, *dict.fromkeys(source.notes)
    return replace(robot, looks=looks, notes=notes, urdf=urdf)


def _links(path: Path, arguments: Mapping[str, str], source: Source) -> tuple[list[Link], str]:
    """The links, and the text of the file if it is URDF."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES >> 20} MB. Give the robot's URDF or MJCF.")
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"it is no valid XML ({error}). Give a URDF, xacro or MJCF file."
        ) from None
    if has_macros(root):
        root = expand(path, arguments, source.packages, source.files)
        if root.tag == "mujoco":
            raise InputError(f"it is MJCF with macros. Expand them: xacro {path.name} > robot.xml")
    elif arguments:
        raise SettingError(("arguments",), f"{path.name} is no xacro file. Remove this key.")
    if sum(element.tag in ("link", "body") for element in root.iter()) > MAX_LINKS:
        raise InputError(f"it has over {MAX_LINKS} links. Give a file with the arm alone.")
    if root.tag == "robot":
        if root.find("link") is None:
            raise InputError(
                "it has no link. If it only defines a macro, give a file that uses it."
            )
        return read_urdf(root, path, source), ElementTree.tostring(root, "unicode")
    if root.tag == "mujoco":
        from cobot_test.world.robots.files.mjcf import read_mjcf

        return read_mjcf(root, path, source), ""
    raise InputError(f"it begins with <{root.tag}>. Give a URDF (<robot>) or MJCF (<mujoco>).")
