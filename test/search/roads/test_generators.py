"""The generators also meet the contract of every strategy."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome, Trial
from cobot_test.search.roads.autoencoder import Autoencoder

GENERATORS = ["angles", "shapes", "vae"]


def generate(name, budget, margin, overrides=None):
    settings = {"search.strategy": name, "search.settings.vae.examples": 100}
    plan = load_plan("lane_keeping", {**settings, **(overrides or {})})
    strategy, batches = plan.new_strategy(), []
    while sum(map(len, batches)) < budget:
        batches.append(strategy.propose())
        margins = [margin(scenario.features) for scenario in batches[-1]]
        pairs = zip(batches[-1], margins, strict=True)
        strategy.observe([Trial(s, Outcome.from_margin(m), m) for s, m in pairs])
    return plan.campaign, batches


@pytest.mark.parametrize("name", GENERATORS)
def test_roads_are_valid_and_new_where_most_random_ones_are_not(name):
    wide = {"features.curve_2.max": 0.3, "constraints": ["curve_1 > -0.03"]}
    campaign, batches = generate(name, 40, lambda f: 1 - f["curve_2"], wide)
    scenarios = [scenario for batch in batches for scenario in batch]
    assert len(set(scenarios)) == len(scenarios)
    assert not any(campaign.subject.rule_out(s) for s in scenarios)
    assert min(s.features["curve_1"] for s in scenarios) > -0.03
    drawn = campaign.space.sample(np.random.default_rng(0), 30)
    assert sum(campaign.subject.rule_out(s) is not None for s in drawn) > 15


@pytest.mark.parametrize("name", GENERATORS)
def test_later_roads_have_lower_margins(name):
    def margin(features):
        return 2 + 10 * (features["curve_2"] - features["curve_3"])

    _, batches = generate(name, 65, margin)
    first, last = ([margin(s.features) for s in batch] for batch in (batches[0], batches[3]))
    assert np.mean(last) < np.mean(first) - 0.3


def test_with_no_valid_road_a_generator_proposes_invalid_ones_so_that_the_reason_shows():
    campaign, [batch] = generate("angles", 1, lambda f: 1, {"features.curve_1": {"choices": [0.1]}})
    assert all(campaign.subject.rule_out(scenario) for scenario in batch)


def test_angles_keeps_sections_at_one_length():
    _, [batch] = generate("angles", 1, lambda f: 1)
    assert {v for s in batch for name, v in s.features.items() if "length" in name} == {20}


def test_a_round_of_shapes_has_every_pair_of_classes():
    mild = {f"features.curve_{i}": {"min": -0.025, "max": 0.025} for i in range(1, 7)}
    _, [batch] = generate("shapes", 1, lambda f: 1, mild)
    classes = np.array(
        [[(s.features[f"curve_{i}"] + 0.025) // 0.01 for i in range(1, 7)] for s in batch]
    )
    for pair in combinations(range(6), 2):
        assert len(np.unique(classes[:, pair], axis=0)) == 25
    with pytest.raises(InputError, match=r"shapes\.strength: that makes"):
        generate("shapes", 1, lambda f: 1, {"search.settings.shapes.strength": 6})


def test_the_autoencoders_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    coder, batch, draws = Autoencoder(3, 2, rng), rng.normal(size=(5, 3)), rng.normal(size=(5, 2))
    numeric = approx_fprime(coder.weights, lambda weights: coder.loss(weights, batch, draws)[0])
    assert coder.loss(coder.weights, batch, draws)[1] == pytest.approx(numeric, abs=1e-4)


def test_the_autoencoder_learns_which_points_can_exist():
    rng = np.random.default_rng(0)
    points = rng.random((3000, 3))
    coder = Autoencoder(3, 3, rng)
    coder.fit(points[abs(points[:, 0] - points[:, 1]) < 0.15], rng)
    drawn = coder.decode(rng.normal(size=(500, 3)))
    assert np.mean(abs(drawn[:, 0] - drawn[:, 1]) < 0.15) > 0.9  # of uniform points, 0.28
    assert drawn.std(axis=0) == pytest.approx([12**-0.5] * 3, rel=0.2)
