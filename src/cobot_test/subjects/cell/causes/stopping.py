"""Suspects for a stop that was late, weak or given up, each with the change that tests it."""

from collections.abc import Iterator
from dataclasses import replace

from cobot_test.subjects.cell.causes import conditions
from cobot_test.subjects.cell.causes.case import Case
from cobot_test.subjects.cell.causes.words import PERSON, sensors
from cobot_test.subjects.interventions import Part, Suspect

ELBOW = 0.2  # m by which the tool must be further than another link, for that to matter
NEARER = (0.4, 1.0)  # m
PROMPT = 0.12  # s that a system may take to answer what its sensors show
ORDINARY_DELAY = 0.15  # s
SLOW_RATE, ORDINARY_RATE = 5.0, 10.0  # Hz
WATCHDOG = 0.05  # s beyond the slowest sensor's period


def no_delay(case: Case) -> list[Suspect]:
    """An ordinary delay is not suspect: to remove it would hide a stop that came late."""
    cell = case.cell
    link = cell.conditions_of(case.scenario).camera_delay if cell.first_camera else 0.0
    delay = case.system.latency + link + max(s.delay for s in case.sensors.values())
    if delay <= min(cell.zone.reaction_time, ORDINARY_DELAY) + 1e-9:
        return []
    suspect = Suspect(
        Part.LATENCY,
        f"{PERSON}, and the stop acts too late: the delay is not allowed for",
        "removing the delay",
        f"The delay from sensor to arm is {delay:.2g} s. Shorten it, or stop the arm earlier "
        "by what person and arm travel in it.",
    )
    values = conditions.ordinary(cell, case.scenario, ("delay", "camera_delay"))
    return [case.trying(suspect, values=values, system={"latency": 0.0})]


def faster(case: Case) -> list[Suspect]:
    slow = {name: sensor.rate for name, sensor in case.sensors.items() if sensor.rate < SLOW_RATE}
    if not slow:
        return []
    suspect = Suspect(
        Part.LATENCY,
        f"{PERSON}, and gets too far between two readings of {sensors(list(slow), case.sensors)}",
        f"reading at {ORDINARY_RATE:g} Hz",
        f"Up to {1 / min(slow.values()):.2g} s pass between two readings. Raise the rate, latch "
        "each broken beam, or stop the arm earlier by what person and arm travel in that time.",
    )
    values = {f"{conditions.path_of(case.cell, name)}.rate": ORDINARY_RATE for name in slow}
    return [case.trying(suspect, values=values)]


def brakes(case: Case) -> list[Suspect]:
    """No harder than the zone assumes: harder still would hide a stop that came late."""
    real, credited = case.cell.robot.deceleration, case.cell.zone.deceleration
    suspect = Suspect(
        Part.BRAKING,
        f"{PERSON}, and the arm brakes more slowly than the zone assumes",
        "braking as hard as the zone assumes",
        f"The arm brakes at {real:.3g} m/s², and the zone credits it with {credited:.3g}. "
        "Brake harder, run more slowly, or size the stopping distance for the real rate.",
    )
    return [case.trying(suspect, braking=credited)] if real < credited else []


def watchdog(case: Case) -> Suspect:
    suspect = Suspect(
        Part.STOP_LOGIC,
        "the system crashes or falls silent, and the arm carries on",
        "adding a watchdog",
        "Have the robot stop when commands cease (system.watchdog), and mend the crash.",
    )
    period = 1 / min(sensor.rate for sensor in case.sensors.values())
    return case.trying(suspect, system={"watchdog": period + case.system.latency + WATCHDOG})


def paused(case: Case) -> Iterator[Suspect]:
    suspect = Suspect(
        Part.LATENCY,
        f"{PERSON}, and the stop comes late: the system is slow to react",
        "giving the system time at the moment when the stop was needed",
        "Shorten its filters, confirmations and queues or raise the sensors' rate, or stop "
        "the arm earlier by what person and arm travel meanwhile.",
    )
    if case.system.role == "guard" and case.account.needed > 0:
        pause = round(case.account.needed, 6)
        yield case.trying(suspect, pause=pause, prompt=PROMPT, until=pause + 1.5)


def nearer(case: Case) -> Iterator[Suspect]:
    """To the system that is the same as a longer stopping distance."""
    suspect = _logic(case, "showing the sensors the person nearer to the tool")
    for way in NEARER:
        yield case.shifted(suspect, way + max(case.account.tool_further, 0))


def overruled(case: Case, how: str) -> Iterator[Suspect]:
    change = {
        "hold": "holding the stop",
        "full_stop": "stopping fully wherever it slows",
        "reference": "giving its detections to the reference stop logic",
    }
    if case.system.role == "guard":
        since = {"hold": case.account.decisive - 0.05, "reference": 0.0}.get(how)
        early = {} if since is None else {"since": round(since, 6)}
        yield case.trying(_logic(case, change[how]), overrule=how, **early)


def bridged(case: Case) -> Iterator[Suspect]:
    """Both must work: a detector that stays blind to the same scene is itself at fault."""
    suspect = Suspect(
        Part.TRACKING,
        "the detection of the person drops out for a moment, and the arm restarts at once",
        "holding each stop a little longer",
        "Keep a person until they are seen to leave, or at least through a few missed frames.",
    )
    if case.system.role == "guard" and case.account.restart is not None:
        again = replace(suspect, change="showing the system the moment of the restart again")
        yield case.trying(again, pause=case.account.restart, until=case.account.restart + 0.5)
        yield case.trying(suspect, overrule="bridge")


def other_steps(case: Case) -> Iterator[Suspect]:
    suspect = Suspect(
        Part.STOP_LOGIC,
        "the person is in view, but the system ignores them in one step or pose of the arm",
        "meeting the arm at another point of its programme",
        "Check what is muted or switched there. Every move of the arm needs its stop.",
    )
    for share in () if case.cell.is_race or not case.cell.plan.repeat else (0.3, 0.6):
        yield case.trying(suspect, phase=(case.cell.phase + share) % 1, until=case.soon_after)


def afresh(case: Case) -> Iterator[Suspect]:
    """Only a system in this process can be reset within an episode."""
    suspect = _logic(case, "resetting the system, so that it looks afresh")
    if case.account.detected is False:
        suspect = Suspect(
            Part.TRACKING,
            f"{PERSON} in view, but the system has lost or dropped their track",
            suspect.change,
            "Keep a track until the person is seen to leave, and take up every new detection.",
        )
    since = round(max(case.account.decisive - 0.3, 0.0), 6)
    if case.system.kind in ("reference", "python") and case.system.role == "guard":
        yield case.trying(
            suspect, afresh=True, since=since, until=max(case.soon_after, since + 1.5)
        )


def _logic(case: Case, change: str) -> Suspect:
    """What the stop logic did wrong, by the account."""
    account = case.account
    if account.link != "tool" and account.tool_clear and account.tool_further > ELBOW:
        circumstance = "the person is beside the elbow or another link, and far from the tool"
        advice = "Measure the distance to every link, and not to the tool alone."
    elif account.restart is not None:
        where = "near and in view" if account.in_sight else "inside the light curtain"
        circumstance = f"the arm restarts with the person still {where}"
        advice = (
            "Restart only once the zone of the arm's full speed is seen to be clear, and "
            "never on a timer."
        )
    elif account.slowed:
        circumstance = "the arm is slowed, but not enough, as the person comes near"
        advice = "Lower the speeds, and stop the arm fully before the person is in its zone."
    else:
        how = "no stop comes" if account.stop is None else "the stop comes too late"
        circumstance = f"the person is {'detected' if account.detected else 'in view'}, but {how}"
        advice = (
            "Stop the arm further from people, in every direction and step: at the zone's "
            "size for its top speed, plus what both travel until a command acts."
        )
    return Suspect(Part.STOP_LOGIC, circumstance, change, advice)
