"""The Python entry points."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import DEFAULT_CAMPAIGN, CampaignSource, Plan, load_plan
from cobot_test.core.errors import CobotTestError
from cobot_test.execution.executor import Done, Executor
from cobot_test.execution.executors import open_executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.store.folder import folder_for, open_for_run
from cobot_test.store.records import Row
from cobot_test.store.results import Results
from cobot_test.store.tables import write_tables
from cobot_test.workflows.metamorphic import try_relations
from cobot_test.workflows.runner import Runner
from cobot_test.workflows.witness import Witness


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


def with_search(overrides: Mapping[str, Any] | None, **search: Any) -> dict[str, Any]:
    """`overrides`, with those keys of the ``search`` section that were given."""
    given = {f"search.{key}": value for key, value in search.items() if value is not None}
    return {**(overrides or {}), **given}


def _keep_bag(folder: Path, done: Done) -> None:
    from cobot_test.ros.bag import keep_failure

    keep_failure(folder, done)


def _derive(results: Results, before: list[Row]) -> None:
    if results.rows != before:
        (results.folder / "report.html").unlink(missing_ok=True)  # it would show old counts
    write_tables(results)
