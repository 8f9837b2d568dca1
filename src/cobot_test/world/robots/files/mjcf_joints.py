"""What an MJCF model's actuators and equalities say of its joints."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from cobot_test.world.robots.files.tree import Mount
from cobot_test.world.robots.robot import Mimic

# A NumPy integer equals none of MuJoCo's enumerations.
_HINGE, _SLIDE = int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE)
_ON_JOINT = int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_EQUAL_JOINTS = int(mujoco.mjtEq.mjEQ_JOINT)


def read_mount(model: mujoco.MjModel, joint: int) -> Mount:
    name, axis, kind = _name(model, joint), model.jnt_axis[joint].copy(), model.jnt_type[joint]
    if kind not in (_HINGE, _SLIDE):
        return Mount(name, "other", axis)
    limits = model.jnt_range[joint].tolist() if model.jnt_limited[joint] else (-math.inf, math.inf)
    mount = Mount(name, "revolute" if kind == _HINGE else "prismatic", axis, *limits)
    return _coupled(model, joint, _actuated(model, joint, mount))


def unmodelled(model: mujoco.MjModel) -> list[str]:
    """Notes on what the model has besides."""
    loops = int(((model.eq_type != _EQUAL_JOINTS) & (model.eq_active0 > 0)).sum())
    problem = f"{loops} equality constraints between bodies or tendons are not modelled."
    return [f"{problem} Their joints move, or stand, each by itself."] if loops else []


def _name(model: mujoco.MjModel, joint: int) -> str:
    return model.joint(joint).name or f"joint_{joint}"


def _actuated(model: mujoco.MjModel, joint: int, mount: Mount) -> Mount:
    """A control's range bounds a motor's torque, and a servo's position or speed."""
    torques, speed, lower, upper = [], math.inf, mount.lower, mount.upper
    on_it = np.isin(model.actuator_trntype, _ON_JOINT) & (model.actuator_trnid[:, 0] == joint)
    for actuator in map(model.actuator, np.flatnonzero(on_it & (model.actuator_gear[:, 0] != 0))):
        gear, gain, (_, stiffness, damping) = (
            actuator.gear[0],
            actuator.gainprm[0],
            actuator.biasprm[:3],
        )
        force = np.abs(actuator.forcerange).min() if actuator.forcelimited[0] else math.inf
        if actuator.ctrllimited[0] and not actuator.dyntype[0]:
            most = np.abs(gain * actuator.ctrlrange).min()
            if not actuator.biastype[0]:
                force = min(force, most)
            elif stiffness:
                ends = sorted(gain * actuator.ctrlrange / -stiffness / gear)
                # A range that the file only rounds differently is the same range.
                lower = float(ends[0]) if ends[0] > lower + 1e-3 else lower
                upper = float(ends[1]) if ends[1] < upper - 1e-3 else upper
            elif damping:
                speed = min(speed, abs(most / damping / gear))
        torques.append(abs(gear) * force)
    torque = sum(torques) or math.inf
    if model.jnt_actfrclimited[joint]:
        torque = min(torque, model.jnt_actfrcrange[joint, 1])
    if lower >= upper:
        lower, upper = mount.lower, mount.upper
    max_speed, max_torque = (float(v) if 0 < v < math.inf else None for v in (speed, torque))
    return replace(mount, lower=lower, upper=upper, max_speed=max_speed, max_torque=max_torque)


def _coupled(model: mujoco.MjModel, joint: int, mount: Mount) -> Mount:
    """An equality is a polynomial in how far the two joints are from their references."""
    ties = (model.eq_type == _EQUAL_JOINTS) & (model.eq_obj1id == joint) & (model.eq_active0 > 0)
    if not ties.any():
        return mount
    tie = np.flatnonzero(ties)[0]
    leader = model.eq_obj2id[tie]
    offset, multiplier, *higher = model.eq_data[tie, :5].tolist()
    offset += float(model.qpos0[model.jnt_qposadr[joint]])
    if leader < 0:
        return replace(mount, locked=offset)
    if any(higher):
        return replace(mount, kind="other")
    offset -= multiplier * float(model.qpos0[model.jnt_qposadr[leader]])
    return replace(mount, mimic=Mimic(_name(model, leader), multiplier, offset))
