"""Checks a programme against its robot, and plans it."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache

from cobot_test.core.errors import SettingError, suggest
from cobot_test.formats.words import numbered
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.programme.pieces import Piece, dwell
from cobot_test.world.robots.programme.recording import Trajectory, replayed
from cobot_test.world.robots.programme.route import Route, step_error
from cobot_test.world.robots.programme.timetable import Span, Timetable
from cobot_test.world.robots.programme.timing import Timing, time_path
from cobot_test.world.robots.programme_settings import LONGEST_CYCLE, Programme
from cobot_test.world.robots.robot import Robot, out_of_range

SLOWEST_ORDER = 0.05  # m/s; a driver is asked for no less where the tool hardly moves
_UNDOES = {"grip": "release", "release": "grip", "open": "close", "close": "open"}


def plan(
    robot: Robot,
    programme: Programme,
    doors: Mapping[str, float],
    deceleration: float,
    *,
    down: bool = True,
    posture: tuple[float, ...] | None = None,
    recording: Trajectory | None = None,
) -> Timetable:
    """Equal arguments give the same object. Raises ``SettingError`` with a key below ``robot``.

    Args:
        doors: the seconds that each takes to open.
        deceleration: the fastest link's, at which it also speeds up and turns.
        down: the tool starts by pointing down, and keeps its orientation unless a step turns it.
        posture: joint positions near the first place, in place of those that are searched for.
        recording: what the programme's `file` holds.
    """
    return _plan(robot, programme, tuple(doors.items()), deceleration, down, posture, recording)


@lru_cache(maxsize=16)
def _plan(
    robot: Robot,
    programme: Programme,
    door_seconds: tuple[tuple[str, float], ...],
    deceleration: float,
    down: bool,
    posture: tuple[float, ...] | None,
    recording: Trajectory | None,
) -> Timetable:
    part, doors = programme.carried, dict(door_seconds)
    arm = _kinematics(robot, part.radius if part else 0.0)
    if recording is None:
        _check_steps(robot, programme, doors)
        pieces, notes = Route(arm, programme, doors, down and robot.aims, posture).pieces()
    else:
        pieces, notes = replayed(arm, recording, programme.repeat)
    if not any(piece.clock[-1] for piece in pieces):
        pieces = [*pieces, dwell(pieces[-1].step, "wait", pieces[-1].joints[-1], 1.0)]
    timing = time_path(arm, pieces, deceleration)
    seconds, asked = timing.times[-1], sum(piece.clock[-1] for piece in pieces)
    if not seconds <= LONGEST_CYCLE * 1.1:
        problem = f"a cycle would take {seconds:.0f} s, and the limit is {LONGEST_CYCLE:.0f} s."
        raise SettingError(("programme",), f"{problem} Raise its speeds, or shorten it.")
    if not timing.ways[-1]:
        notes.append("The programme never moves the arm, so no test of it can fail.")
    if recording is None:
        slowed = sorted({pieces[n].step + 1 for n in timing.limited})
        if slowed:
            steps = numbered("step", slowed)
            notes.append(f"In {steps} a joint's speed limit makes the arm slower.")
    elif seconds > 1.02 * asked:
        notes.append(
            f"The recorded cycle takes {seconds:.3g} s in place of {asked:.3g} s, as it is held to "
            "the joints' speed limits and to robot.deceleration."
        )
    spans = tuple(_spans(arm, programme, doors, pieces, timing))
    digest = recording.digest if recording else ""
    block = part.block if part else None
    return Timetable(arm, pieces, timing, programme.repeat, spans, block, tuple(notes), digest)


@lru_cache(maxsize=8)
def _kinematics(robot: Robot, payload: float) -> Kinematics:
    """The same object again, as lines and postures that were solved are kept for it."""
    return Kinematics(robot, payload)


def _check_steps(robot: Robot, programme: Programme, doors: Mapping[str, float]) -> None:
    switched: dict[str | None, list[int]] = {}
    for number, step in enumerate(programme.steps):
        door = step.open if step.close is None else step.close
        if door is not None and door not in doors:
            remedy = suggest(door, doors) if doors else "Give a fixture of that name its opening."
            raise step_error(number, step.kind, f"there is no door '{door}'. {remedy}")
        if step.kind in _UNDOES:
            switched.setdefault(door, []).append(number)
        if step.joints is None:
            continue
        if len(step.joints) != len(robot.joints):
            remedy = f"Give one for each of: {', '.join(robot.joint_names)}."
            raise step_error(number, "joints", f"found {len(step.joints)} values. {remedy}")
        for joint, value in zip(robot.joints, step.joints, strict=True):
            if problem := out_of_range(joint, value):
                raise step_error(number, "joints", problem)
    for door, numbers in switched.items():
        kinds = [programme.steps[number].kind for number in numbers]
        for n in range(0 if programme.repeat else 1, len(kinds)):
            if kinds[n] == kinds[n - 1]:
                thing = "the part" if door is None else f"'{door}'"
                state = {"grip": "held", "release": "released", "open": "open", "close": "closed"}
                when = "" if n else " when the programme repeats"
                remedy = f"Add a step with '{_UNDOES[kinds[n]]}'."
                problem = f"{thing} is {state[kinds[n]]} already{when}. {remedy}"
                raise step_error(numbers[n], kinds[n], problem)


def _spans(
    arm: Kinematics,
    programme: Programme,
    doors: Mapping[str, float],
    pieces: list[Piece],
    timing: Timing,
) -> Iterator[Span]:
    """Part and doors begin as the first step that deals with each needs them."""
    carrying, openings = programme.part is not None, dict.fromkeys(doors, 0.0)
    for given in reversed(programme.steps):
        if given.kind in ("grip", "release"):
            carrying = given.kind == "release"
        elif given.kind in ("open", "close"):
            openings[getattr(given, given.kind)] = float(given.kind == "close")
    start = 0.0
    for piece, end in zip(pieces, timing.times[timing.ends].tolist(), strict=True):
        step, kind, goal = piece.step, piece.kind, piece.joints[-1]
        door = getattr(programme.steps[step], kind) if kind in ("open", "close") else ""
        apart = math.dist(*(arm.tool(piece.joints[n])[:, 3] for n in (0, -1)))
        speed = max(apart / piece.clock[-1], SLOWEST_ORDER) if piece.moves else 0.0
        speed = (programme.steps[step].speed or 0.0) if kind == "at" else float(speed)
        yield Span(step, kind, start, end, piece.moves, goal, speed, carrying, openings, door)
        start, carrying = end, {"grip": True, "release": False}.get(kind, carrying)
        if door:
            openings = {**openings, door: float(kind == "open")}
    yield Span(step, "wait", start, start, False, goal, 0.0, carrying, openings)
