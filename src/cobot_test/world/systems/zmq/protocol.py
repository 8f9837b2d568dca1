"""The messages of `docs/zmq.md`: requests from our signals, and commands from replies."""

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cobot_test.core.errors import suggest
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.signals import (
    CameraReading,
    Command,
    Detections,
    DriveCommand,
    GuardCommand,
    Reading,
    ScanReading,
    Sensors,
)
from cobot_test.world.systems.commands import checked_command
from cobot_test.world.systems.system import Installation

PROTOCOL = 1
MAX_REPLY = 1 << 20  # bytes
MAX_TEXT = 500  # characters that are kept of a server's own words
COMMANDS = {"guard": ("scale",), "driver": ("velocities", "positions", "times")}
# Larger numbers mean nothing in a cell, and would overflow in the drives' arithmetic.
Bounded = Annotated[float, Field(ge=-1e6, le=1e6)]


class ReplyError(Exception):
    """A reply breaks the protocol. Its text completes "the server ..."."""


class Reply(BaseModel):
    """Strict, because "0" or false must never be read as a speed. null is the same as absent."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)

    episode: str | None = None
    error: str | None = None
    version: str | None = None
    scale: float | None = None
    velocities: list[Bounded] | None = None
    positions: list[Bounded] | list[list[Bounded]] | None = None
    times: list[Bounded] | None = None
    reason: str | None = None
    detections: list[Annotated[list[Bounded], Field(min_length=7, max_length=7)]] | None = None


def reset_request(
    installation: Installation, episode: str, role: str, mode: str, teach_in: bool = False
) -> list[bytes]:
    camera, robot = installation.camera, installation.robot
    header: dict[str, Any] = {
        "type": "reset",
        "protocol": PROTOCOL,
        "episode": episode,
        "role": role,
        "mode": mode,
        "seed": installation.seed,
        "camera": camera and _described(camera),
        "sensors": {name: _described(sensor) for name, sensor in installation.sensors.items()},
        "top_speed": installation.top_speed,
        "robot": {
            **_pick(robot, "position", "rpy", "tool"),
            "joints": [
                _pick(joint, "name", "position", "rpy", "axis", "max_speed")
                | _bounds(lower=joint.lower, upper=joint.upper)
                for joint in robot.joints
            ],
        },
        "zone": installation.zone.coefficients,
        "contact_limits": {
            region: _bounds(**limits._asdict())
            for region, limits in installation.contact_limits.items()
        },
    }
    images: list[np.ndarray] = []
    if teach_in:
        header["empty"] = _listed(installation.empty, images)
    return _message(header, images)


def step_request(sensors: Sensors, installation: Installation) -> list[bytes]:
    """It does not name the episode: a server that could copy that would prove nothing by it."""
    arm, speeds = installation.arm.motion(sensors.joint_positions, sensors.joint_velocities)
    images: list[np.ndarray] = [sensors.colour, sensors.depth]

    header = {
        "type": "step",
        "readings": _listed(sensors.readings, images),
        **_pick(sensors, "stamp", "joint_positions", "joint_velocities"),
        "arm": arm,
        "arm_speeds": speeds,
        "order": sensors.order and _pick(sensors.order, "start", "goal", "goal_joints", "speed"),
    }
    return _message(header, images)


def read_reply(frames: list[bytes], episode: str) -> Reply:
    """Raises ``ReplyError`` unless the reply is well formed and belongs to this episode."""
    if len(frames) != 1:
        raise ReplyError(f"replied with {len(frames)} frames, where one belongs")
    if len(frames[0]) > MAX_REPLY:
        raise ReplyError(f"replied with more than {MAX_REPLY} bytes")
    try:
        text = frames[0].decode("utf-8-sig").rstrip("\0")  # as a C string ends
        content = json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError):
        raise ReplyError(f"replied with {frames[0][:40]!r}, which is not JSON") from None
    if not isinstance(content, dict):
        raise ReplyError(f"replied with {_brief(text, 40)}, where a JSON object belongs")
    try:
        reply = Reply.model_validate(content)
    except ValidationError as error:
        raise ReplyError(_complaint(error)) from None
    if reply.error is None and reply.episode is None:
        raise ReplyError("left out 'episode'; every reply repeats that of the last reset")
    if reply.error is None and reply.episode != episode:
        raise ReplyError(
            "answered for another episode; it has not kept that of our reset, or another "
            "client has reset it since"
        )
    return reply


def command_of(reply: Reply, stamp: float, role: str, joints: int) -> Command | None:
    """None if the reply has no new command. Raises ``ReplyError`` if it cannot be obeyed."""
    given = {
        key: value
        for keys in COMMANDS.values()
        for key in keys
        if (value := getattr(reply, key)) is not None
    }
    if not given:
        return None
    if foreign := [key for key in given if key not in COMMANDS[role]]:
        raise ReplyError(f"replied with '{foreign[0]}', but subject.system.role is {role}")
    seen = None
    if reply.detections is not None:
        seen = Detections(stamp, np.array(reply.detections, dtype=float).reshape(-1, 7))
    kind = GuardCommand if role == "guard" else DriveCommand
    try:
        command = kind(stamp, **given, reason=_brief(reply.reason or ""), detections=seen)
        return checked_command(command, role, joints)
    except ValueError as error:
        raise ReplyError(f"replied with a bad command: {error}") from None


def reported(reply: Reply) -> str:
    """What a reply with an `error` says, to complete "the server ..."."""
    return f"reported an error: {_brief(reply.error or '')}"


def _listed(readings: Mapping[str, Reading], images: list[np.ndarray]) -> dict[str, Any]:
    """An image stands as the number of its frame, and is added to `images` if it is not there."""

    def frame_of(image: np.ndarray | None) -> int | None:
        if image is not None and not any(image is known for known in images):
            images.append(image)
        return next((place for place, known in enumerate(images, 1) if image is known), None)

    def listed(reading: Reading) -> dict[str, Any]:
        if isinstance(reading, CameraReading):
            frames = {"colour": frame_of(reading.colour), "depth": frame_of(reading.depth)}
            return _pick(reading, "stamp", "pose") | frames
        if isinstance(reading, ScanReading):
            ranges = [r if math.isfinite(r) else None for r in reading.ranges.tolist()]
            return _pick(reading, "stamp", "pose", "angles") | {"ranges": ranges}
        return _pick(reading, "stamp", "blocked")

    return {name: listed(reading) for name, reading in readings.items()}


def _message(header: dict[str, Any], images: list[np.ndarray]) -> list[bytes]:
    little_endian = (image.astype(image.dtype.newbyteorder("<"), copy=False) for image in images)
    return [_encode(header), *(image.tobytes() for image in little_endian)]


def _described(sensor: Sensor) -> dict[str, Any]:
    described = sensor.model_dump(mode="json", exclude=set(sensor.FAULTS))
    return described | _pick(sensor, "rotation", "matrix") if sensor.kind == "camera" else described


def _pick(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _bounds(**given: float) -> dict[str, float | None]:
    """JSON has no infinity."""
    return {name: bound if np.isfinite(bound) else None for name, bound in given.items()}


def _encode(header: dict[str, Any]) -> bytes:
    return json.dumps(header, default=lambda array: array.tolist(), allow_nan=False).encode()


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = {key.lower(): value for key, value in pairs}
    if len(content) < len(pairs):
        raise ReplyError("replied with the same key twice")
    return content


def _brief(text: str, length: int = MAX_TEXT) -> str:
    """One printable line; JSON can spell half a character, which no file could hold."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:length]).split())


def _complaint(error: ValidationError) -> str:
    problem = max(error.errors(), key=_depth)  # of the two shapes of `positions`, the likelier
    key = _brief(str(problem["loc"][0]), 40) if problem["loc"] else ""
    if key not in Reply.model_fields:
        return f"replied with the unknown key '{key}'. {suggest(key, Reply.model_fields)}"
    found = _brief(json.dumps(problem["input"]), 40)
    return f"replied with {found} in '{key}': {problem['msg'].replace('Input', 'it', 1)}"


def _depth(problem: Any) -> tuple[int, bool]:
    return len(problem["loc"]), not problem["type"].endswith("_type")
