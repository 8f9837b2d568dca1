import numpy as np
import pytest

from cobot_test.world.mesh import Mesh, box_mesh
from cobot_test.world.people.body import BodyPart, CapsuleBody, Pose
from cobot_test.world.poses import pose_of
from cobot_test.world.robots.robot import ur5e
from cobot_test.world.robots.work import ArmState
from cobot_test.world.scene.light import lighting
from cobot_test.world.scene.solid import Block, Opening, Solid
from cobot_test.world.workplace import Truth, Workplace

HOME = (0.3, -1.2, 1.4, -1.7, -1.57, 0.0)
ROBOT = ur5e((0.0, 0.0, 0.8))
POST = CapsuleBody((BodyPart("body", 1.2, 0.2),), (0.2, 0.3, 0.8))
FLOOR = Block("floor", (0, 0, -0.05), (12, 12, 0.1), (0.5, 0.5, 0.5)).solid()
BENCH = Block("bench", (1.0, 1.2, 0.45), (1.0, 0.6, 0.9), (0.6, 0.4, 0.2), 0.3).solid()
DOOR = Solid(
    "door",
    (box_mesh((0.05, 1.0, 2.0), (0.8, 0.7, 0.1)).placed(pose_of((-1.5, 0, 1))),),
    opening=Opening(1.0, slide=(0, 1, 0)),
)
CRATE = Solid("crate", (box_mesh((0.3, 0.3, 0.3), (0.7, 0.1, 0.1)),))
# An open sheet at y = 2.5, which faces away from the robot. It is red, green; blue, white.
POSTER = Solid(
    "poster",
    (
        Mesh(
            np.array([(-1, 2.5, 2), (1, 2.5, 2), (1, 2.5, 0), (-1, 2.5, 0)], float),
            np.array([(0, 1, 2), (0, 2, 3)], np.int32),
            np.ones((4, 3), np.float32),
            np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32),
            np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])
            .repeat(32, axis=0)
            .repeat(32, axis=1),
        ),
    ),
)


@pytest.fixture
def place():
    """A workplace with these sensors. Its people are upright capsules of radius 0.2."""

    def build(light=None, fixtures=(FLOOR, BENCH, DOOR, POSTER), **sensors):
        people = {"ann": POST, "bob": POST}
        light = light or lighting()
        return Workplace(ROBOT, ROBOT.colour, 0.0, fixtures, (CRATE,), people, sensors, light)

    return build


@pytest.fixture
def moment():
    """The truth with people and the crate at these spots. One spot gives one pose object."""
    poses = {}

    def build(joints=HOME, door=0.0, crate=None, **people):
        for x, y in people.values():
            poses.setdefault((x, y), Pose(np.array([[x, y, 0.2, x, y, 1.6, 0.2]], float)))
        things = {"door": DOOR.opening.pose(door)} | ({"crate": pose_of(crate)} if crate else {})
        arm = ArmState(np.array(joints, float), np.zeros(6), np.empty((0, 7)), np.empty(0))
        return Truth(arm, {name: poses[spot] for name, spot in people.items()}, things)

    return build


@pytest.fixture
def cast():
    """Each ray's distance to the nearest triangle, and that one's owner (Möller and Trumbore)."""
    from cobot_test.world.robots.kinematics import Kinematics

    def run(workplace, truth, origin, rays):
        frames = Kinematics(workplace.robot).frames(truth.arm.joint_positions)
        links = zip(workplace.robot.visuals, frames, strict=True)
        meshes = [("robot", mesh.placed(frame)) for link, frame in links for mesh in link]
        meshes += [(name, workplace.people[name].mesh(at)) for name, at in truth.people.items()]
        for solid in workplace.fixtures + workplace.props:
            if solid.name in truth.poses or solid in workplace.fixtures:
                pose = truth.poses.get(solid.name, np.eye(3, 4))
                meshes += [(solid.name, mesh.placed(pose)) for mesh in solid.meshes]
        nearest, owners = np.full(len(rays), np.inf), np.full(len(rays), "", object)
        for name, mesh in meshes:
            a, b, c = mesh.vertices[mesh.faces.T] - origin
            normal = np.cross(b - a, c - a)
            with np.errstate(all="ignore"):
                scale = 1 / (rays @ normal.T)
                u, v = rays @ np.cross(c - a, a).T * scale, rays @ np.cross(a, b - a).T * scale
                t = (a * normal).sum(axis=1) * scale
                t = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(axis=1)
            owners[t < nearest], nearest = name, np.minimum(nearest, t)
        return nearest, owners

    return run
