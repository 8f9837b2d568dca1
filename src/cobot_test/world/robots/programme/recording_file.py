"""Reads a recorded joint trajectory from a CSV file or a ROS 2 bag."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError, describe, suggest
from cobot_test.core.settings import fold
from cobot_test.formats.table import read_table
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.robots.programme.recording import Trajectory
from cobot_test.world.robots.programme_settings import LONGEST_CYCLE
from cobot_test.world.robots.robot import Joint, out_of_range

JOINT_STATE = "sensor_msgs/msg/JointState"
BAG_FILES = (".db3", ".mcap", ".zstd")
MAX_SAMPLES = 2_000_000
PAST_A_LIMIT = 0.01  # rad or m by which a real joint may be read beyond its range
IMPOSSIBLE = 3.0  # times a joint's speed limit; a recording that is faster was misread
_TIME = re.compile(r"_*(t|time|timestamp|stamp|seconds|secs?|time_from_start|elapsed)")
_UNIT = re.compile(r"(.*?)(?:_*[(\[](.*)[)\]]|_(s|ms|us|ns|rad|deg|m|mm))?")
_SCALES = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "mm": 1e-3} | dict.fromkeys(
    ("deg", "degrees", "°"), np.pi / 180
)

Samples = tuple[Array, Array, list[str]]


def read_recording(
    name: str, topic: str | None, joints: tuple[Joint, ...], user_files: UserFiles
) -> Trajectory:
    """While the files are unchanged, it is the same object. Raises ``InputError``."""
    try:
        paths = [user_files.find(f"{name}/metadata.yaml")]
    except InputError:
        paths = [user_files.find(name)]
    if paths[0].name == "metadata.yaml":
        folder = name.removesuffix("metadata.yaml") or "."
        stored = sorted(p.name for p in paths[0].parent.iterdir() if p.suffix in BAG_FILES)
        paths += [user_files.find(f"{folder}/{file}") for file in stored]
    states = tuple((path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    return _read(paths[0], states, topic, joints)


@lru_cache(maxsize=4)
def _read(path: Path, _: object, topic: str | None, joints: tuple[Joint, ...]) -> Trajectory:
    if path.name == "metadata.yaml":
        path = path.parent
    bag = path.is_dir() or path.suffix.lower() in BAG_FILES
    times, rows, notes = _from_bag(path, topic, joints) if bag else _from_table(path, joints)
    times, first = np.unique(times - times.min(), return_index=True)
    rows = rows[first]
    if len(times) < 2:
        raise InputError(f"{path} has only one moment. Record a whole cycle.")
    if times[-1] > LONGEST_CYCLE:
        raise InputError(
            f"{path} lasts {times[-1]:.4g} s, and the limit is {LONGEST_CYCLE:.0f} s. Cut it to "
            "one cycle; or, if its times are not in seconds, name the column as in 'time (ms)'."
        )
    for joint, values in zip(joints, rows.T, strict=True):
        for n in (values.argmin(), values.argmax()):
            if problem := out_of_range(joint, values[n], PAST_A_LIMIT):
                raise InputError(f"{path}: at {times[n]:.4g} s, {problem}")
        if not joint.sliding and np.isinf(joint.upper):  # drivers report it within one turn
            wraps = np.abs(np.diff(values)) > 1.5 * np.pi
            values[1:] -= 2 * np.pi * np.cumsum(wraps * np.round(np.diff(values) / (2 * np.pi)))
        values[:] = values.clip(joint.lower, joint.upper)
        # Over a tenth of a second at least, as stamps come in bursts.
        speeds = np.abs(np.diff(values)) / np.maximum(np.diff(times), 0.1)
        if speeds.max() > IMPOSSIBLE * joint.max_speed:
            raise InputError(
                f"{path}: at {times[speeds.argmax()]:.4g} s, '{joint.name}' moves at "
                f"{speeds.max():.3g} a second, and its limit is {joint.max_speed:.3g}. Give "
                f"radians and seconds, or name the column as in '{joint.name} (deg)'."
            )
    return Trajectory(times, rows, tuple(notes))


def _from_table(path: Path, joints: tuple[Joint, ...]) -> Samples:
    table = read_table(path, lambda name: bool(_TIME.fullmatch(_split(name)[0])))
    names, scales = zip(*map(_split, table.names), strict=True)
    wanted = ", ".join(joint.name for joint in joints)
    clock = next((n for n, name in enumerate(names) if _TIME.fullmatch(name)), None)
    if clock is None:
        raise InputError(f"{path} has no column 'time'. Name its columns: time, {wanted}.")
    named = [_column(joint.name, names) for joint in joints]
    columns, notes = [n for n in named if n is not None], list(table.notes)
    if not columns:
        columns = _numbered(names, clock, len(joints))
        taken = ", ".join(table.names[n] for n in columns)
        notes.append(f"{path.name}: the columns {taken} are taken for {wanted}.")
    if len(columns) != len(joints):
        missing = joints[named.index(None)].name
        raise InputError(f"{path} has no column '{missing}'. Name its columns: time, {wanted}.")
    columns = [clock, *columns]
    values = np.column_stack(table.numbers(columns)) * [scales[n] for n in columns]
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise table.complain(columns[column], row, ". Give every joint a value in every row.")
    for row in np.flatnonzero(np.diff(values[:, 0]) < 0)[:1]:
        raise table.complain(clock, row + 1, ", which is before the row above. Sort the rows.")
    again = (np.diff(values[:, 0]) == 0) & (np.abs(np.diff(values, axis=0)).max(axis=1) > 0.01)
    for row in np.flatnonzero(again)[:1]:
        raise table.complain(clock, row + 1, " again, in another posture. Give finer times.")
    return values[:, 0], values[:, 1:], notes


def _split(heading: str) -> tuple[str, float]:
    """A column's name without its unit, and what turns that into an SI unit."""
    match = _UNIT.fullmatch(fold(heading).lstrip("#%"))
    name, bracketed, suffixed = match.groups("") if match else (heading, "", "")
    if bracketed.isdigit():
        return f"{name}_{bracketed}", 1.0
    return name, _SCALES.get(bracketed or suffixed, 1.0)


def _column(joint: str, names: tuple[str, ...]) -> int | None:
    """Loggers put a topic before a joint's name, and 'position' before or after it."""
    stem = re.escape(fold(joint).removesuffix("_joint"))
    pattern = rf"(.*/|(pos|position|q)[._])?{stem}(_joint)?([._/](pos|position))?"
    exact = [n for n, name in enumerate(names) if name == fold(joint)]
    return next(iter(exact or [n for n, s in enumerate(names) if re.fullmatch(pattern, s)]), None)


def _numbered(names: tuple[str, ...], clock: int, count: int) -> list[int]:
    """Columns such as q1 or UR's actual_q_0; or all but the time, if they are as many."""
    for stem in ("actual_q", "target_q", "q", "j", "a", "joint", "position", "pos"):
        numbers = {n: re.fullmatch(rf"{stem}_?(\d+)", name) for n, name in enumerate(names)}
        found = sorted((int(match[1]), n) for n, match in numbers.items() if match)
        if len(found) == count:
            return [n for _, n in found]
    return [n for n, name in enumerate(names) if name and n != clock]


def _from_bag(path: Path, topic: str | None, joints: tuple[Joint, ...]) -> Samples:
    from rosbags.rosbag2 import Reader
    from rosbags.typesys import Stores, get_typestore

    store, names = get_typestore(Stores.LATEST), [joint.name for joint in joints]
    stamped: list[tuple[int, int]] = []
    rows: list[list[float]] = []
    latest: dict[str, float] = {}
    try:
        with Reader(path) as reader:
            for _, received, raw in reader.messages(_connections(path, reader, topic)):
                message: Any = store.deserialize_cdr(raw, JOINT_STATE)
                # A gripper or a rail may publish its own joints on the same topic.
                given = dict(zip(message.name, message.position.tolist(), strict=False))
                latest |= given
                if not given.keys().isdisjoint(names) and all(name in latest for name in names):
                    stamp = message.header.stamp
                    stamped.append((stamp.sec * 10**9 + stamp.nanosec, received))
                    rows.append([latest[name] for name in names])
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - rosbags passes on those of zstd, struct and SQLite
        raise InputError(f"{path} cannot be read: {describe(error)}. Give a ROS 2 bag.") from None
    if not rows:
        missing = next(name for name in names if name not in latest)
        raise InputError(
            f"{path} has no position of '{missing}', only of: {', '.join(latest) or 'nothing'}. "
            "Give the file of the robot that was recorded, or choose another 'topic'."
        )
    if not np.isfinite(rows).all():
        raise InputError(f"{path} has positions that are no numbers. Record it again.")
    own, arrived = np.array(stamped).T
    times = own if np.ptp(own) else arrived  # some publishers leave the header empty
    return (times - times.min()) / 1e9, np.array(rows), []


def _connections(path: Path, reader: Any, topic: str | None) -> list[Any]:
    found = [c for c in reader.connections if c.msgtype == JOINT_STATE]
    topics = sorted({connection.topic for connection in found})
    if not topics:
        raise InputError(f"{path} has no topic of the type {JOINT_STATE}. Record /joint_states.")
    chosen = "/" + (topic or (topics[0] if len(topics) == 1 else "joint_states")).lstrip("/")
    found = [connection for connection in found if "/" + connection.topic.lstrip("/") == chosen]
    if not found:
        remedy = (
            suggest(chosen, topics) if topic else f"Set 'topic' to one of: {', '.join(topics)}."
        )
        raise InputError(f"{path} has no joint states on '{chosen}'. {remedy}")
    if sum(connection.msgcount for connection in found) > MAX_SAMPLES:
        raise InputError(f"{path} has over {MAX_SAMPLES:,} joint states. Cut it to one cycle.")
    return found
