"""``cobot-test risk``."""

from collections.abc import Mapping
from contextlib import closing
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Annotated, Any

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.report import text

QUESTION = "Measure"


def risk(
    campaign: options.Campaign = "pick_and_place",
    budget: options.Budget = None,
    seed: options.Seed = None,
    plain: Annotated[
        bool,
        Option(
            "--plain",
            help="Do not steer towards failures: a rougher estimate, but the lowest upper limit "
            "if none is found.",
        ),
    ] = False,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Estimate how likely a failure is in operation, with a 95% interval."""
    with output.working():
        from cobot_test.analysis.risk.assessment import assess
        from cobot_test.api import with_search
        from cobot_test.campaign.executors import open_executor
        from cobot_test.campaign.plan import load_plan, parse_overrides

        overrides = parse_overrides(assignments or ())
        plan = load_plan(campaign, with_search(overrides, budget=budget, seed=seed))
        with (
            closing(open_executor(executor, plan, workers, ray_address)) as opened,
            show_progress() as on_progress,
        ):
            result = assess(plan.campaign, opened, plain, on_progress)
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _print(result: Mapping[str, Any]) -> None:
    for warning in result["warnings"]:
        output.say(f"Warning: {warning}", "bold yellow")
    low, high = _percent(result["low"], ROUND_FLOOR), _percent(result["high"], ROUND_CEILING)
    if result["verdicts"]["fail"]:
        finding = f"{_percent(result['probability'])} of scenarios fail"
    else:
        finding = f"no failure was found; up to {high} of scenarios may still fail"
    output.say(f"{result['name']}: {finding} (95% interval: {low} to {high}).", "bold")
    counts = ", ".join(f"{n} {verdict}" for verdict, n in result["verdicts"].items() if n)
    how = "drawn as in operation" if result["plain"] else "steered towards failures and reweighted"
    output.say(f"{result['tests']} tests, {how}, seed {result['seed']}: {counts}")
    shapes = [f"{name} {d}" for name, d in result["distributions"].items() if d != "uniform"]
    if len(shapes) < len(result["distributions"]):
        shapes.append("the others uniform" if shapes else "every feature uniform over its range")
    output.say(f"Operating distribution: {', '.join(shapes)}")
    if result["constraints"]:
        output.say(f"Among scenarios that meet: {'; '.join(result['constraints'])}")
    if result["oracle"]:
        output.say(f"Oracle: {result['oracle']}")
    if worst := result["worst"]:
        output.say(f"Worst: margin {text.show_value(worst['margin'])}")
        output.say(f"  {output.show_features(worst['features'])}")
    if result["high"] > 3 * result["probability"]:
        remedy = "A larger --budget" if result["plain"] else "A larger --budget, or --plain,"
        output.say(
            f"The upper limit allows for failures that no test came near. {remedy} lowers it."
        )
    output.say(text.DISCLAIMER, "dim")


def _percent(share: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """Three digits. Limits round outwards, so that the printed interval holds the true one."""
    rounded = Context(prec=3, rounding=rounding).create_decimal(repr(share))
    return f"{(rounded * 100).normalize():f}%"
