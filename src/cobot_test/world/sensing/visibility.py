"""How much of a body each sensor would see, for many places at once and with no picture of it.

The sensors read the workplace with nobody in it. Part of a body is then in view if it is nearer
to a sensor than what that sensor read in its direction.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.mesh import Mesh, face_normals
from cobot_test.world.sensing.beams import broken_beams, echoes
from cobot_test.world.sensing.mesh_arrays import Pack
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, Reading, ScanReading
from cobot_test.world.workplace import Truth, Workplace

POINTS = 64  # on a body's surface
FEWEST_BEAMS = 2  # of a scanner; a single echo is commonly dropped as dust


class Shape:
    """A body's surface, in its own frame. `points` each stand for an equal part of its area."""

    def __init__(self, mesh: Mesh) -> None:
        self.pack = Pack([""], [[replace(mesh, uv=None, texture=None)]])
        corners = mesh.vertices[mesh.faces]
        centres, areas = corners.mean(axis=1), np.linalg.norm(face_normals(corners), axis=1)
        upwards = np.argsort(centres[:, 2], kind="stable")
        so_far = np.cumsum(areas[upwards]) / areas.sum()
        self.points = centres[upwards[so_far.searchsorted((np.arange(POINTS) + 0.5) / POINTS)]]
        self.radius = float(np.linalg.norm(mesh.vertices, axis=1).max())


def backgrounds(workplace: Workplace, truths: Sequence[Truth]) -> dict[str, list[Reading]]:
    """What each sensor reads at each of these moments. Every camera gives depth."""
    sensors = {
        name: sensor.model_copy(update={"streams": "depth"}) if sensor.kind == "camera" else sensor
        for name, sensor in workplace.sensors.items()
    }
    sensing = Sensing()
    sensing.reset(replace(workplace, sensors=sensors, people={}))
    readings = [{name: sensing.read(name, truth) for name in sensors} for truth in truths]
    return {name: [each[name] for each in readings] for name in sensors}


def shares_seen(sensor: Sensor, behind: Sequence[Reading], shape: Shape, poses: Array) -> Array:
    """For a body at each of `poses`, and each reading of the empty workplace, a share up to 1.

    A camera's is of the body's surface. A scanner's is of the beams that are aimed at the body.
    A light curtain's is 1 if the body breaks a beam.
    """
    shares = np.zeros((len(poses), len(behind)))
    if isinstance(sensor, Curtain):
        free = np.array([~r.blocked for r in behind if isinstance(r, CurtainReading)])
        for n, seen_from in _within(sensor.length, sensor.pose, shape, poses):
            shares[n] = (free & broken_beams(sensor, shape.pack, seen_from)).any(axis=1)
        return shares
    alike: dict[bytes, list[int]] = {}  # a fixed sensor has the same pose at every moment
    for n, reading in enumerate(behind):
        assert not isinstance(reading, CurtainReading)
        alike.setdefault(reading.pose.tobytes(), []).append(n)
    for numbers in alike.values():
        readings = [behind[n] for n in numbers]
        if isinstance(sensor, Camera):
            cameras = [r for r in readings if isinstance(r, CameraReading)]
            shares[:, numbers] = _of_camera(sensor, cameras, shape, poses)
        else:
            scans = [r for r in readings if isinstance(r, ScanReading)]
            shares[:, numbers] = _of_scanner(sensor, scans, shape, poses)
    return shares


def _of_camera(camera: Camera, behind: list[CameraReading], shape: Shape, poses: Array) -> Array:
    points = shape.points @ poses[:, :, :3].transpose(0, 2, 1) + poses[:, None, :, 3]
    eye = behind[0].pose
    pixels = np.nan_to_num(camera.project(points, eye), nan=-1.0).clip(-1, 1e6).round()
    away = (points - eye[:, 3]) @ eye[:, 2]
    inside = np.asarray(((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=-1))
    if camera.streams == "depth":
        inside &= (camera.depth_min <= away) & (away <= camera.depth_max)
    columns, rows = np.moveaxis(np.where(inside[..., None], pixels, 0).astype(int), -1, 0)
    depths = [reading.depth for reading in behind if reading.depth is not None]
    return np.column_stack([(inside & ~(d[rows, columns] < away)).mean(axis=1) for d in depths])


def _of_scanner(scanner: Scanner, behind: list[ScanReading], shape: Shape, poses: Array) -> Array:
    shares, ranges = np.zeros((len(poses), len(behind))), np.array([r.ranges for r in behind])
    for n, seen_from in _within(scanner.range, behind[0].pose, shape, poses):
        own = echoes(scanner, shape.pack, seen_from)
        if len(beams := np.flatnonzero(own < np.inf)):
            hits = (own[beams] < ranges[:, beams]).sum(axis=1)
            shares[n] = hits * (hits >= FEWEST_BEAMS) / len(beams)
    return shares


def _within(reach: float, pose: Array, shape: Shape, poses: Array) -> list[tuple[int, Array]]:
    """The bodies that beams in the xy plane of `pose` might meet, with that pose as each has it."""
    local = (poses[:, :, 3] - pose[:, 3]) @ pose[:, :3]
    close = (np.abs(local[:, 2]) <= shape.radius) & (np.abs(local[:, 0]) <= reach + shape.radius)
    return list(zip(np.flatnonzero(close).tolist(), _seen_from(pose, poses[close]), strict=True))


def _seen_from(pose: Array, frames: Array) -> Array:
    moved = np.repeat(pose[None], len(frames), axis=0)
    moved[:, :, 3] -= frames[:, :, 3]
    return frames[:, :, :3].transpose(0, 2, 1) @ moved
