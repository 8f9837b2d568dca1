"""What every registered strategy must do."""

import math

import numpy as np
import pytest

from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.search.context import Context
from cobot_test.search.strategy import STRATEGIES
from cobot_test.subjects.subject import SUBJECTS
from cobot_test.usercode.user_files import UserFiles

MIXED = Space(
    {
        "speed": Feature(min=-2, max=3),
        "wait": Feature(min=1, max=4, type="int"),
        "sleeve": Feature(choices=("bare", "blue", 7)),
        "fixed": Feature(min=0.5, max=0.5),
        "one": Feature(min=3, max=3, type="int"),
        "only": Feature(choices=("it",)),
    }
)

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning")]

# Settings without which a strategy cannot be built.
SETTINGS = {
    "list": {"scenarios": [{}], "fill": "random", "rounds": 10_000},
    "petri": {"fill": "random", "rounds": 10_000},
}
# The subjects of strategies that ask about theirs.
SUBJECT = {"petri": {"kind": "forklifts", "missions": "1:1", "segments": 1}}


# `competition` only relays a user's generator, and is tested with roads.
@pytest.fixture(params=[name for name in STRATEGIES.names() if name != "competition"])
def search(request):
    """Runs whole batches until there are `budget` tests, checking each proposal on the way."""
    settings = SETTINGS.get(request.param, {})

    def run(judge, budget=80, seed=0, space=MIXED):
        strategy = STRATEGIES.load(request.param)(space, np.random.default_rng(seed), **settings)
        if given := SUBJECT.get(request.param):
            subject = SUBJECTS.load(given["kind"])(**given)
            strategy.attach(Context(lambda _: True, space.nominal(), subject, UserFiles.beside()))
        scenarios = []
        while len(scenarios) < budget:
            batch = strategy.propose()
            assert batch
            trials = []
            for scenario in batch:
                assert set(scenario.features) == set(space)
                for name, value in scenario.features.items():
                    assert space[name].holds(value)
                    assert type(value) is type(space[name].canonical(value))
                outcome = judge(scenario.features)
                objective = math.inf if outcome.margin is None else outcome.margin
                trials.append(Trial(scenario, outcome, objective))
            strategy.observe(trials)
            scenarios += batch
        return scenarios

    return run


def bowl(features):
    return Outcome.from_margin(abs(features["speed"] - 1) - 0.1 * features["wait"])


def flat(features):
    return Outcome.from_margin(1.0)


def test_the_seed_decides_the_scenarios(search):
    first = search(bowl)
    np.random.random()  # noqa: NPY002 - the global generator must not matter
    assert search(bowl) == first
    assert search(bowl, seed=1)[:10] != first[:10]


def test_a_longer_run_begins_with_the_shorter(search):
    shorter = search(bowl, 70)
    assert search(bowl, len(shorter) + 30)[: len(shorter)] == shorter


def test_every_kind_of_feature_varies_and_an_integer_reaches_both_bounds(search):
    scenarios = search(flat, 200)
    values = {name: {s.features[name] for s in scenarios} for name in MIXED}
    assert len(values["speed"]) > 10
    assert values["wait"] == {1, 2, 3, 4}
    assert values["sleeve"] == {"bare", "blue", 7}
    assert (values["fixed"], values["one"], values["only"]) == ({0.5}, {3}, {"it"})


def test_it_keeps_going_when_every_feature_is_constant(search):
    space = Space({name: MIXED[name] for name in ("fixed", "one", "only")})
    assert len(set(search(flat, space=space))) == 1


def test_it_keeps_going_when_a_small_space_is_used_up(search):
    space = Space({name: MIXED[name] for name in ("wait", "sleeve")})
    scenarios = search(lambda f: Outcome.from_margin(f["wait"] - 1.5), space=space)
    assert 1 < len(set(scenarios)) <= 12


def test_one_feature_is_enough(search):
    space = Space({"speed": MIXED["speed"]})
    assert len(set(search(lambda f: Outcome.from_margin(f["speed"]), space=space))) > 10


@pytest.mark.parametrize(
    "outcome",
    [
        Outcome.from_margin(0.0),
        Outcome.from_margin(-1.0),
        Outcome(Verdict.FALSE_FAIL, 2.0),
        Outcome(Verdict.INVALID),
        Outcome(Verdict.ERROR),
    ],
    ids=lambda outcome: outcome.verdict.value,
)
def test_it_keeps_looking_when_all_outcomes_are_equal(search, outcome):
    assert len(set(search(lambda features: outcome))) > 10


def test_errors_and_invalid_scenarios_may_mix_with_verdicts(search):
    def judge(features):
        if features["sleeve"] == "blue":
            return Outcome(Verdict.INVALID)
        return Outcome(Verdict.ERROR) if features["speed"] > 2 else bowl(features)

    assert any(judge(scenario.features).verdict.judged for scenario in search(judge, 100)[60:])


@pytest.mark.parametrize("unit", [1e-320, 5e307])
def test_margins_may_be_of_any_size(search, unit):
    assert len(set(search(lambda f: Outcome.from_margin(unit * f["speed"])))) > 10


def test_measures_may_be_missing_or_of_any_type(search):
    def judge(features):
        speed = features["speed"]
        measures = {
            "sometimes": speed if speed > 0 else None,
            "word or number": "far" if speed > 2 else speed**2,
            "flag": speed > 1,
            "constant": 4,
            "huge": 10**400 if speed > 2.5 else 1e307 * speed,
            f"only at {speed}": 1.0,
        }
        margin = bowl(features).margin
        return Outcome.from_margin(margin, measures=measures, mechanism=f"at {speed}")

    assert len(set(search(judge))) > 10
