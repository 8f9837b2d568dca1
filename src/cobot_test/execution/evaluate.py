"""``evaluate(scenarios)``: all that shrinking, risk or a gate needs in order to simulate."""

from collections.abc import Callable, Sequence

from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job
from cobot_test.subjects.abilities import HasPreflight, PreflightResult

Evaluate = Callable[[Sequence[Scenario]], list[Outcome]]


def run_all(
    executor: Executor, scenarios: Sequence[Scenario], campaign_seed: int, record: bool = False
) -> list[Done]:
    """Runs scenarios with the seeds that a campaign would give them; results keep their order."""
    jobs = [Job(i, s, s.seed(campaign_seed), record) for i, s in enumerate(scenarios)]
    return sorted(executor.run(jobs), key=lambda done: done.job.id)


def run_preflight(campaign: Campaign, executor: Executor) -> list[PreflightResult]:
    subject, seed = campaign.subject, campaign.search.seed
    if not isinstance(subject, HasPreflight):
        return []
    named = subject.preflight(campaign.nominal)
    jobs = [Job(i, s, s.seed(seed), preflight=True) for i, s in enumerate(named.values())]
    outcomes = {done.job.id: done.outcome for done in executor.run(jobs)}
    return [subject.judge_preflight(name, outcomes[i]) for i, name in enumerate(named)]


def evaluator(executor: Executor, campaign_seed: int) -> Evaluate:
    return lambda scenarios: [done.outcome for done in run_all(executor, scenarios, campaign_seed)]
