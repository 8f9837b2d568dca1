"""The runner's side of a strategy: asking it, telling it, and taking it up where it left off."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CobotTestError, InputError, describe, suggest
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.search.strategy import Resumable, Strategy
from cobot_test.store.database import Store
from cobot_test.store.records import Row

# A resume asks the strategy again for the tests since it last saved its state.
TESTS_BETWEEN_STATES = 200
# Without a saved state it asks for all of them, up to this many, to go on just as it would have.
MOST_ASKED_AGAIN = 1000
_NO_VERDICT = Outcome(Verdict.ERROR)

log = logging.getLogger(__name__)


class Objective:
    """What the campaign minimises, in an outcome. It is infinite where the outcome has none."""

    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        self._name = name
        self._measured = name == "margin" or any(name in row.outcome.measures for row in rows)

    def __call__(self, outcome: Outcome) -> float:
        if outcome.margin is None or self._name == "margin":
            return math.inf if outcome.margin is None else outcome.margin
        # Once the subject has given the measure, an outcome without it shows no misspelling.
        self._measured |= self._name in outcome.measures
        value = outcome.measures.get(self._name, None if self._measured else "")
        if isinstance(value, str):
            numbers = [k for k, v in outcome.measures.items() if not isinstance(v, str)]
            remedy = suggest(self._name, [*numbers, "margin"])
            raise InputError(
                f"search.objective: the subject gave no number '{self._name}'. {remedy}"
            )
        return math.inf if value is None else float(value)


class Proposals:
    """A strategy's batches, in which a stored test takes the place of the proposal for its id.

    `rows` is the runner's own mapping, which grows. `start` is the id at which the next batch
    begins.
    """

    def __init__(
        self, plan: Plan, store: Store, rows: Mapping[int, Row], objective: Objective
    ) -> None:
        self._campaign, self._store, self._rows = plan.campaign, store, rows
        self._objective = objective
        self.strategy = plan.new_strategy()
        self._proposed: list[Scenario] = []
        self._batch: list[Scenario] = []
        self._departed = "departed" in store.meta()
        self.start = self._saved = 0
        if rows and isinstance(self.strategy, Resumable):
            self._resume(plan)

    def next_batch(self, budget: int) -> list[tuple[int, Scenario]]:
        """Ids and scenarios, those beyond the budget included."""
        self._proposed = self._ask(_batch_of, self.strategy)
        self._batch = []
        for id_, proposed in enumerate(self._proposed, self.start):
            if id_ in self._rows and self._rows[id_].scenario != proposed:
                self._depart(id_)
                proposed = self._rows[id_].scenario
            elif id_ not in self._rows and id_ < budget:
                self._check(proposed)
            self._batch.append(proposed)
        return list(enumerate(self._batch, self.start))

    def tell(self) -> None:
        """Tells the strategy what was run for the last batch, all of which must be stored."""
        trials = [self._trial(s, self._rows[i]) for i, s in enumerate(self._batch, self.start)]
        try:
            self._ask(self.strategy.observe, trials)
        except InputError:
            if self._batch == self._proposed:
                raise
            # It can only learn of its own proposals, and those that were not run have no verdict.
            pairs = zip(self._proposed, trials, strict=True)
            own = [t if t.scenario == s else Trial(s, _NO_VERDICT, math.inf) for s, t in pairs]
            self._ask(self.strategy.observe, own)
        self.start += len(trials)
        if self.start - self._saved >= TESTS_BETWEEN_STATES:
            self._save()

    def close(self) -> None:
        if close := getattr(self.strategy, "close", None):
            self._ask(close)

    def _resume(self, plan: Plan) -> None:
        unbroken = next(id_ for id_ in count() if id_ not in self._rows)
        tests, state = self._store.strategy_state()
        if 0 < tests <= unbroken:
            with suppress(LookupError, TypeError, ValueError):  # it may be another release's
                self._restore(tests, state)
                return
            self.strategy = plan.new_strategy()
        if unbroken > MOST_ASKED_AGAIN:
            self._restore(unbroken, None)
            self._depart(unbroken)
            self._save()

    def _restore(self, tests: int, state: Any) -> None:
        assert isinstance(self.strategy, Resumable)
        rows = (self._rows[id_] for id_ in range(tests))
        self.strategy.restore([self._trial(row.scenario, row) for row in rows], state)
        self.start = self._saved = tests

    def _save(self) -> None:
        self._saved = self.start
        if isinstance(self.strategy, Resumable):
            self._store.put_strategy_state(self.start, self._ask(self.strategy.state))

    def _depart(self, id_: int) -> None:
        if not self._departed:
            self._departed = True
            self._store.set_meta({"departed": id_})
            log.info("From test %d on, the strategy goes on from the recorded tests.", id_)

    def _trial(self, scenario: Scenario, row: Row) -> Trial:
        # An error looks the same before and after a retry.
        unjudged = row.retried or row.outcome.verdict is Verdict.ERROR
        outcome = _NO_VERDICT if unjudged else row.outcome
        return Trial(scenario, outcome, self._objective(outcome))

    def _check(self, scenario: object) -> None:
        space = self._campaign.space
        if not (
            isinstance(scenario, Scenario)
            and set(scenario.features) == set(space)
            and all(space[key].holds(value) for key, value in scenario.features.items())
        ):
            raise InputError(
                f"the strategy '{self._campaign.search.strategy}' proposed {scenario!r}, which is "
                "no Scenario within the campaign's features. Build proposals with space.decode or "
                "space.sample."
            )

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except CobotTestError:
            raise
        except Exception as error:
            raise InputError(
                f"the strategy '{self._campaign.search.strategy}' broke: {describe(error)}. "
                "Mend it, or choose another; what was recorded is kept."
            ) from error


def _batch_of(strategy: Strategy) -> Sequence[Scenario]:
    """A generator runs the strategy's code as it is read."""
    batch: Any = strategy.propose()
    if not isinstance(batch, Iterable):
        found = "None" if batch is None else f"a {type(batch).__name__}"
        raise TypeError(f"propose() returned {found}, not a list of scenarios")
    return list(batch)
