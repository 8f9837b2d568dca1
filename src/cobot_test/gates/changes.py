"""How one subject differs from another."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.store.folder import changed_files
from cobot_test.store.results import Results

# Settings that say what counts as a failure, or end an episode before one can happen.
_JUDGING = ("kind", "oracle.", "zone.", "contact.", "requirements.", "max_seconds", "system.mode")
# Settings that say who comes and how, or who attacks. A system is not made safer by them.
_THREAT = ("person.", "conditions.human_", "conditions.attack", "adversary.", "box.mass")
_OF_SIMULATING = ("subject.simulator", "subject.timeout")
_SHOWN = 60  # characters of a value


@dataclass(frozen=True)
class Changes:
    """Each of `settings` is a dotted key, its old value and its new one.

    `features` are the names of the campaign's.
    """

    settings: Sequence[tuple[str, Any, Any]] = ()
    files: Sequence[str] = ()
    features: Sequence[str] = ()

    def words(self) -> list[str]:
        return [
            *(f"{key} from {_show(old)} to {_show(new)}" for key, old, new in self.settings),
            *(f"the content of {name}" for name in self.files),
        ]

    def of_judging(self) -> list[str]:
        """The keys that change what counts as a failure."""
        return [k for k, _, _ in self.settings if k.removeprefix("subject.").startswith(_JUDGING)]

    def warnings(self) -> list[str]:
        keys = {key: key.removeprefix("subject.") for key, _, _ in self.settings}
        dials = tuple(f"{short.removeprefix('conditions.')}." for short in keys.values())
        found = {
            "What counts as a failure differs too, not only the system": self.of_judging(),
            "What the system is tested with differs too": [
                key for key, short in keys.items() if short.startswith(_THREAT)
            ],
            "These are features, so each scenario's own value takes the setting's place": [
                name for name in self.features if f"{name}.".startswith(dials)
            ],
        }
        return [f"{words}: {', '.join(names)}." for words, names in found.items() if names]

    def beyond_the_simulator(self) -> list[str]:
        """A warning for ``confirm``, which is to tell simulators apart and nothing else."""
        others = [s for s in self.settings if not s[0].startswith(_OF_SIMULATING)]
        words = "; ".join(Changes(others).words())
        return [f"Not only the simulator differs: {words}."] if words else []


def changes_since(results: Results, plan: Plan) -> Changes:
    stored, present = results.meta, plan.campaign.subject
    settings = _differences(
        "subject", stored["campaign"]["subject"], present.model_dump(mode="json")
    )
    files = _edited(stored["hashes"], present.fingerprint(plan.user_files))
    return Changes(list(settings), files, _driving(plan))


def changes_between(a: Plan, b: Plan) -> Changes:
    old, new = (plan.campaign.subject.model_dump(mode="json") for plan in (a, b))
    first, second = (plan.campaign.subject.fingerprint(plan.user_files) for plan in (a, b))
    return Changes(list(_differences("subject", old, new)), _edited(first, second), _driving(b))


def _driving(plan: Plan) -> list[str]:
    """The features that stand for a setting of the subject."""
    defaults = plan.campaign.subject.defaults()
    return [name for name in plan.campaign.features if name in defaults]


def _edited(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """A file that only one side uses comes with a setting or an import that differs too."""
    return [name for name in changed_files(old, new) if name in old and name in new]


def _differences(key: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        # Only what the user names comes and goes. Other keys do so with a kind, or a release.
        free = key.endswith((".options", ".requirements", ".fixtures"))
        for name in {**old, **new}:
            if free or (name in old and name in new):
                yield from _differences(f"{key}.{name}", old.get(name), new.get(name))
    elif old != new:
        yield key, old, new


def _show(value: Any) -> str:
    if value is None:
        return "none"
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= _SHOWN else f"...{text[-_SHOWN:]}"
