"""What a real camera does to a perfect picture."""

from functools import lru_cache

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour, Depth

HOLES_ACROSS = 32  # a hole in the depth image is this share of its width
GAMMA = 2.2
MOST_SMEARS = 12  # the copies of a picture that make up its motion blur
GRAZING = 0.1  # a surface that the projector sees this much narrower gives no depth


class Grain:
    """Gaussian noise. Each picture takes a random stretch of one long draw, which is fast."""

    def __init__(self, shape: tuple[int, ...], deviation: float, rng: np.random.Generator) -> None:
        self._shape, self._size, self._rng = shape, int(np.prod(shape)), rng
        self._pool = _normals(2 * self._size) * np.float32(deviation)

    def draw(self) -> NDArray[np.float32]:
        return self._pool[self._stretch()].reshape(self._shape)

    def _stretch(self) -> slice:
        start = self._rng.integers(self._size)
        return slice(start, start + self._size)


class ColourGrain(Grain):
    """`deviation` is in grey levels. Saturating sums of bytes are much faster than floats."""

    def __init__(self, shape: tuple[int, ...], deviation: float, rng: np.random.Generator) -> None:
        super().__init__(shape, deviation, rng)
        self._up, self._down = (
            np.clip(way * self._pool + 0.5, 0, 255).astype(np.uint8) for way in (1, -1)
        )

    def add(self, colour: Colour) -> Colour:
        stretch = self._stretch()
        up, down = (pool[stretch].reshape(self._shape) for pool in (self._up, self._down))
        return np.asarray(cv2.subtract(cv2.add(colour, up), down))


@lru_cache(maxsize=4)
def _normals(count: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(count, np.float32)


def blurred(colour: Colour, pixels: float) -> Colour:
    return np.asarray(cv2.GaussianBlur(colour, (0, 0), pixels))


def exposed(colour: Colour, stops: float) -> Colour:
    """Each stop doubles the light, which the picture holds with the usual gamma."""
    return np.asarray(cv2.convertScaleAbs(colour, alpha=2 ** (stops / GAMMA)))


def veil(width: int, height: int, glare: float, at: tuple[float, float]) -> Colour:
    """The light that a lamp scatters in the lens: a white core, and a haze over everything."""
    across, down = np.arange(width) - at[0] * width, np.arange(height)[:, None] - at[1] * height
    square = (across**2 + down**2) / (0.2 * max(width, height)) ** 2
    share = np.minimum(glare * (0.15 + 1.5 / (1 + square)), 1)
    return np.repeat((255 * share + 0.5).astype(np.uint8)[..., None], 3, axis=2)


def veiled(colour: Colour, haze: Colour) -> Colour:
    return np.asarray(cv2.add(cv2.multiply(colour, ~haze, scale=1 / 255), haze))


def smeared(colour: Colour, before: Colour, share: float) -> Colour:
    """Motion blur, for a shutter that was open for a share of the time since the picture `before`.

    The motion is the optical flow between the two, so this serves every simulator's pictures.
    """
    left, top, width, height = cv2.boundingRect(_grey(cv2.absdiff(colour, before)))
    if not width:
        return colour
    part = np.s_[max(top - 32, 0) : top + height + 32, max(left - 32, 0) : left + width + 32]
    now = colour[part]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(0 if min(now.shape[:2]) < 64 else 1)
    flow = finder.calc(_grey(now), _grey(before[part]), None)  # type: ignore[call-overload]
    count = int(np.clip(share * cv2.norm(flow, cv2.NORM_INF) + 1, 2, MOST_SMEARS))
    grid = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in now.shape[1::-1])))
    total = np.zeros(now.shape, np.float32)
    for moment in (np.arange(count) + 0.5) / count - 0.5:
        places = cv2.scaleAdd(flow, moment * share, grid)
        copy = cv2.remap(now, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        cv2.accumulate(copy, total)
    result = colour.copy()
    result[part] = cv2.convertScaleAbs(total, alpha=1 / count)
    return result


def _grey(colour: NDArray) -> NDArray:
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


def patches(width: int, height: int, share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Holes that stay where they are, as those of a dirty window or a shiny surface do."""
    side = max(width // HOLES_ACROSS, 1)
    chosen = rng.random((-(-height // side), -(-width // side))) < share
    return chosen.repeat(side, axis=0).repeat(side, axis=1)[:height, :width]


@njit(cache=True, error_model="numpy")
def unmatched(depth: Depth, disparity_at_1m: float) -> NDArray[np.bool_]:
    """The pixels that a projector to the right of the lens cannot see, or only grazes.

    They lie in a band to the left of every near thing, and along the image's left edge.
    """
    hidden = np.empty(depth.shape, np.bool_)
    for y in range(depth.shape[0]):
        leftmost = np.inf  # of the columns at which the projector sees what lies further right
        for x in range(depth.shape[1] - 1, -1, -1):
            there = x - disparity_at_1m / depth[y, x]
            hidden[y, x] = (there < -0.5) | (leftmost < there + GRAZING)
            leftmost = there if there < leftmost else leftmost
    return hidden
