"""All that a report needs simulated: the causes, and films of examples. Both are stored."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from cobot_test.analysis.causes import find_causes
from cobot_test.analysis.causes.inquiries import Examiner
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.severity import ranked_causes
from cobot_test.campaign.config import Campaign, causes_budget
from cobot_test.campaign.plan import Plan
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor
from cobot_test.execution.jobs import SECONDS_BETWEEN_NOTES, jobs_for, stream_jobs
from cobot_test.report.content import examples_of
from cobot_test.report.gallery import galleries
from cobot_test.report.reel import make_reel
from cobot_test.store.database import Store
from cobot_test.store.records import Film
from cobot_test.store.results import Results
from cobot_test.store.summary import digest, stored_causes
from cobot_test.subjects.abilities import Explains, Shrinks, story_of
from cobot_test.subjects.interventions import Diagnoses
from cobot_test.workflows.crash_log import Witness
from cobot_test.workflows.replay import replay
from cobot_test.workflows.stories_and_sight import stories_and_sight

MAX_FILMED_CAUSES = 10
REPEATS = 3  # of a change that seems to work, where the subject does not repeat itself

log = logging.getLogger(__name__)


def budget_to_spend(results: Results, asked: int | None) -> int:
    """The budget with which causes must be sought now; 0 if the stored ones will do.

    Causes found with more than the campaign's budget stay, unless another one is `asked` for.
    """
    stored = stored_causes(results.meta, results.rows)
    spent = stored["experiments"]["budget"] if stored else 0
    budget = max(causes_budget(results.meta["campaign"]), spent) if asked is None else asked
    done = budget == spent and not stored.get("errors")
    return 0 if done or not results.failures else budget


def unfilmed(results: Results, films: Mapping[int, Film]) -> list[int]:
    filmed = {id_ for id_, film in films.items() if film.verdict != "error"}
    return [i for i in examples_of(results, filmed)[:MAX_FILMED_CAUSES] if i not in filmed]


def add_causes_and_films(
    store: Store, plan: Plan, executor: Executor, budget: int | None = None
) -> Results:
    """Runs what is missing from the store, whose plan this must be."""
    results, executor = Results.of(store), Witness(executor, store, plan)
    if budget := budget_to_spend(results, budget):
        log.info("Seeking causes, with at most %d more simulations.", budget)
        store.set_meta({"causes": _seek_causes(store, results, plan, executor, budget)})
        results = Results.of(store)
    for id_ in unfilmed(results, store.films()):
        again = replay(executor, results.row(id_), plan.campaign.search.seed)
        reel = timeline = None
        if again.recording is not None:
            reel, timeline = make_reel(again.recording), _plain(asdict(again.recording.timeline()))
        store.put_film(Film(id_, str(again.outcome.verdict), again.matches, None, timeline, reel))
    store.set_meta(stories_and_sight(plan.campaign, results, store.films()))
    return Results.of(store)


class _StoredExperiments:
    """Commits each outcome as it arrives, so none is paid for twice. Errors are tried again."""

    def __init__(self, store: Store, executor: Executor, campaign_seed: int, budget: int) -> None:
        self._store, self._executor = store, executor
        self._seed, self._budget = campaign_seed, budget
        self._outcomes = {
            scenario: outcome
            for scenario, outcome in store.experiments().items()
            if outcome.verdict is not Verdict.ERROR
        }
        self._asked = 0
        self._noted = time.monotonic()
        self.errors = 0

    def __call__(self, scenarios: Sequence[Scenario]) -> list[Outcome]:
        new = [s for s in dict.fromkeys(scenarios) if s not in self._outcomes]
        self._asked += len(scenarios) - len(new)
        for done in stream_jobs(self._executor, jobs_for(new, self._seed)):
            self._store.put_experiment(done.job.scenario, done.outcome)
            self._outcomes[done.job.scenario] = done.outcome
            self._asked += 1
            self.errors += done.outcome.verdict is Verdict.ERROR
            if time.monotonic() - self._noted >= SECONDS_BETWEEN_NOTES:
                log.info("%d/%d experiments", self._asked, self._budget)
                self._noted = time.monotonic()
        return [self._outcomes[scenario] for scenario in scenarios]


def examiner_of(campaign: Campaign) -> Examiner | None:
    if not isinstance(subject := campaign.subject, Diagnoses):
        return None
    repeats = 1 if campaign.subject.repeatable() else REPEATS
    return Examiner(subject.diagnose, campaign.search.seed, repeats)


def _seek_causes(
    store: Store, results: Results, plan: Plan, executor: Executor, budget: int
) -> dict[str, Any]:
    campaign, subject = plan.campaign, plan.campaign.subject
    experiments = _StoredExperiments(store, executor, campaign.search.seed, budget)
    derive = subject.derived if isinstance(subject, Explains) else None
    phrases = subject.phrases() if isinstance(subject, Explains) else {}
    findings = find_causes(
        campaign.space,
        campaign.nominal,
        results.rows,
        experiments,
        budget=budget,
        seed=campaign.search.seed,
        derived=derive,
        phrases=phrases,
        simpler=subject.simpler if isinstance(subject, Shrinks) else None,
        examiner=examiner_of(campaign),
    )
    # What the subject derives is stored too, so that the report needs none of its code.
    carriers = [row.scenario for row in results.rows if row.scenario.payload is not None]
    quantities = Quantities(campaign.space, campaign.nominal, derive, phrases, carriers)
    used = {name for cause in findings.causes for box in cause.conditions for name in box}
    derived = [q.name for q in quantities.derived if q.name in used or not q.guessed]
    columns = quantities.table(row.scenario for row in results.rows).T
    causes = [
        replace(cause, story=story_of(subject, cause.shrunk_scenario(campaign.nominal)))
        for cause in findings.causes
    ]
    ranked = ranked_causes([cause.to_json() for cause in causes], results.rows)
    in_order = [findings.causes[cause["number"] - 1] for cause in ranked]
    return {
        "digest": digest(results.rows),
        "errors": experiments.errors,
        "causes": [{**cause, "number": number} for number, cause in enumerate(ranked, 1)],
        "galleries": galleries(campaign, results, in_order, store.experiments()),
        "experiments": {
            "budget": budget,
            "simulations": findings.simulations,
            "nominal": dict(campaign.nominal.features),
            "notes": list(findings.notes),
        },
        "phrases": {n: (quantities[n].words, quantities[n].unit) for n in quantities.names},
        "derived": _plain({name: columns[quantities.names.index(name)] for name in derived}),
    }


def _plain(content: Any) -> Any:
    """As JSON holds it: arrays become lists, and what is not finite becomes None."""
    text = json.dumps(content, default=lambda value: value.tolist())
    return json.loads(
        text, parse_constant=lambda _: None, parse_float=lambda x: float(f"{float(x):.6g}")
    )
