"""Gathers what a result folder stores, and has its report drawn."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from cobot_test.adequacy.result import read_coverage
from cobot_test.analysis.dataset import Dataset
from cobot_test.core.errors import InputError
from cobot_test.perception.retraining.record import report_section
from cobot_test.report.content import Content
from cobot_test.report.html import write_report
from cobot_test.report.plots import cluster_data
from cobot_test.store.command_results import keep, read_gate, read_stamped, stamp
from cobot_test.store.database import Store
from cobot_test.store.folder import locked
from cobot_test.store.results import Results

REPORT = "report.html"

log = logging.getLogger(__name__)


def draw_report(
    results: Results, out: Path, features: Sequence[str] = (), paper: bool = False, seed: int = 0
) -> dict[str, Any]:
    """Clusters the failures, and returns that. For the folder's own report it is kept."""
    from cobot_test.analysis.diversity import diversity

    found = diversity(Dataset.from_results(results, features), paper=paper, seed=seed)
    clusters = {**stamp(results), "features": list(features), **cluster_data(found)}
    if out == results.folder / REPORT:
        keep(results.folder, "clusters", clusters)
    _draw(results, out, clusters)
    return found.to_json(points=False)


def refresh_report(results: Results) -> None:
    """Draws the folder's report again. That fails no command."""
    path = results.folder / REPORT
    try:
        with locked(results.folder):
            with suppress(InputError, LookupError, TypeError):  # clusters.json may be damaged
                if clusters := read_stamped("clusters", results):
                    return _draw(results, path, clusters)
            draw_report(results, path)
    except InputError as error:
        log.info("%s is not updated: %s", path, error)


def _draw(results: Results, out: Path, clusters: Mapping[str, Any]) -> None:
    with closing(Store(results.folder)) as store:
        films = store.films()
    later: dict[str, Any] = {}
    for name, read in _LATER.items():
        try:
            later[name] = read(results)
        except InputError as error:
            later[name] = error
    dataset = Dataset.from_results(results, clusters["features"])
    write_report(Content(results.summary, dataset, clusters, results, films, later), out)


_LATER: dict[str, Callable[[Results], Any]] = {
    "coverage": read_coverage,
    "gate": read_gate,
    "relations": lambda results: results.summary["relations"],
    "retrain": lambda results: report_section(results.folder),
    **{name: partial(read_stamped, name) for name in ("confirm", "risk", "ab", "check")},
}
