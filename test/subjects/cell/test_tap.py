from importlib.util import find_spec

import numpy as np
import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.models.network import Network
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.frame_hooks import FrameHooks
from cobot_test.subjects.cell.training.race import render_examples
from cobot_test.world.paper_scene import Scene
from cobot_test.world.systems.shipped import SHIPPED_MODEL

needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the 'train' extra")
MEETING = Scenario({"human_speed": 1.2, "robot_speed": 0.3, "human_wait": 0.5, "robot_wait": 0})
NIGHT = MEETING.replace({"light_r": 0, "light_g": 0, "light_b": 0})
EPSILON = "features.attack_epsilon"


def taps(**adversary):
    plan = load_plan("pick_and_place", {"subject.adversary": adversary})
    return FrameHooks(
        plan.campaign.subject.adversary, plan.campaign.subject.system, plan.user_files
    )


@needs_tensorflow
@pytest.mark.long
def test_each_attack_stays_within_epsilon_and_hides_more_than_noise_of_that_size():
    examples, network = (
        render_examples(Scene(), 4, np.random.default_rng(1)),
        Network(SHIPPED_MODEL),
    )
    hiding, levels = taps(), 12  # 0.05 × 255, rounded down

    def found(frames):
        return sum(
            (network(f) > 0.5)[m].sum() for f, m in zip(frames, examples.masks(), strict=True)
        )

    noise = np.random.default_rng(0).choice([-levels, levels], examples.frames.shape)
    noisy = np.clip(examples.frames + noise, 0, 255).astype(np.uint8)
    for method in ("fgsm", "bim", "mim", "pgd"):
        tap = hiding(Conditions(attack=method, attack_epsilon=0.05), 0)
        attacked = np.array([tap(frame) for frame in examples.frames])
        assert np.abs(attacked.astype(int) - examples.frames).max() == levels
        assert found(attacked) < 0.7 * found(noisy)
    phantom = taps(goal="phantom")(Conditions(attack_epsilon=0.05), 0)(examples.frames[0])
    assert (network(phantom) > 0.5)[~examples.masks()[0]].sum() > 20
    assert hiding(Conditions(), 0) is None


@needs_tensorflow
@pytest.mark.long
def test_an_attack_through_a_stand_in_endangers_a_person_who_is_safe_without_it(cell):
    own = {"perception": "cobot_test.cell:NetworkPerception"}
    subject = cell(system=own, adversary={"model": str(SHIPPED_MODEL)}, max_seconds=3)
    assert subject.run(MEETING, 0).verdict != "fail"
    attacked = MEETING.replace({"attack_epsilon": 0.1})
    outcome = subject.run(attacked, 0)
    assert outcome.verdict == "fail"
    assert subject.run(attacked, 0) == outcome


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"features.attack": {"choices": ["fgsm", "pgd"]}}, "no attack is made"),
        ({EPSILON: {"min": 0, "max": 0.001}}, "changes no pixel"),
        ({EPSILON: {"min": 0, "max": 8}}, "less than or equal to 1"),
        ({EPSILON: {"min": 0, "max": 0.1}, "subject.system.perception": "colour"}, "no model to"),
        ({"subject.adversary.model": "gone.keras"}, "adversary.model: there is no file"),
        ({"subject.adversary.model_input.channels": "bgr"}, "it is about 'model'"),
        ({"subject.system.perception": "colour", "subject.system.drift.stop_above": 2}, "profile"),
    ],
)
def test_an_attack_or_a_watch_that_could_not_act_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load_plan("pick_and_place", overrides)


def test_drift_warns_of_the_dark_and_changes_nothing_else(cell):
    plain, watched = cell(), cell(system={"drift": {"warn_above": 2}})
    outcomes = [watched.run(scenario, 0) for scenario in (MEETING, NIGHT)]
    day, night = (outcome.measures["training_distance"] for outcome in outcomes)
    assert day < 2 < night
    assert outcomes[1].verdict == "fail"
    assert outcomes[1].margin == plain.run(NIGHT, 0).margin
    assert "training_distance" not in plain.run(MEETING, 0).measures
    spec = load_plan("pick_and_place", {"subject.system.drift.warn_above": 2}).campaign.subject
    assert "In 1 of 2 scenarios" in spec.review(outcomes).warnings[0]


@pytest.mark.parametrize("mode", ["srms", "ssm"])
def test_the_controller_stops_on_drift_and_works_as_before_without_it(cell, mode):
    plain = cell(system={"mode": mode}, max_seconds=6)
    stopping = cell(system={"mode": mode, "drift": {"stop_above": 2}}, max_seconds=6)
    outcome, trace = stopping.record(NIGHT, 0)
    assert outcome.verdict != "fail"
    assert max(moment.reading.speed for moment in trace.moments) == 0
    assert stopping.run(MEETING, 0).margin == plain.run(MEETING, 0).margin
