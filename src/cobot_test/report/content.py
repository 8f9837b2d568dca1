"""What a report is made from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.analysis.dataset import Dataset
from cobot_test.core.outcome import Verdict
from cobot_test.store.records import Film
from cobot_test.store.results import Results
from cobot_test.store.summary import stored_causes


@dataclass(frozen=True, eq=False)
class Content:
    """`later` holds each later command's result, or the error that reading it gave.

    Tests that were imported from the file `source` have no `results`.
    """

    summary: Mapping[str, Any]
    dataset: Dataset
    clusters: Mapping[str, Any]
    results: Results | None = None
    films: Mapping[int, Film] = field(default_factory=dict)
    later: Mapping[str, Any] = field(default_factory=dict)
    source: Path | None = None

    @cached_property
    def derived(self) -> Mapping[str, list[float | None]]:
        """The subject's derived quantities, test by test."""
        return self._stored.get("derived", {})

    @cached_property
    def cause_of(self) -> NDArray[np.intp]:
        """Each test's cause, counted from 1; 0 for none."""
        causes = enumerate(self.summary["causes"], 1)
        numbers = {id_: number for number, cause in causes for id_ in cause["tests"]}
        return np.array([numbers.get(id_, 0) for id_ in self.dataset.tests["id"]], dtype=np.intp)

    def gallery(self, cause: int) -> list[Mapping[str, Any]]:
        """The subject's still pictures of a cause, counted from 1."""
        stored = self._stored.get("galleries", [])
        return stored[cause - 1] if cause <= len(stored) else []

    def words(self, name: str) -> str:
        return self._stored.get("phrases", {}).get(name, [name])[0]

    def unit(self, name: str) -> str:
        space = self.results.space if self.results else self.dataset.space
        known = self._stored.get("phrases", {}).get(name)
        return known[1] if known else space[name].unit if name in space else ""

    @cached_property
    def _stored(self) -> Mapping[str, Any]:
        return stored_causes(self.results.meta, self.results.rows) if self.results else {}


def examples_of(summary: Mapping[str, Any]) -> list[int]:
    """The ids of the tests that the report shows, in the order of their claim to an animation."""
    ids = [cause["example"] for cause in summary["causes"]]
    return ids or ([summary["worst"]["id"]] if summary["worst"] else [])


def imported_summary(dataset: Dataset) -> dict[str, Any]:
    """As a campaign's summary, with None for what a CSV cannot tell."""
    unique, failures = dataset.unique(), dataset.failures()
    counts = Counter(unique.tests["verdict"])
    worst = None
    if len(failures):
        margins = failures.tests["margin"].to_numpy()
        row = int(np.argmin(np.nan_to_num(margins, nan=np.inf)))
        worst = {
            "id": failures.tests["id"].tolist()[row],
            "margin": None if np.isnan(margins[row]) else float(margins[row]),
            "features": {name: failures.features[name].tolist()[row] for name in dataset.space},
        }
    return {
        "name": dataset.name,
        **dict.fromkeys(("subject", "strategy", "objective", "seed", "budget")),
        "tests": len(dataset),
        "unique": len(unique),
        "verdicts": {str(verdict): counts[str(verdict)] for verdict in Verdict},
        **dict.fromkeys(("vacuous_passes", "vacuous_false_fails")),
        "oracle": "",
        "counts": {},
        "output": {},
        "preflight": [],
        "warnings": list(dataset.notes),
        "worst": worst,
        "causes": [],
        "experiments": None,
        "relations": [],
    }
