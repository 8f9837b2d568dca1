"""How one subject differs from another."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cobot_test.campaign.folder import changed_files
from cobot_test.campaign.plan import Plan
from cobot_test.campaign.results import Results

# Settings that say what counts as a failure, or end an episode before one can happen.
_JUDGING = ("kind", "oracle.", "zone.", "contact.", "requirements.", "max_seconds", "system.mode")
_SHOWN = 60  # characters of a value


@dataclass(frozen=True)
class Changes:
    """Each of `settings` is a dotted key, its old value and its new one."""

    settings: Sequence[tuple[str, Any, Any]] = ()
    files: Sequence[str] = ()

    def words(self) -> list[str]:
        return [
            *(f"{key} from {_show(old)} to {_show(new)}" for key, old, new in self.settings),
            *(f"the content of {name}" for name in self.files),
        ]

    def warnings(self) -> list[str]:
        keys = [k for k, _, _ in self.settings if k.removeprefix("subject.").startswith(_JUDGING)]
        if not keys:
            return []
        return [f"What counts as a failure differs too, not only the system: {', '.join(keys)}."]


def changes_since(results: Results, plan: Plan) -> Changes:
    stored, present = results.meta, plan.campaign.subject
    settings = _differences(
        "subject", stored["campaign"]["subject"], present.model_dump(mode="json")
    )
    return Changes(list(settings), _edited(stored["hashes"], present.fingerprint(plan.origin)))


def changes_between(a: Plan, b: Plan) -> Changes:
    old, new = (plan.campaign.subject.model_dump(mode="json") for plan in (a, b))
    first, second = (plan.campaign.subject.fingerprint(plan.origin) for plan in (a, b))
    return Changes(list(_differences("subject", old, new)), _edited(first, second))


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
