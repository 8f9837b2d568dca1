import pytest

import cobot_test
from cobot_test import InputError
from cobot_test.campaign.plan import load_plan

WAIT = {"min": 0, "max": 50, "type": "int"}
DELAY = {
    "change": {"human": "human + 5", "robot": "robot + 5"},
    "expect": "after.verdict == before.verdict",
    "pairs": 1000,
}


def campaign(call, **relation):
    return {
        "features": {"human": WAIT, "robot": WAIT, "clothing": {"choices": ["light", "dark"]}},
        "subject": {"kind": "function", "call": call},
        "search": {"strategy": "random", "budget": 200},
        "relations": {"delay": {**DELAY, **relation}},
    }


def sound(scenario):
    return abs(scenario["human"] - scenario["robot"]) - 9.5


def dozes(scenario):
    """The planted fault: the guard goes to sleep after 30 s."""
    return -1 if scenario["robot"] > 30 else sound(scenario)


def test_a_planted_violation_is_caught_in_exactly_the_pairs_that_have_it(in_process):
    results = cobot_test.run(campaign(dozes), "out", report=False)
    tests = results.table.query("duplicate_of.isna() and human <= 45 and robot <= 45")
    expected = tests.query("25 < robot <= 30 and abs(human - robot) >= 10")
    [relation] = results.summary["relations"]
    assert relation["pairs"] == len(tests)
    assert [pair["test"] for pair in relation["violations"]] == list(expected.id) != []
    pair = relation["violations"][0]
    assert pair["change"] == {name: pair["features"][name] + 5 for name in ("human", "robot")}
    assert pair["values"] == {"after.verdict": "fail", "before.verdict": "pass"}
    assert f"'delay' is violated in {len(expected)} of" in results.summary["warnings"][0]
    assert len(results.rows) == 200


def test_a_sound_system_keeps_the_relation_despite_its_noise(in_process):
    def noisy(scenario, seed):
        return sound(scenario) + seed % 20

    summary = cobot_test.run(campaign(noisy), "out", report=False).summary
    assert summary["relations"][0]["pairs"] > 100
    assert summary["warnings"] == []


def test_a_changed_relation_is_tried_again_and_a_finished_one_is_not(in_process, tmp_path):
    def logged(scenario):
        with (tmp_path / "calls").open("a") as file:
            file.write(".")
        return sound(scenario)

    def run(**relation):
        (tmp_path / "calls").write_text("")
        results = cobot_test.run(campaign(logged, **relation), "out", report=False)
        return results.summary["relations"][0], len((tmp_path / "calls").read_text())

    run()
    assert run()[1] == 0
    darker = {"change": {"clothing": "Dark"}, "expect": "after.margin < before.margin", "pairs": 7}
    relation, calls = run(**darker, when="before.failed")
    assert calls == len(relation["violations"]) == 7
    assert {pair["before"]["verdict"] for pair in relation["violations"]} == {"fail"}


@pytest.mark.parametrize(
    ("relation", "message"),
    [
        ({"change": {"humen": 3}}, "relations.delay.change.humen: .*Did you mean 'human'"),
        ({"change": {"human": 51}}, "51 is outside the feature"),
        ({"change": {"human": "clothing"}}, "is a word where a number belongs"),
        ({"change": {}}, "nothing is changed"),
        ({"expect": "before.failed"}, "says nothing of the changed scenario"),
        ({"expect": "after.verdict != 'failed'"}, "Did you mean 'fail'"),
        ({"when": "after.failed"}, "relations.delay.when: 'after.failed' is not known"),
    ],
)
def test_a_bad_relation_is_refused_before_anything_runs(relation, message):
    with pytest.raises(InputError, match=message):
        load_plan(campaign(sound, **relation))
