"""``coverage.json``, which holds the last measurement of a result folder.

    version, tests, fingerprint, settings, notes: [text]
    measures: {name: {share, covered, total, meaning}}, without those that could not be measured
    features: {t, tests, bins: {feature: [label]}, missing: [{bins: {feature: label}, why}], more}
    perception: what `adequacy.perception.assess` gives
    network: {inputs, training, out_of_domain, layers: {name: neurons}, silent: [neuron], accuracy}
    deepknowledge: {gained | preferred: {contest, candidates, neurons: [...], missing: [...]}}
    surprise: {layer, median, high, beyond}
    attacks: {method: {changed, score, before, after, measures: {name: share}}}

A section that was not measured is null.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from cobot_test.adequacy.share import Part
from cobot_test.core.errors import InputError
from cobot_test.formats.files import replace_file
from cobot_test.store.results import Results

FILE = "coverage.json"
VERSION = 1
SECTIONS = ("features", "perception", "network", "deepknowledge", "surprise", "attacks")


def document(part: Part, settings: Mapping[str, Any], results: Results | None) -> dict[str, Any]:
    return {
        "version": VERSION,
        "tests": len(results.rows) if results else None,
        "fingerprint": fingerprint(results) if results else None,
        "settings": dict(settings),
        "measures": part.measures,
        **{name: part.details.get(name) for name in SECTIONS},
        "notes": part.notes,
    }


def fingerprint(results: Results) -> str:
    """Changes when a test is added, or ends otherwise on a second try."""
    rows = [(row.id, row.scenario.key, row.outcome.verdict) for row in results.rows]
    return hashlib.sha256(json.dumps([results.meta["hashes"], rows]).encode()).hexdigest()


def write_coverage(results: Results, content: Mapping[str, Any]) -> None:
    replace_file(results.folder / FILE, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_coverage(results: Results) -> dict[str, Any] | None:
    """The stored figures; None if there are none for the tests that the folder now holds."""
    path = results.folder / FILE
    try:
        content = json.loads(path.read_bytes())
        version, measured = content["version"], content.get("fingerprint")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"{path} is damaged. Delete it, or run 'cobot-test coverage' again."
        ) from None
    if version != VERSION:
        raise InputError(
            f"{path} has version {version}, and this release reads {VERSION}. Upgrade cobot-test, "
            "or run 'cobot-test coverage' again."
        )
    return content if measured == fingerprint(results) else None
