"""Reads what a result folder holds for a dossier. It runs none of the campaign's code."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from cobot_test.analysis.risk.result import Risk
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature
from cobot_test.formats.words import counted
from cobot_test.report.dossier.evidence import Tested
from cobot_test.store.command_results import read_gate, read_stamped
from cobot_test.store.database import Store
from cobot_test.store.results import Results
from cobot_test.store.samples import estimated_failures, other_settings, read_sample


def read_folder(folder: Path) -> Tested:
    with closing(Store(folder)) as store:
        results, films = Results.of(store), store.films()
    if not results.rows:
        raise InputError(f"{folder} holds no test. Run the campaign first.")
    gate = read_gate(results)
    try:
        risk, other, drawn = _risk(results)
        # A failure counts even if a later estimate has taken its sample's place.
        gated = (read_sample("gate", results) or {}).get("sample")
        met = [*estimated_failures(results), *(gated["failures"] if gated else ())]
        sampled = {failure["seed"]: failure for failure in met}
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{folder}: risk.json or gate.json is damaged. Delete it, and run the command that "
            "wrote it again."
        ) from None
    return Tested(
        results,
        risk=risk,
        other_risk=other,
        drawn=drawn,
        sampled=list(sampled.values()),
        gate=gate,
        ab=read_stamped("ab", results),
        films=films,
    )


def _risk(results: Results) -> tuple[Risk | None, str, Mapping[str, Feature]]:
    """The estimate, or why it is of no use, and the features as it drew them."""
    if not (kept := read_stamped("risk", results)):
        return None, "", {}
    features: Mapping[str, Any] = kept.get("features", results.meta["campaign"]["features"])
    if changed := other_settings(kept, results):
        other = (
            f"The folder holds an estimate, with {counted(kept['verdicts']['fail'], 'failure')}. "
            f"It is not used, as it was made with other settings: {'; '.join(changed)}."
        )
        return None, other, {}
    kept = {"output": {}, "exposed": None, "cut_short": 0, **kept}  # the first release lacks these
    if missing := Risk.__required_keys__ - kept.keys():
        raise KeyError(missing)
    return cast(Risk, kept), "", {name: Feature(**feature) for name, feature in features.items()}
