"""``cobot-test ab``."""

from typing import Annotated, Any

from typer import Argument, Option

from cobot_test.cli import gate_output, options, output
from cobot_test.cli.progress import show_progress

QUESTION = "Fix"


def _only(side: str) -> Any:
    return Option(f"--{side}", metavar="KEY=VALUE", help=f"Replace a setting of {side.upper()}.")


def ab(
    first: Annotated[
        str, Argument(metavar="[A]", help="A campaign or a result folder. It gives the scenarios.")
    ] = "pick_and_place",
    second: Annotated[
        str | None, Argument(metavar="[B]", help="Another one.", show_default="A")
    ] = None,
    of_a: Annotated[list[str] | None, _only("a")] = None,
    of_b: Annotated[list[str] | None, _only("b")] = None,
    assignments: options.Set = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    saved: Annotated[
        bool, Option("--saved", help="Run the tests of the folder A, and not fresh scenarios.")
    ] = False,
    accept: gate_output.Accept = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Run two systems on the same scenarios: which is safer, and what does that cost?"""
    with output.working(), show_progress() as on_progress:
        from cobot_test.workflows import gates as gates_api

        result = gates_api.ab(
            first,
            second,
            a_overrides=options.overrides(of_a),
            b_overrides=options.overrides(of_b),
            overrides=options.overrides(assignments, budget=budget, seed=seed),
            saved=saved,
            accept=accept or (),
            workers=workers,
            executor=executor,
            ray_address=ray_address,
            on_progress=on_progress,
        )
    if as_json:
        output.print_json(result)
    else:
        gate_output.print_ab(result)
