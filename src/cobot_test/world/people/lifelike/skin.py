"""A surface on a skeleton, ready to be posed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.mesh import Mesh
from cobot_test.world.people.body import Pose
from cobot_test.world.people.lifelike.rigging import Rig
from cobot_test.world.people.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Skin:
    """The vertices of `surface` are ``points[source]``, so those of a seam move as one.

    Attributes:
        bind: shape (bones, 3, 4). It takes a point into each bone's frame.
        skeleton: its capsules enclose the surface.
    """

    points: Array
    source: NDArray[np.int64]
    surface: Mesh
    rig: Rig
    bind: Array
    skeleton: Skeleton

    def posed(self, pose: Pose) -> Mesh:
        from cobot_test.world.people.lifelike.skinning import skin

        if pose.bones is None:
            raise ValueError("a body on a skeleton needs a pose with bones")
        matrices = pose.bones[:, :, :3] @ self.bind
        matrices[:, :, 3] += pose.bones[:, :, 3]
        rig, capsules = self.rig, np.array(pose.capsules, float)
        moved = skin(self.points, rig.bones, rig.weights, matrices, rig.holders, capsules)
        return replace(self.surface, vertices=moved.take(self.source, axis=0))

    def rigid_parts(self) -> tuple[Mesh, ...]:
        whole = self.posed(self.skeleton.rest())
        return tuple(
            _part(whole, self.rig.owners == bone, np.array(joint))
            for bone, joint in enumerate(self.skeleton.joints)
        )


def _part(whole: Mesh, chosen: NDArray[np.bool_], origin: Array) -> Mesh:
    used, corners = np.unique(whole.faces[chosen], return_inverse=True)
    uv = None if whole.uv is None else whole.uv[used]
    faces = corners.reshape(-1, 3).astype(np.int32)
    return Mesh(whole.vertices[used] - origin, faces, whole.colours[used], uv, whole.texture)
