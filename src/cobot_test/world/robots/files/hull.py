"""Capsules that hold a link's surface, so that a distance to them is never too large."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.robot import Capsule

MOST_SPLITS = 2  # so up to four capsules for one link
WORTHWHILE = 0.8  # a split must shrink the radius to this share
SHORTEST = 0.002  # m; simulators need a capsule to have a direction


def enclose(triangles: Array, splits: int = MOST_SPLITS) -> list[Capsule]:
    """Each triangle lies wholly within one capsule, as a capsule is convex."""
    whole = _tightest(triangles)
    if splits == 0 or len(triangles) < 2:
        return [whole]
    along = triangles.mean(axis=1) @ np.subtract(whole.end, whole.start)
    first = along < (along.min() + along.max()) / 2
    if first.all() or not first.any():
        return [whole]
    parts = [*enclose(triangles[first], splits - 1), *enclose(triangles[~first], splits - 1)]
    smaller = np.mean([part.radius for part in parts]) < WORTHWHILE * whole.radius
    return parts if smaller else [whole]


def _tightest(triangles: Array) -> Capsule:
    points = np.unique(triangles.reshape(-1, 3), axis=0)
    centred = points - points.mean(axis=0)
    principal = np.linalg.eigh(centred.T @ centred)[1].T
    return min((_along(points, axes) for axes in (principal, np.eye(3))), key=_volume)


def _along(points: Array, axes: Array) -> Capsule:
    """The capsule along whichever of three orthogonal axes the points spread most."""
    axes = axes[np.argsort(np.ptp(points @ axes.T, axis=0), kind="stable")]
    local = points @ axes.T
    middle = (local[:, :2].min(axis=0) + local[:, :2].max(axis=0)) / 2
    off = np.linalg.norm(local[:, :2] - middle, axis=1)
    radius = max(float(off.max()), SHORTEST)
    cap = np.sqrt((radius - off) * (radius + off))  # how far past an end each point may lie
    low, high = (local[:, 2] + cap).min(), (local[:, 2] - cap).max()
    half = max(high - low, SHORTEST) / 2
    ends = np.array([[*middle, (low + high) / 2 + side * half] for side in (-1, 1)]) @ axes
    # Rounded, so that a machine which computes differently still gives the same scene.
    start, end = (np.round(ends, 4) + 0.0).tolist()
    return Capsule(tuple(start), tuple(end), round(radius + 2e-4, 4))


def _volume(capsule: Capsule) -> float:
    length = float(np.linalg.norm(np.subtract(capsule.end, capsule.start)))
    return round(capsule.radius**2 * (length + 4 / 3 * capsule.radius), 9)
