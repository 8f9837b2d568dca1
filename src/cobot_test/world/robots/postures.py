"""The postures in which an arm can have its tool at a place, the most natural first."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics

TRIES = 40
TWIST = 0.03  # m of height that a radian away from the middle of a joint's range weighs
CRAMPED = 0.15  # the share of a joint's range, at either end, that is better left free


def postures(arm: Kinematics, target: Array, directions: Array) -> list[Array]:
    """`directions` are as for ``Kinematics.solve``.

    A posture is natural if elbow and wrist are high and drawn in, and no joint is near a limit.
    """
    middle = np.clip(0.0, arm.lower, arm.upper)
    limited = np.isfinite(arm.upper - arm.lower)
    middle[limited] = (arm.lower[limited] + arm.upper[limited]) / 2
    whole_turns = arm.turning & (arm.upper - arm.lower > 2 * np.pi)
    lower, upper = np.clip([arm.lower, arm.upper], middle - np.pi, middle + np.pi)
    found: list[Array] = []
    for seed in np.random.default_rng(0).triangular(lower, middle, upper, (TRIES, len(middle))):
        if (joints := arm.solve(target, seed, directions)) is None:
            continue
        joints = np.where(
            whole_turns, (joints - middle + np.pi) % (2 * np.pi) - np.pi + middle, joints
        )
        # Joints that the task leaves free go towards the middle, where the others can make up.
        for pull in (1.0, 0.5):
            eased = arm.solve(
                target, joints + pull * _free_part(arm, joints, middle, directions), directions
            )
            joints = joints if eased is None else eased
        if all(np.abs(joints - other).max() > 0.1 for other in found):
            found.append(joints)

    def awkwardness(joints: Array) -> float:
        off = np.abs(joints - middle)
        cramped = np.maximum(off / (arm.upper - arm.lower) - (0.5 - CRAMPED), 0.0)
        places = arm.frames(joints)[1:, :, 3]
        spread = np.hypot(*(places - places[0])[:, :2].T).sum()
        return float(TWIST * off.sum() + 2 * cramped.sum() + (spread - places[:, 2].sum()) / 2)

    return sorted(found, key=lambda joints: round(awkwardness(joints), 6))


def _free_part(arm: Kinematics, joints: Array, towards: Array, directions: Array) -> Array:
    """The part of the way to other joint positions that does not move the tool, to begin with."""
    _, jacobian = arm.jacobian(joints, len(directions))
    way = towards - joints
    return way - jacobian @ np.linalg.pinv(jacobian, rcond=1e-6) @ way
