"""``cobot-test retrain``."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.formats.files import user_path
from cobot_test.perception.retraining import record
from cobot_test.report import text

QUESTION = "Fix"


def retrain(
    folder: options.Folder,
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="The .tflite or .keras file to write.")
    ] = None,
    coco: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the labelled frames as a COCO data set.")
    ] = None,
    select: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="Any of failures, deepknowledge, adversarial and random, in equal shares.",
            show_default="failures,random",
        ),
    ] = None,
    frames: Annotated[int | None, Option(help="Frames to select.", show_default="1500")] = None,
    ordinary: Annotated[
        int | None, Option(help="Frames in ordinary light to add.", show_default="750")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over them.", show_default="15")] = None,
    rate: Annotated[
        float | None,
        Option(help="The highest learning rate.", show_default="0.001; 0.005 for the race"),
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="The size of adversarial changes.", show_default="0.03")
    ] = None,
    hold_out: Annotated[
        float | None, Option(help="The share of tests not to train on.", show_default="0.25")
    ] = None,
    fresh: Annotated[
        int | None, Option(help="Random scenarios to try both models on.", show_default="400")
    ] = None,
    seed: Annotated[int | None, Option(help="The random seed.", show_default="0")] = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Fine-tune the perception on a campaign's frames, and compare it with the old one."""
    with output.working():
        from cobot_test.execution.executors import open_executor
        from cobot_test.perception.retraining.retrain import retrain as run
        from cobot_test.perception.retraining.settings import check_settings
        from cobot_test.store.results import Results
        from cobot_test.workflows.gates import keep_result

        data = {"select": select or None, "frames": frames, "ordinary": ordinary}
        training = {"epochs": epochs, "rate": rate, "epsilon": epsilon, "seed": seed}
        settings = check_settings({**data, **training, "hold_out": hold_out, "fresh": fresh})
        out, coco = (path and user_path(path) for path in (out, coco))
        opener = partial(open_executor, executor, workers=workers, ray_address=ray_address)
        overrides = options.overrides(assignments)
        results = Results.load(folder)
        result = run(results, out, coco, settings, overrides, opener)
        keep_result(results, "retrain", result)
    if as_json:
        output.print_json(result)
        return
    for line in record.lines(result):
        output.say(line, "bold yellow" if line.startswith("Warning") else None)
    if coco is not None:
        output.say(f"COCO data set: {coco}")
    if out is not None:
        output.say(f"Model: {out}. Search again, to find what it still gets wrong:")
        output.say(f"  --set {shlex.quote(f'subject.system.model={out}')}")
        output.say(text.DISCLAIMER, "dim")
