import numpy as np
import pytest

from cobot_test import Scenario
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.camera_faults import Lens
from cobot_test.world.simulators.simulator import Frame

MEETING = Scenario({"human_wait": 1, "robot_wait": 4})


def frame(level=0):
    depth = np.tile(np.linspace(1, 5, 128, dtype=np.float32), (96, 1))
    return Frame(np.full((96, 128, 3), level, np.uint8), depth)


def lens(**conditions):
    return Lens(Camera(), Conditions(**conditions), 0)


def test_a_delayed_camera_shows_what_it_saw_that_long_ago():
    late = lens(camera_delay=0.15)
    assert [late.deliver(frame(n)).colour[0, 0, 0] for n in range(6)] == [0, 0, 0, 0, 1, 2]


def test_frames_are_dropped_at_their_rate_but_never_the_first():
    lossy, same = lens(dropped_frames=0.9), frame()
    arrived = [lossy.deliver(same) is not None for _ in range(2000)]
    assert arrived[0]
    assert np.mean(arrived) == pytest.approx(0.1, abs=0.02)


def test_depth_outside_the_range_and_in_holes_is_not_read():
    perfect = frame()
    ranged = lens(depth_min=2, depth_max=3).deliver(perfect).depth
    assert (np.isnan(ranged) == ((perfect.depth < 2) | (perfect.depth > 3))).all()
    holed = lens(depth_holes=0.3).deliver(perfect).depth
    assert np.isnan(holed).mean() == pytest.approx(0.3, abs=0.05)
    assert not np.isnan(perfect.depth).any()


def test_blur_spreads_a_line_by_its_width():
    sharp = frame()
    sharp.colour[:, 64] = 255
    row = lens(camera_blur=2).deliver(sharp).colour[48, :, 0]
    spread = np.average((np.arange(128) - 64) ** 2, weights=row)
    assert spread**0.5 == pytest.approx(2, abs=0.1)


def test_shortcuts_change_nothing_behind_a_poor_camera(cell):
    faults = {"camera_blur": 1, "camera_delay": 0.3, "dropped_frames": 0.4, "depth_holes": 0.2}
    scenario = MEETING.replace(faults)
    assert cell().run(scenario, 3) == cell(shortcuts=False).run(scenario, 3)


def test_lost_frames_are_no_fault_of_the_system_but_can_cause_a_hazard(cell):
    scenario = MEETING.replace({"dropped_frames": 0.97})
    subject, watched = (cell(system={"perception": "ideal", "watchdog": w}) for w in (None, 0.15))
    outcomes = [subject.run(scenario, seed) for seed in range(8)]
    assert not any(outcome.reason for outcome in outcomes)
    assert {o.mechanism for o in outcomes if o.verdict == "fail"} == {"no_fresh_answer"}
    assert all(watched.run(scenario, seed).margin > 0 for seed in range(8))
