"""What the ``petri`` commands share: their flags, and the net that an argument names."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from cobot_test.core.errors import InputError, SettingError, prefixed
from cobot_test.core.nested import walk
from cobot_test.formats.files import user_path
from cobot_test.search.context import HasBehaviour
from cobot_test.store.archive import is_folder
from cobot_test.usercode.user_files import UserFiles, is_reference

if TYPE_CHECKING:
    from cobot_test.petri.net import Net

Name = Annotated[
    str,
    Argument(
        metavar="NET",
        help="forklifts, your own as module:name, or that of a campaign file or result folder.",
    ),
]
Missions = Annotated[
    str | None,
    Option(metavar="START:TARGET,...", help="One for each robot.", show_default="1:5,4:1,5:2"),
]
Segments = Annotated[int | None, Option(help="The lane's length.", show_default="5")]
Options = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="An argument for the function that builds it."),
]
MaxStates = Annotated[int, Option(min=1, help="Refuse a net with more states than this.")]
MaxLength = Annotated[
    int | None, Option(help="The most events in a sequence. A net with cycles needs it.")
]
MAX_STATES = 20_000  # as in petri.graph, which is too slow to import for --help


def as_flag(error: SettingError) -> InputError:
    first, *rest = map(str, error.key or ("missions",))
    flag = f"option {'.'.join(rest)}" if first == "options" else first.replace("_", "-")
    return InputError(f"--{flag}: {error.message}")


def open_net(
    name: str, missions: str | None, segments: int | None, options: Sequence[str] | None
) -> "Net":
    from pydantic import ValidationError

    from cobot_test.campaign.plan import parse_overrides
    from cobot_test.core.settings import first_problem
    from cobot_test.petri.missions import Layout
    from cobot_test.petri.registry import load_net

    flags = {"missions": missions, "segments": segments}
    layout = {key: value for key, value in flags.items() if value is not None}
    try:
        arguments = parse_overrides(options or ())
    except InputError as error:
        raise InputError(str(error).replace("--set", "--option", 1)) from None
    if is_campaign(name):
        changes = layout | {f"net.options.{key}": value for key, value in arguments.items()}
        return _of_campaign(user_path(name), changes)
    try:
        return load_net(name, Layout.model_validate(layout), arguments, UserFiles.beside(), layout)
    except ValidationError as error:
        raise as_flag(first_problem(error)) from None
    except SettingError as error:
        raise as_flag(error) from None


def is_campaign(name: str) -> bool:
    """A net's name wins over a folder that happens to have it; ``./forklifts`` is the folder."""
    from cobot_test.petri.registry import NETS

    with suppress(InputError):
        if ":" not in NETS.spell(name):
            return False
    looks_like_path = "/" in name or name.lower().endswith((".yaml", ".yml"))
    return looks_like_path or os.path.exists(name)  # noqa: PTH110 - Path raises on a long name


def _of_campaign(path: Path, changes: dict[str, object]) -> "Net":
    from cobot_test.campaign.plan import load_plan
    from cobot_test.petri.net import Net
    from cobot_test.store.results import Results

    overrides = {f"subject.{key}": value for key, value in changes.items()}
    if is_folder(path):
        results = Results.load(path)
        if not results.is_own and _names_code(results.meta["campaign"]):
            raise InputError(
                f"{path} was not run by you in this place, and it names a module. "
                "Name the net or its campaign file yourself, and give the folder after it."
            )
        plan = results.plan(overrides)
    else:
        plan = load_plan(path, overrides)
    subject = plan.campaign.subject
    net = subject.behaviour(plan.user_files) if isinstance(subject, HasBehaviour) else None
    if not isinstance(net, Net):
        raise InputError(f"the subject of {path} has no net. Name the net itself, as module:name.")
    return net


def _names_code(section: Mapping[str, Any]) -> bool:
    return any(isinstance(value, str) and is_reference(value) for _, value in walk(section))


def traces_in(path: Path) -> dict[str, tuple[list[str], str]]:
    """A file's traces, or what a result folder's tests really did.

    A test's log ends where it left its net, so each trace comes with how it did, if it did.
    """
    from cobot_test.petri.traces import read_traces, steps_of
    from cobot_test.store.results import Results

    if not is_folder(path):
        return {place: (steps, "") for place, steps in read_traces(path).items()}
    traces = {}
    for row in Results.load(path).rows:
        # Without a log of its steps, only a test that passed is known to have taken them.
        outcome, departed = row.outcome, False
        trace = row.scenario.payload if outcome.verdict == "pass" and not outcome.vacuous else None
        with suppress(ValueError, KeyError, TypeError):
            log = json.loads(outcome.log)
            trace, departed = log["trace"], log.get("departure") is not None
        if trace is not None:
            place = f"{path}, test {row.id}"
            with prefixed(f"{place}: "):
                steps = steps_of(trace)
            traces[place] = steps, f"step {len(steps) + 1}: {outcome.reason}." if departed else ""
    return traces
