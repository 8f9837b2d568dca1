"""Taking a result folder for writing, and deciding whether a campaign may continue in it."""

import fcntl
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.campaign.store import DATABASE, Store
from cobot_test.core.errors import InputError
from cobot_test.core.files import PARTIAL_SUFFIX
from cobot_test.core.version import VERSION

DERIVED_FILES = ("results.csv", "summary.json", "report.html")
_FREE_TO_CHANGE = ("timeout", "record_failures")
_PACKAGES = ("ai-edge-litert", "jmetalpy", "mujoco", "numba", "numpy", "scikit-learn", "scipy")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a folder against other writers. The system lets go however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be used as a folder: {error.strerror}. Choose another --out."
        ) from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{folder} is in use by another run. Wait for it, or choose another --out."
            ) from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def open_for_run(folder: Path, plan: Plan) -> Iterator[Store]:
    """The store of a new campaign, or of the same one to be continued."""
    meta: dict[str, Any] = {
        "campaign": plan.resolved(),
        "origin": [str(path) for path in plan.origin.folders],
        "hashes": plan.fingerprint(),
    }
    with locked(folder):
        if not (folder / DATABASE).exists():
            for name in DERIVED_FILES:
                if (folder / name).exists():
                    raise InputError(
                        f"{folder / name} belongs to no campaign here and would be overwritten. "
                        "Move it, or choose another --out."
                    )
        with closing(Store(folder, write=True)) as store:
            for left_over in folder.glob(f".*{PARTIAL_SUFFIX}"):
                left_over.unlink()
            rows = store.rows()
            # With no verdict there is nothing to mix, and the user has just mended their set-up.
            if any(row.outcome.verdict.judged for row in rows):
                _refuse_changes(folder, store.meta(), meta)
                search = meta["campaign"]["search"]
                search["budget"] = max(search["budget"], rows[-1].id + 1)
                store.set_meta(meta)
            else:
                created = datetime.now(UTC).isoformat(timespec="seconds")
                store.set_meta(
                    {**meta, "created": created, "versions": versions()}, clear_rows=True
                )
            yield store


def versions() -> dict[str, str]:
    found = {"cobot-test": VERSION, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def changed_files(stored: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    """The models, scenes and modules whose hashes differ."""
    return sorted(name for name in {*stored, *present} if stored.get(name) != present.get(name))


def _refuse_changes(folder: Path, stored: dict[str, Any], present: dict[str, Any]) -> None:
    old, new = _identity(stored["campaign"]), _identity(present["campaign"])
    # A key that only one side has comes from another release, or from a change that shows
    # in some other key.
    for key in old:
        if key in new and old[key] != new[key]:
            raise InputError(
                f"{folder} holds a different campaign: {key} is {old[key]} there and "
                f"{new[key]} here. Choose another --out, or change it back."
            )
    if changed := changed_files(stored["hashes"], present["hashes"]):
        raise InputError(
            f"{folder} was run before a change to: {', '.join(changed)}. Old and new results "
            "must not mix. Choose another --out, or undo the change."
        )


def _identity(campaign: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide a campaign's rows, by dotted key."""
    search = campaign["search"]
    flat: dict[str, Any] = {"the list of features": list(campaign["features"])}
    flat["constraints"] = campaign.get("constraints", [])

    def flatten(prefix: str, value: Any) -> None:
        if not isinstance(value, dict) or prefix.endswith(".options"):
            flat[prefix] = value
        else:
            flat[prefix] = "a section"
            for key, item in value.items():
                flatten(f"{prefix}.{key}", item)

    for name, feature in campaign["features"].items():
        flatten(f"features.{name}", {k: feature[k] for k in ("type", "min", "max", "choices")})
    flatten("subject", {k: v for k, v in campaign["subject"].items() if k not in _FREE_TO_CHANGE})
    flatten("search", {k: search[k] for k in ("strategy", "seed", "objective")})
    flatten(f"search.settings.{search['strategy']}", search["settings"][search["strategy"]])
    return flat
