"""From a stack's detections to capsules in the world. It needs no ROS."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import CannotRunError
from cobot_test.core.settings import fold
from cobot_test.models.decoding import Sighting
from cobot_test.ros.stack.answer_topic import AnswerTopic
from cobot_test.ros.stack.signals import value_at
from cobot_test.ros.stack.transforms import Transforms, matrix_of
from cobot_test.ros.topics import Outputs
from cobot_test.world.poses import compose
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.signals import CameraReading, Detections, Reading
from cobot_test.world.systems.placing import MOST_COLUMNS, DepthPlacer, on_the_floor
from cobot_test.world.systems.system import Installation, SystemFaultError

PEOPLE = ("person", "people", "human", "pedestrian", "worker", "operator")
NUMBERS = ("0", "1")  # of the person, in COCO's two numberings
FRAMES_KEPT = 16  # of each camera, for boxes that come late
_SOLID_MARKERS, _LIST_MARKERS = (1, 2, 3), (4, 5, 6, 7, 8)  # Marker.type
_MESH_MARKER = 10
_SCORES = ("score", "confidence", "probability")

Box = tuple[str, Array, Array]  # a frame, a pose in it, and the size along that pose's axes


class People:
    """The newest detections of one topic, from each sensor. For one episode."""

    def __init__(
        self,
        answer: AnswerTopic,
        installation: Installation,
        outputs: Mapping[str, Outputs],
        transforms: Transforms,
    ) -> None:
        self._answer, self._installation, self._transforms = answer, installation, transforms
        self._sensor_at = {frame: name for name, its in outputs.items() for frame in its.frames}
        self._cameras = {n: s for n, s in installation.sensors.items() if isinstance(s, Camera)}
        self._frames = {name: deque[CameraReading](maxlen=FRAMES_KEPT) for name in self._cameras}
        self._placers: dict[str, DepthPlacer] = {}
        self.newest: dict[str, Detections] = {}
        self.ignored: set[str] = set()

    def note(self, new: Mapping[str, Reading]) -> None:
        for name, reading in new.items():
            if self._answer.type == "Detection2DArray" and isinstance(reading, CameraReading):
                self._frames[name].append(reading)

    def take(self, message: Any, seen_at: float) -> None:
        frame = _frame(message, "")
        sensor = self._answer.sensor or self._sensor_at.get(frame, "")
        if self._answer.type == "Detection2DArray":
            capsules = self._from_image(message, sensor, frame, seen_at)
        else:
            boxes = self._boxes(message, frame)
            capsules = np.array([self._upright(*box, seen_at) for box in boxes]).reshape(-1, 7)
        if not np.isfinite(capsules).all():
            raise SystemFaultError(f"sent a position on {self._answer.topic} that is no number")
        # What names no sensor speaks for them all.
        others = {name: found for name, found in self.newest.items() if name and sensor}
        self.newest = others | {sensor: Detections(seen_at, capsules)}

    def _boxes(self, message: Any, frame: str) -> Iterator[Box]:
        answer, unsized = self._answer, np.zeros(3)
        if answer.field is not None:
            listed, _, path = answer.field.partition("[]")
            for item in filter(self._is_person, value_at(message, listed, answer.topic)):
                steps = path.split(".")  # the frame may be named anywhere on the way
                way = [value_at(item, ".".join(steps[:n]), answer.topic) for n in range(len(steps))]
                own = next(filter(None, (_frame(part, "") for part in reversed(way))), frame)
                yield own, _at(value_at(item, path, answer.topic)), unsized
        elif answer.type == "PoseArray":
            yield from ((frame, _at(pose.position), unsized) for pose in message.poses)
        elif answer.type == "Detection3DArray":
            for item in filter(self._is_person, message.detections):
                size, centre = _xyz(item.bbox.size), item.bbox.center
                if not (size.any() or _xyz(centre.position).any()) and item.results:
                    centre = item.results[0].pose.pose
                yield _frame(item, frame), matrix_of(centre.position, centre.orientation), size
        else:
            for marker in (marker for marker in message.markers if marker.action == 0):
                pose = matrix_of(marker.pose.position, marker.pose.orientation)
                if marker.type in _SOLID_MARKERS:
                    yield _frame(marker, ""), pose, _xyz(marker.scale)
                elif marker.type == _MESH_MARKER:
                    yield _frame(marker, ""), pose, unsized
                for point in marker.points if marker.type in _LIST_MARKERS else ():
                    yield _frame(marker, ""), compose(pose, _at(point)), unsized

    def _upright(self, frame: str, pose: Array, size: Array, time: float) -> list[float]:
        """A capsule from the floor, which is no smaller than the answer's own."""
        if (placed := self._transforms.pose(frame, time)) is None:
            raise SystemFaultError(
                f"gave people in the frame '{frame}', which TF does not join to 'world'"
            )
        pose = compose(placed, pose)
        half, (x, y, z) = np.abs(pose[:, :3]) @ np.abs(size) / 2, pose[:, 3]
        radius = max(self._answer.radius, *half[:2])
        return [x, y, 0.0, x, y, max(max(self._answer.height, z + half[2]) - radius, 0.0), radius]

    def _from_image(self, message: Any, name: str, frame: str, time: float) -> Array:
        """Boxes are placed as the reference perception places its own: by depth, or by feet."""
        name = name or (next(iter(self._cameras)) if len(self._cameras) == 1 else "")
        boxes = [item.bbox for item in message.detections if self._is_person(item)]
        if not boxes:
            return np.empty((0, 7))
        if name not in self._cameras:
            raise SystemFaultError(
                f"gave boxes in the frame '{frame}', which is no camera's; copy the image's "
                "header, or give the answer a 'sensor'"
            )
        camera, frames = self._cameras[name], self._frames[name]
        reading = min(frames, key=lambda reading: abs(reading.stamp - time))
        middles = np.array([(box.center.position.x, box.center.position.y) for box in boxes])
        halves = np.array([(box.size_x, box.size_y) for box in boxes]) / 2
        corners = np.hstack([middles - halves, middles + halves])
        if not np.isfinite(corners).all():
            return np.full((1, 7), np.nan)
        if reading.depth is None:
            people = [Sighting(tuple(box), 1.0) for box in corners.tolist()]
            return on_the_floor(people, camera, reading.pose)
        if name not in self._placers:
            self._placers[name] = DepthPlacer(name, camera, self._installation)
        cell = math.ceil(camera.width / MOST_COLUMNS)
        rows, columns = max(camera.height // cell, 1), camera.width // cell
        mask = np.zeros((rows, columns), np.float32)
        shares = np.clip(corners / ([camera.width, camera.height] * 2), 0, 1)
        for left, top, right, bottom in shares * ([columns, rows] * 2):
            mask[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = 1
        arm = self._installation.arm.capsules(self._transforms.posture(reading.stamp))
        return self._placers[name].place(mask, 0.5, reading.depth, reading.pose, arm)

    def _is_person(self, item: Any) -> bool:
        """With no `classes`, so is a detection whose class is 0 or 1, or is not given."""
        guesses = [result.hypothesis for result in getattr(item, "results", ())]
        best = max(guesses, key=lambda guess: guess.score, default=item)
        names = [getattr(best, key, "") for key in ("class_name", "label", "class_id")]
        labels = [fold(name) for name in names if name != ""]
        if classes := self._answer.classes:
            wanted = not set(labels).isdisjoint(map(fold, classes))
        else:
            wanted = not labels or labels[0] in PEOPLE + NUMBERS
            self.ignored.update([] if wanted else labels[:1])
        return wanted and (not self._answer.threshold or self._is_sure(best))

    def _is_sure(self, guess: Any) -> bool:
        score = next((getattr(guess, key) for key in _SCORES if hasattr(guess, key)), None)
        if score is None or score > 1:
            raise CannotRunError(
                f"a detection on {self._answer.topic} has no score from 0 to 1 to compare with the "
                "answer's 'threshold'. Remove that key, and drop weak detections inside the stack."
            )
        return bool(score >= self._answer.threshold)


def _frame(message: Any, otherwise: str) -> str:
    return getattr(getattr(message, "header", message), "frame_id", "").lstrip("/") or otherwise


def _xyz(point: Any) -> Array:
    return np.array([value_at(point, axis, "a person's position") for axis in "xyz"], float)


def _at(point: Any) -> Array:
    return np.column_stack([np.eye(3), _xyz(point)])
