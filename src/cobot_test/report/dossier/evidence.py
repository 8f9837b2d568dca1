"""What a dossier is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from PIL.Image import Image

from cobot_test.analysis.risk.result import Risk
from cobot_test.core.features import Feature
from cobot_test.core.outcome import Outcome
from cobot_test.gates.results import AbResult, Checked, CheckResult, GateResult
from cobot_test.store.records import Film
from cobot_test.store.results import Results
from cobot_test.subjects.datasheet import Datasheet
from cobot_test.subjects.setup import Setup, setup_of
from cobot_test.subjects.work import WorkMeasures


@dataclass(frozen=True, eq=False)
class Tested:
    """One result folder, with what later commands kept in it.

    Attributes:
        risk: an estimate for this very campaign. If the folder holds one that was made with other
            settings, `other_risk` says which.
        drawn: the features, with the distributions by which `risk` drew them.
        sampled: the failures that were met in drawing scenarios as in operation.
    """

    results: Results
    work: WorkMeasures = field(default_factory=WorkMeasures)
    risk: Risk | None = None
    other_risk: str = ""
    drawn: Mapping[str, Feature] = field(default_factory=dict)
    sampled: Sequence[Mapping[str, Any]] = ()
    gate: GateResult | None = None
    ab: AbResult | None = None
    films: Mapping[int, Film] = field(default_factory=dict)

    @cached_property
    def setup(self) -> Setup:
        return setup_of(self.results.meta["campaign"])

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of the tests that were run. A repeat that only copies an outcome adds nothing."""
        return [row.outcome for row in self.results.rows if row.independent]

    @cached_property
    def exposed(self) -> int:
        return sum(map(self.work.exposed, self.outcomes))


@dataclass(frozen=True)
class Replay:
    """The earlier system's failures on the present one. `missing` says why they were not run."""

    changes: Checked | None = None
    check: CheckResult | None = None
    missing: str = ""

    def without_secrets(self) -> "Replay":
        """A change to a program's environment is named, but its values may be keys."""
        if not self.changes:
            return self
        words = [
            name if ".environment" in (name := each.partition(" from ")[0]) else each
            for each in self.changes["system_changes"]
        ]
        return replace(self, changes={**self.changes, "system_changes": words})


@dataclass(frozen=True)
class BlindMap:
    """Where a person would go unseen. `found` says whether there is any such place."""

    title: str
    finding: str
    found: bool
    details: Sequence[str]
    picture: Image


@dataclass(frozen=True, eq=False)
class Evidence:
    """The dossier is about `present`.

    Attributes:
        picture: of the cell, with its plan.
        unbuilt: why a picture is missing.
        visits_per_hour: how often a scenario like the campaign's happens, as the user says.
    """

    present: Tested
    before: Tested | None = None
    replay: Replay = Replay()
    datasheet: Datasheet | None = None
    picture: Image | None = None
    blind: Sequence[BlindMap] = ()
    unbuilt: str = ""
    visits_per_hour: float | None = None

    @property
    def folders(self) -> dict[str, Tested]:
        """By the label that tells them apart, which is empty if there is only one."""
        if self.before is None:
            return {"": self.present}
        return {"before": self.before, "after": self.present}

    @cached_property
    def comparison(self) -> AbResult | None:
        """A kept ``ab`` of exactly these two systems, on fresh scenarios."""
        ab, changes = self.before and self.before.ab, self.replay.changes
        if not ab or not changes or changes["test_changes"] or ab["saved"]:
            return None
        # The words for a file or a long value do not tell one change of it from another.
        exact = not any(w.startswith("the content of") or "..." in w for w in ab["changed"])
        same = exact and ab["changed"] and ab["changed"] == changes["system_changes"]
        return ab if same else None
