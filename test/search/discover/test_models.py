"""The models, against independent implementations and planted shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome
from cobot_test.search.discover.cube import Cube
from cobot_test.search.discover.gaussian_process import PRIOR_SHAPE, GaussianProcess, fit_scales
from cobot_test.search.discover.landscape import Landscape
from cobot_test.search.discover.margins import OVERALL, levels_of, margins_among
from cobot_test.search.discover.measures import Forecasts
from cobot_test.search.discover.observations import MOST_MODELLED, History


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def history_of(points, margins):
    history = History(Cube(Space({f"x{i}": Feature(min=0, max=1) for i in range(points.shape[1])})))
    for point, margin in zip(points, margins, strict=True):
        history.add(point, Outcome.from_margin(margin))
    return history


def test_the_process_agrees_with_scikit_learn(rng):
    inputs, values, fresh = rng.random((30, 3)), rng.normal(size=30), rng.random((10, 3))
    rates = np.array([0.5, 2, 5])
    ours = GaussianProcess(inputs, values, np.append(rates, 0.02))
    kernel = Matern((5 / 3) ** 0.5 / rates, nu=2.5)
    theirs = GaussianProcessRegressor(kernel, alpha=0.02, optimizer=None)
    # The likeliest constant is the limit of a constant with a very wide prior.
    wide = GaussianProcessRegressor(kernel + ConstantKernel(1e6), alpha=0.02, optimizer=None)
    assert ours.predict(fresh)[0] == pytest.approx(
        wide.fit(inputs, values).predict(fresh), abs=1e-4
    )
    about = values - wide.predict([[1e3] * 3])
    deviation = theirs.fit(inputs, about).predict(fresh, return_std=True)[1]
    variance = about @ theirs.alpha_ / 30
    assert ours.predict(fresh)[1] ** 2 == pytest.approx(variance * (deviation**2 + 0.02), rel=1e-3)
    left_out = theirs.fit(inputs[1:], about[1:]).predict(inputs[:1])[0]
    assert ours.errors()[0] == pytest.approx(about[0] - left_out, abs=1e-4)


def test_the_gradient_is_that_of_the_evidence(rng):
    inputs, values, logs = rng.random((20, 3)), rng.normal(size=20), np.log([0.5, 2, 5, 0.02])

    def cost(logs):
        evidence = GaussianProcess(inputs, values, np.exp(logs)).evidence
        return -evidence - PRIOR_SHAPE * logs[:-1].sum()

    gradient = GaussianProcess(inputs, values, np.exp(logs)).gradient()
    assert gradient == pytest.approx(approx_fprime(logs, cost, 1e-6), abs=1e-3)


def test_the_process_learns_which_input_matters(rng):
    inputs = rng.random((60, 5))
    rates = fit_scales(inputs, np.sin(8 * inputs[:, 2]), None)[:-1]
    assert rates[2] > 10 * np.delete(rates, 2).max()


def test_two_basins_are_told_apart_each_with_its_own_inputs(rng):
    points = rng.random((200, 8))
    one = np.linalg.norm(points[:, [0, 1]] - [0.3, 0.7], axis=1) - 0.12
    other = np.linalg.norm(points[:, [4, 6]] - [0.8, 0.4], axis=1) - 0.12
    observed, state = history_of(points, np.minimum(one, other)).observations([], False, rng), {}
    for _ in range(8):
        landscape = Landscape(observed, observed.levels[OVERALL], state, False, rng)
        state = landscape.state()
    found = {
        tuple(np.flatnonzero(basin.model.relevance > 0.5)): basin.core
        for basin in landscape.basins
        if basin.bottom < 0
    }
    assert set(found) == {(0, 1), (4, 6)}
    assert (one[found[0, 1]] < 0).all()
    assert (other[found[4, 6]] < 0).all()


def test_a_long_campaign_is_modelled_by_a_bounded_sample_that_keeps_what_is_needed(rng):
    points = rng.random((3000, 2))
    ids = history_of(points, points[:, 0] - 0.1).observations([777], False, rng).ids
    assert len(ids) == MOST_MODELLED
    assert {0, 777, 2999} <= set(ids)


def test_no_candidate_is_heaped_on_a_bound(rng):
    cube = Cube(Space({"x": Feature(min=0, max=1)}))
    points = cube.around(np.full((1000, 1), 0.99), np.ones(1), rng)
    assert ((points > 0) & (points < 1)).all()


def test_only_a_measure_that_adds_something_is_forecast(rng):
    inputs, fresh = rng.random((2, 100, 4))
    gap = inputs[:, 0] - inputs[:, 1]
    forecasts, measures = Forecasts(), {"copy": gap**2, "noise": rng.random(100), "gap": gap}
    (slot,) = np.flatnonzero(forecasts.learn(inputs, measures, np.abs(gap), rng).any(axis=0))
    assert np.corrcoef(forecasts.at(fresh)[:, slot], fresh[:, 0] - fresh[:, 1])[0, 1] > 0.99


def test_a_part_s_margin_is_known_by_its_name_or_its_values():
    overall = np.array([1.0, 2, 3, -1, 5])
    numbers = {
        "people.ann.margin": np.array([9.0, 9, np.nan, -4, 8]),
        "room": np.array([1.0, 2, 3, 4, 6]),
        "profit_margin": np.array([-1.0, 2, 3, 4, 5]),
        "seconds": np.array([7.0, 8, 9, 9, 9]),
    }
    margins = margins_among(numbers, overall)
    assert list(margins) == [OVERALL, "people.ann.margin", "room"]
    assert margins["people.ann.margin"][2] == 9


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_levels_are_bounded_and_keep_sign_and_order(margins):
    levels = levels_of(np.array(margins))
    assert ((levels < 0) == (np.array(margins) < 0)).all()
    assert (np.diff(levels[np.argsort(margins)]) >= 0).all()
    assert (np.abs(levels) <= 3).all()
