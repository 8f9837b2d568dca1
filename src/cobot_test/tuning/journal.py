"""``tuning.db``: each stage as it begins and each simulation as it ends, so that a kill loses none.

Stored simulations are facts. One takes the place of whatever a resumed stage asks for at its id.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.execution.pool import edited
from cobot_test.formats.files import remove_partial_files
from cobot_test.store.database import Store, damaged
from cobot_test.store.folder import changed_files, locked, refuse_changes, versions
from cobot_test.store.records import Row
from cobot_test.store.results import Results
from cobot_test.tuning.designs import Design, Designs
from cobot_test.tuning.history import Case, Run

DATABASE = "tuning.db"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    """A piece of work whose simulations have the ids from `first`.

    Attributes:
        designs: each as its values. A challenge and a confirmation have one.
        size: the most tests in its fresh search.
        search: that search's ``seed`` and ``settings``.
        refused: the designs that were picked but could not be tried, each with the reason.
        final: whether a challenge is the last before a confirmation.
    """

    kind: Literal["try", "challenge", "confirm"]
    first: int
    designs: Sequence[Mapping[str, Any]]
    size: int = 0
    search: Mapping[str, Any] = field(default_factory=dict)
    refused: Sequence[tuple[Mapping[str, Any], str]] = ()
    final: bool = False

    @property
    def design(self) -> Design:
        return Design(self.designs[0])


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._meta = store.meta()
        try:
            self.runs = {row.id: _run_of(row) for row in store.rows()}
            names = sorted(name for name in self._meta if name.startswith("stage "))
            self.stages = [Stage(**self._meta[name]) for name in names]
        except (LookupError, TypeError, ValueError) as error:
            raise damaged(store.path, str(error)) from None

    def get(self, name: str) -> Any:
        return self._meta.get(name)

    def set(self, name: str, value: Any) -> None:
        self._meta[name] = value
        self._store.set_meta({name: value})

    def begin(self, stage: Stage) -> None:
        self.stages.append(stage)
        self.amend()

    def amend(self, **changes: Any) -> None:
        """Changes the last stage."""
        self.stages[-1] = replace(self.stages[-1], **changes)
        self.set(f"stage {len(self.stages):06}", asdict(self.stages[-1]))

    def put(self, run: Run, seconds: float, imported: Mapping[str, str]) -> None:
        """`imported` are the hashes of the user's code that has run."""
        known = self.get("imported") or {}
        for name, digest in imported.items():
            if known.get(name, digest) != digest:
                raise edited(name)
        if not imported.keys() <= known.keys():
            self.set("imported", known | dict(imported))
        case = run.case
        about = {"design": run.design.features, "seed": case.seed, "check": case.check}
        about |= {"payload": case.scenario.payload, "problem": run.problem}
        row = Row(run.id, Scenario(case.scenario.features, about), run.outcome, seconds=seconds)
        self.runs[run.id] = _run_of(self._store.put(row))


@contextmanager
def open_journal(
    folder: Path, plan: Plan, designs: Designs, derived: Iterable[str]
) -> Iterator[Journal]:
    """That of a new tuning, or of the same one. The `derived` files will be written beside it."""
    meta = {
        "campaign": plan.resolved(),
        "hashes": plan.fingerprint(),
        "choices": sorted(
            {h for v in designs.variants for h in v.fingerprint(plan.user_files).values()}
        ),
        "versions": versions(),
    }
    with locked(folder):
        if not os.path.lexists(folder / DATABASE):
            for name in ("campaign.db", *derived):
                if os.path.lexists(folder / name):
                    problem = f"{folder / name} belongs to no tuning"
                    raise InputError(f"{problem}. Move it, or choose another --out.")
        remove_partial_files(folder)
        with closing(Store(folder, write=True, meta=meta, name=DATABASE)) as store:
            # With no verdict there is nothing to mix, and the user has just mended their set-up.
            if any(row.outcome.verdict.judged for row in store.rows()):
                _refuse_changes(Results(folder, store.meta(), []), meta, plan)
                log.info("Resuming: %d recorded simulations are kept.", len(store.rows()))
            else:
                store.set_meta(meta, clear_rows=True)
            yield Journal(store)


def _refuse_changes(stored: Results, present: Mapping[str, Any], plan: Plan) -> None:
    refuse_changes(stored, present, plan)
    old, new = (_ranges(meta["campaign"]["design"]) for meta in (stored.meta, present))
    if changed := changed_files(old, new):
        raise InputError(
            f"{stored.folder} holds a different tuning: design.{changed[0]} differs. "
            "Choose another --out, or change it back."
        )
    if stored.meta["choices"] != present["choices"]:
        raise edited("a file that the design names")


def _ranges(design: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    deciding = ("type", "min", "max", "choices")
    return {key: repr([keys.get(name) for name in deciding]) for key, keys in design.items()}


def _run_of(row: Row) -> Run:
    about = row.scenario.payload
    case = Case(Scenario(row.scenario.features, about["payload"]), about["seed"], about["check"])
    return Run(row.id, Design(about["design"]), case, row.outcome, about["problem"])
