"""Where an arm's links are, and how fast they move, for given joint values."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.poses import pose_of, rotation
from cobot_test.world.robots.robot import Robot

DOWN = np.array([0.0, 0.0, -1.0])
PATIENCE = 15  # steps without progress after which a target counts as out of reach
NEAR_ENOUGH = 2e-3  # for an arm with few joints, whose file rounds its right angles
TURNS, SLIDES = 1, 2  # how a joint moves a link; 0 if it does not


class Kinematics:
    """`payload` is the radius of a sphere at the tool, which is the last capsule.

    Positions and velocities are those of the robot's independent joints.
    """

    def __init__(self, robot: Robot, payload: float = 0.0) -> None:
        chain = robot.chain
        poses = [(robot.position, robot.rpy), *((j.position, j.rpy) for j in chain)]
        self._origins = np.array([pose_of(*pose) for pose in poses])
        self._axes = np.array([joint.axis for joint in chain], dtype=float)
        self._moves = np.zeros((len(chain) + 1, len(chain)), dtype=np.int64)
        for n, (joint, parent) in enumerate(zip(chain, robot.parents, strict=True)):
            self._moves[n + 1] = self._moves[parent]
            self._moves[n + 1, n] = SLIDES if joint.sliding else TURNS
        self._tree = self._origins, self._axes, np.array(robot.parents), self._moves
        self._coupling = robot.coupling if robot.followers else None
        self.links = np.array([link for link, _ in robot.shapes])
        self._shapes = np.array([[*s.start, *s.end, s.radius] for _, s in robot.shapes], float)
        self._shapes[-1, 6] = payload
        self._tool = np.append(robot.tool, 1.0)
        self._tool_axes = rotation(robot.tool_rpy)
        self._marks = np.array([robot.tool, robot.pointing, self._tool_axes[:, 0]])
        self.lower, self.upper = np.array([(j.lower, j.upper) for j in robot.joints]).T
        # Those joints that a whole turn brings back to where they were, with all that follows them.
        whole = (robot.coupling[0] % 1 == 0).all(axis=0)
        self.turning = whole & [not joint.sliding for joint in robot.joints]
        self.max_speeds = np.array([joint.max_speed for joint in robot.joints])

    def expand(self, positions: Array) -> Array:
        """The positions of every joint of ``Robot.chain``."""
        if self._coupling is None:
            return np.asarray(positions, dtype=float)
        return self._coupling[0] @ positions + self._coupling[1]

    def expand_velocities(self, velocities: Array) -> Array:
        return velocities if self._coupling is None else self._coupling[0] @ velocities

    def frames(self, positions: Array) -> Array:
        """The base's and each link's pose in the world, as 3×4 matrices."""
        return _frames(*self._tree, self.expand(positions))

    def capsules(self, positions: Array) -> Array:
        return _place(self.frames(positions), self.links, self._shapes)

    def tool(self, positions: Array) -> Array:
        """The tool's pose in the world, as a 3×4 matrix."""
        last = self.frames(positions)[-1]
        return np.column_stack([last[:, :3] @ self._tool_axes, last @ self._tool])

    def motion(self, positions: Array, velocities: Array) -> tuple[Array, Array]:
        """The capsules, and the speed of each."""
        return self.motion_of(self.frames(positions), self.expand_velocities(velocities))

    def motion_of(self, frames: Array, velocities: Array) -> tuple[Array, Array]:
        """As `motion`, from a simulator's poses of the links and velocities of the whole chain.

        A capsule's speed is that of its faster end, or of its surface where it only spins.
        """
        capsules = _place(frames, self.links, self._shapes)
        return capsules, _speeds(capsules, self.links, frames, self._axes, self._moves, velocities)

    def fastest(self, positions: Array, velocities: Array) -> float:
        """The speed of the fastest link."""
        return max(self.motion(positions, velocities)[1].tolist())

    def jacobian(self, positions: Array, directions: int) -> tuple[Array, Array]:
        """The tool's point and so many of its z and x, and a row of their rates for each joint."""
        marks = self._marks[: 1 + directions]
        found, rates = _jacobian(self.frames(positions), self._axes, self._moves[-1], marks)
        return found, rates if self._coupling is None else self._coupling[0].T @ rates

    def reach(self, target: Array, start: Array, down: bool = True) -> Array | None:
        """Joint positions near `start` and within their limits, with the tool at `target`; or None.

        With `down`, the tool also points straight down.
        """
        return self.solve(target, start, DOWN[None] if down else np.empty((0, 3)))

    def solve(self, target: Array, start: Array, directions: Array) -> Array | None:
        """As `reach`. `directions` are those of the tool's z and then its x, as far as given."""
        positions, wanted = np.clip(start, self.lower, self.upper), np.vstack([target, directions])
        misses = [math.inf] * PATIENCE
        for _ in range(200):
            found, jacobian = self.jacobian(positions, len(directions))
            error = (wanted - found).ravel()
            if np.abs(error).max() < 1e-9:
                return positions
            misses.append(min(misses[-1], float(error @ error)))
            if misses[-1] > 0.99 * misses[-PATIENCE]:
                return None
            step = _damped_step(jacobian, error)
            stuck = np.where(step < 0, positions <= self.lower, positions >= self.upper)
            if stuck.any():  # the other joints must do the work of those at a limit
                step = _damped_step(jacobian * ~stuck[:, None], error)
            largest = np.abs(step).max()
            if largest < 1e-11 and np.abs(error).max() < NEAR_ENOUGH:
                return positions
            step /= max(1.0, largest / 0.2)
            positions = np.minimum(np.maximum(positions + step, self.lower), self.upper)
        return None


def _damped_step(jacobian: Array, error: Array) -> Array:
    damped = jacobian @ jacobian.T + 1e-6 * np.eye(len(jacobian))
    return np.linalg.solve(damped, jacobian @ error).astype(float, copy=False)


@njit(cache=True)
def _frames(
    origins: Array, axes: Array, parents: NDArray, moves: NDArray, positions: Array
) -> Array:
    frames = np.zeros(origins.shape)
    turn = np.empty((3, 3))
    for row in range(3):
        for column in range(4):
            frames[0, row, column] = origins[0, row, column]
    for j in range(len(axes)):
        n, parent = j + 1, parents[j]
        travel = positions[j] if moves[n, j] == SLIDES else 0.0
        cos, sin = math.cos(positions[j] - travel), math.sin(positions[j] - travel)
        for i in range(3):  # Rodrigues' formula
            for k in range(3):
                turn[i, k] = axes[j, i] * axes[j, k] * (1.0 - cos)
            turn[i, i] += cos
            turn[i, (i + 1) % 3] -= sin * axes[j, (i + 2) % 3]
            turn[i, (i + 2) % 3] += sin * axes[j, (i + 1) % 3]
        for row in range(3):
            for column in range(4):
                for k in range(3):
                    frames[n, row, column] += frames[parent, row, k] * origins[n, k, column]
            x, y, z = frames[n, row, 0], frames[n, row, 1], frames[n, row, 2]
            along = x * axes[j, 0] + y * axes[j, 1] + z * axes[j, 2]
            frames[n, row, 3] += frames[parent, row, 3] + travel * along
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
def _world_axes(frames: Array, axes: Array) -> Array:
    turned = np.zeros(axes.shape)
    for j in range(len(axes)):
        for row in range(3):
            for k in range(3):
                turned[j, row] += frames[j + 1, row, k] * axes[j, k]
    return turned


@njit(cache=True)
def _speeds(
    capsules: Array, links: Array, frames: Array, axes: Array, moves: NDArray, velocities: Array
) -> Array:
    speeds, axes = np.zeros(len(capsules)), _world_axes(frames, axes)
    for i in range(len(capsules)):
        for end in (0, 3):
            linear = angular = 0.0
            for k in range(3):
                a, b = (k + 1) % 3, (k + 2) % 3
                moving = spinning = 0.0
                for j in range(links[i]):
                    if moves[links[i], j] == SLIDES:
                        moving += velocities[j] * axes[j, k]
                    elif moves[links[i], j] == TURNS:
                        lever_a = capsules[i, end + a] - frames[j + 1, a, 3]
                        lever_b = capsules[i, end + b] - frames[j + 1, b, 3]
                        moving += velocities[j] * (axes[j, a] * lever_b - axes[j, b] * lever_a)
                        spinning += velocities[j] * axes[j, k]
                linear, angular = linear + moving**2, angular + spinning**2
            speeds[i] = max(speeds[i], math.sqrt(linear), math.sqrt(angular) * capsules[i, 6])
    return speeds


@njit(cache=True)
def _jacobian(frames: Array, axes: Array, moves: NDArray, own: Array) -> tuple[Array, Array]:
    """A point and then directions of the last link, in the world, and each joint's effect."""
    found, axes = np.zeros(own.shape), _world_axes(frames, axes)
    jacobian = np.zeros((len(axes), own.size))
    for i in range(len(own)):
        point = 1.0 if i == 0 else 0.0
        for row in range(3):
            found[i, row] = point * frames[-1, row, 3]
            for k in range(3):
                found[i, row] += frames[-1, row, k] * own[i, k]
        for j in range(len(axes)):
            for k in range(3):
                a, b = (k + 1) % 3, (k + 2) % 3
                if moves[j] == SLIDES:
                    jacobian[j, 3 * i + k] = point * axes[j, k]
                elif moves[j] == TURNS:
                    lever_a = found[i, a] - point * frames[j + 1, a, 3]
                    lever_b = found[i, b] - point * frames[j + 1, b, 3]
                    jacobian[j, 3 * i + k] = axes[j, a] * lever_b - axes[j, b] * lever_a
    return found, jacobian
