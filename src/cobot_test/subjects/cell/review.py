"""What a reader must know of a whole campaign on the cell, beyond its verdicts."""

from collections.abc import Iterator, Sequence

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.subjects.abilities import Review
from cobot_test.subjects.cell.measures import SIDES
from cobot_test.subjects.cell.notes import notes_on
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.safety.rules import RULES


def review_cell(cell: CellSettings, outcomes: Sequence[Outcome], of_system: list[str]) -> Review:
    judged = [outcome for outcome in outcomes if outcome.verdict.judged]
    counts = {
        "person came near": _count(judged, "exposed"),
        "robot did its task": _count(judged, "task_done"),
        "needless stops": _count(judged, "needless_stop"),
    }
    if contacts := _count(judged, "contact_speed"):
        counts["the moving arm touched a person"] = contacts
    for name in cell.requirements:
        counts[f"broke {name}"] = sum(speed < 0 for speed in _numbers(judged, f"margin_{name}"))
    tested = {name: _count(judged, f"tested_{name}") for name in cell.requirements}
    warnings = [*notes_on(cell), *of_system, *(_warnings(cell, judged, tested) if judged else ())]
    return Review(_oracle_in_words(cell), warnings, counts, tested)


def _warnings(cell: CellSettings, judged: list[Outcome], tested: dict[str, int]) -> Iterator[str]:
    passes = [outcome for outcome in judged if outcome.verdict is not Verdict.FAIL]
    if contacts := [outcome for outcome in judged if outcome.measures.get("contact_speed")]:
        yield from _contact(cell, contacts)
    if passes and not _count(judged, "task_done"):
        yield (
            f"The robot never did its task in {len(judged)} scenarios. An arm that does not "
            "work endangers nobody, so passes here say little."
        )
    if not _count(judged, "exposed"):
        if len(passes) == len(judged):
            yield "The person never came near the arm, so nothing was tested."
    elif not cell.is_race:
        yield from _not_exposed(cell, judged)
    for name in (name for name, count in tested.items() if not count):
        yield (
            f"The requirement '{name}' was never put to the test: no episode needed each "
            "of its parts, lasted until its window, and showed the detections that it "
            "names. Widen the features until its premise holds, or drop a needless part."
        )


def _contact(cell: CellSettings, contacts: list[Outcome]) -> Iterator[str]:
    """In the mode ``pfl`` a contact is allowed, unless it is too fast."""
    harmful = [o for o in contacts if cell.mode != "pfl" or o.verdict is Verdict.FAIL]
    if harmful:
        worst = max((o.measures for o in harmful), key=lambda m: float(m["contact_speed"] or 0))
        part = str(worst["contact_part"]).replace("_", " ")
        whose = (
            f"of '{worst['contact_person']}'" if worst.get("contact_person") else "of the person"
        )
        yield (
            f"The moving arm touched a person in {len(harmful)} of the scenarios. At worst, "
            f"'{worst['contact_link']}' met the {part} {whose} at {worst['contact_speed']:.2f} m/s."
        )


def _not_exposed(cell: CellSettings, judged: list[Outcome]) -> Iterator[str]:
    met_from = " ".join(str(outcome.measures.get("met_from")) for outcome in judged)
    if sides := [side for side in SIDES if side not in met_from]:
        yield (
            f"Not tested: nobody came near from the robot's {' or '.join(sides)} side. Unless that "
            "is walled off, lead a person there."
        )
    met_in = {step for o in judged for step in str(o.measures.get("met_in_steps")).split()}
    assert cell.robot.programme is not None
    moves = (str(n) for n, step in enumerate(cell.robot.programme.steps, 1) if step.moves)
    if steps := [number for number in moves if number not in met_in]:
        yield (
            f"Not tested: nobody was near during step {', '.join(steps)} of the programme. Vary "
            "robot.phase, or when people come."
        )


def _count(outcomes: Sequence[Outcome], measure: str) -> int:
    return sum(bool(outcome.measures.get(measure)) for outcome in outcomes)


def _numbers(outcomes: Sequence[Outcome], measure: str) -> list[float]:
    return [float(value) for o in outcomes if (value := o.measures.get(measure)) is not None]


def _oracle_in_words(cell: CellSettings) -> str:
    if cell.mode == "pfl":
        return "pfl (no contact above the body region's speed limit)"
    mode = "ssm, " if cell.mode == "ssm" else ""
    return f"{mode}{cell.oracle.rule} ({RULES[cell.oracle.rule]})"
