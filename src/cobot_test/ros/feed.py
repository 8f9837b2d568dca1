"""Feeds a bag's sensor stream to a system, to see whether it would stop in time.

The loop is open: the arm moves as it did in the bag, whatever the system answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import Reader, ReaderError

from cobot_test.core.errors import CannotRunError, InputError, describe
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.ros import own_messages
from cobot_test.ros.bag import typestore
from cobot_test.ros.braking import last_safe_braking
from cobot_test.ros.readings import images_of, pixels, read_listing
from cobot_test.ros.topics import Wiring, outputs_of
from cobot_test.subjects.cell.assembly import assemble, installation_of
from cobot_test.subjects.cell.spec import CellSpec
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.loop.calls import Caller
from cobot_test.world.paper_scene import CAMERA
from cobot_test.world.safety.snapshot import Snapshot
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Curtain
from cobot_test.world.signals import CameraReading, Reading, Sensors, first_images
from cobot_test.world.systems.system import Closes, System

_JUDGED = (own_messages.SAFETY_ZONE, own_messages.GROUND_TRUTH, own_messages.WORLD)
_AGAIN = "Write it again with replay --bag."


@dataclass(frozen=True)
class Fed:
    """Seconds into the episode.

    Attributes:
        deadline: the last moment at which a stop lets the arm brake clear of the hazard.
        stop_at: since when the stop that is commanded at the hazard had held without a break;
            failing that, the first stop after it; None if there was none.
    """

    hazard_time: float
    deadline: float
    stop_at: float | None

    @property
    def in_time(self) -> bool:
        return self.stop_at is not None and self.stop_at <= self.deadline + 1e-9


def feed_bag(path: Path, cell: CellSpec, user_files: UserFiles, scenario: Scenario) -> Fed:
    """`scenario` is the one that the bag must hold."""
    head = {
        topic: message
        for _, topic, message in _read(path, own_messages.EPISODE, own_messages.VERDICT)
    }
    if len(head) < 2:
        raise InputError(f"{path} holds no episode of ours. Write one with replay --bag.")
    if own_messages.read_scenario(head[own_messages.EPISODE]) != scenario:
        raise InputError(f"{path} holds another scenario. Give the id of the test that it shows.")
    hazard = _hazard_time(path, own_messages.read_outcome(head[own_messages.VERDICT]))
    ticks = [snapshot for snapshot, _ in _ticks(path)]
    deadline = last_safe_braking(cell.at(scenario), ticks, hazard) - cell.system.latency
    system = cell.tested_system.build(user_files, False)
    try:
        stop_at = None
        for time, stop in _answers(path, cell, system, scenario, head[own_messages.EPISODE].seed):
            if time > hazard and stop_at is not None:
                break
            stop_at = (time if stop_at is None else stop_at) if stop else None
    finally:
        if isinstance(system, Closes):
            system.close()
    return Fed(hazard, round(deadline, 9), stop_at)


def _hazard_time(path: Path, outcome: Outcome) -> float:
    time = outcome.measures.get("hazard_time")
    if time is None and outcome.verdict is Verdict.FAIL:
        raise InputError(
            f"{path} shows a broken requirement, and no hazard to stop for. Use replay --set."
        )
    if time is None:
        raise InputError(
            f"{path} shows no hazard: its verdict is {outcome.verdict}. Give a failure's bag."
        )
    return float(time)


def _answers(
    path: Path, cell: CellSpec, system: System, scenario: Scenario, seed: int
) -> Iterator[tuple[float, bool]]:
    """Each answered frame's time, and whether the answer was a stop."""
    cell = cell.at(scenario)
    _, task = assemble(cell, cell.conditions_of(scenario), cell.system.role)
    work, caller = task.work, Caller(system, cell.system, installation_of(cell, seed))
    for number, (snapshot, readings) in enumerate(_readings(path, cell)):
        time, (arm, people, _) = snapshot.time, snapshot.truth
        work.advance(time, arm)
        if not readings:
            continue
        order = work.order if cell.system.role == "driver" else None
        sensors = Sensors(time, *first_images(readings), *arm[:2], order, readings)
        if number == 0:
            caller.start(sensors, people)
        command = caller.ask(time, sensors, people)
        if caller.fault:
            raise CannotRunError(f"the system broke: {caller.fault}. Mend it.")
        if command is not None:
            yield time, work.drive.is_stop(command, arm.joint_positions)


def _readings(path: Path, cell: CellSpec) -> Iterator[tuple[Snapshot, dict[str, Reading]]]:
    """Each sensor's latest, at the ticks at which the system was shown them."""
    sensors = cell.all_sensors
    outputs, latest = outputs_of(sensors, Wiring()), dict[str, Reading]()
    topics = {
        (n, kind): outputs[n].topic(kind) or "" for n in sensors for kind in images_of(sensors[n])
    }
    other = InputError(f"{path} was taken with other sensors. Leave the cell's as they were.")
    for snapshot, tick in _ticks(path, own_messages.READINGS, *topics.values()):
        images = {key: tick.get(topic) for key, topic in topics.items()}
        new = None
        if (listing := tick.get(own_messages.READINGS)) is not None:
            if any(n not in sensors for n in listing.sensors) or any(
                image is None for (name, _), image in images.items() if name in listing.sensors
            ):
                raise other
            new = read_listing(listing, sensors, images)
        elif images.get((CAMERA, "colour")) and images.get((CAMERA, "depth")):  # of release 0.1
            colour, depth = (pixels(images[CAMERA, kind]) for kind in ("colour", "depth"))
            new = {CAMERA: CameraReading(snapshot.time, colour, depth, cell.camera.pose)}
        latest = latest | (new or {})
        if latest.keys() != sensors.keys() or not all(_fits(sensors[n], latest[n]) for n in latest):
            raise other
        yield snapshot, {} if new is None else {name: latest[name] for name in sensors}


def _fits(sensor: Sensor, reading: Reading) -> bool:
    """A fixed sensor must be where it was, or the system would misplace all that it sees."""
    if isinstance(sensor, Curtain):
        return np.shape(getattr(reading, "blocked", ())) == sensor.levels.shape
    if isinstance(sensor, Camera):
        shown, shape = getattr(reading, images_of(sensor)[0]), (sensor.height, sensor.width)
        whole = np.shape(shown)[:2] == shape
    else:
        whole = np.shape(getattr(reading, "ranges", ())) == sensor.angles.shape
    pose = getattr(reading, "pose", 0.0)
    return whole and (sensor.link is not None or np.allclose(pose, sensor.pose, atol=1e-4))


def _ticks(path: Path, *topics: str) -> Iterator[tuple[Snapshot, dict[str, Any]]]:
    """Each tick, with its messages on these further topics."""
    found = False
    for _, group in groupby(_read(path, *_JUDGED, *topics), key=lambda entry: entry[0]):
        tick = {topic: message for _, topic, message in group}
        zone, truth, world = map(tick.get, _JUDGED)
        if zone is not None and truth is not None:
            found = True
            yield own_messages.read_snapshot(zone, truth, world), tick
    if not found:
        raise InputError(f"{path} lacks {' or '.join(_JUDGED[:2])}. {_AGAIN}")


def _read(path: Path, *topics: str) -> Iterator[tuple[int, str, Any]]:
    try:
        with Reader(path) as reader:
            wanted = [c for c in reader.connections if c.topic in topics]
            for connection, time, data in reader.messages(wanted) if wanted else ():
                yield time, connection.topic, typestore().deserialize_cdr(data, connection.msgtype)
    except (ReaderError, OSError) as error:
        raise InputError(f"{path} is no readable bag: {error} Give a bag's folder.") from None
    except Exception as error:  # rosbags passes on the errors of zstd, struct and its own decoder
        raise InputError(f"{path} is damaged: {describe(error)}. {_AGAIN}") from error
