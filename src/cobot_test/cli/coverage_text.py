"""What ``cobot-test coverage`` prints."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cobot_test.adequacy.result import Coverage
from cobot_test.cli.output import note, say
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted

SHOWN = 8
WHY = {
    "untried": "",
    "error": " (only errors)",
    "invalid": " (only invalid scenarios)",
    "ruled_out": " (ruled out by the constraints)",
}
CAVEAT = "Coverage shows what was left untested. Full coverage does not show safety."

Json = Mapping[str, Any]


def print_coverage(result: Coverage, folder: Path | None) -> None:
    if result["features"]:
        _features(result["features"], result["measures"])
    if result["perception"]:
        from cobot_test.perception.scores import lines

        for number, line in enumerate(lines(result["perception"])):
            say(line, None if number else "bold")
    if result["network"]:
        _network(result)
    if result["attacks"]:
        _attacks(result)
    note(result["notes"])
    if folder:
        say(f"All figures: {folder / 'coverage.json'}")
    say(CAVEAT, "dim")


def _features(features: Json, measures: Json) -> None:
    say(f"Features, in {counted(features['tests'], 'test')} with a verdict:", "bold")
    for name in (name for name in measures if name.endswith("_way")):
        _measure(name, measures[name], 5)
        if (telling := measures[f"{name}_non_vacuous"])["covered"] < measures[name]["covered"]:
            say(f"{percent(telling['share']):>15} without the tests that tested nothing")
    missing = features["missing"]
    for entry in missing[:SHOWN]:
        bins = ", ".join(f"{name} {label}" for name, label in entry["bins"].items())
        say(f"  Missing: {bins}{WHY[entry['why']]}")
    if len(missing) > SHOWN:
        over = "over " if features["more"] else ""
        say(f"  ... and {over}{len(missing) - SHOWN:,} more. The 'pairwise' strategy tries all.")


def _network(result: Coverage) -> None:
    network, measures = result["network"], result["measures"]
    neurons = counted(sum(network["layers"].values()), "hidden neuron")
    say(f"Network of {neurons}, on {counted(network['inputs'], 'input')}:", "bold")
    names = [name for name in measures if "_way" not in name]
    for name in names:
        _measure(name, measures[name], max(map(len, names)))
    if silent := network["silent"]:
        more = ", ..." if len(silent) > SHOWN else ""
        say(f"  Never above 0: {', '.join(silent[:SHOWN])}{more}")
    for kind, found in (result["deepknowledge"] or {}).items():
        kept = ", ".join(f"{each['name']} {each['distance']:.2f}" for each in found["neurons"])
        say(f"  {kind.capitalize()} neurons, with Hellinger distance: {kept}")
    if surprise := result["surprise"]:
        median = "infinite" if surprise["median"] is None else f"{surprise['median']:.2f}"
        say(
            f"  Surprise in {surprise['layer']}: median {median}; {percent(surprise['beyond'])} "
            f"of the inputs are beyond {result['settings']['max_surprise']:g}"
        )
    if network["accuracy"] is not None:
        say(f"  Accuracy: {percent(network['accuracy'])}")


def _attacks(result: Coverage) -> None:
    attacks, epsilon = result["attacks"], result["settings"]["epsilon"]
    say(f"Attacks within {epsilon:g} of the range, and coverage with their inputs added:", "bold")
    first = next(iter(attacks.values()))
    rows = {first["score"]: [first["before"], *(each["after"] for each in attacks.values())]}
    for name in first["measures"]:
        added = (each["measures"][name] for each in attacks.values())
        rows[name] = [result["measures"][name]["share"], *added]
    width = max(map(len, rows))

    def row(name: str, cells: Sequence[str]) -> None:
        say(f"  {name:<{width}}{''.join(cell.rjust(8) for cell in cells)}")

    row("", ["none", *attacks])
    for name, shares in rows.items():
        row(name, [percent(share) for share in shares])


def _measure(name: str, measure: Json, width: int) -> None:
    counts = f"{measure['covered']:,} of {measure['total']:,}"
    say(f"  {name:<{width}} {percent(measure['share']):>7} {counts} {measure['meaning']}")
