import pytest

from cobot_test.petri import forklift_net
from cobot_test.subjects.forklifts.floor import Floor
from cobot_test.subjects.forklifts.monitor import NetMonitor, NetRules, Step
from cobot_test.subjects.forklifts.spec import ForkliftsSpec


@pytest.mark.parametrize(
    ("other", "robot", "partner", "fits"),
    [
        (2, 1, 2, True),
        (2, 2, 1, True),
        (2, 1, 3, False),
        (2, 3, 2, False),
        (2, 1, None, False),
        (None, 3, 1, True),
        (None, 2, 3, False),
        (None, 1, None, False),
    ],
)
def test_a_switch_is_allowed_only_to_the_robots_that_the_net_names(other, robot, partner, fits):
    assert Step("", 1, "switch", other, ()).is_done_by(robot, "switch", partner) is fits


@pytest.mark.parametrize(
    ("missions", "action", "crash"),
    [
        ("1:3", "go_left", "robot 1 ran into the end of the lane"),
        ("5:3", "go_right", "robot 1 ran into the end of the lane"),
        ("1:3,2:4", "go_right", "robot 1 ran into robot 2 in segment 2"),
        ("4:5", "go_right", ""),
    ],
)
def test_a_move_into_a_robot_or_off_the_lane_is_a_collision(missions, action, crash):
    floor = Floor(ForkliftsSpec(kind="forklifts", missions=missions))
    floor.apply(1, action)
    assert floor.crash == crash


def test_the_net_s_own_switch_names_both_robots():
    spec = ForkliftsSpec(kind="forklifts", missions="1:3,2:1,4:5")
    rules = NetRules(forklift_net(spec.missions, 5), 3)
    plan, _ = rules.follow([f"start(robot={robot})" for robot in (1, 2, 3)])
    monitor = NetMonitor(rules, plan)
    while monitor.due:
        monitor.take(monitor.due)
    assert monitor.find(1, "switch", 2)
    assert not any(monitor.find(robot, "switch", 3) for robot in (1, 2))
