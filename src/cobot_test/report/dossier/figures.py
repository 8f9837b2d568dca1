"""The sections that count: what was tested, the residual risk, and the cost in output."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any

from cobot_test.analysis.risk.result import Risk
from cobot_test.core.features import Feature
from cobot_test.core.outcome import Outcome
from cobot_test.formats.percent import percent
from cobot_test.formats.words import sentence
from cobot_test.report import gate_text, text
from cobot_test.report.dossier import blocks as b
from cobot_test.report.dossier.evidence import Evidence, Tested
from cobot_test.subjects.setup import Setup

OUT_OF_SCOPE = (
    "failures of hardware and power, and the performance level of any safety function",
    "teaching, maintenance, cleaning and recovery from faults",
)


def tested(evidence: Evidence) -> Iterator[b.Block]:
    present, folders = evidence.present, evidence.folders
    setup = present.setup

    def row(label: str, count: Callable[[Tested], int]) -> list[str]:
        return [label, *(f"{count(each):,}" for each in folders.values())]

    def ending(kind: str) -> Callable[[Tested], int]:
        return lambda each: sum(_kind(outcome) == kind for outcome in each.outcomes)

    rows = [
        ["Search", *(_search(each.results.summary) for each in folders.values())],
        row("Tests that were run", lambda each: len(each.outcomes)),
        *(
            row(f"{sentence(word)}: {meaning}", ending(kind))
            for kind, (_, word, meaning) in text.VERDICTS.items()
        ),
        row("Tests that put the system to the test, to their end", lambda each: each.exposed),
    ]
    head = ["", *(side.capitalize() or "Tests" for side in folders)]
    yield b.table(head, rows, [3.6, *[1.0] * len(folders)])
    yield b.paragraph(text.NO_PROBABILITY, "A test that tested nothing counts as no coverage.")
    yield from _exposure(evidence)
    yield b.heading("What was varied", 2)
    varied = [
        (setup.phrases.get(name, [name])[0], b.styled(name, "code"), _range(feature, setup, name))
        for name, feature in present.results.space.items()
    ]
    yield b.table(("Feature", "Key", "Range"), varied, (1, 1, 1))
    limits = present.results.meta["campaign"].get("constraints")
    yield b.paragraph(
        f"Only scenarios that meet these were run: {'; '.join(limits)}." if limits else "",
        "Nothing outside these ranges was tested, and every other setting kept one value.",
    )
    if setup.held:
        yield from (b.heading("What was not varied", 2), b.facts(setup.held, wide=True))
    if beyond := [*setup.beyond, *(OUT_OF_SCOPE if evidence.datasheet else ())]:
        yield b.heading("What the simulation leaves out", 2)
        yield b.bullets(f"{sentence(each)}." for each in beyond)
    if gate := present.gate:
        yield b.heading("The user's own acceptance criteria", 2)
        criteria = [(c["name"], c["status"], c["finding"]) for c in gate["criteria"]]
        yield b.table(("Criterion", "Result", "Finding"), criteria, (4.2, 1.2, 4.6))
    for side, each in reversed(folders.items()):
        if warnings := each.results.summary["warnings"]:
            yield b.heading(f"Warnings of the campaign {side}".strip(), 2)
            yield b.bullets(warnings)


def _exposure(evidence: Evidence) -> Iterator[b.Block]:
    aspects = evidence.present.results.summary["exposure"]
    if not aspects:
        if evidence.datasheet:
            yield b.paragraph("From which sides and in which postures people came is not recorded.")
        return
    yield b.heading(f"Exposure{' of the changed system' * bool(evidence.before)}", 2)
    rows = []
    for aspect in aspects:
        met = [
            f"{each['label']}: {each['tests']:,}"
            + f" ({each['failures']:,} failed)" * bool(each["failures"])
            for each in aspect["bins"]
            if each["tests"]
        ]
        left = ", ".join(each["label"] for each in aspect["bins"] if not each["tests"])
        rows.append((sentence(aspect["name"]), "; ".join(met), b.styled(left, "caution")))
    yield b.table(("", "Tests that met it", "Not tested"), rows, (2.2, 5, 2.5))


def _kind(outcome: Outcome) -> str:
    return "vacuous" if outcome.vacuous and outcome.verdict.passed else outcome.verdict


def _search(summary: Mapping[str, Any]) -> str:
    return f"{summary['strategy']}, seed {summary['seed']}"


def _range(feature: Feature, setup: Setup, name: str) -> str:
    if feature.choices is not None:
        return ", ".join(map(str, feature.choices))
    unit = feature.unit or setup.phrases.get(name, ("", ""))[1]
    scale = f" ({setup.scales[name]})" if name in setup.scales else ""
    return f"{feature.min:g} to {feature.max:g} {unit}".strip() + scale


def risk_in_a_line(evidence: Evidence) -> str:
    if not (estimate := evidence.present.risk):
        return "Not estimated"
    words = sentence(text.risk_finding(estimate))
    if visits := evidence.visits_per_hour:
        most = _rate(estimate["high"], visits, ROUND_CEILING)
        words += f" At {visits:g} visits an hour, that is up to {most} failures an hour."
    return words


def risk(evidence: Evidence) -> Iterator[b.Block]:
    present, visits = evidence.present, evidence.visits_per_hour
    if not (estimate := present.risk):
        yield b.paragraph(
            "No estimate was made, so this dossier says nothing of how likely a failure is.",
            "The share of the search's tests that failed is no probability.",
            present.other_risk,
            "Without an estimate there is no figure per hour." if visits else "",
        )
        make = ["cobot-test", "risk", str(present.results.folder), "--budget", "400"]
        yield b.command("Make one, and then write the dossier again:", shlex.join(make))
        return
    estimates = {side: each.risk for side, each in evidence.folders.items() if each.risk}
    columns = [_risk_column(each, visits) for each in estimates.values()]
    head = ["", *(side.capitalize() or "Estimate" for side in estimates)]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    yield b.table(head, rows, [1.4, *[1.0] * len(columns)])
    yield b.bullets(_reading(evidence, estimate))
    if estimate["warnings"]:
        yield b.heading("Warnings of the estimate", 2)
        yield b.bullets(estimate["warnings"])


def _risk_column(estimate: Risk, visits: float | None) -> dict[str, str]:
    failed, errors = estimate["verdicts"]["fail"], estimate["verdicts"]["error"]
    exposed = "not recorded" if estimate["exposed"] is None else f"{estimate['exposed']:,}"
    probability = percent(estimate["probability"], None) if failed else "none seen"
    how = "drawn as in operation" if estimate["plain"] else "steered and reweighted"
    column = {
        "Scenarios": f"{estimate['tests']:,}, {how}",
        "Of those, put the system to the test": exposed,
        "Failed": f"{failed:,}",
        "Had no verdict, or were cut short": f"{errors + estimate['cut_short']:,}",
        "Probability of a failure per scenario": probability,
        "95% interval": " to ".join(text.risk_limits(estimate)),
    }
    if visits:
        low = _rate(estimate["low"], visits, ROUND_FLOOR)
        high = _rate(estimate["high"], visits, ROUND_CEILING)
        rate = _rate(estimate["probability"], visits, ROUND_HALF_EVEN) if failed else "none seen"
        column[f"Failures an hour, at {visits:g} visits an hour"] = rate
        column["95% interval, an hour"] = f"{low} to {high}"
    return column


def _rate(share: float, visits: float, rounding: str) -> str:
    exact = Decimal(repr(float(share))) * Decimal(repr(float(visits)))
    return f"{Context(3, rounding).normalize(exact):f}"


def _reading(evidence: Evidence, estimate: Risk) -> Iterator[str]:
    present = evidence.present
    yield (
        "Base any argument on the upper limit. It holds for the simulation, and leaves out any "
        "difference between that and reality."
    )
    yield "A failure is a test that breaks the rule by which it is judged. It need not injure."
    shapes = [f"{name} is {_shape(f)}" for name, f in present.drawn.items() if _shape(f)]
    rest = "every other feature" if shapes else "every feature"
    even = [f"{rest} is spread evenly over its range"] * (len(shapes) < len(present.drawn))
    yield f"It assumes that in operation {'; '.join(shapes + even)}. Real visits may differ."
    if present.results.failures and not estimate["verdicts"]["fail"]:
        yield "The search found failures that this sample missed, so the probability is not 0."
    if evidence.visits_per_hour is None:
        yield "For a figure per hour, say how often people come, with --visits-per-hour."
        return
    yield (
        "The rate of visits is the user's. One visit is one scenario with everyone in it, whether "
        "or not they come near. The figure per hour is no PFH of a safety function, as it leaves "
        "out failures of hardware."
    )


def _shape(feature: Feature) -> str:
    """Empty for an even spread."""
    if feature.distribution == "normal":
        return f"normal, with mean {feature.mean:g} and standard deviation {feature.std:g}"
    if feature.distribution == "weighted":
        return f"weighted {' : '.join(f'{weight:g}' for weight in feature.weights or ())}"
    return "spread evenly on a log scale" if feature.distribution == "log_uniform" else ""


def output(evidence: Evidence) -> Iterator[b.Block]:
    folders = evidence.folders
    sampled = all(each.risk for each in folders.values())
    columns = [_output_column(each, sampled) for each in folders.values()]
    labels = dict.fromkeys(label for column in columns for label in column)
    if not labels:
        yield b.paragraph("The subject reports no output.")
        return
    head = ["", *(side.capitalize() or "Mean" for side in folders)]
    rows = [[label, *(column.get(label, "not known") for column in columns)] for label in labels]
    yield b.table(head, rows, [2.2, *[1.0] * len(folders)])
    free = evidence.datasheet and evidence.datasheet.free_output
    yield b.paragraph(
        "These figures are from the scenarios of the estimate of risk."
        if sampled
        else "These figures are from the search's own tests. Those are steered, so they are only a "
        "guide.",
        "Output is counted only in tests that did not fail.",
        f"Undisturbed, the robot would do {free:.4g} cycles an hour. Every test has a visit in it, "
        "so over a shift the output lies between that and the table's."
        if free
        else "",
    )
    if ab := evidence.comparison:
        yield b.paragraph(f"On the same {ab['scenarios']:,} fresh scenarios, as A and B:")
        head = ["", "A: before", "B: after", "Difference", "p"]
        yield b.table(head, gate_text.ab_rows(ab), (2.2, 1, 1, 3.2, 0.8))


def _output_column(each: Tested, sampled: bool) -> dict[str, str]:
    def share(measure: str) -> float | None:
        flags = [o.measures.get(measure) for o in each.outcomes if o.verdict.judged]
        return sum(map(bool, flags)) / len(flags) if set(flags) - {None} else None

    if sampled and each.risk:
        means = each.risk["output"]
        done, needless = each.risk["task_completion"], each.risk["needless_stops"]
    else:
        means = each.results.summary["output"]
        done, needless = share(each.work.done), share(each.work.needless_stop)
    shares = {
        "Scenarios in which the task was done": done,
        "Scenarios with a needless stop": needless,
    }
    return {
        **{sentence(name.replace("_", " ")): f"{mean:.4g}" for name, mean in means.items()},
        **{label: percent(value, 0) for label, value in shares.items() if value is not None},
    }
