"""The strategy as a whole, on planted faults."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cobot_test
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.core.settings import Settings
from cobot_test.search.context import Context
from cobot_test.search.discover.search import Discovery
from cobot_test.usercode.user_files import UserFiles

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning")]


def failing(points, outcomes):
    return points[[outcome.verdict is Verdict.FAIL for outcome in outcomes]]


def test_it_finds_a_tiny_region_beside_a_large_one(search_cube):
    # Random search would hit the small ball once in 3,700 tests.
    def small(x):
        return np.linalg.norm(x[..., 3:6] - [0.8, 0.3, 0.6], axis=-1) - 0.04

    def margin(x):
        return min(np.linalg.norm(x[:2] - 0.25) - 0.2, small(x))

    points, _ = search_cube("discover", margin, 8, 200)
    assert (small(points) < 0).sum() >= 3


def test_it_spreads_over_the_features_that_matter(search_cube):
    found = failing(*search_cube("discover", lambda x: np.linalg.norm(x[:2] - 0.5) - 0.2, 10, 150))
    grid = np.mgrid[0:1:50j, 0:1:50j].reshape(2, -1).T
    disc = grid[np.linalg.norm(grid - 0.5, axis=1) < 0.2]
    assert (cdist(disc, found[:, :2]).min(axis=1) < 0.05).mean() > 0.9


def test_it_leaves_false_failures_and_near_misses(search_cube):
    def judge(x):
        decoy, fault = np.linalg.norm(x - 0.25), np.linalg.norm(x - 0.75)
        margin = min(0.02 + 0.5 * decoy, fault - 0.15)
        return Outcome(Verdict.FALSE_FAIL, margin) if decoy < 0.15 else margin

    _, outcomes = search_cube("discover", judge, 3, 200)
    verdicts = [outcome.verdict for outcome in outcomes]
    # The two balls are of one size. Over seeds, the ratio is about 3.
    assert verdicts.count(Verdict.FAIL) > 2 * verdicts.count(Verdict.FALSE_FAIL)


def test_a_smooth_measure_leads_it_along_a_cliff(search_cube):
    def count(measured):
        def judge(x):
            gap = x[0] - x[1] + 0.3 * (x[2] - x[3])
            margin = -1 if abs(gap) < 0.03 and x[4] < 0.4 else 1
            return Outcome.from_margin(margin, measures={"any name": gap} if measured else {})

        return len(failing(*search_cube("discover", judge, 6, 200)))

    assert count(measured=True) > 1.5 * count(measured=False)


def test_a_rare_mechanism_gets_more_than_its_share_of_a_region(search_cube):
    def rare(named):
        def judge(x):
            mechanism = "rare" if named and x[2] > 0.9 else "common"
            return Outcome.from_margin(np.linalg.norm(x[:2] - 0.5) - 0.3, mechanism=mechanism)

        return (failing(*search_cube("discover", judge, 4, 150))[:, 2] > 0.9).mean()

    assert rare(named=True) > 1.5 * rare(named=False)


def test_a_part_s_own_margin_shows_a_failure_that_a_common_one_masks(search_cube):
    def rare(x):
        return 5 * (np.linalg.norm(x[..., 2:5] - [0.8, 0.3, 0.6], axis=-1) - 0.06)

    def judge(x):
        common = 0.05 * (x[0] + x[1] - 0.6)
        measures = {"margin_common": common, "margin_rare": rare(x)}
        return Outcome.from_margin(min(measures.values()), measures=measures)

    assert (rare(search_cube("discover", judge, 6, 70)[0]) < 0).any()


def test_it_runs_a_subject_s_starts_first_and_chooses_their_other_features():
    space = Space({"x": Feature(min=0, max=1), "n": Feature(min=0, max=99, type="int")})
    strategy, starts = Discovery(space, np.random.default_rng(0)), [{"n": n} for n in range(9)]
    context = Context(bool, space.nominal(), Settings(), UserFiles.beside(), starts=lambda: starts)
    strategy.attach(context)
    first = strategy.propose()
    strategy.observe([Trial(s, Outcome.from_margin(1), 1) for s in first])
    begun = [*first[:7], *strategy.propose()[:2]]
    assert [scenario.features["n"] for scenario in begun] == list(range(9))
    assert len({scenario.features["x"] for scenario in begun}) == 9


def test_it_does_not_keep_diving_where_nothing_can_run(search_cube):
    def judge(x):
        return Outcome(Verdict.INVALID) if x[0] < 0.3 else x[0] + abs(x[1] - 0.5) - 0.45

    points, outcomes = search_cube("discover", judge, 3, 200)
    assert (points[100:, 0] < 0.3).mean() < 0.3
    assert len(failing(points, outcomes)) > 20


def test_the_margin_s_unit_changes_nothing(search_cube):
    metres, _ = search_cube("discover", lambda x: x.sum() - 0.6, 3, 72)
    scaled, _ = search_cube("discover", lambda x: 1024 * (x.sum() - 0.6), 3, 72)
    assert (metres == scaled).all()


def test_resume_and_worker_count_change_no_row(function_campaign, tmp_path):
    campaign = function_campaign(
        """
        def evaluate(s):
            return 1 / (s["n"] - 3) ** 2 + abs(s["x"] - 0.5) - 0.2 * (s["c"] == "b")
        """,
        """
        x: {min: 0, max: 1}
        n: {min: 1, max: 9, type: int}
        c: {choices: [a, b]}
        """,
    )
    for folder, budget, workers in (("whole", 90, 1), ("split", 61, 2), ("split", 90, 2)):
        out = tmp_path / folder
        cobot_test.run(
            campaign, out, strategy="discover", budget=budget, workers=workers, report=False
        )
    whole, split = ((tmp_path / f / "results.csv").read_text() for f in ("whole", "split"))
    assert whole == split
    assert ",fail," in whole
    assert ",error," in whole
