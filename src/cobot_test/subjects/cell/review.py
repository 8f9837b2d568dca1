"""What a reader must know of a whole campaign on the cell, beyond its verdicts."""

from collections.abc import Iterator, Sequence

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.formats.words import numbered
from cobot_test.subjects.abilities import Review
from cobot_test.subjects.cell.encounters import SIDES, STRETCHES, moving_steps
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
    if screens := [str(name) for o in judged if (name := o.measures.get("screened_by"))]:
        yield (
            f"In {len(screens)} of the failures, a fixture such as '{screens[0]}' lay between the "
            "person and the arm. The oracle measures straight through fixtures. If it is a fixed "
            "guard that nobody can reach over or round, keep people's routes further from it."
        )
    if passes and not _count(judged, "task_done"):
        yield (
            f"The robot never did its task in {len(judged)} scenarios. An arm that does not "
            "work endangers nobody, so passes here say little."
        )
    if not _count(judged, "exposed"):
        if len(passes) == len(judged):
            yield "The person never came near the arm, so nothing was tested."
    elif not cell.is_race:
        yield from _not_exposed(cell, [outcome for outcome in judged if not outcome.vacuous])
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
    more = "run more tests" * any(person.roams is not None for person in cell.people.values())
    met_from = " ".join(str(outcome.measures.get("met_from")) for outcome in judged)
    if sides := [side for side in SIDES if side not in met_from]:
        yield (
            f"Not tested: nobody came near from the robot's {' or '.join(sides)} side. Unless that "
            f"is walled off, {more or 'lead a person there'}."
        )
    met_by = {name for o in judged for name in str(o.measures.get("met_by")).split(", ")}
    if people := [f"'{name}'" for name in cell.people if name not in met_by]:
        yield (
            f"Not tested: {' and '.join(people)} never came near the working arm, or only while "
            "someone else kept it stopped. Change where or when they go."
        )
    met_in = {int(n) for o in judged for n in str(o.measures.get("met_in_steps") or "").split()}
    if stretches := _stretches(cell, met_in):
        remedy = more.capitalize() or "Vary robot.phase, or when people come"
        yield f"Not tested: nobody was near {stretches}. {remedy}."
    if cell.only_curtains:
        yield (
            "Not tested: someone who is already inside when the arm starts. Light curtains cannot "
            "notice them, so the real cell needs a reset from where all of it can be seen."
        )


def _stretches(cell: CellSettings, met_in: set[int]) -> str:
    """The programme's moves, but for those, in words."""
    plan = cell.plan
    if not (missed := [step for step in moving_steps(cell) if step not in met_in]):
        return ""
    if not plan.digest:
        return f"during {numbered('step', missed)} of the programme"
    each = plan.cycle_seconds / STRETCHES
    starts = [n - 1 for n in missed if n - 1 not in missed]
    ends = [n for n in missed if n + 1 not in missed]
    times = (f"{a * each:.3g} to {b * each:.3g} s" for a, b in zip(starts, ends, strict=True))
    return f"from {' or '.join(times)} of the recorded cycle"


def _count(outcomes: Sequence[Outcome], measure: str) -> int:
    return sum(bool(outcome.measures.get(measure)) for outcome in outcomes)


def _numbers(outcomes: Sequence[Outcome], measure: str) -> list[float]:
    return [float(value) for o in outcomes if (value := o.measures.get(measure)) is not None]


def _oracle_in_words(cell: CellSettings) -> str:
    if cell.mode == "pfl":
        return "pfl (no contact above the body region's speed limit)"
    mode = "ssm, " if cell.mode == "ssm" else ""
    return f"{mode}{cell.oracle.rule} ({RULES[cell.oracle.rule]})"
