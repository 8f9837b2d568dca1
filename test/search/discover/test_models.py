"""The surrogates, against independent implementations and planted shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from cobot_test.core.outcome import Outcome
from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.boxes import enclose
from cobot_test.search.discover.gaussian_process import GaussianProcess
from cobot_test.search.discover.measures import Measures
from cobot_test.search.discover.observations import levels_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_process_agrees_with_scikit_learn(rng):
    inputs, values, fresh = rng.random((30, 3)), rng.normal(size=30), rng.random((10, 3))
    rates = np.array([0.5, 2, 5])
    theirs = GaussianProcessRegressor(Matern(3**0.5 / rates, nu=1.5), alpha=0.02, optimizer=None)
    ours = GaussianProcess(inputs, values, rates, 0.02)
    mean, deviation = theirs.fit(inputs, values).predict(fresh, return_std=True)
    variance = values @ theirs.alpha_ / 30
    assert ours.predict(fresh)[0] == pytest.approx(mean)
    assert ours.predict(fresh)[1] ** 2 == pytest.approx(variance * (deviation**2 + 0.02))
    left_out = theirs.fit(inputs[1:], values[1:]).predict(inputs[:1])[0]
    assert ours.errors()[0] == pytest.approx(values[0] - left_out)


def test_the_process_learns_which_input_matters(rng):
    inputs = rng.random((60, 5))
    rates = GaussianProcess.fit(inputs, np.sin(8 * inputs[:, 2]), np.ones(5), 0.01, 30).rates
    assert rates[2] > 10 * np.delete(rates, 2).max()


def test_two_basins_are_recovered_each_with_its_own_inputs(rng):
    inputs = rng.random((200, 8))
    one = 2 * np.linalg.norm(inputs[:, [0, 1]] - [0.3, 0.7], axis=1) - 0.1
    other = 3 * np.linalg.norm(inputs[:, [4, 6]] - [0.8, 0.4], axis=1)
    basins = Basins.none(8)
    for _ in range(12):
        basins = basins.refit(inputs, np.minimum(one, other), rng)
    found = {
        tuple(np.flatnonzero(slopes > 0.5)): centre[slopes > 0.5]
        for slopes, centre in zip(basins.slopes, basins.centres, strict=True)
    }
    assert found[0, 1] == pytest.approx([0.3, 0.7], abs=0.02)
    assert found[4, 6] == pytest.approx([0.8, 0.4], abs=0.02)


def test_boxes_find_the_inputs_that_bound_a_cliff(rng):
    inputs, fresh = rng.random((2, 400, 6))

    def falls(x):
        return (x[:, 1] < 0.3) & (x[:, 4] > 0.7)

    inside, outside = inputs[falls(inputs)], inputs[~falls(inputs)]
    boxes = enclose(inside[0], inside, outside, rng)
    assert not boxes.share(outside).any()
    assert ((boxes.share(fresh) > 0.5) == falls(fresh)).mean() > 0.97
    assert list(np.flatnonzero(boxes.relevance > 0.5)) == [1, 4]


def test_only_a_measure_that_adds_something_is_forecast(rng):
    inputs, fresh = rng.random((2, 100, 4))
    levels = np.abs(inputs[:, 0] - inputs[:, 1])
    outcomes = [
        Outcome.from_margin(level, measures={"copy": level**3, "noise": rng.random(), "gap": a - b})
        for level, (a, b, *_) in zip(levels, inputs, strict=True)
    ]
    measures = Measures()
    measures.learn(inputs, outcomes, levels, rng)
    (slot,) = np.flatnonzero(measures.live)
    assert np.corrcoef(measures.forecast(fresh)[:, slot], fresh[:, 0] - fresh[:, 1])[0, 1] > 0.99


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_levels_are_bounded_and_keep_sign_and_order(margins):
    levels = levels_of(margins)
    assert ((levels < 0) == (np.array(margins) < 0)).all()
    assert (np.diff(levels[np.argsort(margins)]) >= 0).all()
    assert (np.abs(levels) <= 3).all()
