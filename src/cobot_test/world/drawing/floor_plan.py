"""A workplace from above: fixtures, ways, people, and what the sensors cover."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np
from PIL import Image, ImageDraw

from cobot_test.core.arrays import Array
from cobot_test.world.drawing.ink import BACKGROUND, BLUE, GREEN, INK, RED, VIOLET, Rgb, font
from cobot_test.world.scene.solid import Solid
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, Reading, ScanReading
from cobot_test.world.workplace import Truth, Workplace

CHEST = 1.2  # m; what cameras cover is drawn at this height
FLAT = 0.02  # m; a fixture that is no higher is floor
_FINER = 2  # it is drawn larger and then reduced, for smooth lines


class FloorPlan:
    """It takes in the `shown` places. Draw on it in turn, and take its `picture`."""

    def __init__(self, workplace: Workplace, size: tuple[int, int], shown: Array) -> None:
        self._workplace = workplace
        low, high = shown[:, :2].min(axis=0) - 0.7, shown[:, :2].max(axis=0) + 0.7
        self._extent, self._middle = _FINER * np.array(size), (low + high) / 2
        self._scale = float(np.min(self._extent / (high - low)))
        self.clear()

    def clear(self, to: Image.Image | None = None) -> None:
        """Begins again, on an empty floor or on an earlier `canvas`."""
        size = tuple(self._extent.tolist())
        self.canvas = to.copy() if to else Image.new("RGB", size, BACKGROUND)
        self._pen = ImageDraw.Draw(self.canvas, "RGBA")

    def picture(self) -> Image.Image:
        return self.canvas.reduce(_FINER)

    def camera_cover(self, readings: Mapping[str, Reading]) -> None:
        """Where a camera has a clear line to a person's chest. Each further one is darker."""
        pixels = np.stack(np.meshgrid(*map(np.arange, self._extent)), axis=-1)
        places = (pixels - self._extent / 2) / (self._scale, -self._scale) + self._middle
        points = np.dstack([places, np.full(places.shape[:2], CHEST)])
        for name, reading in readings.items():
            camera = self._workplace.sensors[name]
            if isinstance(camera, Camera) and isinstance(reading, CameraReading):
                covered = _in_view(camera, reading, points) * np.uint8(45)
                self.canvas.paste(GREEN, mask=Image.fromarray(covered))

    def fixtures(self, poses: Mapping[str, Array]) -> None:
        for solid in sorted(self._workplace.fixtures, key=_top):
            if _top(solid) > FLAT:
                self._solid(solid, poses.get(solid.name))

    def beams(self, readings: Mapping[str, Reading]) -> None:
        """What each scanner sweeps, and each curtain, which is red while it is broken."""
        for name, reading in readings.items():
            sensor = self._workplace.sensors[name]
            if isinstance(sensor, Scanner) and isinstance(reading, ScanReading):
                reach, angles = np.minimum(reading.ranges, sensor.range), reading.angles
                ends = np.column_stack([np.cos(angles), np.sin(angles)]) * reach[:, None]
                outline = np.vstack([(0, 0), ends]) @ reading.pose[:2, :2].T + reading.pose[:2, 3]
                self._pen.polygon(self._pixels(outline).ravel().tolist(), (*VIOLET, 34))
                for x, y in self._pixels(outline[1:][np.isfinite(reading.ranges)]).tolist():
                    self._pen.rectangle((x - 1, y - 1, x + 1, y + 1), VIOLET)
            elif isinstance(sensor, Curtain) and isinstance(reading, CurtainReading):
                self.way(
                    np.array([sensor.start, sensor.end]), RED if reading.blocked.any() else VIOLET
                )

    def bodies(self, truth: Truth) -> None:
        layers = [(truth.arm.capsules, INK), *((p.capsules, BLUE) for p in truth.people.values())]
        for capsules, colour in layers:
            for capsule in capsules:
                ends, radius = self._pixels(capsule[:6].reshape(2, 3)), capsule[6] * self._scale
                self._pen.line(ends.ravel().tolist(), colour, round(2 * radius))
                for x, y in ends.tolist():
                    self._pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

    def way(self, points: Array, colour: Rgb) -> None:
        self._pen.line(self._pixels(points).ravel().tolist(), colour, 4)

    def mark(self, place: Iterable[float], text: str, colour: Rgb) -> None:
        """A place beyond the edge is marked at the edge."""
        x, y = self._pixels(np.array([*place])).clip(30, self._extent - 30).tolist()
        self._pen.ellipse((x - 7, y - 7, x + 7, y + 7), colour)
        side = -1 if x > 0.8 * self._extent[0] else 1
        at, anchor = (x + 12 * side, y - 2), "lb" if side > 0 else "rb"
        self._pen.text(
            at, text, colour, font(13 * _FINER), anchor, stroke_width=3, stroke_fill=BACKGROUND
        )

    def scale_bar(self) -> None:
        bottom = self._extent[1] - 24
        self._pen.line((20, bottom, 20 + self._scale, bottom), INK, 4)
        self._pen.text((30 + self._scale, bottom), "1 m", INK, font(13 * _FINER), "lm")

    def _solid(self, solid: Solid, pose: Array | None) -> None:
        mask = np.zeros(self._extent[::-1], np.uint8)
        for mesh in solid.meshes:
            corners = (mesh if pose is None else mesh.placed(pose)).vertices[mesh.faces]
            standing = corners[corners[..., 2].max(axis=1) > FLAT]
            for triangle in self._pixels(standing).round().astype(np.int32):
                cv2.fillConvexPoly(mask, triangle, (255,))
        colours = np.vstack([mesh.colours for mesh in solid.meshes])
        colour = tuple((255 * colours.mean(axis=0)).round().astype(int).tolist())
        edge = mask - cv2.erode(mask, np.ones((5, 5), np.uint8))
        self.canvas.paste(colour, mask=Image.fromarray(mask // 2))
        self.canvas.paste(INK, mask=Image.fromarray(edge // 2))

    def _pixels(self, points: Array) -> Array:
        return (points[..., :2] - self._middle) * (self._scale, -self._scale) + self._extent / 2


def _top(solid: Solid) -> float:
    return max((float(mesh.vertices[:, 2].max()) for mesh in solid.meshes), default=0.0)


def _in_view(camera: Camera, reading: CameraReading, points: Array) -> np.ndarray:
    pixels = np.nan_to_num(camera.project(points, reading.pose), nan=-1.0).clip(-1, 1e6).round()
    inside = np.asarray(((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=-1))
    assert reading.depth is not None
    columns, rows = np.moveaxis(np.where(inside[..., None], pixels, 0).astype(int), -1, 0)
    away = (points - reading.pose[:, 3]) @ reading.pose[:, 2]
    return inside & ~(reading.depth[rows, columns] < away)
