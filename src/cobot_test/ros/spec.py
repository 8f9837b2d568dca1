"""The ``subject.system`` section for a user's own ROS 2 nodes. Reading it needs no ROS."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from cobot_test.core.errors import InputError, SettingError, suggest
from cobot_test.core.settings import BadKeyError, Number, Positive, Settings, fold
from cobot_test.ros import messages
from cobot_test.ros.domain import require_ros
from cobot_test.usercode.command import Words, hash_files, named_files, with_full_paths
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.systems.pacing import PacedSpec
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.stop_settings import StopSettings
from cobot_test.world.systems.system import System

# Each type of answer, with its package and the role of a stack that gives it.
ANSWERS = {
    "Bool": ("std_msgs", "guard"),
    "Float32": ("std_msgs", "guard"),
    "Float64": ("std_msgs", "guard"),
    "JointState": ("sensor_msgs", "driver"),
    "JointTrajectory": ("trajectory_msgs", "driver"),
    "PoseArray": ("geometry_msgs", "perception"),
}
_SOURCE_SUFFIXES = (".py", ".xml", ".yaml", ".yml")


def _full_name(name: str) -> str:
    full = f"/{name.strip().removeprefix('/')}"
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", full, re.ASCII):
        raise ValueError(f"'{name}' is no ROS name. Write one such as /camera/image_raw.")
    return full


Name = Annotated[str, AfterValidator(_full_name)]


class Topics(Settings):
    """Where the cell publishes."""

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


class Answer(Settings):
    """What the stack publishes.

    Attributes:
        stop_when: for a Bool, the value that stops the arm.
        range: for a number, the values that mean standstill and full speed.
        radius, height: for a PoseArray, of the upright capsule that stands for each person.
    """

    topic: Name
    type: str
    stop_when: bool | None = None
    range: tuple[Number, Number] | None = None
    radius: Positive = 0.3
    height: Positive = 1.8

    @field_validator("type")
    @classmethod
    def _spell_type(cls, given: str) -> str:
        names = {name.lower(): name for name in ANSWERS}
        short = fold(given).replace("_", "").rpartition("/")[2]
        if short not in names:
            raise ValueError(f"'{given}' is no type of answer. {suggest(short, ANSWERS)}")
        return names[short]

    @model_validator(mode="after")
    def _check_meaning(self) -> Self:
        """Neither has a default: a wrong guess would turn every stop into a go."""
        for key, needed, example in (
            ("stop_when", self.type == "Bool", "true if true stops the arm, or else false"),
            ("range", self.type.startswith("Float"), "[standstill, full speed], such as [0, 100]"),
        ):
            if needed and getattr(self, key) is None:
                raise BadKeyError((key,), f"a {self.type} needs this key. Write {example}.")
            if not needed and getattr(self, key) is not None:
                raise BadKeyError((key,), f"it means nothing for a {self.type}. Remove it.")
        if self.range and self.range[0] == self.range[1]:
            raise BadKeyError(("range",), "its ends are equal. Write [standstill, full speed].")
        return self

    @property
    def full_type(self) -> str:
        return f"{ANSWERS[self.type][0]}/msg/{self.type}"


class RosSpec(PacedSpec):
    """A stack of the user's own nodes. `docs/ros-stack.md` describes each key."""

    kind: str = "ros"
    command: Words | None = None
    launch: Words | None = None
    version: str = Field("", coerce_numbers_to_str=True)
    answer: Answer
    topics: Topics = Topics()
    depth_encoding: Literal["32fc1", "16uc1"] = "32fc1"
    reset: str = "restart"
    start_timeout: Positive = 60.0
    answer_timeout: Positive = 10.0
    perception: str | None = None
    model: str | None = None
    stop: StopSettings = StopSettings()

    @model_validator(mode="before")
    @classmethod
    def _take_role_from_answer(cls, data: Any) -> Any:
        """A perception alone is completed by the reference controller, which makes it a guard."""
        if not isinstance(data, dict):
            return data
        keys = {fold(key): key for key in data}
        try:
            answer = Answer.model_validate(data[keys["answer"]])
        except (KeyError, ValueError):
            return {k: v for k, v in data.items() if fold(k) != "role"}  # the field will complain
        key, meant = keys.get("role", "role"), ANSWERS[answer.type][1]
        role = "driver" if meant == "driver" else "guard"
        if fold(data.get(key, role)) not in (meant, role):
            remedy = f"Write '{meant}', or change answer.type."
            raise BadKeyError((key,), f"a {data[key]} does not answer with {answer.type}. {remedy}")
        return {**data, key: role}

    @field_validator("reset")
    @classmethod
    def _spell_reset(cls, given: str) -> str:
        if fold(given) == "restart":
            return "restart"
        if not given.startswith("/"):
            raise ValueError(f"found '{given}'. Write 'restart', or a service such as /reset.")
        return _full_name(given)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if (self.command is None) == (self.launch is None):
            raise BadKeyError(("command",), "give exactly one of 'command' and 'launch'.")
        if self.perception is not None and self.answer.type == "PoseArray":
            raise BadKeyError(("perception",), "the stack is the perception. Remove this key.")
        if self.model is not None and self.perception is None:
            raise BadKeyError(("model",), "nothing would use it. Add 'perception: cnn'.")
        seen = {self.answer.topic: "answer.topic", messages.CLOCK: "the clock"}
        for key, topic in self.topics:
            if key == "people" and self.perception is None:
                continue
            if topic in seen:
                raise BadKeyError(("topics", key), f"{topic} is also {seen[topic]}. Change one.")
            seen[topic] = f"topics.{key}"
        return self

    def reference(self) -> ReferenceSpec | None:
        """The spec of the perception that feeds a stack which is only a controller."""
        if self.perception is None:
            return None
        return ReferenceSpec(perception=self.perception, model=self.model)

    @field_validator("perception")
    @classmethod
    def _spell_perception(cls, name: str | None) -> str | None:
        return None if name is None else ReferenceSpec._spell_perception(name)

    def verify(self, user_files: UserFiles) -> None:
        key, words = ("command", self.command) if self.command else ("launch", self.launch or ())
        # What is launched, or run by an interpreter, lies here unless a package is named first.
        script = words[1:2] if re.fullmatch(r"python[\d.]*", Path(words[0]).name) else words[:1]
        for word in script:
            if word.endswith(_SOURCE_SUFFIXES) and (key == "launch" or word != words[0]):
                try:
                    user_files.find(word)
                except InputError as error:
                    raise SettingError(("system", key), str(error)) from None
        if reference := self.reference():
            reference.verify(user_files)

    def fingerprint(self, user_files: UserFiles) -> dict[str, str]:
        """Files that the command names, and the modules beside them that they import."""
        hashes = hash_files(named_files(self.command or self.launch or (), user_files))
        reference = self.reference()
        return hashes | (reference.fingerprint(user_files) if reference else {})

    def program(self, user_files: UserFiles) -> list[str]:
        """The words that start the stack, with the user's files as full paths."""
        words = with_full_paths(self.command or self.launch or (), user_files)
        return words if self.command else ["ros2", "launch", *words]

    def build(self, user_files: UserFiles, shortcuts: bool) -> System:
        require_ros("a system of the kind 'ros'")
        from cobot_test.ros.stack import private_stack

        return private_stack(self, user_files, shortcuts)
