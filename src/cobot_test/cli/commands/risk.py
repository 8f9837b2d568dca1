"""``cobot-test risk``."""

from typing import Annotated

from typer import Argument, Option

from cobot_test.analysis.risk.result import Risk
from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.formats.words import show_value
from cobot_test.report import gate_text, text

QUESTION = "Measure"


def risk(
    campaign: Annotated[
        str, Argument(help="A campaign, or a result folder whose report is to show the result.")
    ] = "pick_and_place",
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
    with output.working(), show_progress() as on_progress:
        from cobot_test.workflows.risk import estimate_risk

        given = options.overrides(assignments, budget=budget, seed=seed)
        result = estimate_risk(campaign, given, plain, workers, executor, ray_address, on_progress)
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _print(result: Risk) -> None:
    output.warn(result["warnings"])
    output.say(f"{result['name']}: {text.risk_finding(result)}", "bold")
    counts = ", ".join(f"{n} {verdict}" for verdict, n in result["verdicts"].items() if n)
    how = "drawn as in operation" if result["plain"] else "steered towards failures and reweighted"
    output.say(f"{result['tests']} tests, {how}, seed {result['seed']}: {counts}")
    shapes = [f"{name} {d}" for name, d in result["distributions"].items() if d != "uniform"]
    if len(shapes) < len(result["distributions"]):
        shapes.append("the others uniform" if shapes else "every feature uniform over its range")
    output.say(f"Operating distribution: {', '.join(shapes)}")
    if result["constraints"]:
        output.say(f"Among scenarios that meet: {'; '.join(result['constraints'])}")
    if result["output"]:
        output.say(text.output(result["output"]))
    if result["oracle"]:
        output.say(f"Oracle: {result['oracle']}")
    if worst := result["worst"]:
        output.say(f"Worst: margin {show_value(worst['margin'])}")
        output.say(f"  {gate_text.features(worst['features'])}")
    # These raise the limit at any budget, and have their own warnings.
    unsure = result["verdicts"]["error"] + result["cut_short"]
    if result["high"] > 3 * result["probability"] and not unsure:
        remedy = "A larger --budget" if result["plain"] else "A larger --budget, or --plain,"
        output.say(
            f"The upper limit allows for failures that no test came near. {remedy} lowers it."
        )
    output.say(text.DISCLAIMER, "dim")
