"""Where an arm's links are, and how fast they move, for given joint values."""

import math

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.world.poses import rotation
from cobot_test.world.robots.robot import Robot

DOWN = np.array([0.0, 0.0, -1.0])
PATIENCE = 15  # steps without progress after which a target counts as out of reach


class Kinematics:
    """`payload` is the radius of a sphere at the tool, which is the last capsule."""

    def __init__(self, robot: Robot, payload: float = 0.0) -> None:
        poses = [(robot.rpy, robot.position), *((j.rpy, j.position) for j in robot.joints)]
        self._origins = np.array([np.column_stack([rotation(rpy), xyz]) for rpy, xyz in poses])
        self._axes = np.array([joint.axis for joint in robot.joints], dtype=float)
        self.links = np.array([link for link, _ in robot.shapes])
        self._shapes = np.array([[*s.start, *s.end, s.radius] for _, s in robot.shapes])
        self._shapes[-1, 6] = payload
        self._pointing = np.array(robot.pointing)
        self._lower, self._upper = np.array([(j.lower, j.upper) for j in robot.joints]).T

    def frames(self, positions: Array) -> Array:
        """The base's and each link's pose in the world, as 3×4 matrices."""
        return _frames(self._origins, self._axes, np.asarray(positions, dtype=float))

    def capsules(self, positions: Array) -> Array:
        return _place(self.frames(positions), self.links, self._shapes)

    def motion(self, positions: Array, velocities: Array) -> tuple[Array, Array]:
        """The capsules, and the speed of each."""
        return _motion(self._origins, self._axes, self.links, self._shapes, positions, velocities)

    def reach(self, target: Array, start: Array, down: bool = True) -> Array | None:
        """Joint positions near `start` and within their limits, with the tool at `target`; or None.

        With `down`, the tool also points straight down.
        """
        positions, terms = np.clip(start, self._lower, self._upper), 6 if down else 3
        misses = [math.inf] * PATIENCE
        for _ in range(200):
            frames = self.frames(positions)
            tool = frames[-1] @ np.append(self._shapes[-1, :3], 1.0)
            pointing = frames[-1, :, :3] @ self._pointing
            error = np.concatenate([target - tool, DOWN - pointing])[:terms]
            if np.abs(error).max() < 1e-9:
                return positions
            misses.append(min(misses[-1], float(error @ error)))
            if misses[-1] > 0.99 * misses[-PATIENCE]:
                return None
            axes = np.einsum("nij,nj->ni", frames[1:, :, :3], self._axes)
            jacobian = np.hstack(
                [np.cross(axes, tool - frames[1:, :, 3]), np.cross(axes, pointing)]
            )[:, :terms]
            step = _damped_step(jacobian, error)
            stuck = np.where(step < 0, positions <= self._lower, positions >= self._upper)
            if stuck.any():  # the other joints must do the work of those at a limit
                step = _damped_step(jacobian * ~stuck[:, None], error)
            step /= max(1.0, np.abs(step).max() / 0.2)
            positions = np.clip(positions + step, self._lower, self._upper)
        return None


def _damped_step(jacobian: Array, error: Array) -> Array:
    damped = jacobian @ jacobian.T + 1e-6 * np.eye(len(jacobian))
    return np.linalg.solve(damped, jacobian @ error).astype(float, copy=False)


@njit(cache=True)
def _frames(origins: Array, axes: Array, positions: Array) -> Array:
    frames = np.zeros(origins.shape)
    turn = np.empty((3, 3))
    for n in range(len(origins)):
        for row in range(3):
            for column in range(4):
                if n == 0:
                    frames[0, row, column] = origins[0, row, column]
                    continue
                for k in range(3):
                    frames[n, row, column] += frames[n - 1, row, k] * origins[n, k, column]
        if n == 0:
            continue
        cos, sin = math.cos(positions[n - 1]), math.sin(positions[n - 1])
        for i in range(3):  # Rodrigues' formula
            for j in range(3):
                turn[i, j] = axes[n - 1, i] * axes[n - 1, j] * (1.0 - cos)
            turn[i, i] += cos
            turn[i, (i + 1) % 3] -= sin * axes[n - 1, (i + 2) % 3]
            turn[i, (i + 2) % 3] += sin * axes[n - 1, (i + 1) % 3]
        for row in range(3):
            frames[n, row, 3] += frames[n - 1, row, 3]
            x, y, z = frames[n, row, 0], frames[n, row, 1], frames[n, row, 2]
            for column in range(3):
                frames[n, row, column] = (
                    x * turn[0, column] + y * turn[1, column] + z * turn[2, column]
                )
    return frames


@njit(cache=True)
def _place(frames: Array, links: Array, shapes: Array) -> Array:
    capsules = shapes.copy()
    for i in range(len(shapes)):
        for end in (0, 3):
            for row in range(3):
                value = frames[links[i], row, 3]
                for k in range(3):
                    value += frames[links[i], row, k] * shapes[i, end + k]
                capsules[i, end + row] = value
    return capsules


@njit(cache=True)
def capsule_speeds(
    capsules: Array, links: Array, anchors: Array, axes: Array, velocities: Array
) -> Array:
    """Each capsule's speed, from the joints' anchors and axes in the world.

    It is that of the faster end, or of the surface where the capsule only spins.
    """
    speeds = np.zeros(len(capsules))
    for i in range(len(capsules)):
        for end in (0, 3):
            linear = angular = 0.0
            for k in range(3):
                a, b = (k + 1) % 3, (k + 2) % 3
                moving = spinning = 0.0
                for j in range(links[i]):
                    lever_a = capsules[i, end + a] - anchors[j, a]
                    lever_b = capsules[i, end + b] - anchors[j, b]
                    moving += velocities[j] * (axes[j, a] * lever_b - axes[j, b] * lever_a)
                    spinning += velocities[j] * axes[j, k]
                linear, angular = linear + moving**2, angular + spinning**2
            speeds[i] = max(speeds[i], math.sqrt(linear), math.sqrt(angular) * capsules[i, 6])
    return speeds


@njit(cache=True)
def _motion(
    origins: Array, axes: Array, links: Array, shapes: Array, positions: Array, velocities: Array
) -> tuple[Array, Array]:
    frames = _frames(origins, axes, positions)
    capsules = _place(frames, links, shapes)
    anchors, turned = np.zeros(axes.shape), np.zeros(axes.shape)
    for j in range(len(axes)):
        for row in range(3):
            anchors[j, row] = frames[j + 1, row, 3]
            for k in range(3):
                turned[j, row] += frames[j + 1, row, k] * axes[j, k]
    return capsules, capsule_speeds(capsules, links, anchors, turned, velocities)
