"""``cobot-test roads``."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path
from cobot_test.formats.words import counted

QUESTION = "Find"

roads = typer.Typer(
    help="Lane keeping: check roads, exchange test files, and train the camera driver.",
    no_args_is_help=True,
)
Roads = Annotated[
    Path,
    Argument(metavar="FILE|DIR", help="One road, a list of them, or a folder of such files."),
]


@roads.command()
def validate(
    source: Roads,
    map_size: Annotated[float, Option(help="The side of the square map, in metres.")] = 200.0,
    as_json: options.Json = False,
) -> None:
    """Say whether each road can exist under the competition's rules, and if not, why."""
    with output.working():
        from cobot_test.subjects.road.competition.files import read_roads
        from cobot_test.subjects.road.validity import MAX_MAP_SIZE, validate_road

        if not 0 < map_size <= MAX_MAP_SIZE:
            raise InputError(
                f"--map-size: found {map_size:g}. Use above 0, up to {MAX_MAP_SIZE:g}."
            )
        found = read_roads(user_path(source))
        reasons = {place: validate_road(points, map_size) for place, points in found.items()}
    if as_json:
        output.print_json([{"valid": why == "ok", "reason": why} for why in reasons.values()])
        return
    for place, reason in reasons.items():
        if reason != "ok":
            output.say(f"{place}: {reason}")
    output.say(f"Valid: {Counter(reasons.values())['ok']} of {counted(len(reasons), 'road')}.")


@roads.command("import")
def import_(
    source: Roads,
    out: Annotated[Path, Option(metavar="FILE", help="The list of scenarios to write.")],
    as_json: options.Json = False,
) -> None:
    """Turn roads, such as the competition's test files, into a list that a campaign can run."""
    with output.working():
        from cobot_test.core.scenario import Scenario
        from cobot_test.formats.scenario_list import write_scenarios
        from cobot_test.subjects.road.competition.files import read_roads

        found, out = read_roads(user_path(source)), user_path(out)
        if not found:
            raise InputError(f"{source} lists no roads. Give at least one.")
        if out.exists():
            raise InputError(f"{out} exists already. Choose another --out, or remove that file.")
        write_scenarios(out, [Scenario({}, {"road_points": points}) for points in found.values()])
    if as_json:
        output.print_json({"roads": len(found), "file": str(out)})
        return
    output.say(f"Wrote {counted(len(found), 'road')}. Run them with:")
    flags = f"--strategy list --budget {len(found)} --set search.settings.list.file={out}"
    output.say(f"  cobot-test run lane_keeping {flags}")


@roads.command()
def export(
    folder: options.Folder,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the test files.")],
    failures: Annotated[bool, Option("--failures", help="Only the failures.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write a campaign's tests as the competition's test files. Nothing is run."""
    with output.working():
        from cobot_test.formats.files import replace_file
        from cobot_test.store.results import Results
        from cobot_test.subjects.road.competition import files
        from cobot_test.subjects.road.shape import points_of

        results, out = Results.load(folder), user_path(out)
        subject = results.meta["campaign"]["subject"]
        if subject["kind"] != "road":
            raise InputError(f"{folder} has no roads. Give a campaign with 'kind: road'.")
        if out.is_dir() and any(out.glob(files.PATTERN)):
            raise InputError(f"{out} holds test files already. Choose another --out.")
        written = 0
        for row in results.failures if failures else results.rows:
            try:
                points = points_of(row.scenario, subject["map_size"])
            except ValueError as error:
                output.say(f"Test {row.id} is left out: {error}", stderr=True)
                continue
            test = files.encode_test(row.id + 1, points, row.outcome, subject["map_size"])
            replace_file(out / files.name_of(row.id + 1), test)
            written += 1
    if as_json:
        output.print_json({"tests": written, "folder": str(out)})
    else:
        output.say(f"Wrote {counted(written, 'test file')} to {out}; test 0 is {files.name_of(1)}.")


@roads.command()
def train(
    out: Annotated[Path, Option(metavar="MODEL", help="The TFLite file to write.")],
    min_radius: Annotated[float, Option(help="Of the training roads' bends, in metres.")] = 60.0,
    seed: Annotated[int, Option(min=0, max=2**31, help="The random seed.")] = 0,
    frames: Annotated[int, Option(min=64, max=100_000, help="Frames to render.")] = 6000,
    epochs: Annotated[int, Option(min=1, help="Passes over those frames.")] = 8,
    as_json: options.Json = False,
) -> None:
    """Train the camera driver's network from scratch. The defaults give the one that ships."""
    with output.working():
        from cobot_test.subjects.road import training
        from cobot_test.subjects.road.validity import MIN_RADIUS

        if not min_radius >= MIN_RADIUS:
            raise InputError(f"--min-radius: found {min_radius:g}. Use {MIN_RADIUS} or more.")
        if out.suffix.lower() != ".tflite":
            raise InputError(f"--out: {out} would hold a TFLite model. End its name in .tflite.")
        out = user_path(out)
        error = training.train(out, seed, frames, epochs, min_radius)
    if as_json:
        output.print_json({"model": str(out), "error": error, "held_out_frames": training.HELD_OUT})
        return
    output.say(f"Steering error {error:.4f} rad (RMS) on {training.HELD_OUT} held-out frames.")
    output.say(f"Use it with --set subject.model={out}")
