"""Running a campaign's failures again in another simulator, to see which of them hold."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.settings import fold, spelt_as
from cobot_test.execution.executor import Executor, Job
from cobot_test.execution.jobs import OnProgress, Progress, run_preflight, stream_jobs
from cobot_test.formats.files import replace_file
from cobot_test.gates.changes import changes_since
from cobot_test.gates.results import Brief, brief
from cobot_test.store.command_results import stamp
from cobot_test.store.folder import can_write
from cobot_test.store.records import Row
from cobot_test.store.results import Results
from cobot_test.subjects.subject import without_time_limits
from cobot_test.usercode.imported import present_hashes
from cobot_test.workflows.gates import keep_result

FORMAT_VERSION = 1
GIVE_UP_AFTER = 3  # errors, with no verdict yet

log = logging.getLogger(__name__)


class Compared(TypedDict):
    id: int
    result: str
    recorded: Brief
    again: Brief


class Confirmed(TypedDict):
    """What ``confirm --json`` prints. The five counts are of the `tests`' results."""

    name: str
    found_in: str
    simulator: str
    failures: int
    upheld: int
    overturned: int
    still_passes: int
    now_fails: int
    undecided: int
    share_upheld: float | None
    warnings: list[str]
    tests: list[Compared]
    file: str | None


def confirm(
    folder: Path,
    simulator: str,
    overrides: Mapping[str, Any],
    limit: int | None,
    passes: int,
    open_executor: Callable[[Plan], Executor],
    on_progress: OnProgress,
) -> Confirmed:
    """Runs a folder's failures in `simulator`. The folder gets ``confirm.json``."""
    results = Results.load(folder)
    plan = plan_in(results, simulator, overrides)
    rows, confirmation = choose(results, limit, passes), Confirmation(results, plan)
    with closing(open_executor(plan)) as executor:
        confirmation.run(rows, executor, on_progress)
    report = confirmation.report(rows)
    if rows:
        report["warnings"] += changes_since(results, plan).beyond_the_simulator()
        keep_result(results, "confirm", {**stamp(results), **report})
    return report


def plan_in(results: Results, simulator: str, overrides: Mapping[str, Any]) -> Plan:
    subject = results.meta["campaign"]["subject"]
    if "simulator" not in subject:
        raise InputError(
            f"{results.folder} is of a '{subject['kind']}' subject, which has no choice of "
            "simulator. To run its failures again, use: cobot-test check"
        )
    if any(fold(key) == "subject.simulator" for key in overrides):
        raise InputError("--set subject.simulator: give the simulator as --simulator.")
    return results.plan({**overrides, "subject.simulator": simulator})


def choose(results: Results, limit: int | None, passes: int) -> list[Row]:
    """A fair sample of the failures, and the passes that came closest to failing.

    A larger `limit` keeps the sample of a smaller one.
    """
    order = np.random.default_rng(0).permutation(len(results.failures))[:limit]
    passed = {row.scenario: row for row in reversed(results.rows) if row.outcome.verdict.passed}
    closest = sorted(passed.values(), key=lambda row: (row.outcome.margin or 0.0, row.id))
    return [results.failures[index] for index in sorted(order)] + closest[:passes]


class Confirmation:
    """Outcomes are written beside the results as they arrive, so none is paid for twice."""

    def __init__(self, results: Results, plan: Plan) -> None:
        self._results, self._plan = results, plan
        self._subject = plan.resolved()["subject"]
        imported = results.meta.get("imported", {})
        self._hashes = plan.fingerprint() | present_hashes(imported, plan.user_files)
        deciding = [without_time_limits(self._subject), self._hashes, plan.campaign.search.seed]
        digest = hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:12]
        name = re.sub(r"\W+", "_", self._subject["simulator"])[:60]
        self.path: Path | None = results.folder / f"confirm-{name}-{digest}.json"
        self._outcomes: dict[str, Outcome] = {}
        self._errors: dict[str, Outcome] = {}  # of an earlier run
        self._preflight: list[dict[str, str]] | None = None
        self._read()
        if not can_write(results.folder):
            log.info("%s cannot be written to, so these outcomes are not kept.", results.folder)
            self.path = None

    def run(self, rows: Sequence[Row], executor: Executor, on_progress: OnProgress) -> None:
        """Errors are tried again, and so is a preflight that missed."""
        seed = self._plan.campaign.search.seed
        if rows and (self._preflight is None or any(c["problem"] for c in self._preflight)):
            log.info("Preflight in %s", self._subject["simulator"])
            self._preflight = [asdict(c) for c in run_preflight(self._plan.campaign, executor)]
            self._write()
        known = (self._outcomes.get(row.scenario.key) for row in rows)
        counts = Counter(fail=0)
        counts.update(str(outcome.verdict) for outcome in known if outcome is not None)
        new = [row for row in rows if row.scenario.key not in self._outcomes]
        on_progress(Progress(counts.total(), len(rows), dict(counts)))
        for done in stream_jobs(executor, [Job(r.id, r.scenario, r.seed(seed)) for r in new]):
            key, outcome = done.job.scenario.key, done.outcome
            if (error := self._errors.get(key)) and not outcome.crash:
                outcome = outcome.after_crash(error.crash)
            self._outcomes[key] = outcome
            self._write()
            counts[str(done.outcome.verdict)] += 1
            on_progress(Progress(counts.total(), len(rows), dict(counts)))
            if counts["error"] == counts.total() >= min(GIVE_UP_AFTER, len(rows)):
                raise CannotRunError(
                    f"no test could be run in {self._subject['simulator']} "
                    f"({done.outcome.reason}). Mend that and run this again."
                )

    def report(self, rows: Sequence[Row]) -> Confirmed:
        tests = [_compared(row, self._outcomes[row.scenario.key]) for row in rows]
        counts = Counter(test["result"] for test in tests)
        decided = counts["upheld"] + counts["overturned"]
        return {
            "name": self._results.meta["campaign"]["name"],
            "found_in": self._results.meta["campaign"]["subject"]["simulator"],
            "simulator": self._subject["simulator"],
            "failures": len(self._results.failures),
            "upheld": counts["upheld"],
            "overturned": counts["overturned"],
            "still_passes": counts["still_passes"],
            "now_fails": counts["now_fails"],
            "undecided": counts["undecided"],
            "share_upheld": counts["upheld"] / decided if decided else None,
            "warnings": self._warnings() if rows else [],
            "tests": tests,
            "file": str(self.path) if self.path and rows else None,
        }

    def _warnings(self) -> list[str]:
        simulator, stored = self._subject["simulator"], self._results.meta["campaign"]["subject"]
        warnings = [
            f'The preflight "{check["name"]}" missed in {simulator}: {check["problem"]} '
            "A system that fails there anyway upholds every failure."
            for check in self._preflight or ()
            if check["problem"]
        ]
        if crashes := [o.crash for o in self._outcomes.values() if o.crash and o.verdict.judged]:
            warnings.append(
                f"The system crashed in {len(crashes)} tests before a retry: {crashes[0]}"
            )
        before = self._results.meta["hashes"] | self._results.meta.get("imported", {})
        if changed := [name for name, now in self._hashes.items() if before.get(name, now) != now]:
            warnings.append(
                f"Changed since the campaign ran: {', '.join(changed)}. A difference may come "
                "from that, and not from the simulator."
            )
        own, now = _section(stored), _section(self._subject)
        if simulator == stored["simulator"] and own == now:
            warnings.append(f"The campaign itself ran in {simulator}, so this only repeats it.")
        if lost := [k for k in ("shadows", "textures", "person") if own.get(k) and not now.get(k)]:
            warnings.append(f"Here the cell is drawn without the campaign's {', '.join(lost)}.")
        return warnings

    def _read(self) -> None:
        if self.path is None or not self.path.is_file():
            return
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise InputError(f"{self.path} is of a later release. Upgrade cobot-test.")
            self._preflight = [{k: c[k] for k in ("name", "problem")} for c in stored["preflight"]]
            outcomes = {key: Outcome(**outcome) for key, outcome in stored["outcomes"].items()}
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise InputError(f"{self.path} cannot be read. Delete it and run this again.") from None
        self._outcomes = {k: o for k, o in outcomes.items() if o.verdict is not Verdict.ERROR}
        self._errors = {k: o for k, o in outcomes.items() if o.verdict is Verdict.ERROR}

    def _write(self) -> None:
        if self.path is not None:
            content = {
                "version": FORMAT_VERSION,
                "subject": self._subject,
                "preflight": self._preflight,
                "outcomes": {
                    key: asdict(outcome) for key, outcome in (self._errors | self._outcomes).items()
                },
            }
            replace_file(self.path, json.dumps(content))


def _compared(row: Row, again: Outcome) -> Compared:
    fails = again.verdict is Verdict.FAIL
    if not again.verdict.judged:
        result = "undecided"
    elif row.outcome.verdict is Verdict.FAIL:
        result = "upheld" if fails else "overturned"
    else:
        result = "now_fails" if fails else "still_passes"
    return Compared(id=row.id, result=result, recorded=brief(row.outcome), again=brief(again))


def _section(subject: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of the subject's own simulator."""
    sections = subject.get("simulators", {})
    given = sections.get(spelt_as(subject["simulator"], sections), {})
    return without_time_limits({fold(key): value for key, value in given.items()})
