"""An episode of the cell as a rosbag2 folder, in simulation time. No ROS is needed."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags import interfaces, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cobot_test.core.errors import InputError
from cobot_test.core.recording import Recording
from cobot_test.core.version import VERSION
from cobot_test.execution.executor import Done
from cobot_test.formats.files import PARTIAL_SUFFIX
from cobot_test.ros import messages, own_messages
from cobot_test.ros.messages import Fields
from cobot_test.world.loop.trace import Trace
from cobot_test.world.paper_scene import Scene
from cobot_test.world.safety.snapshot import Answer
from cobot_test.world.signals import Detections, GuardCommand

METADATA_VERSION: Final = 8  # Jazzy reads 8 and 9; Humble rejects 9
STOP = "/cobot_test/command/stop"
SPEED_SCALE = "/cobot_test/command/speed_scale"
TRAJECTORY = "/cobot_test/command/trajectory"
TYPES = {
    **messages.TYPES,
    **own_messages.TYPES,
    STOP: "std_msgs/msg/Bool",
    SPEED_SCALE: "std_msgs/msg/Float64",
    TRAJECTORY: "trajectory_msgs/msg/JointTrajectory",
}
# A viewer that joins late must still get these.
_LATCHED = (messages.TF_STATIC, own_messages.EPISODE)
_LONGEST = 2**31 - 1  # s that a Duration can hold


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in own_messages.definitions().items():
        store.register(get_types_from_msg(text, name))
    return store


def check_bag_path(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Give the bag a new path, or remove that one.")


def write_bag(path: Path, recording: Recording, seed: int) -> None:
    """The folder appears whole or not at all."""
    if not isinstance(recording, Trace):
        raise InputError("only the cell has the sensors that a bag holds. Leave out the bag.")
    check_bag_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, ".", path.parent))
        try:
            _write(scratch / path.name, recording, seed)
            (scratch / path.name).rename(path)
        finally:
            shutil.rmtree(scratch)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Free some space, or choose another place."
        ) from error


def keep_failure(folder: Path, done: Done) -> None:
    """Writes a failure's bag into its result folder."""
    path = folder / "bags" / str(done.job.id)
    if (path / "metadata.yaml").is_file():  # of a run that was killed before it stored this test
        shutil.rmtree(path)
    if done.recording is not None:
        write_bag(path, done.recording, done.job.seed)


def _write(path: Path, trace: Trace, seed: int) -> None:
    store = typestore()
    writer = rosbag2.Writer(
        path, version=METADATA_VERSION, storage_plugin=rosbag2.StoragePlugin.MCAP
    )
    writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    writer.set_custom_data("cobot_test", VERSION)
    connections = {}
    with writer:
        for nanoseconds, topic, fields in _contents(trace, seed):
            kind = TYPES[topic]
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=[_qos(topic in _LATCHED)]
                )
            data = store.serialize_cdr(_build(kind, fields), kind)
            writer.write(connections[topic], nanoseconds, data)


def _scene(trace: Trace) -> Scene:
    if trace.workplace.paper is None:
        raise InputError("a bag cannot hold this cell yet. Leave out the bag.")
    return trace.workplace.paper


def _contents(trace: Trace, seed: int) -> Iterator[tuple[int, str, Fields]]:
    zero = messages.time(0)
    yield 0, messages.TF_STATIC, messages.static_transforms(zero, _scene(trace))
    yield 0, own_messages.EPISODE, own_messages.scenario(0, zero, trace.scenario, seed)
    now = 0
    for tick, moment in enumerate(trace.moments):
        now = round(moment.snapshot.time * 1e9)
        for topic, fields in _tick(trace, tick, messages.time(now)):
            yield now, topic, fields
    header = messages.header(messages.time(now))
    yield now, own_messages.VERDICT, own_messages.verdict(header, 0, trace.outcome)


def _tick(trace: Trace, tick: int, stamp: Fields) -> Iterator[tuple[str, Fields]]:
    scene, header = _scene(trace), messages.header(stamp)
    (snapshot, reading), sensors = trace.moments[tick], trace.sensors[tick]
    state, names = snapshot.truth.arm, scene.robot.joint_names
    yield messages.CLOCK, messages.clock(stamp)
    joints = messages.joint_state(stamp, names, state.joint_positions, state.joint_velocities)
    yield messages.JOINTS, joints
    yield messages.TF, messages.transforms(stamp, scene, state.joint_positions)
    if sensors is not None:
        yield messages.CAMERA_INFO, messages.camera_info(stamp, scene.camera)
        yield messages.COLOUR, messages.image(stamp, sensors.colour)
        yield messages.DEPTH, messages.image(stamp, sensors.depth)
    yield own_messages.GROUND_TRUTH, own_messages.ground_truth(header, snapshot)
    yield own_messages.SAFETY_ZONE, own_messages.safety_zone(header, snapshot, reading.sizes)
    # Markers are the bulk of the work, so while all is still they are repeated only now and then.
    if tick % 20 == 0 or tick >= trace.action.start:
        yield (
            messages.MARKERS,
            messages.markers(stamp, trace.workplace, snapshot.truth, reading.sizes),
        )
    following = trace.moments[tick + 1 : tick + 2]
    if following and (answer := following[0].snapshot.answer):
        yield from _answer(answer, snapshot.time, header, names)


def _answer(
    answer: Answer, time: float, header: Fields, names: list[str]
) -> Iterator[tuple[str, Fields]]:
    yield STOP, {"data": bool(answer.stop)}
    if answer.detections is not None:
        found = Detections(time, answer.detections)
        yield own_messages.DETECTIONS, own_messages.detections(header, found)
    command = answer.command
    if isinstance(command, GuardCommand):
        yield SPEED_SCALE, {"data": command.scale}
    elif command is not None:
        points: list[Fields] = [{"velocities": command.velocities}]
        if command.positions is not None:
            times = [0.0] if command.times is None else command.times.clip(-_LONGEST, _LONGEST)
            rows = np.ascontiguousarray(np.atleast_2d(command.positions))
            points = [
                {"positions": row, "time_from_start": messages.time(round(seconds * 1e9))}
                for row, seconds in zip(rows, times, strict=True)
            ]
        yield TRAJECTORY, {"header": header, "joint_names": names, "points": points}


def _build(kind: str, fields: Fields) -> Any:
    """A rosbags message from a dict, with zero values for what it leaves out."""
    values = {}
    for name, description in typestore().fielddefs[kind][1]:
        node, detail = description
        if name not in fields:
            values[name] = _zero(kind, name)
        elif node is Nodetype.NAME:
            values[name] = _build(str(detail), fields[name])
        elif node is not Nodetype.BASE and (item := _item(description))[0] is Nodetype.NAME:
            values[name] = [_build(item[1], each) for each in fields[name]]
        else:
            values[name] = fields[name]
    return typestore().types[kind](**values)


def _item(description: Any) -> Any:
    return description[1][0]


@cache
def _zero(kind: str, name: str) -> Any:
    description: Any = dict(typestore().fielddefs[kind][1])[name]
    node, detail = description
    if node is Nodetype.NAME:
        return _build(detail, {})
    if node is Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (item_node, item), length = detail
    if item_node is Nodetype.NAME or item[0] == "string":
        return []
    return np.zeros(length if node is Nodetype.ARRAY else 0, item[0])


def _qos(latched: bool) -> interfaces.Qos:
    durability = interfaces.QosDurability
    unset = interfaces.QosTime(0, 0)
    return interfaces.Qos(
        interfaces.QosHistory.KEEP_LAST,
        1 if latched else 10,
        interfaces.QosReliability.RELIABLE,
        durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        unset,
        unset,
        interfaces.QosLiveliness.AUTOMATIC,
        unset,
        False,
    )
