"""What sets each of the simpler strategies apart."""

import numpy as np
import pytest

from cobot_test.campaign.plan import load_plan

# From Adigun et al., or from their public code. A mutation rate of None is one over the features.
PAPER = {
    "ga": {
        "population": 20,
        "offspring": None,
        "crossover_rate": 0.9,
        "crossover_index": 100,
        "mutation_rate": None,
        "mutation_index": 100,
    },
    "es": {
        "population": 20,
        "children": 1,
        "elitist": True,
        "mutation_rate": None,
        "mutation_index": 0.2,
    },
    "sa": {
        "temperature": 1.0,
        "final_temperature": 1e-6,
        "cooling": 0.95,
        "mutation_rate": None,
        "mutation_index": 20,
    },
}


@pytest.mark.parametrize("name", PAPER)
def test_the_defaults_are_the_paper_s(name):
    campaign = {
        "features": {"x": {"min": 0, "max": 1}},
        "subject": {"kind": "function", "call": len},
        "search": {"strategy": name},
    }
    assert load_plan(campaign).resolved()["search"]["settings"][name] == PAPER[name]


def test_mutation_changes_one_feature_in_seven(search_cube):
    # On a flat margin annealing accepts every step, so each point is a mutant of the last.
    points, _ = search_cube("sa", lambda x: 1.0, 7, 1000)
    assert (np.diff(points, axis=0) != 0).mean() == pytest.approx(1 / 7, abs=0.015)


@pytest.mark.parametrize("name", ["ga", "es", "sa", "map_elites"])
def test_it_moves_towards_a_lower_objective(search_cube, name):
    points, _ = search_cube(name, np.sum, 5, 400)
    # Random points would average 2.5, with a standard error of 0.065.
    assert points[-100:].sum(axis=1).mean() < 2.1


def test_sobol_puts_one_of_256_points_in_each_256th_of_every_feature(search_cube):
    points, _ = search_cube("sobol", np.sum, 5, 256)
    assert (np.arange(256) == np.sort((points * 256).astype(int), axis=0).T).all()


def test_map_elites_keeps_both_of_two_unequal_basins(search_cube):
    def margin(x):
        return min(np.linalg.norm(x - 0.2) - 0.15, np.linalg.norm(x - 0.8) - 0.1)

    points, outcomes = search_cube("map_elites", margin, 2, 400)
    late = [p[0] > 0.5 for p, o in zip(points[200:], outcomes[200:], strict=True) if o.margin < 0]
    assert 3 <= sum(late) <= len(late) - 3
