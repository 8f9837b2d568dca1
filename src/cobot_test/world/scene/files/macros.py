"""Expands a xacro file, with no ROS."""

import re
import threading
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cobot_test.core.errors import InputError, SettingError, suggest
from cobot_test.world.scene.files.packages import Packages

_EXPANDING = threading.Lock()  # the library keeps its state in its module
_ARGUMENT = re.compile(r"""<xacro:arg\s[^>]*?name=["']([^"']+)|(?:\$\(arg\s+|arg\(["'])([\w.-]+)""")


def has_macros(root: Element) -> bool:
    texts = ((element.tag, "".join(element.attrib.values())) for element in root.iter())
    return any("xacro" in tag or re.search(r"\$(\{|\((find|arg) )", text) for tag, text in texts)


def expand(
    path: Path, arguments: Mapping[str, str], packages: Packages, files: dict[str, Path]
) -> Element:
    """Adds each file that it reads to `files`."""
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        return str(packages.folder(package, path))

    # The library has no argument for where packages are, and would ask ROS.
    with _EXPANDING:
        ours = substitution_args._eval_find
        substitution_args._eval_find = substitution_args._eval_dict["find"] = find
        try:
            text = xacro.process_file(str(path.absolute()), mappings=dict(arguments)).toxml()
            root, problem = ElementTree.fromstring(text), None
        except Exception as error:  # noqa: BLE001 - its expressions are Python, and raise anything
            problem = _problem(error, Path(str(xacro.filestack[-1])).name, path.name)
        finally:
            substitution_args._eval_find = substitution_args._eval_dict["find"] = ours
        read = [file for file in map(Path, xacro.all_includes) if file.is_file()]
    files.update({str(file): file for file in read})
    texts = "".join(file.read_text("utf-8", "replace") for file in (path, *read))
    known = dict.fromkeys(declared or used for declared, used in _ARGUMENT.findall(texts))
    for name in arguments:
        # After an error, the file that has an argument may not have been read.
        if name not in known and (problem is None or "Did you" in suggest(name, known)):
            remedy = suggest(name, known)
            raise SettingError(("arguments", name), f"{path.name} has no such argument. {remedy}")
    if problem is not None:
        others = ", ".join(name for name in known if name not in arguments)
        remedy = f"Correct it, or set its 'arguments': {others}." if others else "Correct it."
        raise InputError(problem if problem.endswith(".") else f"{problem}. {remedy}")
    return root


def _problem(error: BaseException, file: str, main: str) -> str:
    inner: BaseException | None = error
    while inner is not None:
        if isinstance(inner, InputError):
            return str(inner)
        inner = getattr(inner, "exc", None)
    words = " ".join(str(error).split())[:500].rstrip(".")
    return f"xacro cannot expand {'it' if file == main else file}: {words}"
