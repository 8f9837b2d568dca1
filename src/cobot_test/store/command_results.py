"""``NAME.json``: the last result of a command that ran on a result folder."""

import json
import logging
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypedDict

from cobot_test.core.errors import InputError
from cobot_test.formats.files import replace_file
from cobot_test.store.folder import can_write
from cobot_test.store.results import Results
from cobot_test.store.summary import digest

VERSION = 1
MAX_BYTES = 200 * 1024 * 1024

log = logging.getLogger(__name__)


class Stamp(TypedDict):
    """`digest` tells whether a folder still holds the tests that a result is about."""

    format: int
    created: str
    digest: str | None


def stamp(results: Results | None) -> Stamp:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return Stamp(format=VERSION, created=now, digest=digest(results.rows) if results else None)


def keep(folder: Path, name: str, content: Mapping[str, object]) -> None:
    """A folder that cannot take the result fails no command."""
    try:
        if not can_write(folder):
            raise InputError(f"{folder} cannot be written to.")
        replace_file(folder / f"{name}.json", json.dumps(content, indent=2) + "\n")
    except InputError as error:
        log.info("The result is not kept: %s", error)


def read_kept(folder: Path, name: str) -> Any:
    path, remedy = folder / f"{name}.json", "run the command that wrote it again."
    if not os.path.isfile(path):  # noqa: PTH113 - the folder may lie in a zip file
        return None
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else {}
        version = content["format" if "format" in content else "version"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged. Delete it, or {remedy}") from None
    if version != VERSION:
        raise InputError(f"{path} has version {version}. Upgrade cobot-test, or {remedy}")
    return content


def read_stamped(name: str, results: Results) -> Any:
    """None if there is no such result about the tests that the folder now holds."""
    content = read_kept(results.folder, name)
    return content if content and content.get("digest") == digest(results.rows) else None


def read_gate(results: Results) -> Any:
    """None too if the gate judged by other criteria than the campaign now has."""
    gate, campaign = read_stamped("gate", results), results.meta["campaign"]
    present = {key: campaign.get(key) for key in ("acceptance", "relations")}
    return gate if gate and gate.get("settings") == present else None
