"""The cell's values to and from dicts shaped like the messages in ``msg/``. No ROS is needed.

Live topics and bags both use these. Numbers stay 64-bit, so nothing is lost on the way. The
``read_`` functions take a dict, or a message object of any library.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.world.loop.calls import capsules_of
from cobot_test.world.paper_scene import BOX, PERSON
from cobot_test.world.people.body import Pose
from cobot_test.world.poses import pose_of
from cobot_test.world.robots.work import ArmState, Progress
from cobot_test.world.safety.snapshot import Answer, Snapshot
from cobot_test.world.signals import Detections
from cobot_test.world.workplace import Truth

Fields = dict[str, Any]

EPISODE = "/cobot_test/episode"
GROUND_TRUTH = "/cobot_test/ground_truth"
SAFETY_ZONE = "/cobot_test/safety_zone"
DETECTIONS = "/cobot_test/detections"
VERDICT = "/cobot_test/verdict"
WORLD = "/cobot_test/world"
READINGS = "/cobot_test/readings"
TYPES = {
    EPISODE: "cobot_test/msg/Scenario",
    GROUND_TRUTH: "cobot_test/msg/Detections",
    SAFETY_ZONE: "cobot_test/msg/SafetyZone",
    DETECTIONS: "cobot_test/msg/Detections",
    VERDICT: "cobot_test/msg/Verdict",
    WORLD: "cobot_test/msg/World",
    READINGS: "cobot_test/msg/Readings",
}


def definitions() -> dict[str, str]:
    """The text of each of our messages, by the name of its type."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "interfaces"
    folder = installed if installed.is_dir() else package.parents[1] / "msg"
    return {f"cobot_test/msg/{p.stem}": p.read_text() for p in sorted(folder.glob("*.msg"))}


def scenario(
    episode: int, start: Fields, content: Scenario, seed: int, record: bool = False
) -> Fields:
    """`start` is a ``builtin_interfaces/Time``."""
    return {
        "episode": episode,
        "start": start,
        "seed": seed,
        "content": json.dumps({"features": dict(content.features), "payload": content.payload}),
        "record": record,
    }


def read_scenario(message: Any) -> Scenario:
    return Scenario.from_key(_get(message, "content"))


def detections(header: Fields, found: Detections | None) -> Fields:
    return {
        "header": header,
        "valid": found is not None,
        "seen_at": 0.0 if found is None else float(found.stamp),
        "capsules": _flat(None if found is None else found.capsules),
    }


def read_detections(message: Any) -> Detections | None:
    if not _get(message, "valid"):
        return None
    return Detections(_get(message, "seen_at"), _capsules(message, "capsules"))


def ground_truth(header: Fields, snapshot: Snapshot) -> Fields:
    return detections(header, Detections(snapshot.time, capsules_of(snapshot.truth.people)))


def safety_zone(header: Fields, snapshot: Snapshot, sizes: Array) -> Fields:
    """`sizes` are those of the oracle's ``Reading``."""
    arm, box, answer = snapshot.truth.arm, snapshot.truth.poses.get(BOX), snapshot.answer
    return {
        "header": header,
        "time": float(snapshot.time),
        "arm": _flat(arm.capsules),
        "speeds": _flat(arm.speeds),
        "sizes": _flat(sizes),
        "joint_positions": _flat(arm.joint_positions),
        "joint_velocities": _flat(arm.joint_velocities),
        "box": _flat(None if box is None else box[:, 3]),
        "due": bool(snapshot.progress.due),
        "delivered_by": snapshot.ended_by,
        "answered": answer is not None,
        "stop": bool(answer and answer.stop),
        "shows_detections": answer is not None and answer.detections is not None,
        "detections": _flat(None if answer is None else answer.detections),
        "fault": snapshot.fault,
    }


def world(header: Fields, snapshot: Snapshot) -> Fields:
    (_, people, poses), progress = snapshot.truth, snapshot.progress
    return {
        "header": header,
        "people": list(people),
        "capsules": np.array([len(pose.capsules) for pose in people.values()], np.uint32),
        "things": list(poses),
        "poses": _flat(np.array(list(poses.values()))),
        "dwelling": bool(progress.dwelling),
        "carrying": bool(progress.carrying),
        "finished": bool(progress.finished),
        "cycles": float(progress.cycles),
        "step": int(progress.step),
        "doors": list(progress.openings),
        "openings": _flat(np.array(list(progress.openings.values()))),
    }


def read_snapshot(zone: Any, truth: Any, world: Any = None) -> Snapshot:
    """What the monitor observes, from the messages of one tick.

    Without `world`, as in a bag of release 0.1, there is the race's one person and its box.
    """
    joints = _array(zone, "joint_positions"), _array(zone, "joint_velocities")
    arm = ArmState(*joints, _capsules(zone, "arm"), _array(zone, "speeds"))
    capsules, progress = _capsules(truth, "capsules"), Progress(_get(zone, "due"))
    people, poses = {PERSON: Pose(capsules)}, {}
    if world is not None:
        each = np.split(capsules, np.cumsum(_get(world, "capsules"), dtype=int))
        people = dict(zip(_get(world, "people"), map(Pose, each), strict=False))
        matrices = _array(world, "poses").reshape(-1, 3, 4)
        poses = dict(zip(_get(world, "things"), matrices, strict=True))
        openings = zip(_get(world, "doors"), _array(world, "openings").tolist(), strict=True)
        plain = {k: _get(world, k) for k in ("dwelling", "carrying", "cycles", "finished", "step")}
        progress = progress._replace(**plain, openings=dict(openings))
    elif len(box := _array(zone, "box")):
        poses = {BOX: pose_of(box)}
    shown = _capsules(zone, "detections") if _get(zone, "shows_detections") else None
    return Snapshot(
        time=_get(zone, "time"),
        truth=Truth(arm, people, poses),
        progress=progress,
        ended_by=_get(zone, "delivered_by"),
        answer=Answer(_get(zone, "stop"), shown) if _get(zone, "answered") else None,
        fault=_get(zone, "fault"),
    )


def verdict(header: Fields, episode: int, outcome: Outcome) -> Fields:
    return {
        "header": header,
        "episode": episode,
        "verdict": str(outcome.verdict),
        "margin": math.nan if outcome.margin is None else outcome.margin,
        "measures": json.dumps(dict(outcome.measures)),
        "reason": outcome.reason,
        "mechanism": outcome.mechanism,
        "vacuous": outcome.vacuous,
        "wall_clock": outcome.wall_clock,
    }


def read_outcome(message: Any) -> Outcome:
    margin = _get(message, "margin")
    return Outcome(
        _get(message, "verdict"),
        None if math.isnan(margin) else margin,
        json.loads(_get(message, "measures")),
        **{name: _get(message, name) for name in ("reason", "mechanism", "vacuous", "wall_clock")},
    )


def _get(message: Any, name: str) -> Any:
    return message[name] if isinstance(message, Mapping) else getattr(message, name)


def _flat(values: Array | None) -> Array:
    return np.empty(0) if values is None else np.ascontiguousarray(values, dtype=float).ravel()


def _array(message: Any, name: str) -> Array:
    return np.array(_get(message, name), dtype=float)


def _capsules(message: Any, name: str) -> Array:
    return _array(message, name).reshape(-1, 7)
