"""Opens a robot's file, and tells its format by what it holds."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from cobot_test.core.errors import InputError, SettingError
from cobot_test.world.robots.files.chain import fold_chain
from cobot_test.world.robots.files.tree import MAX_FILE_BYTES, MAX_LINKS, Link
from cobot_test.world.robots.files.urdf import read_urdf
from cobot_test.world.robots.robot import Robot
from cobot_test.world.scene.files.packages import Packages


def load_robot(file: str, packages: Packages, tip: str | None, hold: Mapping[str, float]) -> Robot:
    """Raises ``SettingError`` with a key below ``robot``."""
    try:
        path = packages.find(file)
    except InputError as error:
        raise SettingError(("file",), str(error)) from None
    try:
        return fold_chain(path.stem, _links(path, packages), tip, hold)
    except SettingError:
        raise
    except InputError as error:
        raise SettingError(("file",), f"{path}: {error}") from None


def _links(path: Path, packages: Packages) -> list[Link]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES >> 20} MB. Give the robot's URDF or MJCF.")
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"it is no valid XML ({error}). Give a URDF or MJCF file.") from None
    if any("xacro" in e.tag or "${" in "".join(e.attrib.values()) for e in root.iter()):
        raise InputError(f"it has xacro macros. Expand them: xacro {path.name} > robot.urdf")
    if sum(element.tag in ("link", "body") for element in root.iter()) > MAX_LINKS:
        raise InputError(f"it has over {MAX_LINKS} links. Give a file with the arm alone.")
    if root.tag == "robot":
        return read_urdf(root, path, packages)
    if root.tag == "mujoco":
        from cobot_test.world.robots.files.mjcf import read_mjcf

        return read_mjcf(path, packages)
    raise InputError(f"it begins with <{root.tag}>. Give a URDF (<robot>) or MJCF (<mujoco>).")
