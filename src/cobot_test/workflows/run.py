"""Running a campaign, from Python or as ``cobot-test run`` does."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import DEFAULT_CAMPAIGN, CampaignSource, Plan, load_plan, with_search
from cobot_test.core.errors import CobotTestError
from cobot_test.execution.executor import Done, Executor
from cobot_test.execution.executors import open_executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.gates.results import GateResult
from cobot_test.ros.graph import Run
from cobot_test.store.folder import as_begun, folder_for, open_for_run
from cobot_test.store.records import Row
from cobot_test.store.results import Results, write_tables
from cobot_test.workflows.crash_log import Witness
from cobot_test.workflows.metamorphic import try_relations
from cobot_test.workflows.runner import Runner

log = logging.getLogger(__name__)


def run(
    campaign: CampaignSource = DEFAULT_CAMPAIGN,
    out: str | os.PathLike[str] | None = None,
    *,
    strategy: str | None = None,
    budget: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: str = "local",
    ray_address: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    report: bool = True,
    retry_errors: bool = False,
    on_progress: OnProgress | None = None,
) -> Results:
    """Runs a campaign, or continues it if `out` already holds the same one.

    Args:
        campaign: a YAML file, a shipped campaign's name, or a mapping shaped like the file.
        out: the result folder; by default ``results/NAME``.
        strategy, budget, seed: replace the campaign's own.
        workers: processes to use; by default one per core. It changes no result.
        executor, ray_address: ``"ray"`` runs on Ray, by default on a private local cluster.
        overrides: further settings by dotted key, such as ``{"subject.timeout": 30}``.
        report: whether to seek the causes of failures and write ``report.html``.
        retry_errors: whether to run recorded errors again first.
        on_progress: called after each recorded test.

    Raises:
        InputError: the campaign or the folder is wrong.
        CannotRunError: no scenario could be run.
    """
    plan = load_plan(campaign, with_search(overrides, strategy=strategy, budget=budget, seed=seed))
    with closing(open_executor(executor, plan, workers, ray_address)) as opened:
        return run_plan(
            plan,
            folder_for(plan, out),
            opened,
            report=report,
            retry_errors=retry_errors,
            on_progress=on_progress,
        )


def load(folder: str | os.PathLike[str]) -> Results:
    """Reads a result folder, finished or not. None of the campaign's code is run."""
    return Results.load(folder)


def run_plan(
    plan: Plan,
    folder: Path,
    executor: Executor,
    *,
    report: bool = True,
    retry_errors: bool = False,
    on_progress: OnProgress | None = None,
) -> Results:
    """As `run`, on any executor."""
    plan = as_begun(plan, folder)
    with open_for_run(folder, plan) as store:
        before, witness = store.rows(), Witness(executor, store, plan)
        try:
            Runner(plan, store, witness, on_progress, partial(_keep_bag, folder)).run(retry_errors)
            if try_relations(plan.campaign, store, witness):
                (folder / "report.html").unlink(missing_ok=True)  # it would show the old ones
        except BaseException:
            with suppress(CobotTestError):  # what stopped the run is the error to show
                _derive(Results.of(store), before)
            raise
        results = Results.of(store)
        _derive(results, before)
        if report:
            from cobot_test.workflows.analyze import publish_report

            results = publish_report(store, plan, executor)
        return results


def run_and_gate(
    asked: Run,
    *,
    ros: bool,
    gate: bool,
    junit: Path | None,
    executor: str,
    ray_address: str | None,
    progress: Callable[[], AbstractContextManager[OnProgress]],
) -> tuple[Results, GateResult | None]:
    """The search, here or as a ROS graph, and then the gate. `progress` is entered for each."""
    with ExitStack() as stack:
        if gate:  # a plain run does without these libraries
            from cobot_test.report.junit import reporting_errors, write_gate
            from cobot_test.workflows import acceptance

            stack.enter_context(reporting_errors(junit, "gate"))
        plan = load_plan(asked.campaign, asked.overrides)
        if gate:
            acceptance.verify_coverage(plan)
        plan = as_begun(plan, folder := folder_for(plan, asked.out))
        opened = open_executor(executor, plan, asked.workers, ray_address)
        stack.enter_context(closing(opened))
        with progress() as on_progress:
            if ros:
                from cobot_test.ros.supervisor import run_graph

                run_graph(asked, asked.domain, on_progress, log.info)
                results = Results.load(folder)
            else:
                results = run_plan(
                    plan,
                    folder,
                    opened,
                    report=asked.report,
                    retry_errors=asked.retry_errors,
                    on_progress=on_progress,
                )
        if not gate:
            return results, None
        with progress() as on_progress:
            judged = acceptance.gate(plan, results, opened, on_progress)
        if junit is not None:
            write_gate(junit, judged)
        return results, judged


def _keep_bag(folder: Path, done: Done) -> None:
    from cobot_test.ros.bag import keep_failure

    keep_failure(folder, done)


def _derive(results: Results, before: list[Row]) -> None:
    if results.rows != before:
        (results.folder / "report.html").unlink(missing_ok=True)  # it would show old counts
    write_tables(results)
