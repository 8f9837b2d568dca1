"""Whether one of two systems may be called safer, and at what cost."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cobot_test.campaign.plan import Plan
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.gates.changes import Change
from cobot_test.gates.paired import LEVEL, compare_flags
from cobot_test.gates.results import PairedFlags, PairedNumbers
from cobot_test.subjects.abilities import PreflightResult, doubt_of
from cobot_test.subjects.roles import Role
from cobot_test.subjects.work import work_of


@dataclass(frozen=True)
class Side:
    name: str
    plan: Plan
    preflight: Sequence[PreflightResult]
    outcomes: Sequence[Outcome]


def conclude(
    a: Side, b: Side, failures: PairedFlags, unaccepted: Sequence[Change]
) -> tuple[str | None, str]:
    """A system is safer only if it works, and still would be if all that is in doubt had failed."""
    counts = f"only A fails in {failures['only_a']:,}, and only B in {failures['only_b']:,}"
    evidence = f"of {failures['pairs']:,} scenarios, {counts} (p = {failures['p']:.2g})"
    best, other = (b, a) if failures["only_a"] > failures["only_b"] else (a, b)
    if unaccepted:
        judged = any(change.role is Role.JUDGE for change in unaccepted)
        how = "are judged differently" if judged else "are tested differently"
        flags = shlex.join(word for change in unaccepted for word in ("--accept", change.name))
        remedy = f"If that is meant, add {flags}."
        return None, f"A and B {how}, so they are not comparable: {evidence}. {remedy}"
    if failures["p"] >= LEVEL:
        return None, f"No difference in safety is shown: {evidence}."
    if _does_not_work(best):
        return None, f"{best.name} fails less, but it does not do its job: {evidence}."
    subject = best.plan.campaign.subject
    cut_off = work_of(subject).cut_off

    def unsure(ours: Outcome, theirs: Outcome) -> str:
        if ours.verdict is Verdict.ERROR:
            return "errors"
        if doubt_of(subject, ours):
            return "doubtful passes"
        return "episodes that were cut short" if cut_off(ours) and not cut_off(theirs) else ""

    pairs = zip(best.outcomes, other.outcomes, strict=True)
    valid = [(x, y) for x, y in pairs if Verdict.INVALID not in (x.verdict, y.verdict)]
    worst_case = [(failed(x) or bool(unsure(x, y)), failed(y)) for x, y in valid]
    worst = compare_flags(worst_case)
    if worst["only_a"] >= worst["only_b"] or worst["p"] >= LEVEL:
        what = " and ".join(sorted({unsure(x, y) for x, y in valid} - {""}))
        return None, f"{best.name} fails less, but its {what} could hide as much: {evidence}."
    return best.name.lower(), f"{best.name} is safer: {evidence}."


def costs(
    safer: str, work: PairedFlags | None, output: Mapping[str, PairedNumbers]
) -> Iterator[str]:
    """What the safer system does significantly less of."""
    for name, row in {"": work, **output}.items():
        if row and row["p"] < LEVEL and (row["a"] < row["b"]) == (safer == "a"):
            less, more = sorted((row["a"], row["b"]))
            if name:
                yield f" But it gives {less:.4g} {name.replace('_', ' ')} against {more:.4g}."
            else:
                yield f" But it does its task less often: {less:,} times against {more:,}."


def _does_not_work(side: Side) -> bool:
    judged = [outcome for outcome in side.outcomes if outcome.verdict.judged]
    said = map(work_of(side.plan.campaign.subject).worked, judged)
    done = [worked for worked in said if worked is not None]
    never_done = not any(done) if done else all(outcome.vacuous for outcome in judged)
    return never_done or any(check.problem for check in side.preflight)


def failed(outcome: Outcome) -> bool:
    return outcome.verdict is Verdict.FAIL
