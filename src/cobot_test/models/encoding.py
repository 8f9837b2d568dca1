"""From a camera frame to a model's input."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import SettingError
from cobot_test.models.resizing import Placement, place, resized
from cobot_test.models.runtimes import Port
from cobot_test.models.settings import ModelInput

_CONVERSIONS = {"bgr": cv2.COLOR_RGB2BGR, "grey": cv2.COLOR_RGB2GRAY}


class Encoder:
    """Checks a declaration against the model's input, and then applies it to frames.

    Attributes:
        size: the input's width and height; None if it takes frames as they come.
        gain, offset: for each of the model's channels, its value is ``gain * x + offset``, where
            x is the frame's in 0..1.
    """

    def __init__(self, ports: Sequence[Port], declared: ModelInput) -> None:
        port = only_image(ports)
        self.resize, self._interpolation = declared.resize, declared.interpolation
        self.channels = declared.channels
        self.channels_first = _is_channels_first(port, declared)
        self.size = _size(port.shape[2:] if self.channels_first else port.shape[1:3], declared)
        black, white = declared.range or _default_range(port)
        mean, std = np.array(declared.mean, np.float32), np.array(declared.std, np.float32)
        self.gain, self.offset = (white - black) / std, (black - mean) / std
        levels = np.arange(256, dtype=np.float32)[:, None, None] * np.float32(1 / 255)
        self._table = _stored(levels * self.gain + self.offset, port)

    def placement(self, colour: Colour) -> Placement:
        return place((colour.shape[1], colour.shape[0]), self.size, self.resize)

    def __call__(self, colour: Colour) -> NDArray[Any]:
        """A batch of one."""
        image = resized(colour, self.placement(colour), self._interpolation)
        if self.channels in _CONVERSIONS:
            image = cv2.cvtColor(image, _CONVERSIONS[self.channels])
        image = image.reshape(*image.shape[:2], -1)
        if self._table.dtype in (np.float32, np.uint8, np.int8):  # many times faster than indexing
            image = cv2.LUT(image, self._table).reshape(image.shape)
        else:
            image = self._table[image, 0, np.arange(self._table.shape[2])]
        return np.ascontiguousarray(image.transpose(2, 0, 1) if self.channels_first else image)[
            None
        ]


def only_image(ports: Sequence[Port]) -> Port:
    shapes = [list(port.shape) for port in ports]
    if len(ports) != 1 or len(shapes[0]) != 4 or shapes[0][0] not in (1, None):
        raise SettingError(
            ("system", "model"),
            f"it has inputs of shapes {shapes}. It must take one batch of one image.",
        )
    return ports[0]


def _refusal(key: str, message: str) -> SettingError:
    return SettingError(("system", "model_input", key), message)


def _is_channels_first(port: Port, declared: ModelInput) -> bool:
    axes = {"nhwc": port.shape[3], "nchw": port.shape[1]}
    shape = f"the model's input has the shape {list(port.shape)}"
    if declared.layout != "auto":
        if axes[declared.layout] not in (declared.depth, None):
            remedy = "Change the layout, or the channels."
            raise _refusal("layout", f"{shape}: no {declared.layout} {declared.channels}. {remedy}")
        return declared.layout == "nchw"
    fitting = [layout for layout, depth in axes.items() if depth == declared.depth]
    if not fitting and None not in axes.values():
        remedy = "It must take three channels, or one with 'grey'."
        raise _refusal("channels", f"{shape}, with no room for {declared.channels}. {remedy}")
    if len(fitting) != 1:
        raise _refusal("layout", f"{shape}, which leaves it open. Write nhwc or nchw.")
    return fitting == ["nchw"]


def _size(shape: Sequence[int | None], declared: ModelInput) -> tuple[int, int] | None:
    height, width = shape
    for key, fixed in (("width", width), ("height", height)):
        if fixed and getattr(declared, key) not in (None, fixed):
            raise _refusal(key, f"the model's is {fixed}. Remove width and height.")
    width, height = width or declared.width, height or declared.height
    if width and height:
        return width, height
    if width or height:
        raise _refusal("width", "the model fixes only one side. Give both width and height.")
    return None


def _default_range(port: Port) -> tuple[float, float]:
    if port.dtype.kind == "f":
        return 0.0, 1.0
    if not port.scale:
        return 0.0, 255.0
    limits = np.iinfo(port.dtype)
    low, high = (port.scale * (end - port.zero) for end in (limits.min, limits.max))
    symmetric = port.dtype == np.int16  # TFLite's 16-bit zero point is always 0
    if not (0.5 < high < 1.5 and (symmetric or abs(low) < 0.1)):
        raise _refusal(
            "range",
            f"the model is quantised for values from {low:.3g} to {high:.3g}, so the default of "
            "0 to 1 is unlikely. Write [black, white], as in its training.",
        )
    return 0.0, 1.0


def _stored(values: NDArray[np.float32], port: Port) -> NDArray[Any]:
    if port.dtype.kind == "f":
        return values.astype(port.dtype)
    limits = np.iinfo(port.dtype)
    stored = np.rint(values / port.scale + port.zero if port.scale else values)
    if not port.scale and (stored.min() < limits.min or stored.max() > limits.max):
        remedy = f"Write [black, white] within {limits.min} to {limits.max}."
        raise _refusal("range", f"the model takes {port.dtype}, which cannot hold it. {remedy}")
    return np.clip(stored, limits.min, limits.max).astype(port.dtype)
