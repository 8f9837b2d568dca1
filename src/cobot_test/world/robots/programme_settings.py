"""The ``robot.programme`` section."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cobot_test.core.errors import suggest
from cobot_test.core.settings import BadKeyError, NonNegative, Number, Positive, Settings, fold
from cobot_test.world.scene.solid import Block
from cobot_test.world.values import Extent, Point, Rgb

MAX_STEPS = 500
LONGEST_CYCLE = 3600.0  # s
USUAL_SPEEDS = {"joints": 1.0, "at": 0.25}  # rad/s and m/s
KINDS = ("joints", "at", "wait", "grip", "release", "open", "close")
_ONLY_FOR = {
    "speed": ("joints", "at"),
    "blend": ("joints", "at"),
    "rpy": ("at",),
    "pointing": ("at",),
}

Seconds = Annotated[NonNegative, Field(le=LONGEST_CYCLE)]


class Step(Settings):
    """It has one of the first seven keys.

    Attributes:
        joints: a move on which all joints start and arrive together, in radians or metres.
        at: a straight line of the tool's point to this place in the world.
        wait, grip, release: seconds for which the arm stands still.
        open, close: the name of a door, for which the arm waits.
        speed: of the leading joint, or of the tool on its line.
        blend: the arm passes on to the next move without a stop, from this many metres before.
        rpy: the tool's roll, pitch and yaw in the world on arrival, in degrees.
        pointing: only the direction of the tool's z on arrival.
    """

    joints: Annotated[tuple[Number, ...], Field(max_length=100)] | None = None
    at: Point | None = None
    wait: Seconds | None = None
    grip: Seconds | None = None
    release: Seconds | None = None
    open: str | None = None
    close: str | None = None
    speed: Annotated[Positive, Field(ge=1e-4)] | None = None
    blend: NonNegative | None = None
    rpy: tuple[Number, Number, Number] | None = None
    pointing: Literal["down", "any"] | tuple[Number, Number, Number] | None = None

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, data: Any) -> Any:
        """A feature can drive only a key that has a value."""
        if isinstance(data, str) and fold(data) in ("grip", "release"):
            return {fold(data): 0.0}
        if not isinstance(data, dict):
            return data
        given = {fold(key) for key, value in data.items() if value is not None}
        for kind in USUAL_SPEEDS.keys() & given:
            usual = {"speed": USUAL_SPEEDS[kind], "blend": 0.0}
            missing = {key: value for key, value in usual.items() if key not in given}
            data = {key: value for key, value in data.items() if fold(key) not in missing} | missing
        return data

    @field_validator("grip", "release", mode="before")
    @classmethod
    def _at_once(cls, value: Any) -> Any:
        return 0.0 if value is True else value

    @field_validator("pointing", mode="before")
    @classmethod
    def _spell_pointing(cls, value: Any) -> Any:
        if isinstance(value, str) and fold(value) not in ("down", "any"):
            remedy = suggest(value, ("down", "any"))
            raise ValueError(f"'{value}' is not known. {remedy} Or give a direction: [1, 0, 0].")
        return fold(value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        kinds = [kind for kind in KINDS if getattr(self, kind) is not None]
        if not kinds:
            raise ValueError(f"this step does nothing. Give it one of: {', '.join(KINDS)}.")
        if len(kinds) > 1:
            raise BadKeyError((kinds[1],), f"this step has '{kinds[0]}' too. Make them two steps.")
        for key, allowed in _ONLY_FOR.items():
            if getattr(self, key) is not None and kinds[0] not in allowed:
                steps = " or ".join(f"'{kind}'" for kind in allowed)
                raise BadKeyError((key,), f"only a step with {steps} has this key. Remove it.")
        if self.rpy is not None and self.pointing is not None:
            raise BadKeyError(("pointing",), "'rpy' already says how the tool points. Keep one.")
        if isinstance(self.pointing, tuple) and not any(self.pointing):
            raise BadKeyError(("pointing",), "this is no direction. Write one such as [1, 0, 0].")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def moves(self) -> bool:
        return self.kind in USUAL_SPEEDS


class Part(Settings):
    """What the tool carries, centred on its point. `mass` is in kg."""

    size: tuple[Extent, Extent, Extent] = (0.1, 0.1, 0.1)
    colour: Rgb = (0.72, 0.5, 0.25)
    mass: NonNegative = 0.5

    @property
    def block(self) -> Block:
        return Block("part", (0.0, 0.0, 0.0), self.size, self.colour)

    @property
    def radius(self) -> float:
        """Of the sphere round it."""
        return math.hypot(*self.size) / 2


class Programme(Settings):
    """Its `steps`, or a recorded joint trajectory in a CSV `file` or a rosbag2 folder.

    Attributes:
        repeat: the arm returns to its first place and begins again.
        part: without steps that grip it, it is carried all the time.
        topic: the bag's, if it has several with joint states.
    """

    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()
    repeat: bool = True
    part: Part | None = None
    file: str | None = None
    topic: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is not None and self.steps:
            raise BadKeyError(("file",), "the programme has 'steps' too. Keep one of the two.")
        if self.topic is not None and self.file is None:
            raise BadKeyError(("topic",), "it is about a bag. Add 'file', or remove it.")
        if self.file is None and not any(step.moves for step in self.steps):
            remedy = "Add a step with 'joints' or 'at', or name a recording in 'file'."
            raise ValueError(f"nothing says where the arm is. {remedy}")
        return self

    @property
    def carried(self) -> Part | None:
        grips = any(step.kind in ("grip", "release") for step in self.steps)
        return self.part or (Part() if grips else None)
