"""Single frames of a recorded episode, each with its people and its circumstances."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cobot_test.core.arrays import Colour
from cobot_test.store.records import Row
from cobot_test.subjects.cell.labels import Labeller, Mask, resized
from cobot_test.world.geometry import gaps
from cobot_test.world.loop.trace import Trace
from cobot_test.world.safety.mechanisms import SEEN_WITHIN
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.signals import CameraReading

BEFORE_HAZARD = 3.0  # s before a hazard in which a frame could have prevented it
_EPSILON = 1e-9


class View(NamedTuple):
    """What a camera had last shown the system at a tick."""

    camera: str
    tick: int


@dataclass(frozen=True, eq=False)
class Shown:
    """A person of whom a frame shows something. Only the box round their mask is kept.

    `detected` says that the system had a detection on them, from whichever of its sensors.
    """

    name: str
    detected: bool
    shape: tuple[int, ...]
    corner: tuple[int, int]
    part: Mask

    @classmethod
    def of(cls, name: str, detected: bool, mask: Mask) -> "Shown":
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        part = mask[top : top + height, left : left + width].copy()
        return cls(name, detected, mask.shape, (top, left), part)

    @property
    def mask(self) -> Mask:
        (top, left), (height, width) = self.corner, self.part.shape
        mask = np.zeros(self.shape, np.bool_)
        mask[top : top + height, left : left + width] = self.part
        return mask

    @property
    def share(self) -> float:
        """Of the frame, that they fill."""
        return int(self.part.sum()) / math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Shot:
    """The circumstances of one frame.

    Attributes:
        row: the recorded test that it comes from.
        time, separation: seconds into the episode, and metres from the nearest person to the arm.
        critical: a hazard was about to begin, or had.
        detections, on_person: how many capsules the system reported, and how many of them touch
            a person. None for a system that shows none.
        original: the frame at its camera's own size, if that is not the first camera's. The masks
            of `people` have its size.
    """

    row: Row
    time: float
    separation: float
    critical: bool
    detections: int | None
    on_person: int | None
    camera: str
    people: tuple[Shown, ...]
    original: Colour | None


def choose_views(
    trace: Trace, count: int, rng: np.random.Generator, favour_hazards: bool
) -> list[View]:
    """A view that stays the same counts once. The last tick is never shown to the system."""
    distinct = {
        image: View(camera, tick)
        for camera in trace.workplace.sensors
        for tick in trace.action[:-1]
        if (image := trace.sensors.view(tick, camera)) is not None
    }
    listed = list(distinct.values())
    views = [listed[index] for index in rng.permutation(len(listed))]
    critical = [v for v in views if favour_hazards and _is_critical(trace, v.tick)][: count // 2]
    return list(dict.fromkeys([*critical, *views]))[:count]


def take_shot(
    trace: Trace, row: Row, view: View, delay: float, labeller: Labeller, size: tuple[int, int]
) -> tuple[Shot, Colour, Mask]:
    """With the frame at this `size`, and everyone's pixels. `delay` is the `camera_delay`."""
    sensors, look = trace.sensors[view.tick], trace.looks[view.tick]
    assert sensors is not None
    reading, camera = sensors.readings[view.camera], trace.workplace.sensors[view.camera]
    assert isinstance(reading, CameraReading)
    assert isinstance(camera, Camera)
    assert reading.colour is not None
    snapshot, judged = trace.moments[_drawn_at(camera, reading.stamp, delay, trace.rules.tick)]
    original, masks = reading.colour, labeller(trace.workplace, snapshot.truth, view.camera)
    everyone = np.any([np.zeros(original.shape[:2], np.bool_), *masks.values()], axis=0)
    colour, pixels = resized(original, everyone, size)
    truths = [snapshot.truth]
    if trace.workplace.paper:  # the race's frames all have one size, even if a feature varies it
        original, masks = colour, dict.fromkeys(masks, pixels)
    elif len(sensors.readings) > 1:  # the other sensors may have seen a later moment
        truths.append(trace.moments[view.tick].snapshot.truth)
    found = None if look is None else look.detections
    touching: dict[str, Mask] = {}
    if found is not None:
        for name, pose in (person for truth in truths for person in truth.people.items()):
            touching[name] = (gaps(found, pose.capsules) < SEEN_WITHIN) | touching.get(name, False)
    shot = Shot(
        row,
        snapshot.time,
        judged.separation,
        _is_critical(trace, view.tick),
        None if found is None else len(found),
        None if found is None else int(np.any([*touching.values()], axis=0).sum()),
        view.camera,
        tuple(Shown.of(n, bool(np.any(touching.get(n))), m) for n, m in masks.items() if m.any()),
        None if original is colour else original,
    )
    return shot, colour, pixels


def _drawn_at(camera: Camera, stamp: float, delay: float, tick: float) -> int:
    """The tick that a frame shows. A frozen or secretly late one has the stamp of a later one."""
    last_live = (math.ceil(camera.frozen_from * camera.rate - _EPSILON) - 1) / camera.rate
    taken = min(round(stamp / tick), math.ceil(last_live / tick - _EPSILON))
    late = math.ceil(delay * camera.rate - _EPSILON) / camera.rate
    return max(taken - round(late / tick), 0)


def _is_critical(trace: Trace, tick: int) -> bool:
    hazard = trace.hazard_time
    return hazard is not None and trace.moments[tick].snapshot.time >= hazard - BEFORE_HAZARD
