"""A picture of one scenario of a campaign, without a search."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError, prefixed
from cobot_test.core.scenario import Scenario, Value
from cobot_test.execution.executor import Job
from cobot_test.execution.jobs import run_jobs
from cobot_test.execution.pool import ProcessPool
from cobot_test.subjects.abilities import Previews

if TYPE_CHECKING:
    from PIL.Image import Image


def chosen_scenario(plan: Plan, assignments: Sequence[str]) -> Scenario:
    """The nominal scenario, changed by texts such as ``light_r=0.2``."""
    changed: dict[str, Value] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        with prefixed(f"--at {assignment}: "):
            changed |= plan.campaign.space.read({name: text})
    return plan.campaign.nominal.replace(changed)


def picture_of(plan: Plan, scenario: Scenario) -> "Image":
    """A subject that cannot draw a scenario runs it, and its last frame is taken."""
    subject = plan.campaign.subject
    if reason := subject.rule_out(scenario):
        raise InputError(f"this scenario cannot exist: {reason}")
    if isinstance(subject, Previews):
        return subject.preview(scenario, plan.user_files)
    job = Job(0, scenario, scenario.seed(plan.campaign.search.seed), record=True)
    with closing(ProcessPool(plan, 1)) as executor:
        [done] = run_jobs(executor, [job])
    if done.recording is None:
        why = done.outcome.reason or f"a '{subject.kind}' subject draws nothing"
        raise InputError(f"there is no picture: {why}. Choose another scenario or campaign.")
    *_, (last, _) = done.recording.frames()
    return last
