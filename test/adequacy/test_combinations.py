import json

import pytest

import cobot_test
from cobot_test.adequacy.result import read_coverage
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row
from cobot_test.store.results import Results
from cobot_test.workflows.coverage import of_campaign

PASS, NOTHING = Outcome.from_margin(1), Outcome.from_margin(1, vacuous=True)
ERROR, INVALID = Outcome.error("system", "broke"), Outcome(Verdict.INVALID)
FEATURES = {
    "x": {"min": 0, "max": 1},
    "n": {"min": 1, "max": 4, "type": "int"},
    "c": {"choices": ["a", "b", "c"]},
    "fixed": {"min": 2, "max": 2},
}


@pytest.fixture
def recorded(tmp_path):
    def make(*tests, features=FEATURES, constraints=()):
        rows = [
            Row(i, Scenario(dict(zip(FEATURES, (*values, 2.0), strict=True))), outcome)
            for i, (*values, outcome) in enumerate(tests)
        ]
        campaign = {
            "features": features,
            "constraints": constraints,
            "subject": {"kind": "function"},
        }
        return Results(tmp_path, {"campaign": campaign, "hashes": {}}, rows)

    return make


def counts(found):
    return {name: (m["covered"], m["total"]) for name, m in found["measures"].items()}


def missing(found):
    return [(*entry["bins"].values(), entry["why"]) for entry in found["features"]["missing"]]


def test_counts_are_those_worked_out_by_hand(recorded):
    tests = [
        (0.0, 1, "a", PASS),
        (1.0, 4, "a", PASS),
        (0.49, 3, "b", NOTHING),
        (0.5, 2, "c", ERROR),
    ]
    found = of_campaign(recorded(*tests), bins=2)
    # In bins, the judged tests are 000, 110 and 011. The pairs number 2·2 + 2·3 + 2·3.
    assert counts(found) == {
        "1_way": (6, 7),
        "1_way_non_vacuous": (5, 7),
        "2_way": (9, 16),
        "2_way_non_vacuous": (6, 16),
        "3_way": (3, 12),
        "3_way_non_vacuous": (2, 12),
    }
    # The four pairs with "c" follow from its own absence.
    assert missing(found) == [
        ("c", "error"),
        ("0.5 to 1", "1 to 2", "error"),
        ("0.5 to 1", "b", "untried"),
        ("1 to 2", "b", "untried"),
    ]
    assert of_campaign(recorded(*tests[::-1]), bins=2)["measures"] == found["measures"]


def test_what_cannot_exist_is_told_apart_and_still_counts_as_missing(recorded):
    results = recorded((0.1, 1, "a", PASS), (0.1, 1, "b", INVALID), constraints=["x < 0.5"])
    found = of_campaign(results, t=1, bins=2)
    assert missing(found) == [
        ("0.5 to 1", "ruled_out"),
        ("3 to 4", "untried"),
        ("b", "invalid"),
        ("c", "untried"),
    ]
    assert counts(found)["1_way"] == (3, 7)


def test_a_campaign_without_verdicts_or_features_is_never_fully_covered(recorded):
    assert counts(of_campaign(recorded((0.1, 1, "a", ERROR))))["2_way"] == (0, 40)
    found = of_campaign(recorded((0.1, 1, "a", PASS), features={"fixed": FEATURES["fixed"]}))
    assert found["measures"] == {}
    assert "varies no feature" in found["notes"][0]


def test_stored_figures_hold_only_for_the_tests_that_were_measured(recorded, tmp_path):
    results = recorded((0.1, 1, "a", ERROR))
    assert read_coverage(results) is None
    assert of_campaign(results) == read_coverage(results)
    assert read_coverage(recorded((0.1, 1, "a", PASS))) is None
    for text, message in ((json.dumps({"version": 2}), "version 2"), ("[", "damaged")):
        (tmp_path / "coverage.json").write_text(text)
        with pytest.raises(cobot_test.InputError, match=message):
            read_coverage(results)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"t": 7}, "--t: found 7"),
        ({"top_k": 0}, "--top-k: found 0"),
        ({"attack": "FGSM; pdg"}, "Did you mean 'pgd'"),
        ({"range": "0,255"}, "--range means nothing for a result folder"),
        ({"binz": 3}, "Did you mean 'bins'"),
    ],
)
def test_bad_settings_are_refused_by_name(recorded, settings, message):
    with pytest.raises(cobot_test.InputError, match=message):
        of_campaign(recorded((0.1, 1, "a", PASS)), **settings)
