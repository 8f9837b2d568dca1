"""What a tuning has found, as ``tune --json`` gives it."""

from collections.abc import Sequence
from decimal import ROUND_CEILING
from typing import Any, TypedDict

from cobot_test.analysis.risk.interval import TAIL
from cobot_test.campaign.config import Campaign
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted
from cobot_test.tuning.designs import Design
from cobot_test.tuning.history import mean_of
from cobot_test.tuning.proposals import shortfalls
from cobot_test.tuning.tuner import Tuner

FORMAT = 1


class Tried(TypedDict):
    """A design with what it has shown.

    Attributes:
        margin: the least that it had, or what is expected in a hard case that it did not meet.
        output, needless_stops: on the scenarios on which all designs are measured.
        faced: how many of the known failures it has met.
        searched: whether it met a fresh search.
        fault: why it is not safe; empty if nothing has shown that.
    """

    design: dict[str, Any]
    margin: float | None
    output: float | None
    needless_stops: float | None
    tests: int
    faced: int
    searched: bool
    fault: str


class Confirmation(TypedDict):
    """`rules_out` is a failure rate. `attempt` counts the designs that got this far."""

    tests: int
    exposed: int
    margin: float | None
    output: float | None
    needless_stops: float | None
    attempt: int
    rules_out: float
    words: str


class Tuning(TypedDict):
    """`measure` names what output is. `files` are by what they hold."""

    format: int
    name: str
    budget: int
    simulations: int
    finding: str
    recommended: dict[str, Any] | None
    confirmation: Confirmation | None
    measure: str | None
    front: list[Tried]
    designs: list[Tried]
    failures: int
    warnings: list[str]
    files: dict[str, str]


def result_of(tuner: Tuner, campaign: Campaign) -> Tuning:
    history, chosen, forecast = tuner.history, tuner.confirmed(), tuner.forecast()
    searched = {stage.design for stage in tuner.journal.stages if stage.size}
    tried = {}
    for design in dict.fromkeys([*history.of, *history.refused]):
        margin, fault = history.margin(design), history.fault(design)
        tried[design] = Tried(
            design={key: design.features[key] for key in campaign.design},
            margin=margin if fault or margin is None else forecast.worst(design),
            output=history.output(design),
            needless_stops=history.needless_stops(design),
            tests=len(history.of.get(design, ())),
            faced=len(history.failures) - len(history.unfaced(design, history.failures)),
            searched=design in searched,
            fault=fault,
        )
    holding = [tried[design] for design in history.holding()]
    front = _front(holding, tried[chosen] if chosen else None)
    return Tuning(
        format=FORMAT,
        name=campaign.name,
        budget=tuner.sizes.budget,
        simulations=len(history.runs),
        finding=_finding(list(tried.values()), front, chosen),
        recommended=tried[chosen]["design"] if chosen else None,
        confirmation=_confirmation(tuner, campaign) if chosen else None,
        measure=history.measure,
        front=front,
        designs=list(tried.values()),
        failures=len(history.failures),
        warnings=_warnings(tuner, campaign, chosen),
        files={},
    )


def _front(holding: Sequence[Tried], chosen: Tried | None) -> list[Tried]:
    """Those that no other beats in margin, output and needless stops, by rising output.

    A design that seems to beat the confirmed one has had fewer tests, and is left out.
    """
    among = [t for t in holding if t["margin"] is not None and t["margin"] >= 0]
    among = [t for t in among if chosen is None or not _beats(t, chosen)]
    among += [chosen] if chosen and chosen not in among else []
    front = [t for t in among if not any(_beats(other, t) for other in among)]
    return sorted(front, key=lambda tried: tried["output"] or 0.0)


def _beats(one: Tried, other: Tried) -> bool:
    ours, theirs = (
        (t["margin"] or 0.0, t["output"] or 0.0, -(t["needless_stops"] or 0.0))
        for t in (one, other)
    )
    return ours != theirs and all(a >= b for a, b in zip(ours, theirs, strict=True))


def _confirmation(tuner: Tuner, campaign: Campaign) -> Confirmation:
    """Each further attempt gets half the chance of error, so that all stay within 5% together."""
    history, runs = tuner.history, tuner.confirmation()
    attempt = sum(stage.kind == "confirm" for stage in tuner.journal.stages)
    exposed = history.exposed(runs)
    limit = 1 - (TAIL / 2 ** (attempt - 1)) ** (1 / exposed)
    bound = f"a failure rate above {percent(limit, None, ROUND_CEILING)} among such tests"
    words = (
        f"A search that played no part in choosing it found no failure in {len(runs):,} tests, "
        f"of which {exposed:,} exposed the system. "
    )
    if campaign.search.strategy == "random":
        words += f"At 95% confidence that rules out {bound}, if every feature is uniform."
    else:
        words += (
            f"A random sample of that size would rule out {bound}, at 95% confidence. A search's "
            "tests are no random sample, so this is only a guide."
        )
    if attempt > 1:
        words += f" The bound allows for this being attempt {attempt} at a confirmation."
    margins = [run.outcome.margin for run in runs if run.outcome.margin is not None]
    return Confirmation(
        tests=len(runs),
        exposed=exposed,
        margin=min(margins, default=None),
        output=mean_of(map(history.output_of, runs)),
        needless_stops=mean_of(map(history.stopped, runs)),
        attempt=attempt,
        rules_out=limit,
        words=words,
    )


def _finding(tried: Sequence[Tried], front: Sequence[Tried], chosen: Design | None) -> str:
    count = counted(len(tried), "design")
    if chosen:
        return f"Of {count}, one is recommended. It met every known failure and a fresh search."
    if front:
        return (
            f"No design holds so far: of {count}, some have not failed, but the budget ended "
            "before one was confirmed. Run the same command with a larger --budget."
        )
    return (
        f"No design holds: none of {count} withstood the known failures. Widen the ranges in "
        "'design', let it change more, or give a larger --budget."
    )


def _warnings(tuner: Tuner, campaign: Campaign, chosen: Design | None) -> list[str]:
    history = tuner.history
    warnings = []
    if history.measure is None and any(run.outcome.verdict.judged for run in history.runs):
        name = history.work.output[0] if history.work.output else history.work.done
        warnings.append(f"The subject gives no measure '{name}', so only the margin was tuned.")
    if chosen is None:
        return warnings
    for name in shortfalls(history, chosen, campaign.acceptance):
        warnings.append(f"It misses acceptance.{name} where output was measured.")
    if crashed := {run.design for run in history.runs if run.outcome.crash}:
        warnings.append(f"The system crashed or hung with {len(crashed):,} of the other designs.")
    return warnings
