"""The gates on the cell, where a robot can stand still and a perception can be scored."""

from pathlib import Path

import cobot_test
from cobot_test import Scenario, gates_api
from cobot_test.campaign.plan import load_plan
from cobot_test.gates.neighbours import neighbours

SUITE = Path(__file__).parents[2] / "examples/suite/lighting.suite.yaml"


def test_a_robot_that_never_moves_fails_the_check_even_if_idling_is_allowed(in_process):
    frozen = {"subject.system.stop.buffer": 10, "subject.max_seconds": 15, "check.neighbours": 0}
    result = cobot_test.check(SUITE, overrides={**frozen, "check.allow_idle": True})
    assert result["counts"]["excused"] == len(result["cases"])
    assert not result["passed"]
    assert "never did its task" in result["warnings"][0]


def test_recall_is_measured_against_ground_truth(in_process):
    def recall(blue):
        campaign = {
            "features": {"light_b": {"choices": [blue]}},
            "subject": {
                "kind": "cell",
                "max_seconds": 4,
                "conditions": {"human_wait": 0, "robot_wait": 0, "human_speed": 1},
                "system": {"perception": "colour"},
            },
            "search": {"strategy": "random", "budget": 1},
            "acceptance": {"min_recall": 0.9, "frames": 20},
        }
        plan, results = load_plan(campaign), cobot_test.run(campaign, f"{blue}", report=False)
        criteria = gates_api.gate(plan, results, in_process("", plan))["criteria"]
        return next((c["status"], c["value"]) for c in criteria if c["name"] == "recall")

    assert recall(0.8) == ("met", 1)
    assert recall(0.5)[0] == "missed"  # in yellowish light, the clothes are no longer blue


def test_neighbours_shift_both_starts_even_where_they_are_no_features():
    campaign = {"features": {"light_b": {"min": 0, "max": 1}}, "subject": {"kind": "cell"}}
    near = neighbours(load_plan(campaign).campaign, Scenario({"light_b": 0.5}), 0).values()
    starts = [(s.features.get("human_wait", 22), s.features.get("robot_wait", 25)) for s in near]
    assert starts == [(21.75, 25), (22.25, 25), (22, 24), (22, 26)]
