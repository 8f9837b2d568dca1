"""Lets pytest run files named ``*.suite.yaml``: a test for the preflight, and one for each case.

pytest loads this on every start, so the rest of the library is imported only for a suite.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from cobot_test.core.errors import CobotTestError

SUFFIXES = (".suite.yaml", ".suite.yml")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cobot_test")
    group.addoption(
        "--cobot-set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="Replace a campaign setting in every suite, by its dotted key.",
    )
    group.addoption(
        "--cobot-accept",
        action="append",
        default=[],
        metavar="KEY",
        help="Accept a change to the conditions or the judge, by its name.",
    )
    group.addoption(
        "--cobot-workers",
        type=int,
        default=1,
        metavar="N",
        help="Worker processes for a suite (default: 1).",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
    if file_path.name.lower().endswith(SUFFIXES):
        return SuiteFile.from_parent(parent, path=file_path)
    return None


class SuiteFile(pytest.File):
    """Its tests share the workers, which start with the first one that runs."""

    def collect(self) -> Iterator[pytest.Item]:
        from cobot_test.campaign.plan import parse_overrides
        from cobot_test.gates.suite_file import load_suite
        from cobot_test.subjects.abilities import preflight_of

        try:
            overrides = parse_overrides(self.config.getoption("cobot_set"))
            accept = self.config.getoption("cobot_accept")
            self.suite = load_suite(self.path, None, overrides, accept)
        except CobotTestError as error:
            raise self.CollectError(str(error)) from None
        for words in self.suite.unknown:
            self.warn(pytest.PytestWarning(words))
        campaign = self.suite.plan.campaign
        if preflight_of(campaign.subject, campaign.nominal):
            yield SuiteItem.from_parent(self, name="preflight", file=self, case=None)
        for case in self.suite.cases:
            yield SuiteItem.from_parent(self, name=case.name, file=self, case=case)

    def setup(self) -> None:
        from cobot_test.execution.pool import ProcessPool

        self.executor = ProcessPool(self.suite.plan, self.config.getoption("cobot_workers"))
        self.addfinalizer(self.executor.close)


class SuiteItem(pytest.Item):
    def __init__(self, *, file: SuiteFile, case: Any, **node: Any) -> None:
        super().__init__(**node)
        self._file, self._case = file, case

    def runtest(self) -> None:
        try:
            problem = self._preflight() if self._case is None else self._check()
        except CobotTestError as error:
            problem = str(error)
        if problem:
            pytest.fail(problem, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _preflight(self) -> str:
        from cobot_test.execution.jobs import run_preflight

        checks = run_preflight(self._file.suite.plan.campaign, self._file.executor)
        return "\n".join(f"{check.name}: {check.problem}" for check in checks if check.problem)

    def _check(self) -> str:
        from cobot_test.gates.check import PASSING, check_case
        from cobot_test.report.gate_text import features, run_finding

        case = check_case(self._file.suite, self._case, self._file.executor)
        if case["status"] == "excused":
            pytest.skip(run_finding(case["runs"][0]))
        lines = [
            f"{run['variant'] or 'as saved'}: {run_finding(run)}"
            for run in case["runs"]
            if run["status"] not in PASSING
        ]
        about = [features(case["runs"][0]["features"]), case["about"]]
        return "\n".join([*lines, *about]).strip() if lines else ""
