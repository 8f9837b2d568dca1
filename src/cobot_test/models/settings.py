"""What a campaign declares about a model: what it takes, what it gives, and what it knows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cobot_test.core.settings import BadKeyError, Count, Number, Positive, Settings, Whole

PROFILE_SUFFIX = ".training.json"  # follows the name of the model whose training data it describes
DISTANCE = "training_distance"  # the measure: that of an episode's least familiar frame

Index = Annotated[Whole, Field(ge=0)]
Pixels = Annotated[Count, Field(le=4096)]
Tensor = Index | str


class ModelInput(Settings):
    """How a frame becomes the model's input.

    Attributes:
        layout: `auto` reads it from the input's shape.
        range: the values of black and white, before any quantisation. By default 0 and 1, or 0
            and 255 for plain integers.
        mean, std: for each of the model's channels, applied after `range`.
        width, height: for a model that leaves them open; by default the camera's.
    """

    layout: Literal["auto", "nhwc", "nchw"] = "auto"
    channels: Literal["rgb", "bgr", "grey"] = "rgb"
    range: tuple[Number, Number] | None = None
    mean: tuple[Number, ...] = (0.0,)
    std: tuple[Positive, ...] = (1.0,)
    width: Pixels | None = None
    height: Pixels | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise BadKeyError(("range",), "it must rise. Write [black, white], such as [-1, 1].")
        for key in ("mean", "std"):
            if len(getattr(self, key)) not in (1, self.depth):
                raise BadKeyError((key,), f"give one number, or one per channel ({self.depth}).")
        if (self.width is None) != (self.height is None):
            missing = "width" if self.width is None else "height"
            raise BadKeyError((missing,), "give both width and height, or neither.")
        return self

    @property
    def depth(self) -> int:
        return 1 if self.channels == "grey" else 3


class ModelOutput(Settings):
    """How the model's output becomes the probability of a person in each cell of a grid.

    Attributes:
        meaning: a grid of `probabilities`, `logits` or class `labels`; or rows of `boxes` (four
            coordinates, a score, perhaps a class) or of `class_boxes` (a score for each class).
        person: the number of that class, wherever there are classes.
        layout: whether classes, or a box's numbers, come last. `auto` takes the input's layout
            for a grid, and `channels_last` for boxes.
        tensor: which output, by position or name, if there are several.
        scores, classes: the outputs that hold these, where `tensor` holds only coordinates.
        activation: what turns a box's scores into probabilities, if they are logits.
        coordinates, units: the order of a box's numbers, in the input's pixels or shares of it.
    """

    meaning: Literal["probabilities", "logits", "labels", "boxes", "class_boxes"] = "probabilities"
    person: Index | None = None
    layout: Literal["auto", "channels_last", "channels_first"] = "auto"
    tensor: Tensor | None = None
    scores: Tensor | None = None
    classes: Tensor | None = None
    activation: Literal["sigmoid", "softmax"] | None = None
    coordinates: Literal["xyxy", "yxyx", "xywh", "cxcywh"] | None = None
    units: Literal["pixels", "shares"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Boxes have no defaults: with a wrong guess they would still look like boxes."""
        choices = {"coordinates": "xyxy, yxyx, xywh or cxcywh", "units": "pixels or shares"}
        for key, words in choices.items():
            if self.boxed and getattr(self, key) is None:
                raise BadKeyError((key,), f"boxes need this key. Write {words}.")
        unused = {"boxes": (), "class_boxes": ("classes",)}
        for key in unused.get(self.meaning, ("scores", "classes", "activation", *choices)):
            if getattr(self, key) is not None:
                raise BadKeyError((key,), f"it means nothing for {self.meaning}. Remove it.")
        if self.activation == "softmax" and self.meaning == "boxes":
            raise BadKeyError(("activation",), "a box has one score here. Write sigmoid.")
        if self.classes is not None and self.scores is None:
            raise BadKeyError(("scores",), "with 'classes', name the output of the scores too.")
        return self

    @property
    def boxed(self) -> bool:
        return self.meaning in ("boxes", "class_boxes")


class DriftSettings(Settings):
    """Warning of, or stopping on, frames that are unlike the training data.

    Attributes:
        warn_above: the distance beyond which a scenario is counted in the summary's warning.
        stop_above: the distance beyond which the arm stops; by default it never does.
        training: the profile of the training data; by default the one beside the model.
    """

    warn_above: Positive | None = None
    stop_above: Positive | None = None
    training: str | None = None

    @property
    def limit(self) -> float | None:
        """The distance that counts as unfamiliar; None if frames are not watched."""
        return min(filter(None, (self.warn_above, self.stop_above)), default=None)
