"""Writes the report, at the end of a run or on its own."""

import logging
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
from cobot_test.report.content import Content, imported_summary
from cobot_test.report.html import write_report
from cobot_test.report.sections import REPORT
from cobot_test.store.archive import is_folder
from cobot_test.store.database import DATABASE, Film, Store
from cobot_test.store.folder import can_write, changed_files, locked
from cobot_test.store.results import Results
from cobot_test.store.tables import write_tables
from cobot_test.workflows.causes_and_films import budget_to_spend, inquire, unfilmed

WITHOUT_SIMULATING = "Use --budget 0 to analyse what is stored, without simulating."

log = logging.getLogger(__name__)


def publish_report(store: Store, plan: Plan, executor: Executor) -> Results:
    """Seeks causes and writes a run's files. The caller holds the folder's lock."""
    results = inquire(store, plan, executor)
    write_tables(results)
    dataset = Dataset.from_results(results)
    content = Content(results.summary, dataset, diversity(dataset), results, store.films())
    write_report(content, results.folder / REPORT)
    return results


def publish_analysis(
    source: Path,
    out: Path | None,
    *,
    budget: int | None,
    paper: bool,
    features: Sequence[str],
    seed: int,
    workers: int | None,
) -> dict[str, Any]:
    """Analyses a result folder or a CSV; see ``api.analyze``."""
    for name, value in (("budget", budget), ("seed", seed)):
        if value is not None and value < 0:
            raise InputError(f"{name}: found {value}. Use 0 or more.")
    if source.name == DATABASE and source.is_file():
        source = source.parent
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        out = out / REPORT
    with ExitStack() as held:
        results: Results | None = None
        films: Mapping[int, Film] = {}
        if is_folder(source):
            results, films = _read(source)
            Dataset.from_results(results, features)  # a misspelt name must not cost simulations
            budget = _allowed(results, films, budget)
            if (out is None and can_write(source)) or _must_simulate(results, films, budget):
                held.enter_context(locked(source))
                results, films = _complete(source, budget, workers)
                out = out or source / REPORT
            summary, dataset = results.summary, Dataset.from_results(results, features)
        else:
            dataset = Dataset.load(source, features)
            if budget:
                raise InputError(f"--budget: {source} is no result folder, so nothing can be run.")
            summary = imported_summary(dataset)
        out = out or Path(f"{source.absolute().stem}.report.html")
        found = diversity(dataset, paper=paper, seed=seed)
        write_report(Content(summary, dataset, found, results, films, source), out)
    return {**summary, "diversity": found.to_json(points=False), "report": str(out)}


def _read(folder: Path) -> tuple[Results, dict[int, Film]]:
    with closing(Store(folder)) as store:
        return Results.of(store), store.films()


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


def _complete(
    folder: Path, budget: int | None, workers: int | None
) -> tuple[Results, dict[int, Film]]:
    """Brings a locked folder's causes, films and tables up to date."""
    results, films = _read(folder)
    if _must_simulate(results, films, budget):
        plan = _unchanged_plan(results)
        with (
            closing(ProcessPool(plan, workers)) as executor,
            closing(Store(folder, write=True)) as store,
        ):
            results, films = inquire(store, plan, executor, budget), store.films()
    write_tables(results)
    return results, films


def _unchanged_plan(results: Results) -> Plan:
    meta = results.meta
    kind = meta["campaign"]["subject"]["kind"]
    log.info("Running the subject '%s'. With --budget 0 nothing is run.", kind)
    try:
        plan = results.plan()
        changed = changed_files(meta["hashes"], plan.fingerprint())
    except InputError as error:
        problem = str(error).partition(" Put it in a module")[0]
        raise InputError(f"{problem} {WITHOUT_SIMULATING}") from None
    if changed:
        raise InputError(
            f"{results.folder} was run before a change to: {', '.join(changed)}. Experiments on "
            f"the new version would not explain the old failures. Undo the change, or run the "
            f"campaign into another folder. {WITHOUT_SIMULATING}"
        )
    return plan
