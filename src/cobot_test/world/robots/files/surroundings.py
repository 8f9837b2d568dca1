"""Tells an arm's base from the tables, walls and other robots that its file may hold."""

from collections.abc import Mapping, Sequence

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.files.looks import FIXTURE_TRIANGLES, drawn
from cobot_test.world.robots.files.tree import Link, Visual
from cobot_test.world.scene.files.source import note
from cobot_test.world.scene.mesh_file import GREY
from cobot_test.world.scene.solid import Solid

SMALL_BASE = 0.35  # m from the first joint within which any arm may have its base
BASE_SHARE = 0.4  # of its reach, for a larger arm
TOUCHING = 0.05  # m
FLOOR_WIDTH, FLOOR_THICKNESS = 3.0, 0.02  # m; a plate that is wider and thinner is a floor


def base_links(
    poses: Mapping[Link, Array], way: Sequence[Link], first_joint: Array, reach: float
) -> list[Link]:
    """Of the links that are fixed at `poses`, those that belong to the arm.

    They lie close round its first joint, and either are on the `way` to it or touch those.
    """
    boxes = {link: link.bounds(pose) for link, pose in poses.items() if link.shaped}
    radius = max(SMALL_BASE, BASE_SHARE * reach)

    def within(link: Link, distance: float) -> bool:
        return bool(np.abs(boxes[link] - first_joint).max() < distance)

    stack = [link for link in way if link in boxes]
    base = [link for link in stack if within(link, radius * (1.5 if link is stack[-1] else 1.0))]
    corners = np.vstack([first_joint, *(boxes[link] for link in base)])
    low, high = corners.min(axis=0) - TOUCHING, corners.max(axis=0) + TOUCHING
    touching = [
        link for link, box in boxes.items() if (box[0] < high).all() and (box[1] > low).all()
    ]
    return [*base, *(link for link in touching if link not in stack and within(link, radius))]


def fixtures(poses: Mapping[Link, Array]) -> tuple[tuple[Solid, ...], list[str]]:
    """The links at these poses as fixtures, with notes on them."""
    solids, unseen, floors = [], [], []
    for link, pose in poses.items():
        size = np.ptp(link.bounds(pose), axis=0)
        if size[2] < FLOOR_THICKNESS and size[:2].min() > FLOOR_WIDTH:
            floors.append(link.name)
        elif meshes := drawn(placed_visuals(link, pose), GREY, FIXTURE_TRIANGLES):
            solids.append(Solid(f"robot_{link.name}", meshes))
        else:
            unseen.append(link.name)
    kept = [link.name for link in poses if link.name not in (*unseen, *floors)]
    return tuple(solids), [
        *note("Taken as fixtures, and not as part of the arm", kept),
        *note("Left out as invisible", unseen),
        *note("Left out as floor, which the cell has of its own", floors),
    ]


def placed_visuals(link: Link, pose: Array) -> list[Visual]:
    return [visual._replace(pose=pose @ visual.pose) for visual in link.visuals]
