from cobot_test import Scenario

MEETING = Scenario({"human_wait": 1, "robot_wait": 4})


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
