"""JUnit XML, which CI servers and ``colcon test-result`` read."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from cobot_test.core.errors import CobotTestError, InputError
from cobot_test.formats.files import replace_file
from cobot_test.gates.results import CheckResult, GateResult
from cobot_test.report import gate_text

_RESULTS: dict[str, type[Failure | Error | Skipped]] = {
    **dict.fromkeys(("fail", "idle", "incomparable", "missed"), Failure),
    **dict.fromkeys(("error", "unmeasured"), Error),
    "excused": Skipped,
}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@contextmanager
def reporting_errors(path: Path | None, command: str) -> Iterator[None]:
    """Until the block has written its own, the file holds an error and no earlier run's pass."""
    if path is not None and not _may_replace(path):
        raise InputError(f"--junit: {path} is no JUnit file. Move it, or name another.")

    def write(message: str) -> None:
        if path is not None:
            _write(path, "cobot_test", [_case(command, "the run", "error", message)])

    write("it did not finish")
    try:
        yield
    except CobotTestError as error:
        write(str(error))
        raise


def write_check(path: Path, check: CheckResult) -> None:
    """A test for each check of the preflight, and for each run."""
    name = check["name"]
    cases = [
        _case(f"{name}.preflight", c["name"], "fail" if c["problem"] else "pass", c["problem"])
        for c in check["preflight"]
    ]
    for case in check["cases"]:
        for run in case["runs"]:
            label = ", ".join(filter(None, (case["name"], run["variant"])))
            values = (f"{feature}: {value}" for feature, value in run["features"].items())
            details = "\n".join(filter(None, (case["about"], *values)))
            finding = gate_text.run_finding(run)
            cases.append(_case(f"{name}.{case['name']}", label, run["status"], finding, details))
            cases[-1].time = round(run["seconds"], 3)
    _write(path, name, cases)


def write_gate(path: Path, gate: GateResult) -> None:
    group = f"{gate['name']}.gate"
    cases = [_case(group, c["name"], c["status"], c["finding"]) for c in gate["criteria"]]
    _write(path, gate["name"], cases)


def _may_replace(path: Path) -> bool:
    try:
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(
            f"--junit: {path} cannot be used: {error.strerror}. Name another."
        ) from None
    return not head.strip() or b"<testsuite" in head


def _case(group: str, name: str, status: str, message: str, details: str = "") -> TestCase:
    case = TestCase(_text(name), _text(group), 0.0)
    if status in _RESULTS:
        result = _RESULTS[status](_text(message), status)
        result.text = _text(details or message)
        case.result = [result]
    elif message:
        case.system_out = _text(message)
    return case


def _write(path: Path, name: str, cases: Iterable[TestCase]) -> None:
    suite, document, file = TestSuite(_text(name)), JUnitXml(), io.BytesIO()
    suite.add_testcases(list(cases))
    document.add_testsuite(suite)
    document.update_statistics()
    document.write(file, pretty=True)
    replace_file(path.resolve(), file.getvalue())


def _text(text: str) -> str:
    """XML cannot hold most control characters, even escaped, and a crash's message may."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
