"""Taking a result folder for writing, and deciding whether a campaign may continue in it."""

import fcntl
import logging
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.core.nested import walk
from cobot_test.core.version import VERSION
from cobot_test.formats.files import remove_partial_files, user_path
from cobot_test.store.archive import DATABASE, LOGS, archive_of
from cobot_test.store.database import Store
from cobot_test.store.results import Results
from cobot_test.store.summary import EXHAUSTED, held_warning
from cobot_test.subjects.subject import SubjectSpec
from cobot_test.usercode.data_files import known_to
from cobot_test.usercode.imported import changed_imports
from cobot_test.usercode.trust import seal

DERIVED_FILES = ("results.csv", "summary.json", "report.html")
_NOT_SET = "not set"
_PACKAGES = ("ai-edge-litert", "jmetalpy", "mujoco", "numba", "numpy", "scikit-learn", "scipy")

log = logging.getLogger(__name__)


def folder_for(plan: Plan, out: str | os.PathLike[str] | None) -> Path:
    """The result folder that was asked for, or else ``results/NAME``."""
    name = "".join(c if c.isalnum() or c == "-" else "_" for c in plan.campaign.name)
    return Path("results", name) if out is None else user_path(out)


def as_begun(plan: Plan, *folders: Path, database: str = DATABASE) -> Plan:
    """The plan without the implied features that came after one of the folders was begun."""
    for folder in folders:
        if not (plan.campaign.implied and os.path.lexists(folder / database)):
            continue
        with closing(Store(folder, name=database)) as store:
            added = added_since(store.meta(), plan)
            if added and any(row.outcome.verdict.judged for row in store.rows()):
                log.warning("%s: %s", folder, held_warning(added))
                return plan.holding(added)
    return plan


def added_since(meta: Mapping[str, Any], plan: Plan) -> list[str]:
    """The implied features whose settings a folder's release lacked, if no other feature differs.

    A setting that the user had fixed and has now set free is a change to the campaign.
    """
    stored, campaign = meta.get("campaign", {}), plan.campaign
    features, known = stored.get("features", {}), _flatten(stored.get("subject", {}))
    lacking = (name for name in campaign.implied if name not in features)
    added = [name for name in lacking if name not in known or name in meta.get("held", ())]
    return added if features.keys() == campaign.features.keys() - added else []


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a folder against other writers. The system lets go however the process ends."""
    if archive_of(folder):
        raise InputError(f"{folder} is zipped, so it cannot be added to. Unzip it.")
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
        "origin": [str(path) for path in plan.user_files.folders],
        "hashes": plan.fingerprint(),
    }
    if plan.held:  # the stored settings no longer show that, once they have been written anew
        meta["held"] = list(plan.held)
    if plan.source.document is not None:  # by which to find the code if both move together
        meta["file"] = os.path.relpath(Path(plan.source.name).absolute(), folder.resolve())
    created = datetime.now(UTC).isoformat(timespec="seconds")
    outdated: list[str] = []
    with locked(folder):
        stored = _stored(folder, plan)
        # With no verdict there is nothing to mix, and the user has just mended their set-up.
        resuming = stored is not None and any(row.outcome.verdict.judged for row in stored.rows)
        if stored is not None and resuming:
            refuse_changes(stored, meta, plan)
            meta["hashes"] = known_to(stored.meta["hashes"], meta["hashes"])
            search = meta["campaign"]["search"]
            search["budget"] = max(search["budget"], stored.rows[-1].id + 1)
            meta.setdefault("file", stored.meta.get("file"))
            meta["ended"] = EXHAUSTED if stored.meta.get("ended") == EXHAUSTED else ""
            if _nominals(stored.meta) != _nominals(meta):  # these start from the nominal scenario
                meta["causes"], outdated = {}, ["preflight", "sight"]
            _say_what_is_kept(stored)
        else:
            meta |= {"created": created, "versions": versions()}
        meta["seal"] = seal(folder, meta)
        remove_partial_files(folder)
        with closing(
            Store(folder, write=True, meta=meta, rows=stored.rows if stored else [])
        ) as store:
            store.set_meta(meta, clear_rows=not resuming, remove=outdated)
            if stored and not resuming and _is_same_subject(stored, meta, plan):
                for crash in (crash for crash in stored.crashes if crash.died):
                    store.put_crash(crash)
            yield store


def can_write(folder: Path) -> bool:
    """Whether files may be added to a folder; not to a zipped one."""
    return os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()


def versions() -> dict[str, str]:
    found = {"cobot-test": VERSION, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def changed_files(stored: Mapping[str, str], present: Mapping[str, str]) -> list[str]:
    """The models, scenes and modules whose hashes differ."""
    now = known_to(stored, present)
    return sorted(name for name in {*stored, *now} if stored.get(name) != now.get(name))


def changed_since(results: Results, plan: Plan) -> list[str]:
    """The models, scenes and modules that differ from those with which a folder was run."""
    imported = changed_imports(results.meta.get("imported", {}), plan.user_files)
    return changed_files(results.meta["hashes"], plan.fingerprint()) + imported


def _is_same_subject(stored: Results, present: Mapping[str, Any], plan: Plan) -> bool:
    same = stored.meta["campaign"]["subject"] == present["campaign"]["subject"]
    return same and not changed_since(stored, plan)


def _stored(folder: Path, plan: Plan) -> Results | None:
    """What the folder holds of a campaign. Nothing is written until that is known."""
    if os.path.lexists(folder / DATABASE):
        return Results.load(folder)
    bags = ("bags",) if plan.campaign.subject.record_failures else ()
    for name in (*DERIVED_FILES, *LOGS, *bags):
        if os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} belongs to no campaign here and would be overwritten. "
                "Move it, or choose another --out."
            )
    return None


def refuse_changes(results: Results, present: Mapping[str, Any], plan: Plan) -> None:
    """Raises ``InputError`` unless the stored tests are of the campaign that `present` holds."""
    folder, stored = results.folder, results.meta
    old, new = (_identity(meta["campaign"], plan.campaign.subject) for meta in (stored, present))
    given = plan.campaign.model_dump(mode="json", exclude_unset=True, exclude_defaults=True)
    refuse_other_settings(folder, old, new, given)
    refuse_other_files(folder, changed_since(results, plan))


def refuse_other_settings(
    folder: Path, stored: Mapping[str, Any], present: Mapping[str, Any], given: Mapping[str, Any]
) -> None:
    """`given` are those of the present settings that are not at their defaults."""
    old, new, chosen = map(_flatten, (stored, present, given))
    # A key that the folder lacks may be one that a later release added. Left at its default, it
    # means what its absence meant.
    for key in {**old, **new}:
        there, here = old.get(key, _NOT_SET), new.get(key, _NOT_SET)
        if there != here and (key in old or key in chosen):
            raise InputError(
                f"{folder} holds a different campaign: {key} is {there} there and "
                f"{here} here. Choose another --out, or change it back."
            )


def refuse_other_files(folder: Path, changed: list[str]) -> None:
    if changed:
        raise InputError(
            f"{folder} was run before a change to: {', '.join(changed)}. Old and new results "
            "must not mix. Choose another --out, or undo the change."
        )


def _say_what_is_kept(stored: Results) -> None:
    """No hash shows a change to a library, a server or a file that no setting names."""
    log.info(
        "Resuming: %d recorded tests are kept, and not run again. To test anew, choose another "
        "--out.",
        len(stored.rows),
    )
    then, now = stored.meta["versions"], versions()
    if changes := [f"{n} {then[n]} to {now[n]}" for n in now if then.get(n, now[n]) != now[n]]:
        log.warning("Since the campaign began, these have changed: %s.", ", ".join(changes))


def _nominals(meta: Mapping[str, Any]) -> list[Any]:
    return [feature.get("nominal") for feature in meta["campaign"]["features"].values()]


def _identity(campaign: Mapping[str, Any], subject: SubjectSpec) -> dict[str, Any]:
    """The settings that decide a campaign's rows, by dotted key."""
    search = campaign["search"]
    deciding = {
        "features": {
            name: {key: feature.get(key) for key in ("type", "min", "max", "choices")}
            for name, feature in campaign["features"].items()
        },
        "constraints": campaign.get("constraints", []),
        "subject": subject.deciding(campaign["subject"]),
        "search": {
            **{key: search[key] for key in ("strategy", "seed", "objective")},
            "settings": {search["strategy"]: search["settings"].get(search["strategy"], {})},
        },
    }
    return {"the list of features": list(campaign["features"]), **_flatten(deciding)}


def _flatten(section: Mapping[str, Any]) -> dict[str, Any]:
    return {".".join(k): "a section" if isinstance(v, dict) else v for k, v in walk(section)}
