"""What a user's function may return."""

import enum
import pickle
from fractions import Fraction

import numpy as np
import pytest

from cobot_test import Outcome, Scenario
from cobot_test.execution.executor import Job, execute
from cobot_test.subjects.function import FunctionSubject


def outcome_of(call):
    return execute(FunctionSubject(lambda s: call()), Job(0, Scenario({}), 0)).outcome


WAYS = pytest.mark.parametrize(
    "way",
    [lambda m: m, Outcome.from_margin, lambda m: Outcome("pass", m)],
    ids=["bare", "from_margin", "Outcome"],
)


@WAYS
@pytest.mark.parametrize(
    "value",
    [
        False,
        np.True_,
        np.array([True]),
        enum.IntEnum("Status", "COLLISION").COLLISION,
        np.ma.masked_invalid([np.nan]).min(),
        np.ma.array([1.0], mask=True),
        pytest.param(10**400, id="huge"),
        "3",
        1j,
        [1.0],
        np.ones(2),
    ],
    ids=repr,
)
def test_what_is_no_margin_never_passes(way, value):
    outcome = outcome_of(lambda: way(value))
    assert (outcome.verdict, outcome.reason[:7]) == ("error", "system:")


@WAYS
@pytest.mark.parametrize(
    "value",
    [np.float32(0.5), np.array([0.5]), np.ma.array(0.5), Fraction(1, 2), np.longdouble(0.5)],
)
def test_any_kind_of_number_is_a_margin(way, value):
    assert outcome_of(lambda: way(value)) == Outcome("pass", 0.5)


def test_an_outcome_holds_no_class_that_only_the_worker_can_import():
    class Mine(Outcome):
        pass

    class Metres(float):
        pass

    state = enum.IntEnum("State", "MOVING STOPPED").STOPPED
    measures = {"state": state, "gap": Metres(0.5), "n": np.array(3), "least": np.ma.masked}
    outcome = outcome_of(lambda: Mine.from_margin(-1, measures=measures))
    plain = {"state": 2, "gap": 0.5, "n": 3, "least": None}
    assert pickle.loads(pickle.dumps(outcome)) == Outcome("fail", -1, plain)
