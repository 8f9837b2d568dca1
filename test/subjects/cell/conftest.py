from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from cobot_test.campaign.plan import load_plan


@pytest.fixture
def cell(monkeypatch):
    """Builds a shipped cell with changed settings. A `control` is a class of controls.py."""
    monkeypatch.chdir(Path(__file__).parent)
    with ExitStack() as stack:

        def build(control=None, options=(), system=(), campaign="pick_and_place", **settings):
            if control:
                system = {"kind": "python", "call": f"controls:{control}", **dict(system)}
                system["options"] = dict(options)
            settings["system"] = dict(system)
            plan = load_plan(campaign, {f"subject.{k}": v for k, v in settings.items()})
            return stack.enter_context(closing(plan.campaign.subject.build(plan.user_files)))

        yield build
