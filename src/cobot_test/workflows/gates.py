"""The Python entry points for keeping failures fixed."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from cobot_test.campaign.plan import DEFAULT_CAMPAIGN, CampaignSource, Plan, load_plan
from cobot_test.execution.executors import open_executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.formats.files import Place, user_path
from cobot_test.gates.check import check_suite
from cobot_test.gates.results import AbResult, CheckResult
from cobot_test.gates.suite_file import load_suite
from cobot_test.report.junit import reporting_errors, write_check
from cobot_test.store.archive import is_folder
from cobot_test.store.command_results import keep
from cobot_test.store.folder import added_since, can_write
from cobot_test.store.results import Results
from cobot_test.store.summary import held_warning

Overrides = Mapping[str, Any] | None


def check(
    source: Place,
    *,
    campaign: CampaignSource | None = None,
    overrides: Overrides = None,
    accept: str | Sequence[str] = (),
    junit: Place | None = None,
    workers: int | None = None,
    executor: str = "local",
    ray_address: str | None = None,
    on_progress: OnProgress | None = None,
) -> CheckResult:
    """Runs saved failures and their neighbours again. Look at ``["passed"]`` of the result.

    Args:
        source: a result folder, which then gets ``check.json``, or a suite file.
        campaign: gives the system to check, in place of the campaign that `source` holds.
        overrides: settings by dotted key, such as ``{"subject.system.model": "new.tflite"}``.
        accept: changes to the conditions or the judge that are meant, such as ``["subject.zone"]``.
            Across any other, nothing counts as fixed.
        junit: where to write JUnit XML.
    """
    path = None if junit is None else user_path(junit)
    with reporting_errors(path, "check"):
        suite = load_suite(user_path(source), campaign, overrides, accept)
        with closing(open_executor(executor, suite.plan, workers, ray_address)) as opened:
            result = check_suite(suite, opened, on_progress)
    if path is not None:
        write_check(path, result)
    if suite.results:
        keep_result(suite.results, "check", result)
    return result


def ab(
    a: CampaignSource = DEFAULT_CAMPAIGN,
    b: CampaignSource | None = None,
    *,
    a_overrides: Overrides = None,
    b_overrides: Overrides = None,
    overrides: Overrides = None,
    saved: bool = False,
    accept: str | Sequence[str] = (),
    workers: int | None = None,
    executor: str = "local",
    ray_address: str | None = None,
    on_progress: OnProgress | None = None,
) -> AbResult:
    """Runs two systems on the same scenarios, and returns what ``ab --json`` prints.

    Args:
        a, b: each a campaign or a result folder; `b` is `a` by default. A's features, budget and
            seed decide the scenarios, and A's folder gets ``ab.json``.
        a_overrides, b_overrides, overrides: settings by dotted key, for one or for both.
        saved: whether to run the tests of A's folder, and not fresh scenarios.
        accept: as for `check`. Across any other such change, neither counts as safer.
    """
    from cobot_test.gates.ab import compare_systems

    first, results = open_source(a, {**(overrides or {}), **(a_overrides or {})})
    second, of_b = open_source(a if b is None else b, {**(overrides or {}), **(b_overrides or {})})
    first = first.holding(added_since(of_b.meta, first) if of_b else ())
    second = second.holding(added_since(results.meta, second) if results else ())
    result = compare_systems(
        (first, second),
        lambda plan: open_executor(executor, plan, workers, ray_address),
        results,
        saved,
        on_progress,
        accept,
    )
    if held := first.held or second.held:
        result["warnings"].append(held_warning(held))
    if results:
        keep_result(results, "ab", result)
    return result


def keep_result(results: Results, name: str, content: Mapping[str, object]) -> None:
    keep(results.folder, name, content)
    if can_write(results.folder) and (results.folder / "report.html").is_file():
        from cobot_test.workflows.report import refresh_report  # slow to load

        refresh_report(results)


def open_source(source: CampaignSource, overrides: Overrides) -> tuple[Plan, Results | None]:
    """The plan of a campaign, or of a result folder together with its results."""
    if isinstance(source, Mapping) or not is_folder(user_path(source)):
        return load_plan(source, overrides), None
    results = Results.load(source)
    return results.plan(overrides), results
