"""Checks what a system answers, so that nonsense never passes for a command."""

from dataclasses import replace
from typing import Any

import numpy as np

from cobot_test.world.signals import Command, DriveCommand, GuardCommand


def checked_command(command: Any, role: str, joints: int) -> Command | None:
    """The command, with arrays of our own. Raises ``ValueError`` if it cannot be obeyed."""
    if command is None:
        return None
    if role == "guard" and isinstance(command, GuardCommand):
        scale = command.scale
        # True could mean "stop" or "full speed".
        if isinstance(scale, bool | np.bool_) or not 0 <= scale <= 1:
            raise ValueError(f"the speed scale is {scale}; it must be a number from 0 to 1")
        return command if type(scale) is float else replace(command, scale=float(scale))
    if role == "driver" and isinstance(command, DriveCommand):
        return _checked_drive(command, joints)
    wanted = "GuardCommand" if role == "guard" else "DriveCommand"
    raise ValueError(f"a {role} answers with a {wanted} or None, not {type(command).__name__}")


def _checked_drive(command: DriveCommand, joints: int) -> DriveCommand:
    given = {
        name: np.array(values, dtype=float)
        for name in ("velocities", "positions", "times", "derivatives")
        if (values := getattr(command, name)) is not None
    }
    points = given["times"].size if "times" in given else 0
    trajectory = {"positions": (points, joints), "times": (max(points, 1),)}
    allowed = (
        {"velocities": (joints,)},
        {"positions": (joints,)},
        trajectory,
        *({**trajectory, "derivatives": (order, points, joints)} for order in (1, 2)),
    )
    shapes = {name: array.shape for name, array in given.items()}
    if shapes not in allowed:
        raise ValueError(
            f"the command has {shapes}; it needs {joints} velocities, or {joints} positions, "
            "or a row of positions for each of its times"
        )
    if not all(np.isfinite(array).all() for array in given.values()):
        raise ValueError("the command holds a value that is not a finite number")
    if "times" in given and (np.diff(given["times"]) <= 0).any():
        raise ValueError("the trajectory's times must increase")
    return replace(command, **given)  # type: ignore[arg-type]
