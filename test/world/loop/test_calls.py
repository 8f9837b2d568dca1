from types import SimpleNamespace

import pytest
from synthetic import balls

from cobot_test.core.errors import InputError
from cobot_test.world.loop.calls import Caller
from cobot_test.world.people.body import Pose
from cobot_test.world.signals import GuardCommand
from cobot_test.world.systems.system import SystemFaultError, SystemSpec

GO = GuardCommand(0.0, 1.0)
RATES = {"slow": SimpleNamespace(rate=10), "fast": SimpleNamespace(rate=20)}


class Scripted:
    """Gives or raises each of its answers in turn. The first is for `reset`."""

    def __init__(self, *answers):
        self.left = list(answers)

    def step(self, sensors):
        if isinstance(answer := self.left.pop(0), BaseException):
            raise answer
        return answer

    reset = step


def called(system, times):
    installation = SimpleNamespace(joint_names=("a",), sensors=RATES)
    caller = Caller(system, SystemSpec(kind="python"), installation)
    caller.start("sensors", {})
    return caller, [caller.ask(time, "sensors", {}) for time in times]


@pytest.mark.parametrize("error", [ValueError("x"), SystemExit(0)])
@pytest.mark.parametrize("calls_before", [0, 2])
def test_a_crash_is_kept_and_the_system_is_not_called_again(error, calls_before):
    system = Scripted(*[GO] * calls_before, error, GO)
    caller, commands = called(system, [0.0, 0.1, 0.2])
    assert caller.fault.startswith(type(error).__name__)
    assert caller.fault.endswith("at 0.10 s" if calls_before else "at 0.00 s")
    assert (commands[1:], system.left, caller.wall_clock) == ([None, None], [GO], False)


def test_nonsense_is_a_crash_and_a_timeout_is_the_wall_clock_s():
    assert "speed scale" in called(Scripted(None, GuardCommand(0.0, 2.0)), [0.0])[0].fault
    caller, _ = called(Scripted(None, SystemFaultError("hung", wall_clock=True)), [0.0])
    assert (caller.fault, caller.wall_clock) == ("hung, at 0.00 s", True)
    assert not called(Scripted(None, SystemFaultError("gone")), [0.0])[0].wall_clock


@pytest.mark.parametrize("error", [InputError("no model"), KeyboardInterrupt()])
def test_what_says_that_nothing_can_be_run_is_raised(error):
    with pytest.raises(type(error)):
        called(Scripted(None, error), [0.0])


@pytest.mark.parametrize(("missed", "fault"), [(10, ""), (11, "gave no answer for 1 s, at 1.10 s")])
def test_silence_is_a_fault_that_no_later_answer_clears(missed, fault):
    answers = [GO, *[None] * missed] * 2 + [GO]
    caller, commands = called(Scripted(None, *answers), [n / 10 for n in range(len(answers))])
    assert (caller.fault, commands) == (fault, answers)


def test_a_system_is_not_silent_while_it_is_shown_nothing():
    caller, _ = called(Scripted(None, GO, None), [0.0, 5.0])
    assert (caller.ask(9.0, None, {}), caller.fault) == (None, "")


@pytest.mark.parametrize(("calls", "silent"), [(21, False), (22, True)])
def test_silence_is_counted_from_the_start_in_the_time_between_calls(calls, silent):
    caller, _ = called(Scripted(*[None] * 30), [n / 20 for n in range(calls)])
    assert bool(caller.fault) is silent


def test_the_ideal_control_is_shown_everyone_and_a_remote_system_is_woken():
    system, shown, woken = Scripted(None, GO, GO), [], []
    system.reveal, system.prepare = shown.append, woken.append
    caller, _ = called(system, [])
    people = {"ann": Pose(balls(1.0)), "bob": Pose(balls(2.0, 3.0))}
    caller.ask(0.0, "sensors", people)
    caller.ask(0.1, "sensors", {"ann": people["ann"]})
    assert ([len(capsules) for capsules in shown], woken) == ([0, 3, 1], ["sensors"])


def test_a_system_of_several_parts_says_itself_how_long_one_has_been_silent():
    system, told = Scripted(None, GO), []
    system.silent_for, system.note_fault = lambda time: 1.5, lambda: told.append("fault")
    assert (called(system, [2.0])[0].fault, told) == (
        "gave no answer for 1 s, at 2.00 s",
        ["fault"],
    )
