"""Data is never run: no pickle in stored formats, and no ``eval``."""

import ast
from pathlib import Path

import cobot_test

PACKAGE = Path(cobot_test.__file__).parent
PICKLERS = {"pickle", "cloudpickle", "dill", "joblib", "shelve", "marshal"}
# These pass objects between the processes of one run, and store none of them.
BETWEEN_PROCESSES = (
    "execution/pool.py",
    "execution/worker.py",
    "execution/ray_",
    "workflows/nodes/",
)


def dangers(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("eval" | "exec" as name)):
                yield name
            case ast.Call(ast.Attribute(ast.Name(module), "load" | "loads")) if module in PICKLERS:
                yield "pickle"
            case ast.ImportFrom(module) if module in PICKLERS:
                yield from ("pickle" for alias in node.names if alias.name.startswith("load"))
            case ast.Attribute(attr="read_pickle") | ast.keyword(
                "allow_pickle", ast.Constant(True)
            ):
                yield "pickle"
            case ast.keyword("shell", ast.Constant(True)):
                yield "shell"


def test_nothing_evaluates_text_or_unpickles_a_stored_file():
    found = {
        (path.relative_to(PACKAGE).as_posix(), danger)
        for path in PACKAGE.rglob("*.py")
        for danger in dangers(ast.parse(path.read_bytes()))
    }
    assert ("execution/worker.py", "pickle") in found
    assert not [f for f in found if f[1] != "pickle" or not f[0].startswith(BETWEEN_PROCESSES)]
