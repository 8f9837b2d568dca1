import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cobot_test.world.geometry import gap, gaps, separation, touches, travel

SAMPLES = np.linspace(0, 1, 101)[:, None]


def sampled_gap(first, second):
    points = [c[:3] + SAMPLES * (c[3:6] - c[:3]) for c in (first, second)]
    return cdist(*points).min() - first[6] - second[6]


@pytest.mark.parametrize("seed", range(30))
def test_distances_between_bodies_are_those_of_sampled_points(seed):
    rng = np.random.default_rng(seed)
    arm, person = rng.uniform(0, 1, (2, 3, 7)) * [*[1] * 6, 0.3]
    person[:, :6] += np.tile(rng.normal(0, seed % 3, 3), 2)
    if seed % 2:  # spheres, and a part that lies along a link
        arm[0, 3:6], person[0, 3:6] = arm[0, :3], person[0, :3]
        person[1, 3:6] = person[1, :3] + arm[1, 3:6] - arm[1, :3]
    if seed % 5 == 0:
        arm[:, 6] += 0.3  # deep overlaps
    exact = np.array([[gap(arm, i, person, j) for j in range(3)] for i in range(3)])
    excess = [[sampled_gap(link, part) for part in person] for link in arm] - exact
    assert -1e-12 < excess.min() <= excess.max() < 0.004
    assert gaps(arm, person).tolist() == exact.min(axis=1).tolist()
    assert separation(arm, person) == exact.min()
    assert touches(arm, person, exact.min() + 1e-6)
    assert not touches(arm, person, exact.min() - 1e-6)
    ends = np.linalg.norm((arm - person)[:, :6].reshape(3, 2, 3), axis=2)
    assert [travel(arm, person, i) for i in range(3)] == pytest.approx(ends.max(axis=1))
