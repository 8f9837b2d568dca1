"""What a real camera does to a perfect frame: blur, noise, poor depth, lost and late frames."""

import math
from collections import deque

import cv2
import numpy as np

from cobot_test.subjects.cell.conditions import FURTHEST, Conditions
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.simulator import Frame

HOLES_ACROSS = 32  # a hole in the depth image is this share of its width


class Lens:
    """For one episode. The same frame in gives the same frame out, unless there is noise."""

    def __init__(self, camera: Camera, conditions: Conditions, seed: int) -> None:
        self._conditions = conditions
        # A stream each, so that turning one effect on does not change another.
        self._noise = np.random.default_rng(seed)
        self._drops = np.random.default_rng([seed, 1])
        self._holes = _holes(camera, conditions.depth_holes, np.random.default_rng([seed, 2]))
        late = math.ceil(conditions.camera_delay * camera.rate - 1e-9)
        self._on_the_way: deque[Frame] = deque(maxlen=late + 1)
        self._perfect: Frame | None = None
        limited = conditions.depth_min > 0 or conditions.depth_max < FURTHEST
        self._unsure = limited or self._holes is not None

    def deliver(self, frame: Frame) -> Frame | None:
        """What arrives when this frame is taken; None if it is lost. The first never is."""
        first, conditions = self._perfect is None, self._conditions
        if frame is not self._perfect:
            self._perfect, self._degraded = frame, self._degrade(frame)
        self._on_the_way.append(self._degraded)
        frame = self._on_the_way[0]
        if conditions.camera_noise:
            noise = self._noise.standard_normal(frame.colour.shape, np.float32)
            noisy = frame.colour + noise * (255 * conditions.camera_noise) + 0.5
            frame = Frame(np.clip(noisy, 0, 255).astype(np.uint8), frame.depth)
        lossy = conditions.dropped_frames and not first
        return None if lossy and self._drops.random() < conditions.dropped_frames else frame

    def _degrade(self, frame: Frame) -> Frame:
        (colour, depth), conditions = frame, self._conditions
        if conditions.camera_blur:
            colour = np.asarray(cv2.GaussianBlur(colour, (0, 0), conditions.camera_blur))
        if self._unsure:
            unread = (depth < conditions.depth_min) | (depth > conditions.depth_max)
            if self._holes is not None:
                unread |= self._holes
            depth = np.where(unread, np.float32("nan"), depth)
        return Frame(colour, depth)


def _holes(camera: Camera, share: float, rng: np.random.Generator) -> np.ndarray | None:
    """Patches that stay where they are, as those of a dirty window or a shiny surface do."""
    if not share:
        return None
    side = max(camera.width // HOLES_ACROSS, 1)
    patches = rng.random((-(-camera.height // side), -(-camera.width // side))) < share
    return patches.repeat(side, axis=0).repeat(side, axis=1)[: camera.height, : camera.width]
