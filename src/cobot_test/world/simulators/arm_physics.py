"""An arm in MuJoCo, under velocity servos that keep within its actuators' limits."""

import math
from collections.abc import Sequence
from functools import lru_cache

import mujoco
import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.robot import Robot
from cobot_test.world.robots.work import ArmState
from cobot_test.world.simulators.mjcf import ROTOR_INERTIA, arm_spec

LONGEST_STEP = 0.00625  # s
BRAKE_HOLDS = 1e-4  # rad/s below which a joint that is told to stand is held fast
STIFF_LAG = 1e-4  # s, the time constant of a velocity loop where its joint carries most
TUNED_LAG = 0.008  # s, the same in the posture that the loop is tuned at
MOST_MISTUNED = 4.0  # the most that a tuned loop's lag may grow in another posture
ROTOR_ALONE = 2000.0  # rad/s² that a small motor is taken to give its own rotor
POSTURES = 64  # in which the inertia is sampled
_NO_SERVOS = int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)


class ArmPhysics:
    """Joint values are those of the robot's independent joints. `saturated` says that a torque
    limit has acted since the last reset.

    The servos are integrated implicitly, so they are stable however stiff they are. A torque limit
    inside such a servo would make it explicit, and it would flip between its limits for ever. So
    the limit is put on the mean torque of a tick: a tick that needed more is run again, under as
    much of that torque as the weakest actuator allows.

    With `tuned_at` the servos are tuned to that posture, as stored results of the paper's task
    were computed, unless that would make them sluggish in another.
    """

    def __init__(self, robot: Robot, tick: float, tuned_at: Sequence[float] | None = None) -> None:
        self._robot, self._tick = robot, tick
        self._steps = math.ceil(tick / LONGEST_STEP - 1e-9)
        spec = arm_spec(robot)
        spec.option.timestep = tick / self._steps
        self._model = model = spec.compile()
        self._data = data = mujoco.MjData(model)
        self._kinematics = Kinematics(robot)
        self._by_payload = {0.0: self._kinematics}
        self._coupling = robot.coupling[0]
        self._own = np.array([n for n, joint in enumerate(robot.chain) if not joint.mimic])
        self._torques = np.array([j.max_torque if j.rated else math.inf for j in robot.joints])
        # Each access to a MuJoCo array builds a new view, which costs more than using it.
        self.chain_positions, self._qvel, self._ctrl = data.qpos, data.qvel, data.ctrl
        self._warnings = data.warning.number
        self._turns, self._places = data.xmat[1:].reshape(-1, 3, 3), data.xpos[1:, :, None]
        self._gains = self._tune(tuned_at)
        model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 2] = self._gains, -self._gains
        # A tick's mean torques, as shares of their limits, from its mean velocities' shortfall.
        self._loads = self._coupling.T * self._gains / self._torques[:, None]
        self.reset(np.zeros(len(robot.joints)))

    def reset(self, joints: Array) -> None:
        mujoco.mj_resetData(self._model, self._data)
        self.chain_positions[:] = self._kinematics.expand(joints)
        self.resting, self.saturated = True, False
        self._read: tuple[float, ArmState] | None = None

    def step(self, velocities: Array | None) -> None:
        """Advances a tick; with None the arm brakes. Raises if the simulation has diverged."""
        if velocities is None and self.resting:
            return
        kinematics, qpos, qvel = self._kinematics, self.chain_positions, self._qvel
        if velocities is None:
            self._ctrl[:] = 0.0
        else:
            limits = kinematics.max_speeds
            allowed = np.minimum(np.maximum(velocities, -limits), limits)
            self._ctrl[:] = kinematics.expand_velocities(allowed)
        before = qpos.copy(), qvel.copy()
        mujoco.mj_step(self._model, self._data, self._steps)
        shortfall = self._ctrl - (qpos - before[0]) / self._tick
        if (load := max(map(abs, (self._loads @ shortfall).tolist()))) > 1:
            qpos[:], qvel[:] = before
            self.saturated = True
            self._push(self._gains * shortfall / load)
        if any(self._warnings.tolist()):  # MuJoCo resets a diverged state and goes on
            raise RuntimeError("the simulation diverged")
        if self._robot.followers:  # a linkage has no play
            qpos[:] = kinematics.expand(qpos[self._own])
            qvel[:] = kinematics.expand_velocities(qvel[self._own])
        self.resting = velocities is None and bool(np.abs(qvel).max() < BRAKE_HOLDS)
        if self.resting:
            qvel[:] = 0.0
        self._read = None

    def state(self, payload_radius: float) -> ArmState:
        """While nothing changes, it is the same object."""
        if self._read is None or self._read[0] != payload_radius:
            if payload_radius not in self._by_payload:
                self._by_payload[payload_radius] = Kinematics(self._robot, payload_radius)
            motion = self._by_payload[payload_radius].motion_of(self.frames(), self._qvel)
            joints = self.chain_positions[self._own], self._qvel[self._own]
            self._read = payload_radius, ArmState(*joints, *motion)
        return self._read[1]

    def frames(self) -> Array:
        """As ``Kinematics.frames``, but read back."""
        mujoco.mj_kinematics(self._model, self._data)
        return np.concatenate([self._turns, self._places], axis=2)

    def _push(self, torques: Array) -> None:
        """A tick under constant torques."""
        self._model.opt.disableflags |= _NO_SERVOS
        self._data.qfrc_applied[:] = torques
        mujoco.mj_step(self._model, self._data, self._steps)
        self._data.qfrc_applied[:] = 0.0
        self._model.opt.disableflags &= ~_NO_SERVOS

    def _tune(self, posture: Sequence[float] | None) -> Array:
        heaviest = _heaviest(self._robot)
        if posture is not None:
            usual = _inertia(self._model, self._data, self._kinematics.expand(np.array(posture)))
            if (heaviest < MOST_MISTUNED * usual).all():
                return usual / TUNED_LAG
        # No file states a rotor's inertia, and a guess must not use up a small motor's torque.
        self._model.dof_armature[:] = 1e-6
        self._model.dof_armature[self._own] = np.minimum(self._torques / ROTOR_ALONE, ROTOR_INERTIA)
        return heaviest / STIFF_LAG


@lru_cache(maxsize=8)
def _heaviest(robot: Robot) -> Array:
    """The most that each joint carries in any posture."""
    kinematics, model = Kinematics(robot), arm_spec(robot).compile()
    lower, upper = np.clip([kinematics.lower, kinematics.upper], -2 * np.pi, 2 * np.pi)
    sample = np.random.default_rng(0).uniform(lower, upper, (POSTURES, len(lower)))
    data = mujoco.MjData(model)
    return np.max([_inertia(model, data, kinematics.expand(joints)) for joints in sample], axis=0)


def _inertia(model: mujoco.MjModel, data: mujoco.MjData, chain_positions: Array) -> Array:
    """What each joint carries."""
    data.qpos[:] = chain_positions
    mujoco.mj_forward(model, data)
    columns = np.zeros((model.nv, model.nv))
    for column, unit in zip(columns, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    return columns.diagonal().copy()
