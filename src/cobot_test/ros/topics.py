"""The topics and frames under which each sensor appears. No ROS is needed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cobot_test.core.errors import SettingError, suggest
from cobot_test.core.settings import PresetSettings, Settings
from cobot_test.ros import messages
from cobot_test.world.paper_scene import CAMERA
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Scanner

# Each kind of stream, with its type. A sensor's streams are published in this order.
STREAM_TYPES = {
    "colour_info": "sensor_msgs/msg/CameraInfo",
    "depth_info": "sensor_msgs/msg/CameraInfo",
    "points": "sensor_msgs/msg/PointCloud2",
    "depth_compressed": "sensor_msgs/msg/CompressedImage",
    "depth": "sensor_msgs/msg/Image",
    "colour_compressed": "sensor_msgs/msg/CompressedImage",
    "colour": "sensor_msgs/msg/Image",
    "scan": "sensor_msgs/msg/LaserScan",
    "beams": "sensor_msgs/msg/Joy",
    "blocked": "std_msgs/msg/Bool",
}
_PLAIN = {
    "colour": ["/{}/color/image_raw"],
    "depth": ["/{}/depth/image_raw"],
    "points": ["/{}/depth/points"],
    "scan": ["/{}/scan"],
    "beams": ["/{}/beams"],
    "blocked": ["/{}/blocked"],
}
_REALSENSE = {
    "colour": ["/camera/{}/color/image_raw"],
    "depth": ["/camera/{}/aligned_depth_to_color/image_raw", "/camera/{}/depth/image_rect_raw"],
    "points": ["/camera/{}/depth/color/points"],
}


def full_name(name: str) -> str:
    full = f"/{name.strip().removeprefix('/')}"
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", full, re.ASCII):
        raise ValueError(f"'{name}' is no ROS name. Write one such as /camera/image_raw.")
    return full


Name = Annotated[str, AfterValidator(full_name)]


class Topics(PresetSettings):
    """Where the cell publishes. The images are those of its first camera."""

    PRESET_KEYS = ("colour", "depth", "camera_info", "points")
    SPELT_OUT = ("joint_states", "people", "goal", "goal_joints", "speed", "start")

    colour: Name = messages.COLOUR
    depth: Name = messages.DEPTH
    camera_info: Name = messages.CAMERA_INFO
    points: Name = messages.POINTS
    joint_states: Name = messages.JOINTS
    people: Name = "/people"
    goal: Name = "/task/goal"
    goal_joints: Name = "/task/goal_joints"
    speed: Name = "/task/speed"
    start: Name = "/task/start"

    def by_key(self) -> dict[str, str]:
        return self.model_dump(exclude={"overrule"})


class SensorTopics(Settings):
    """One sensor's names, where they are not those of its `preset`."""

    preset: Literal["plain", "realsense"] = "plain"
    frame: Annotated[str, Field(pattern=r"^[^/\s]\S*$")] | None = None
    depth_encoding: Literal["preset", "32fc1", "16uc1"] = "preset"
    colour: Name | None = None
    colour_info: Name | None = None
    depth: Name | None = None
    depth_info: Name | None = None
    points: Name | None = None
    scan: Name | None = None
    beams: Name | None = None
    blocked: Name | None = None


class Wiring(PresetSettings):
    """How the cell shows itself.

    Attributes:
        depth_encoding: metres as ``32FC1``, or millimetres as ``16UC1``.
        robot_state: with ``theirs``, the stack publishes the arm's TF and ``/robot_description``.
    """

    PRESET_KEYS = ("depth_encoding",)
    SPELT_OUT = ("command", "launch")  # of a stack, which has only one of them

    topics: Topics = Topics()
    sensors: dict[str, SensorTopics] = Field(default_factory=dict)
    depth_encoding: Literal["32fc1", "16uc1"] = "32fc1"
    robot_state: Literal["ours", "theirs"] = "ours"


@dataclass(frozen=True)
class Outputs:
    """One sensor's. `topics` gives each topic's kind of stream, in the order of publishing.

    `frames` are its optical or scanning frame and then others at the same pose. `body` is a frame
    there with x forward and z up.
    """

    topics: dict[str, str]
    frames: tuple[str, ...]
    body: str | None
    millimetres: bool

    def topic(self, kind: str) -> str | None:
        return next((topic for topic, its in self.topics.items() if its == kind), None)


def outputs_of(sensors: Mapping[str, Sensor], wiring: Wiring) -> dict[str, Outputs]:
    """Cameras come first. The first of them is also on the topics of ``wiring.topics``."""
    for name in wiring.sensors:
        if name not in sensors:
            problem = f"the cell has no such sensor. {suggest(name, sensors)}"
            raise SettingError(("system", "sensors", name), problem)
    cameras = [name for name, sensor in sensors.items() if isinstance(sensor, Camera)]
    words, outputs, taken = _words(sensors), {}, dict[str, str]()
    for name in dict.fromkeys([*cameras, *sensors]):
        own = wiring.sensors.get(name, SensorTopics())
        kinds = _kinds(sensors[name])
        given = {k: topic for k in STREAM_TYPES if (topic := getattr(own, k, None))}
        wrong = [kind for kind in given if kind not in kinds]
        if wrong or (own.preset != "plain" and name not in cameras):
            key = ("system", "sensors", name, *(wrong or ["preset"])[:1])
            raise SettingError(key, "this sensor has no such stream. Remove the key.")
        older = _older(wiring, name in wiring.sensors) if [name] == cameras[:1] else {}
        if name == CAMERA:
            given, older = older | given, {}
        elif CAMERA in words.values():  # those names belong to another sensor
            older = _older(wiring, True) if older else {}
        topics = _topics(words[name], own.preset, kinds, given, older)
        for topic in topics:
            if taken.setdefault(topic, name) != name:
                problem = f"{topic} is also a topic of '{taken[topic]}'. Change one."
                raise SettingError(("system", "sensors", name), problem)
        realsense = own.preset == "realsense"
        frames = [f"{words[name]}_{'optical_frame' if name in cameras else 'frame'}"]
        if realsense:
            frames = [f"{words[name]}_{stream}_optical_frame" for stream in ("color", "depth")]
        if own.frame:
            frames = [own.frame]
        if older.get("colour") == messages.COLOUR:
            frames.append(messages.CAMERA_FRAME)
        encoding: str = own.depth_encoding
        if encoding == "preset":
            by_preset = realsense and "depth_encoding" not in wiring.overrule
            encoding = "16uc1" if by_preset else wiring.depth_encoding
        body = f"{words[name]}_link" if realsense else None
        outputs[name] = Outputs(topics, tuple(dict.fromkeys(frames)), body, encoding == "16uc1")
    return outputs


def _kinds(sensor: Sensor) -> list[str]:
    if not isinstance(sensor, Camera):
        return ["scan"] if isinstance(sensor, Scanner) else ["beams", "blocked"]
    colour = ["colour", "colour_info", "colour_compressed"] * (sensor.streams != "depth")
    depth = ["depth", "depth_info", "depth_compressed", "points"] * (sensor.streams != "colour")
    return colour + depth


def _older(wiring: Wiring, only_changed: bool) -> dict[str, str]:
    keys = {"colour": "colour", "depth": "depth", "colour_info": "camera_info", "points": "points"}
    return {
        kind: getattr(wiring.topics, key)
        for kind, key in keys.items()
        if key in wiring.topics.chosen() or not only_changed
    }


def _topics(
    word: str, preset: str, kinds: list[str], given: dict[str, str], also: dict[str, str]
) -> dict[str, str]:
    """As with image_transport, a calibration lies beside its image and a compressed form below."""
    patterns = _REALSENSE if preset == "realsense" else _PLAIN
    names = {kind: [pattern.format(word) for pattern in each] for kind, each in patterns.items()}
    names |= {kind: [topic] for kind, topic in given.items()}
    for image, suffix in (("colour", "compressed"), ("depth", "compressedDepth")):
        images = [*names[image], *([also[image]] if image in also else [])]
        names.setdefault(f"{image}_info", [f"{t.rpartition('/')[0]}/camera_info" for t in images])
        names[f"{image}_compressed"] = [f"{topic}/{suffix}" for topic in images]
    return {
        topic: kind
        for kind in STREAM_TYPES
        if kind in kinds
        for topic in (*names[kind], *([also[kind]] if kind in also else []))
    }


def _words(sensors: Mapping[str, Sensor]) -> dict[str, str]:
    """Each sensor's name in the letters that ROS allows."""
    words: dict[str, str] = {}
    for number, name in enumerate(sensors):
        word = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        word = word if word[:1].isalpha() else f"sensor_{word or number}"
        words[name] = f"{word}_{number}" if word in words.values() else word
    return words
