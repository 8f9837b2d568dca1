"""``confirm``, with second simulators whose difference from the first is known."""

import json
import shutil

import pytest

import cobot_test
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.execution.executor import execute
from cobot_test.workflows.confirm import Confirmation, choose, plan_in

SIMULATORS = """
from cobot_test.world.people.plain_figure import CLOTHING
from cobot_test.world.simulators.mujoco import MujocoSimulator

class Dressed(MujocoSimulator):
    def __init__(self, scene, tick, shortcuts, wears: str = "light", breaks: bool = False):
        super().__init__(scene, tick, shortcuts)
        self.wears, self.breaks = wears, breaks

    def reset(self, setup):
        if self.breaks:
            raise ConnectionError("it is gone")
        return super().reset(setup._replace(clothing=CLOTHING[self.wears]))
"""
CAMPAIGN = {
    "features": {
        "clothing": {"choices": ["light", "dark"]},
        "robot_speed": {"min": 0.2, "max": 0.3},
    },
    "subject": {
        "kind": "cell",
        "system": {"perception": "colour"},
        "conditions": {"human_speed": 1.0, "human_wait": 0, "robot_wait": 1},
    },
    "search": {"strategy": "sobol", "budget": 8},
    "causes": {"budget": 0},
}


class Here:
    """An executor in this process, which is interrupted after `most` tests."""

    def __init__(self, plan, most=None):
        self.subject, self.most, self.ran = plan.campaign.subject.build(plan.user_files), most, []

    def run(self, jobs):
        for job in jobs:
            if not job.preflight:
                if len(self.ran) == self.most:
                    raise KeyboardInterrupt
                self.ran.append(job.id)
            yield execute(self.subject, job)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The person is found by the hue of their clothes, and so not in dark ones."""
    folder = tmp_path_factory.mktemp("confirm")
    (folder / "others.py").write_text(SIMULATORS)
    (folder / "campaign.yaml").write_text(json.dumps(CAMPAIGN))
    results = cobot_test.run(folder / "campaign.yaml", out=folder / "out", workers=1, report=False)
    assert len(results.failures) == 4
    return folder / "out"


@pytest.fixture
def found(original, tmp_path):
    return cobot_test.load(shutil.copytree(original, tmp_path / "out"))


def confirm(results, simulator, most=None, limit=None, passes=0, **settings):
    plan = plan_in(results, simulator, {"subject.simulators": {simulator: settings}})
    rows, here = choose(results, limit, passes), Here(plan, most)
    confirmation = Confirmation(results, plan)
    confirmation.run(rows, here, lambda progress: None)
    return confirmation.report(rows), here.ran


def test_failures_of_dark_clothes_are_overturned_where_clothes_are_always_light(found):
    before = (found.folder / "campaign.db").read_bytes()
    report, _ = confirm(found, "others:Dressed", passes=1)
    assert (report["upheld"], report["overturned"], report["still_passes"]) == (0, 4, 1)
    assert (report["share_upheld"], report["warnings"]) == (0.0, [])
    assert (found.folder / "campaign.db").read_bytes() == before


def test_a_simulator_in_which_nothing_is_seen_upholds_all_and_is_warned_of(found):
    report, _ = confirm(found, "others:Dressed", passes=2, wears="dark")
    assert (report["share_upheld"], report["now_fails"]) == (1.0, 2)
    warning, *others = report["warnings"]
    assert all(other.startswith('The preflight "it stops for') for other in others)
    assert "undetected in 100% of frames" in warning
    assert "trained on photographs" in warning


def test_an_interrupted_confirmation_goes_on_but_not_with_other_settings(found):
    ids = [row.id for row in found.failures]
    with pytest.raises(KeyboardInterrupt):
        confirm(found, "others:Dressed", most=2)
    assert confirm(found, "others:Dressed")[1] == ids[2:]
    assert confirm(found, "others:Dressed")[1] == []
    assert confirm(found, "others:Dressed", wears="hi_vis")[1] == ids


def test_a_larger_sample_holds_the_smaller_and_the_same_simulator_proves_nothing(found):
    assert len(confirm(found, "mujoco", limit=2)[1]) == 2
    report, ran = confirm(found, "mujoco", limit=3)
    assert (len(ran), report["upheld"]) == (1, 3)
    assert "only repeats it" in report["warnings"][0]


def test_errors_uphold_nothing_and_a_damaged_file_is_named(found):
    with pytest.raises(CannotRunError, match=r"no test could be run.*it is gone"):
        confirm(found, "others:Dressed", breaks=True)
    [kept] = found.folder.glob("confirm-*.json")
    kept.write_text('{"version": 1')
    with pytest.raises(InputError, match=f"{kept.name} cannot be read"):
        confirm(found, "others:Dressed", breaks=True)
    with pytest.raises(InputError, match="Did you mean 'gazebo'"):
        plan_in(found, "gazbo", {})
