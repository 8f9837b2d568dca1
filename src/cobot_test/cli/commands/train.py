"""``cobot-test train``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output

QUESTION = "Fix"


def train(
    out: Annotated[Path, Option(metavar="MODEL", help="The .tflite or .keras file to write.")],
    campaign: options.Campaign = "pick_and_place",
    seed: Annotated[int, Option(min=0, help="The random seed.")] = 0,
    frames: Annotated[int, Option(min=16, max=50_000, help="Frames to render.")] = 3000,
    epochs: Annotated[int, Option(min=1, help="Passes over those frames.")] = 20,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Train the reference network from scratch, on a cell's frames in ordinary light."""
    with output.working():
        from cobot_test.campaign.plan import load_plan, parse_overrides
        from cobot_test.perception.frames import cell_of, clothing_of
        from cobot_test.subjects.cell.training import train as training

        plan = load_plan(campaign, parse_overrides(assignments or ()))
        layouts = cell_of(plan).layouts(plan.campaign.space, seed)
        output.say(f"Training on {frames} frames; this takes a few minutes.", stderr=True)
        scores = training.train(layouts, out, seed, frames, epochs, clothing_of(plan))
    if as_json:
        output.print_json({"model": str(out), **scores, "held_out_frames": training.HELD_OUT})
        return
    output.say(
        f"Precision {scores['precision']:.3f} and recall {scores['recall']:.3f} "
        f"on {training.HELD_OUT} held-out frames."
    )
    output.say(f"Use it with --set subject.system.model={out}")
