"""How to come by the same results: the campaigns as they ran, and the commands."""

import hashlib
import io
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml import YAML

from cobot_test.report.dossier import blocks as b
from cobot_test.report.dossier.evidence import Evidence, Tested
from cobot_test.store.summary import digest

WITHHELD = "(withheld)"


def record_of(tested: Tested) -> str:
    """A hash of a folder's settings, files and verdicts, which ties a signature to them."""
    results = tested.results
    content = results.meta["campaign"], results.meta["hashes"], digest(results.rows)
    return hashlib.sha256(repr(content).encode()).hexdigest()


def without_secrets(section: Mapping[str, Any]) -> dict[str, Any]:
    """A program's environment may hold a key, and a dossier is made to be passed on."""
    shown = dict(section)
    for name, value in section.items():
        if isinstance(value, Mapping):
            secret = name == "environment"
            shown[name] = dict.fromkeys(value, WITHHELD) if secret else without_secrets(value)
    return shown


def campaign_files(evidence: Evidence) -> dict[str, tuple[bytes, str]]:
    """By name, each with its description."""
    files = {}
    for side, tested in evidence.folders.items():
        yaml, file = YAML(), io.BytesIO()
        yaml.default_flow_style = None
        yaml.dump(without_secrets(tested.results.meta["campaign"]), file)
        files[_file(side)] = file.getvalue(), "The campaign, with every setting as it ran"
    return files


def commands(evidence: Evidence) -> Iterator[b.Block]:
    names = " and ".join(map(_file, evidence.folders))
    yield b.paragraph(
        f"This PDF has attachments: hazards.csv, and {names} with every setting as it ran.",
        "Save them beside the models, meshes and code that they name, and install the versions "
        "listed above.",
        "With a deterministic system, the same machine then gives the same tests. Another "
        "processor may lead the search elsewhere.",
    )
    again = {side: f"{side or 'tests'}-again" for side in evidence.folders}
    for side, tested in evidence.folders.items():
        flags = ["--out", again[side], *["--gate"] * bool(tested.gate)]
        yield _command(f"Run the search {side}", "run", _file(side), *flags)
        if risk := tested.risk:
            flags = [f"--budget={risk['tests']}", f"--seed={risk['seed']}"]
            flags += ["--plain"] * risk["plain"]
            yield _command(f"Estimate the risk {side}", "risk", again[side], *flags)
    if evidence.before:
        purpose = "Run the earlier failures on the changed system"
        yield _command(purpose, "check", again["before"], "--campaign", _file("after"))
    rate = evidence.visits_per_hour
    visits = [f"--visits-per-hour={rate:g}"] if rate else []
    yield _command("Write this dossier", "dossier", *again.values(), "--out", "again.pdf", *visits)
    yield b.facts(
        (f"Record {side}".strip(), b.styled(record_of(tested), "code"))
        for side, tested in evidence.folders.items()
    )
    yield b.paragraph(
        "A record is a hash of a campaign's settings and files, and of each test's verdict and "
        "margin. A run that gives the same results has the same record."
    )


def _file(side: str) -> str:
    return f"{side or 'campaign'}.yaml"


def _command(purpose: str, *words: str) -> b.Block:
    return b.command(f"{purpose.strip()}:", shlex.join(["cobot-test", *words]))
