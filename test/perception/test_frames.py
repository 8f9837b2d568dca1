from contextlib import closing

import numpy as np
import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Job, execute
from cobot_test.perception import frames as framing
from cobot_test.perception import scores as perception
from cobot_test.store.records import Row

MEETING = {"human_speed": 0.5, "robot_speed": 0.3, "human_wait": 1, "robot_wait": 4}


class Here:
    """An executor without workers."""

    def __init__(self, subject):
        self.subject = subject

    def run(self, jobs):
        return (execute(self.subject, job) for job in jobs)


def replayed(lights, overrides=None, **options):
    plan = load_plan("pick_and_place", overrides)
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        rows = []
        for id_, light in enumerate(lights):
            scenario = Scenario({**MEETING, **{f"light_{c}": light for c in "rgb"}})
            rows.append(Row(id_, scenario, execute(subject, Job(id_, scenario, 0)).outcome))
        return plan, framing.replay_frames(plan, Here(subject), rows, 20, 0, **options)


@pytest.fixture(scope="module")
def day_and_night():
    return replayed([0.8, 0.0], favour_hazards=True)


@pytest.mark.parametrize("delay", [0, 0.4])
def test_labels_mark_the_pixels_that_have_the_colour_of_the_clothing(delay):
    conditions = {"clothing": "hi_vis", "camera_delay": delay}
    _, frames = replayed([0.8], {"subject.conditions": conditions, "subject.person.height": 1.6})
    red, green, blue = frames.frames.transpose(3, 0, 1, 2).astype(float)
    hi_vis = (green > red) & (blue < 0.25 * red) & (green > 30)
    assert hi_vis.sum() > 1000
    assert not (hi_vis & ~frames.pixels).any()
    assert (hi_vis & frames.pixels).sum() > 0.5 * frames.pixels.sum()  # the rest is head and hands


def test_half_of_a_failures_frames_come_from_just_before_its_hazard(day_and_night):
    _, frames = day_and_night
    day, night = frames.shots[:20], frames.shots[20:]
    hazard = night[0].row.outcome.measures["hazard_time"]
    assert not any(shot.critical for shot in day)
    assert [shot.critical for shot in night] == [shot.time >= hazard - 3 for shot in night]
    assert sum(shot.critical for shot in night) >= 10


def test_recall_and_familiarity_are_lost_in_the_dark(day_and_night):
    result = perception.assess(*day_and_night)
    night, day = result["conditions"]["brightness"]
    assert day["person"]["recall"] == 1
    assert day["cells"]["recall"] > 0.9
    assert night["cells"]["recall"] < 0.3
    assert day["distance"] < 1 < perception.UNFAMILIAR < night["distance"]
    cells = result["overall"]["cells"]
    assert cells["hits"] + cells["misses"] == day_and_night[1].masks().sum()
    assert "all frames" in "\n".join(perception.lines(result))


def test_ideal_perception_scores_in_full():
    result = perception.assess(*replayed([0.0], {"subject.system.perception": "ideal"}))
    person = result["overall"]["person"]
    assert (person["precision"], person["recall"], person["phantom"]) == (1, 1, 0)
    assert result["drift"] is None


def test_a_campaign_without_a_camera_or_too_many_frames_is_refused(function_campaign):
    plan = load_plan(function_campaign("def evaluate(scenario): return 1"))
    with pytest.raises(InputError, match="has no camera"):
        framing.training_frames(plan)
    with pytest.raises(InputError, match="in memory"):
        framing.training_frames(load_plan(), 10**9)


def test_more_training_frames_begin_with_the_fewer():
    few, more = (framing.training_frames(load_plan(), count) for count in (2, 4))
    assert np.array_equal(few.frames, more.frames[:2])


def test_training_frames_show_the_person_in_the_campaigns_own_colour():
    plan = load_plan("pick_and_place", {"subject.person.colour": [1, 0, 1]})
    examples = framing.training_frames(plan, 20)
    red, green, blue = examples.frames[examples.pixels].T
    assert ((green < 10) & (red > 50) & (blue > 50)).mean() > 0.05
