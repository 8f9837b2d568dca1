"""Running a known list of jobs, and stamping what is kept of them."""

import json
import os
from datetime import UTC, datetime
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome
from cobot_test.store.results import Results
from cobot_test.store.summary import digest

FORMAT_VERSION = 1
MAX_BYTES = 200 * 1024 * 1024


def stamp(results: Results | None) -> dict[str, Any]:
    """`digest` tells whether a folder still holds the tests that a result is about."""
    return {
        "format": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "digest": results and digest(results.rows),
    }


def read_stamped(name: str, results: Results) -> Any:
    """A folder's ``NAME.json``; None if it is about tests that the folder no longer holds."""
    path = results.folder / f"{name}.json"
    if not os.path.isfile(path):  # noqa: PTH113 - the folder may lie in a zip file
        return None
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except (OSError, ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT_VERSION:
        raise InputError(f"{path} is damaged or from a later release. Delete it, or upgrade.")
    return content if content["digest"] == digest(results.rows) else None


def brief(outcome: Outcome) -> dict[str, Any]:
    return {
        "verdict": str(outcome.verdict),
        "margin": outcome.margin,
        "mechanism": outcome.mechanism,
        "reason": outcome.reason,
        "vacuous": outcome.vacuous,
    }
