"""What each kind of sensor's faults do to its readings during one episode."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobot_test.core.arrays import Colour, Depth
from cobot_test.world.sensors import image_faults
from cobot_test.world.sensors.camera import FURTHEST, Camera
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, ScanReading

# Each fault has a random stream of its own, so that turning one on does not change another.
Streams = Callable[[str], np.random.Generator]


@dataclass(frozen=True)
class CameraConditions:
    """Faults that every camera has, on top of its own.

    Unlike a camera's own `delay`, `camera_delay` does not show in the stamps.
    """

    camera_noise: float = 0.0
    camera_blur: float = 0.0
    camera_delay: float = 0.0
    dropped_frames: float = 0.0
    depth_min: float = 0.0
    depth_max: float = FURTHEST
    depth_holes: float = 0.0

    @classmethod
    def of(cls, conditions: object) -> "CameraConditions":
        """From anything that has attributes of these names."""
        return cls(*(getattr(conditions, name) for name in cls.__dataclass_fields__))


class CameraFaults:
    """The same arrays in give the same arrays out, unless there is noise.

    The `first` camera draws the conditions' noise afresh for every pixel. That is slower, and is
    what stored results were made with.
    """

    def __init__(
        self, camera: Camera, conditions: CameraConditions, streams: Streams, first: bool
    ) -> None:
        self._camera, self._conditions = camera, conditions
        size, shape = (camera.width, camera.height), (camera.height, camera.width)
        self._blur = math.hypot(camera.blur, conditions.camera_blur)
        self._veil = (
            image_faults.veil(*size, camera.glare, camera.glare_at) if camera.glare else None
        )
        self._near = max(camera.depth_min, conditions.depth_min)
        self._far = min(camera.depth_max, conditions.depth_max)
        shares = {"holes": camera.depth_holes, "depth_holes": conditions.depth_holes}
        self._holes = [
            image_faults.patches(*size, share, streams(name))
            for name, share in shares.items()
            if share
        ]
        self._fresh = streams("camera_noise") if first and conditions.camera_noise else None
        noise = math.hypot(camera.noise, 0.0 if first else conditions.camera_noise)
        self._grain = self._depth_grain = None
        if noise:
            self._grain = image_faults.ColourGrain((*shape, 3), 255 * noise, streams("noise"))
        if camera.depth_noise:
            self._depth_grain = image_faults.Grain(shape, camera.depth_noise, streams("depth"))
        late = math.ceil(conditions.camera_delay * camera.rate - 1e-9)
        self._on_the_way: deque[tuple[Colour | None, Depth | None]] = deque(maxlen=late + 1)
        self._before: CameraReading | None = None
        self._time, self._smeared = 0.0, False
        self._colour: Colour | None = None
        self._depth: Depth | None = None

    def apply(self, time: float, raw: CameraReading) -> CameraReading:
        before, camera = self._before, self._camera
        if before is None or raw.colour is not before.colour or self._smeared:
            self._colour = None if camera.streams == "depth" else self._degrade(time, raw.colour)
        if before is None or raw.depth is not before.depth:
            self._depth = None if camera.streams == "colour" else self._thin_out(raw.depth)
        self._before, self._time = raw, time
        self._on_the_way.append((self._colour, self._depth))
        colour, depth = self._on_the_way[0]
        if self._fresh is not None and colour is not None:
            noise = self._fresh.standard_normal(colour.shape, np.float32)
            noisy = colour + noise * (255 * self._conditions.camera_noise) + 0.5
            colour = np.clip(noisy, 0, 255).astype(np.uint8)
        if self._grain is not None and colour is not None:
            colour = self._grain.add(colour)
        if self._depth_grain is not None and depth is not None:
            depth = depth * np.maximum(1 + depth * self._depth_grain.draw(), np.float32(0.1))
        return CameraReading(time, colour, depth, raw.pose)

    def _degrade(self, time: float, sharp: Colour | None) -> Colour | None:
        if sharp is None:
            return None
        camera, colour = self._camera, sharp
        before = self._before.colour if self._before else None
        if camera.motion_blur and before is not None:
            colour = image_faults.smeared(sharp, before, camera.motion_blur / (time - self._time))
            self._smeared = colour is not sharp
        if self._blur:
            colour = image_faults.blurred(colour, self._blur)
        if self._veil is not None:
            colour = image_faults.veiled(colour, self._veil)
        if camera.exposure:
            colour = image_faults.exposed(colour, camera.exposure)
        return colour

    def _thin_out(self, depth: Depth | None) -> Depth | None:
        baseline = self._camera.depth_baseline
        if depth is None or not (self._near or self._far < FURTHEST or self._holes or baseline):
            return depth
        unread = (depth < self._near) | (depth > self._far)
        for holes in self._holes:
            unread |= holes
        if baseline:
            unread |= image_faults.unmatched(depth, baseline * self._camera.matrix[0, 0])
        return np.where(unread, np.float32("nan"), depth)


class ScannerFaults:
    def __init__(self, scanner: Scanner, streams: Streams) -> None:
        self._noise, self._rng = scanner.noise, streams("noise")

    def apply(self, time: float, raw: ScanReading) -> ScanReading:
        ranges = raw.ranges
        if self._noise:
            ranges = np.maximum(ranges + self._rng.normal(0, self._noise, len(ranges)), 0)
        return ScanReading(time, ranges, raw.angles, raw.pose)


class CurtainFaults:
    def __init__(self, curtain: Curtain, streams: Streams) -> None:
        self._noise, self._rng = curtain.noise, streams("noise")

    def apply(self, time: float, raw: CurtainReading) -> CurtainReading:
        blocked = raw.blocked
        if self._noise and self._rng.random() < self._noise:
            blocked = blocked.copy()
            blocked[self._rng.integers(len(blocked))] = True
        return CurtainReading(time, blocked)
