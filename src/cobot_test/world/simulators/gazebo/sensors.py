"""Our sensors as Gazebo's devices, and what those deliver as our readings."""

import math
from typing import Any, Protocol
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.sensing.beams import HOUSING
from cobot_test.world.sensors.camera import FURTHEST, Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, Reading, ScanReading
from cobot_test.world.simulators.gazebo.elements import add, fill, place
from cobot_test.world.simulators.gazebo.meshes import LINEAR

NEAR = 0.02  # m
MOST_MAGNIFIED = 3  # a wide lens is drawn on no more than this many times its longer side
SMOOTH = 0.02  # the share by which depth may differ within a pixel that shows one surface
# The angles between rays. Gazebo draws more finely for more rays, up to a limit.
WIDEST, FINEST = math.radians(0.501), math.radians(90 / 1024)
_FROM_OPTICAL = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0]])  # Gazebo's looks along x


class Device(Protocol):
    def add_to(self, link: Element, name: str, pose: Array) -> list[str]:
        """Adds its sensors, and gives the topics of their data."""

    def reading(self, data: list[bytes], pose: Array, backdrop: Vector) -> Reading:
        """`backdrop` is the colour of what is not there."""


def device_for(sensor: Sensor) -> Device:
    if isinstance(sensor, Camera):
        return RgbdCamera(sensor)
    return Lidar(sensor) if isinstance(sensor, Scanner) else LidarPair(sensor)


def too_fine(sensor: Sensor) -> dict[str, str]:
    """The keys that ask for beams nearer together than Gazebo's lidar can tell apart."""
    if isinstance(sensor, Scanner):
        most = 1 + int(math.radians(sensor.fov) / FINEST)
        if sensor.beams > most:
            return {"beams": f"Its lidar tells no more than {most} beams apart here. Give fewer."}
    if isinstance(sensor, Curtain):
        least = math.ceil(1000 * FINEST * sensor.length / 2) / 1000
        if sensor.spacing < least:
            return {"spacing": f"Its lidar's rays lie further apart. Give {least:g} or more."}
    return {}


class RgbdCamera:
    """Gazebo draws a centred pinhole's view, from which any other lens takes its pixels."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._focal = camera, float(camera.matrix.diagonal()[:2].max())
        self._size = np.array([camera.width, camera.height])
        self._map = None
        if camera.camera_matrix or camera.lens:
            rays = camera.optical_rays[..., :2]
            reach = np.nanmax(np.abs(rays), axis=(0, 1))
            self._focal = min(self._focal, MOST_MAGNIFIED * self._size.max() / 2 / reach.max())
            # Of the parity that puts our pixels' centres nearest to Gazebo's.
            odd = np.round(2 * camera.matrix[:2, 2] + 1).astype(int) % 2
            self._size = 2 * np.ceil(self._focal * reach).astype(int) + 2 + odd
            pixels = self._focal * rays + (self._size - 1) / 2
            self._map = np.nan_to_num(pixels, nan=-9).astype(np.float32)

    def add_to(self, link: Element, name: str, pose: Array) -> list[str]:
        sensor = add(link, "sensor", name=name, type="rgbd_camera")
        place(sensor, compose(pose, _FROM_OPTICAL))
        fill(sensor, topic=name)
        lens, (width, height) = add(sensor, "camera"), self._size
        across = 2 * math.atan(width / 2 / self._focal)
        fill(lens, horizontal_fov=across)
        fill(add(lens, "image"), width=width, height=height, anti_aliasing=0)
        fill(add(lens, "clip"), near=NEAR, far=FURTHEST)
        return [f"/{name}/image", f"/{name}/depth_image"]

    def reading(self, data: list[bytes], pose: Array, backdrop: Vector) -> CameraReading:
        shape, streams = self._size[::-1], self._camera.streams
        colour: Any = LINEAR[np.frombuffer(data[0], np.uint8)].reshape(*shape, 3)
        depth = np.frombuffer(data[1], np.float32).reshape(shape)
        colour[depth == np.inf] = np.round(255 * np.clip(backdrop, 0, 1))
        if self._map is not None:
            colour = cv2.remap(colour, self._map, None, cv2.INTER_LINEAR)
            nearest = cv2.remap(depth, self._map, None, cv2.INTER_NEAREST, borderValue=math.nan)
            # The inverse of depth is linear across a plane. Across an edge nothing is blended.
            with np.errstate(divide="ignore", invalid="ignore"):
                blended = 1 / cv2.remap(1 / depth, self._map, None, cv2.INTER_LINEAR)
                depth = np.where(np.abs(blended / nearest - 1) < SMOOTH, blended, nearest)
        depth = np.where(np.isfinite(depth), depth, np.float32(np.nan))
        return CameraReading(
            0.0,
            None if streams == "depth" else colour,
            None if streams == "colour" else depth,
            pose,
        )


class Lidar:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner, angles = scanner, scanner.angles
        self._every = math.ceil((angles[1] - angles[0]) / WIDEST)

    def add_to(self, link: Element, name: str, pose: Array) -> list[str]:
        angles = self._scanner.angles
        rays = np.linspace(angles[0], angles[-1], (len(angles) - 1) * self._every + 1)
        return [_add_lidar(link, name, pose, rays, self._scanner.range)]

    def reading(self, data: list[bytes], pose: Array, backdrop: Vector) -> ScanReading:
        ranges = np.frombuffer(data[0])[:: self._every]
        # Gazebo gives minus infinity for what is too near, and that is no free beam.
        return ScanReading(0.0, np.maximum(ranges, NEAR), self._scanner.angles, pose)


class LidarPair:
    """A curtain, as a fan of rays from the middle of each post.

    A beam is broken if an echo comes from its height. A thing that both fans see only behind
    others breaks none, but then those others do.
    """

    def __init__(self, curtain: Curtain) -> None:
        self._curtain = curtain
        self._middle, half = sum(curtain.heights) / 2, np.ptp(curtain.heights) / 2
        widest = math.atan2(half + curtain.spacing, HOUSING)
        self._step = min(max(curtain.spacing / curtain.length, FINEST), WIDEST)
        self._angles = np.linspace(-widest, widest, 1 + math.ceil(2 * widest / self._step))
        self._range = math.hypot(curtain.length, half) + HOUSING

    def add_to(self, link: Element, name: str, pose: Array) -> list[str]:
        inset = HOUSING - NEAR
        ends = (
            pose_of((inset, self._middle, 0)),
            pose_of((self._curtain.length - inset, self._middle, 0), (0, math.pi, 0)),
        )
        return [
            _add_lidar(link, f"{name}_{n}", compose(pose, end), self._angles, self._range)
            for n, end in enumerate(ends)
        ]

    def reading(self, data: list[bytes], pose: Array, backdrop: Vector) -> CurtainReading:
        curtain, ranges = self._curtain, np.maximum([np.frombuffer(fan) for fan in data], NEAR)
        along = HOUSING - NEAR + ranges * np.cos(self._angles)
        echoes = (along >= HOUSING - NEAR / 2) & (along <= curtain.length - HOUSING)
        ranges, angles = ranges[echoes], np.broadcast_to(self._angles, ranges.shape)[echoes]
        heights = self._middle + ranges * np.sin(angles)
        between = np.minimum(ranges * self._step / np.cos(angles) / 2, curtain.spacing / 2)
        return CurtainReading(
            0.0, (np.abs(heights - curtain.levels[:, None]) <= between).any(axis=1)
        )


def _add_lidar(link: Element, name: str, pose: Array, rays: Array, reach: float) -> str:
    sensor = add(link, "sensor", name=name, type="gpu_lidar")
    place(sensor, pose)
    fill(sensor, topic=name)
    lidar = add(sensor, "lidar")
    fill(
        add(add(lidar, "scan"), "horizontal"),
        samples=len(rays),
        min_angle=rays[0],
        max_angle=rays[-1],
    )
    fill(add(lidar, "range"), min=NEAR, max=reach)
    return f"/{name}"
