"""The simple shapes that URDF, SDF and MJCF share."""

import numpy as np
import trimesh

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.mesh import Mesh, box_mesh, capsules_mesh
from cobot_test.world.scene.surfaces import surface

AROUND = 32  # facets; a round shape is then within 0.5% of its radius
KINDS = ("box", "sphere", "ellipsoid", "cylinder", "capsule", "cone", "plane")


def primitive(kind: str, size: Array, colour: Vector) -> tuple[Mesh, ...]:
    """Centred on the origin, with its axis along z. `size` is its full extent."""
    width, depth, height = np.abs(size)
    if kind == "box":
        return (box_mesh((width, depth, height), colour),)
    if kind == "capsule":
        half = (height - width) / 2
        return (capsules_mesh(np.array([[0, 0, -half, 0, 0, half, width / 2]]), colour),)
    if kind == "plane":
        unit = np.array(
            [[(-1, -1, 0), (1, -1, 0), (1, 1, 0)], [(-1, -1, 0), (1, 1, 0), (-1, 1, 0)]]
        )
    elif kind == "cylinder":
        unit = trimesh.creation.cylinder(1, 2, AROUND).triangles
    elif kind == "cone":
        unit = trimesh.creation.cone(1, 2, AROUND).triangles - (0, 0, 1)
    else:
        unit = trimesh.creation.icosphere(3).triangles
    return (surface(unit * (width, depth, height) / 2, colour),)
