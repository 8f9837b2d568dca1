"""Where a programme takes the arm through a fixture."""

from collections.abc import Iterator, Sequence

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.formats.words import numbered
from cobot_test.world.robots.programme import Timetable
from cobot_test.world.robots.robot import Robot
from cobot_test.world.scene.clearance import distances
from cobot_test.world.scene.solid import Solid

STRIDE = 0.02  # m of the fastest link's travel between the postures that are checked
MOST_POSTURES, DOOR_POSITIONS = 3000, 12
CORE = 0.4  # the share of a capsule's radius that is surely arm, as a capsule is larger than that


def collisions(plan: Timetable, robot: Robot, fixtures: Sequence[Solid]) -> list[str]:
    """A warning for each fixture that the arm or its part passes through, doors as they open.

    Only the core of each link counts, so a graze goes unnoticed, and so does a part that is laid
    down. The base may stand in anything, and so may a carriage all along its rail.
    """
    times = sorted(_moments(plan))
    cores = np.array([_cores(plan, time) for time in times])
    links = plan.arm.links
    names = [f"the link '{robot.chain[link - 1].link}'" for link in links[:-1]] + ["the part"]
    warnings = []
    for solid in fixtures:
        hits = _hits(plan, times, cores, solid)
        if hits[:, links == 1].any(axis=1).all() and robot.chain[0].sliding:
            hits[:, links == 1] = False
        if hits.any():
            moment, capsule = np.argwhere(hits)[0]
            steps = sorted(
                {plan.span_at(times[n]).step + 1 for n in np.flatnonzero(hits.any(axis=1))}
            )
            where = numbered("step", steps)
            warnings.append(
                f"The arm passes through the fixture '{solid.name}' in {where}: first "
                f"{names[capsule]}, {times[moment]:.1f} s into the cycle. The real cell could not "
                "run this programme, so move the fixture or change the step."
            )
    return warnings


def _moments(plan: Timetable) -> Iterator[float]:
    stride = max(STRIDE, plan.length / MOST_POSTURES)
    yield from map(plan.time_at, np.arange(0.0, plan.length, stride).tolist())
    for span in plan.spans[:-1]:
        count = DOOR_POSITIONS if span.door else 1
        yield from np.linspace(span.start, span.end, count, endpoint=False).tolist()
    yield plan.cycle_seconds * (1 - 1e-9)


def _cores(plan: Timetable, time: float) -> Array:
    """Capsules that lie well inside the links and the part. One that is not there has no radius."""
    capsules = plan.arm.capsules(plan.joints_at(time))
    along = capsules[:, 3:6] - capsules[:, :3]
    length = np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    cut = along * np.minimum(capsules[:, 6:] / 2 / length, 0.5)
    carried = min(plan.part.size) / 2 if plan.part and plan.span_at(time).carrying else 0.0
    radii = CORE * np.append(capsules[:-1, 6], carried) * (plan.arm.links > 0)
    return np.column_stack([capsules[:, :3] + cut, capsules[:, 3:6] - cut, radii])


def _hits(plan: Timetable, times: list[float], cores: Array, solid: Solid) -> Array:
    """Whether each core is in the solid at each time."""
    ends = cores[:, :, :6].reshape(len(times), -1, 2, 3)
    if solid.opening:  # the arm is moved back, as the door would be if it closed
        poses = np.array(
            [solid.opening.pose(plan.openings_at(t).get(solid.name, 0)) for t in times]
        )
        ends = (ends - poses[:, None, None, :, 3]) @ poses[:, None, :, :3]
    corners, radii = np.vstack([mesh.vertices for mesh in solid.meshes]), cores[:, :, 6:]
    near = (ends.min(axis=2) - radii < corners.max(axis=0)) & (
        ends.max(axis=2) + radii > corners.min(axis=0)
    )
    hits = near.all(axis=2) & (radii[:, :, 0] > 0)
    if hits.any():
        hits[hits] = distances(np.hstack([ends[hits].reshape(-1, 6), radii[hits]]), solid) < 0
    return hits
