"""``cobot-test doctor``."""

import platform
import sys

from typer import Exit

from cobot_test.cli import options, output
from cobot_test.core.errors import CannotRunError
from cobot_test.core.version import VERSION

QUESTION = "Set up"


def doctor(as_json: options.Json = False) -> None:
    """Say what is installed, and what to do about the rest."""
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
