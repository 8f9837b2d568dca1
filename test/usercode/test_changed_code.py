"""Results are reused only while the code that gave them is the same."""

import functools
import importlib
import importlib.util
import os
import py_compile
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.usercode.user_files import UserFiles


def plan_of(call):
    subject = {"kind": "function", "call": call}
    features = {"x": {"min": 0, "max": 1}}
    return load_plan({"features": features, "subject": subject, "search": {"strategy": "random"}})


def hashes_of(script, **names):
    """As if a script defined `call`."""
    names = {"__name__": "__main__", **names}
    exec(script, names)
    return plan_of(names["call"]).fingerprint()


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A folder of the user's modules, which is neither the campaign's nor the working one."""
    (tmp_path / "brakes.py").write_text("from brake_limits import GAP\ndef margin(s): return GAP")
    (tmp_path / "brake_limits.py").write_text("GAP = 1")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield tmp_path
    for name in ("brakes", "brake_limits"):
        sys.modules.pop(name, None)


SCRIPTS = {
    "method": "class A:\n def f(self, s): return self.gap\na = A(); a.gap = N; call = a.f",
    "class": "class A:\n gap = N\n def __call__(self, s): return self.gap\ncall = A()",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass A: gap: int\n"
    "a = A(N); call = lambda s: a.gap",
    "inner code": "gap = N; call = lambda s: min(gap - x for x in s.values())",
    "keyword": "def call(s, *, gap=N): return gap",
    "set": "seen = {'dark', 'blue', 'bare', str(N)}; call = lambda s: len(seen)",
    "path": "import pathlib; model = pathlib.Path(str(N)); call = lambda s: model",
    "numpy": "import numpy; gap = numpy.float32(N); call = lambda s: gap",
    "depth": "deep = [[[[[[[[[[N]]]]]]]]]]; call = lambda s: deep",
    "recursion": "def call(s, n=3): return call(s, n - 1) if n else N",
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_a_callable_is_known_by_all_that_it_holds(script):
    first = hashes_of(script.replace("N", "1"))
    assert hashes_of("\n\nunused = 1\n" + script.replace("N", "1")) == first
    assert hashes_of(script.replace("N", "2")) != first


def test_a_callable_is_known_again_in_another_process():
    code = (
        "from cobot_test.usercode.callable_hash import callable_hash\n"
        f"for script in {list(SCRIPTS.values())}:\n"
        "    exec(script, names := {'__name__': '__main__', 'N': 1})\n"
        "    print(callable_hash(names['call'])[0])"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert one == two
    assert len(set(one.split())) == len(SCRIPTS)


@pytest.mark.parametrize(
    "script",
    [
        "call = 'brakes:margin'",
        "from brakes import margin as call",
        "import brakes; call = lambda s: brakes.margin(s)",
        "import brakes, functools; call = functools.partial(brakes.margin)",
    ],
)
def test_an_edit_to_a_module_s_neighbour_is_a_change(library, script):
    before = hashes_of(script)
    assert hashes_of(script) == before
    (library / "brake_limits.py").write_text("GAP = -1")
    assert hashes_of(script) != before


def test_a_package_that_only_an_import_hook_finds_is_hashed(library, monkeypatch):
    def find_spec(name, path, target=None):
        file = library / "brakes.py"
        return importlib.util.spec_from_file_location(name, file) if name == "brakes" else None

    sys.path.remove(str(library))
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, SimpleNamespace(find_spec=find_spec)])
    assert set(plan_of("brakes:margin").fingerprint()) == {"module brakes", "module brake_limits"}


def test_a_wrapper_is_not_taken_for_the_function_whose_name_it_bears(library):
    margin = importlib.import_module("brakes").margin

    def less(by):
        return plan_of(functools.wraps(margin)(lambda s: margin(s) - by))

    assert less(1).fingerprint() != less(2).fingerprint()
    assert less(1).resolved()["subject"]["call"] != "brakes:margin"
    assert plan_of(margin).resolved()["subject"]["call"] == "brakes:margin"


def test_what_is_loaded_after_an_edit_is_the_edited_code(library):
    user_files, limits = UserFiles((library,)), library / "brake_limits.py"
    cached = Path(py_compile.compile(limits))
    bytecode = cached.read_bytes()
    assert user_files.load("brakes:margin")({}) == 1
    written = limits.stat()
    limits.write_text("GAP = 2")
    os.utime(limits, ns=(written.st_atime_ns, written.st_mtime_ns))  # as within one second
    assert user_files.load("brakes:margin")({}) == 2
    assert cached.read_bytes() == bytecode
