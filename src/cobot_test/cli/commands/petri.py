"""``cobot-test petri``."""

import sys
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cobot_test.cli import nets, options, output
from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path
from cobot_test.formats.percent import percent
from cobot_test.store.archive import is_folder

QUESTION = "Measure"
SHOWN_CHOICES = 12
SHOWN_PROBLEMS = 5

petri = typer.Typer(
    help="Explore a Petri net, generate tests from it, and measure their coverage.",
    no_args_is_help=True,
)


@petri.callback()
def _allow_long_counts() -> None:
    sys.set_int_max_str_digits(0)  # a count of sequences may have thousands of digits


@petri.command()
def explore(
    net: nets.Name = "forklifts",
    missions: nets.Missions = None,
    segments: nets.Segments = None,
    net_options: nets.Options = None,
    max_states: nets.MaxStates = nets.MAX_STATES,
    max_length: nets.MaxLength = None,
    as_json: options.Json = False,
) -> None:
    """Build the state graph, and count what each criterion asks for."""
    with output.working():
        from cobot_test.petri import graph
        from cobot_test.petri.counts import count_entities
        from cobot_test.petri.criteria import CRITERIA

        opened = nets.open_net(net, missions, segments, net_options)
        found = count_entities(graph.explore(opened, max_states), max_length)
    if as_json:
        output.print_json({"net": opened.name, **found})
        return
    output.say(f"The net '{opened.name}'", "bold")
    for name in (*CRITERIA, "final_states"):
        output.say(f"  {name.replace('_', ' '):<21} {_count(found[name]):>12}")
    if found["dead_transitions"]:
        output.say(f"These transitions never fire: {', '.join(found['dead_transitions'])}.")
    output.note(found["notes"])


@petri.command()
def draw(
    net: nets.Name = "forklifts",
    out: Annotated[Path, Option(metavar="PATH", help=".svg, .png, .pdf or .dot")] = Path("net.svg"),
    states: Annotated[bool, Option("--states", help="Draw the state graph instead.")] = False,
    missions: nets.Missions = None,
    segments: nets.Segments = None,
    net_options: nets.Options = None,
) -> None:
    """Draw the net, or its state graph, with Graphviz."""
    with output.working():
        from cobot_test.petri import picture

        out = user_path(out)
        picture.check_picture_path(out)
        opened = nets.open_net(net, missions, segments, net_options)
        picture.write_picture(out, (picture.graph_source if states else picture.net_source)(opened))
    output.say(f"Picture: {out}")


@petri.command()
def generate(
    net: nets.Name = "forklifts",
    out: Annotated[Path, Option(metavar="PATH", help="The suite.")] = Path("suite.json"),
    criterion: Annotated[
        str, Option(help="transitions, events or states; or as in event_pairs, state_sequences.")
    ] = "event_pairs",
    generator: Annotated[str, Option(metavar="greedy|nsga2", help="How to search.")] = "greedy",
    share: Annotated[float, Option("--coverage", help="The share to cover, up to 1.")] = 1.0,
    tests: Annotated[int | None, Option(help="The most tests to write.")] = None,
    evaluations: Annotated[
        int | None, Option(help="Suites for nsga2 to try.", show_default="1500")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The random seed.")] = 0,
    missions: nets.Missions = None,
    segments: nets.Segments = None,
    net_options: nets.Options = None,
    max_states: nets.MaxStates = nets.MAX_STATES,
    max_length: nets.MaxLength = None,
    as_json: options.Json = False,
) -> None:
    """Write a small suite that meets a criterion, for the strategy 'list' to run."""
    with output.working():
        import numpy as np

        from cobot_test.core.errors import SettingError
        from cobot_test.core.scenario import Scenario
        from cobot_test.formats.scenario_list import write_scenarios
        from cobot_test.petri import generation as suite
        from cobot_test.petri import graph

        try:
            asked = suite.request(
                criterion=criterion,
                generator=generator,
                coverage=share,
                tests=tests,
                max_length=max_length,
                evaluations=suite.EVALUATIONS if evaluations is None else evaluations,
            )
        except SettingError as error:
            raise nets.as_flag(error) from None
        explored = graph.explore(nets.open_net(net, missions, segments, net_options), max_states)
        made = suite.suite_for(explored, asked, np.random.default_rng(seed))
        about = {
            "net": explored.net.name,
            "criterion": asked.criterion,
            "generator": asked.generator,
            "seed": seed,
            "max_length": max_length,
            "tests": len(made.runs),
            "covered": made.covered,
            "total": made.total,
        }
        out = user_path(out)
        write_scenarios(out, (Scenario({}, explored.steps(run)) for run in made.runs), **about)
    if as_json:
        front = [{"tests": size, "covered": covered} for size, covered in made.front]
        output.print_json({**about, "front": front, "file": str(out)})
        return
    covers = f"{made.covered:,} of {_count(made.total)} {asked.criterion.replace('_', ' ')}"
    output.say(
        f"{len(made.runs):,} {'test covers' if len(made.runs) == 1 else 'tests cover'} {covers}.",
        "bold",
    )
    if len(made.front) > 1:
        output.say("  tests  covered")
        places = np.geomspace(1, len(made.front), SHOWN_CHOICES).round().astype(int)
        for size, covered in (made.front[place - 1] for place in np.unique(places)):
            output.say(f"{size:>7,} {covered:>8,}  {_percent(covered, made.total)}")
    output.say(f"Suite: {out}")


@petri.command()
def coverage(
    net: nets.Name,
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[TRACES]...",
            help="Suites, result folders, or text with one trace a line.",
            show_default="NET, if that is a result folder",
        ),
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(metavar="CRITERION", help="Exit with 1 unless it is met, and within the net."),
    ] = None,
    missions: nets.Missions = None,
    segments: nets.Segments = None,
    net_options: nets.Options = None,
    max_states: nets.MaxStates = nets.MAX_STATES,
    max_length: nets.MaxLength = None,
    as_json: options.Json = False,
) -> None:
    """Measure traces by all nine criteria. One that leaves the net counts as far as it stays."""
    with output.working():
        from cobot_test.petri import graph
        from cobot_test.petri.counts import caveats
        from cobot_test.petri.criteria import criterion_named
        from cobot_test.petri.measure import measure_all

        required = [criterion_named(name).name for name in require or ()]
        if not files and not (nets.is_campaign(net) and is_folder(user_path(net))):
            raise InputError("no traces are given. Name a net and then files, or a result folder.")
        paths = [user_path(path) for path in files or [Path(net)]]
        traces = {place: trace for path in paths for place, trace in nets.traces_in(path).items()}
        explored = graph.explore(nets.open_net(net, missions, segments, net_options), max_states)
        runs, departures = [], []
        for place, (steps, departure) in traces.items():
            run, problem = explored.follow(steps)
            runs.append(run)
            if problem or departure:
                departures.append(f"{place}, {problem or departure}")
        found = measure_all(explored, runs, max_length)
    notes = [*{c.note: None for c in found.values() if c.note}, *caveats(explored, max_length)]
    unmet = [name for name in required if not found[name].met]
    if as_json:
        criteria = {n: {**vars(c), "share": c.share, "met": c.met} for n, c in found.items()}
        output.print_json(
            {"traces": len(traces), "criteria": criteria, "departures": departures, "notes": notes}
        )
    else:
        output.say(f"Traces: {len(traces):,}, on the net '{explored.net.name}'", "bold")
        for name, c in found.items():
            counts = f"{_count(c.covered):>7} of {_count(c.total):<12}"
            line = f"  {name.replace('_', ' '):<21} {counts} {_percent(c.covered, c.total)}"
            output.say(line, "green" if c.met else None)
        for name in unmet:
            for target in found[name].missing[:SHOWN_PROBLEMS]:
                output.say(f"Missing from {name}: {target}")
        for line in departures[:SHOWN_PROBLEMS]:
            output.say(f"Leaves the net: {line}", "red")
        if len(departures) > SHOWN_PROBLEMS:
            output.say(f"In all, {len(departures):,} traces leave the net; --json lists them.")
        output.note(notes)
    if required and (unmet or departures):
        why = f"not met: {', '.join(unmet)}" if unmet else "a trace leaves the net"
        output.say(f"Failed; {why}.", "bold red", stderr=True)
        raise typer.Exit(1)


def _count(count: int | None) -> str:
    return "?" if count is None else f"{count:,}" if count < 10**18 else f"{Decimal(count):.2e}"


def _percent(covered: int | None, total: int | None) -> str:
    if covered is None or total is None:
        return ""
    return percent(covered / total if total else 1).rjust(6)
