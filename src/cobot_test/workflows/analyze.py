"""Writes the report, at the end of a run or on its own."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.diversity import diversity
from cobot_test.campaign.config import causes_budget
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import Executor
from cobot_test.execution.pool import ProcessPool
from cobot_test.formats.files import user_path
from cobot_test.report.content import Content, imported_summary
from cobot_test.report.html import write_report
from cobot_test.report.plots import cluster_data
from cobot_test.store.archive import is_folder
from cobot_test.store.database import DATABASE, Store
from cobot_test.store.folder import can_write, changed_since, locked
from cobot_test.store.records import Film
from cobot_test.store.results import Results, write_tables
from cobot_test.workflows.causes_and_films import add_causes_and_films, budget_to_spend, unfilmed
from cobot_test.workflows.report import REPORT, draw_report

WITHOUT_SIMULATING = "Use --budget 0 to analyse what is stored, without simulating."

log = logging.getLogger(__name__)


def publish_report(store: Store, plan: Plan, executor: Executor) -> Results:
    """Seeks causes and writes a run's files. The caller holds the folder's lock."""
    results = add_causes_and_films(store, plan, executor)
    write_tables(results)
    draw_report(results, results.folder / REPORT)
    return results


def analyze(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    budget: int | None = None,
    paper: bool = False,
    features: Sequence[str] = (),
    outcome: str | Sequence[str] = (),
    seed: int = 0,
    workers: int | None = None,
) -> dict[str, Any]:
    """Explains the failures in a result folder or a CSV, and writes the report.

    It returns what ``analyze --json`` prints. Causes that are not stored yet are sought by
    simulation, which runs the campaign's code: in a folder that you ran in this place unless
    `budget` is 0, and in any other only if you give a `budget`.

    Args:
        out: the report's file or folder; by default the result folder, or for a CSV
            ``NAME.report.html`` in the working directory.
        budget: simulations for causes; by default the campaign's ``causes.budget``.
        paper: whether clusters and LIME follow the published procedure.
        features: the only features for clusters and LIME to use.
        outcome: the column of a CSV that tells failures from passes, as for ``--outcome``.
        seed: of LIME and of sampling. Experiments use the campaign's own.
    """
    for name, value in (("budget", budget), ("seed", seed)):
        if value is not None and value < 0:
            raise InputError(f"{name}: found {value}. Use 0 or more.")
    source, out = user_path(source), None if out is None else user_path(out)
    if source.name == DATABASE and source.is_file():
        source = source.parent
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        out = out / REPORT
    if not is_folder(source):
        dataset = Dataset.load(source, features, [outcome] if isinstance(outcome, str) else outcome)
        if budget:
            raise InputError(f"--budget: {source} is no result folder, so nothing can be run.")
        summary, found = imported_summary(dataset), diversity(dataset, paper=paper, seed=seed)
        out = out or Path(f"{source.absolute().stem}.report.html")
        write_report(Content(summary, dataset, cluster_data(found), source=source), out)
        return {**summary, "diversity": found.to_json(points=False), "report": str(out)}
    with closing(Store(source)) as store:
        results, films = Results.of(store), store.films()
    if outcome:
        raise InputError(f"--outcome names a column of a CSV, and {source} is none. Remove it.")
    Dataset.from_results(results, features)  # a misspelt name must not cost simulations
    budget = _allowed(results, films, budget)
    with ExitStack() as held:
        if (out is None and can_write(source)) or _must_simulate(results, films, budget):
            held.enter_context(locked(source))
            results, out = _complete(source, budget, workers), out or source / REPORT
        out = out or Path(f"{source.absolute().stem}.report.html")
        clusters = draw_report(results, out, features, paper, seed)
    return {**results.summary, "diversity": clusters, "report": str(out)}


def _allowed(results: Results, films: Mapping[int, Film], budget: int | None) -> int | None:
    """Unless a budget is given, only a folder that this user has run in this place is simulated."""
    if budget is not None or (results.is_own and can_write(results.folder)):
        return budget
    if _must_simulate(results, films, budget):
        why = "cannot be written" if results.is_own else "was not run by you in this place"
        log.info("%s %s, so nothing is simulated unless you give --budget.", results.folder, why)
    return 0


def _must_simulate(results: Results, films: Mapping[int, Film], budget: int | None) -> bool:
    allowed = causes_budget(results.meta["campaign"]) if budget is None else budget
    return bool(allowed and (budget_to_spend(results, budget) or unfilmed(results, films)))


def _complete(folder: Path, budget: int | None, workers: int | None) -> Results:
    """Brings a locked folder's causes, films and tables up to date."""
    with closing(Store(folder)) as store:
        results, films = Results.of(store), store.films()
    if _must_simulate(results, films, budget):
        plan = _unchanged_plan(results)
        with (
            closing(ProcessPool(plan, workers)) as executor,
            closing(Store(folder, write=True)) as store,
        ):
            results = add_causes_and_films(store, plan, executor, budget)
    write_tables(results)
    return results


def _unchanged_plan(results: Results) -> Plan:
    meta = results.meta
    kind = meta["campaign"]["subject"]["kind"]
    log.info("Running the subject '%s'. With --budget 0 nothing is run.", kind)
    try:
        plan = results.plan()
        changed = changed_since(results, plan)
    except InputError as error:
        raise InputError(f"{error} {WITHOUT_SIMULATING}") from None
    if changed:
        raise InputError(
            f"{results.folder} was run before a change to: {', '.join(changed)}. Experiments on "
            f"the new version would not explain the old failures. Undo the change, or run the "
            f"campaign into another folder. {WITHOUT_SIMULATING}"
        )
    return plan
