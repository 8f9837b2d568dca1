"""``cobot-test doctor``."""

import platform
import sys
from typing import Annotated

from typer import Argument, Exit

from cobot_test.cli import options, output
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.version import VERSION

QUESTION = "Set up"


def doctor(
    campaign: Annotated[
        str | None,
        Argument(metavar="[CAMPAIGN]", help="One whose system is a ROS 2 stack, to examine that."),
    ] = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Say what is installed, or how a campaign's ROS 2 stack fits the cell."""
    if campaign is not None:
        raise Exit(_examine_stack(campaign, assignments or [], as_json))
    if assignments:
        raise InputError("--set changes a campaign. Name one, or remove it.")
    with output.working():
        from cobot_test.cli.health import examine

        parts = examine()
    ready = all(part.usable for part in parts if part.required)
    python = f"{platform.python_version()} at {sys.executable}"
    if as_json:
        found = [part._asdict() for part in parts]
        output.print_json({"version": VERSION, "python": python, "ready": ready, "parts": found})
    else:
        output.say(f"cobot-test {VERSION}, Python {python}")
        for part in parts:
            state = "ok" if part.usable else "BROKEN" if part.required else "absent"
            style = {"ok": "green", "BROKEN": "bold red", "absent": "yellow"}[state]
            output.say(f"{state:<8}{part.name:<11}{part.detail}. For {part.needed_for}.", style)
            if not part.usable:
                output.say(f"{'':<19}{part.remedy}")
        verdict = "Campaigns can run. What is absent is optional." if ready else "Nothing can run."
        output.say(verdict, "bold")
    raise Exit(0 if ready else CannotRunError.exit_status)


def _examine_stack(campaign: str, assignments: list[str], as_json: bool) -> int:
    with output.working():
        from cobot_test.campaign.plan import load_plan, parse_overrides
        from cobot_test.ros.domain import require_ros
        from cobot_test.ros.spec import RosSpec
        from cobot_test.subjects.cell.spec import CellSpec

        plan = load_plan(campaign, parse_overrides(assignments))
        cell = plan.campaign.subject
        if not (isinstance(cell, CellSpec) and isinstance(cell.system, RosSpec)):
            remedy = "Give one with 'kind: ros' in subject.system, or none."
            raise InputError(f"{plan.source.name} has no ROS 2 stack to examine. {remedy}")
        require_ros("examining a stack")
        from cobot_test.ros.stack.doctor import examine_stack

        with plan.source.blamed("subject"):
            found = examine_stack(cell, cell.system, plan.campaign.nominal, plan.user_files)
    lists = {"subscribes": found.subscribes, "publishes": found.publishes}
    if as_json:
        rows = {**lists, "mismatches": found.mismatches}.items()
        described = {name: [row._asdict() for row in each] for name, each in rows}  # type: ignore[attr-defined]
        output.print_json({"ready": not found.mismatches, "offered": found.offered, **described})
    else:
        output.say("The cell publishes:", "bold")
        read = {endpoint.topic for endpoint in found.subscribes}
        for topic, kind in sorted(found.offered.items()):
            output.say(f"  {topic}  {kind}", "green" if topic in read else "dim")
        for verb, endpoints in lists.items():
            output.say(f"The stack {verb}:", "bold")
            for topic, kind, node, reliable in endpoints:
                output.say(
                    f"  {topic}  {kind}  {node}, {'reliable' if reliable else 'best effort'}"
                )
        for kind, text in found.mismatches:
            output.say(f"Mismatch of {kind}: {text}", "red")
        output.say("Mend these." if found.mismatches else "No mismatch was found.", "bold")
    return CannotRunError.exit_status if found.mismatches else 0
