"""A CoppeliaSim scene as its 4.10 manual describes one, moved and drawn by MuJoCo.

It uses nothing of cobot_test. A scene file is JSON: a list of the keyword arguments of `Scene.add`.
"""

import itertools
from dataclasses import dataclass, field

import mujoco
import numpy as np

SHAPE, JOINT, CAMERA, DUMMY, SENSOR, LIGHT = 0, 1, 3, 4, 9, 13
CUBOID, SPHEROID, CAPSULE = 3, 4, 8
KINEMATIC, DYNAMIC = 0, 5
DEFAULTS = {
    SHAPE: {"dynamic": False, "colour": [1, 1, 1]},
    JOINT: {"mode": DYNAMIC, "interval": None, "position": 0.0, "scripted": False},
    SENSOR: {"explicit": False, "perspective": True, "clippingPlanes": [0.01, 10.0]},
    LIGHT: {
        "enabled": True,
        "attenuationFactors": [1.0, 0.1, 0.0],
        "lightColor.diffuse": [0.4, 0.4, 0.4],
        "lightColor.specular": [0.2, 0.2, 0.2],
    },
}
DEFAULT_SCENE = [
    {"type": SHAPE, "alias": "Floor", "pose": [0, 0, 0.01], "form": CUBOID, "sizes": [5, 5, 0.2]},
    {"type": CAMERA, "alias": "DefaultCamera"},
    {"type": DUMMY, "alias": "DefaultLights", "pose": [0, 0, 1]},
    *({"type": LIGHT, "parent": "DefaultLights", "pose": [x, 2, 3]} for x in (-2, 0, 2)),
]
_numbers = itertools.count(10)


def matrix_of(pose):
    matrix = np.eye(4)
    matrix[:3, 3] = pose[:3]
    quat = np.array([pose[6], *pose[3:6]] if pose[3:] else [1, 0, 0, 0], float)
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, quat / np.linalg.norm(quat))
    matrix[:3, :3] = turn.reshape(3, 3)
    return matrix


def pose_of(matrix):
    quat = np.empty(4)
    mujoco.mju_mat2Quat(quat, matrix[:3, :3].flatten())
    return [*matrix[:3, 3].tolist(), *quat[1:].tolist(), float(quat[0])]


@dataclass(eq=False)
class Object:
    type: int
    alias: str
    properties: dict
    parent: "Object | None" = None
    local: np.ndarray = field(default_factory=lambda: np.eye(4))

    def world(self):
        """Of a joint, this is the frame that stays still."""
        return self.parent.moving() @ self.local if self.parent else self.local

    def moving(self):
        half = self.properties.get("position", 0.0) / 2
        return self.world() @ matrix_of([0, 0, 0, 0, 0, np.sin(half), np.cos(half)])

    def place(self, world):
        self.local = np.linalg.inv(self.parent.moving()) @ world if self.parent else world

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else [])]


class Scene:
    def __init__(self, content):
        self.properties = {
            "sceneUid": next(_numbers),
            "timeStep": 0.025,
            "realtimeSimulation": False,
            "dynamicsEnabled": True,
            "ambientLight": [0.2, 0.2, 0.2],
        }
        self.objects = {}
        for entry in content:
            self.add(**entry)

    def add(self, type, alias="", pose=(0, 0, 0), parent=None, **properties):
        made = Object(type, alias, {**DEFAULTS.get(type, {}), **properties})
        made.parent = self.objects[self.find(parent)] if parent else None
        made.place(matrix_of(pose))
        self.objects[handle := next(_numbers)] = made
        self.model = None
        return handle

    def find(self, alias):
        return next((handle for handle, o in self.objects.items() if o.alias == alias), -1)

    def draw(self, sensor):
        """RGB and metres along the axis, from the bottom row up. Surfaces are matte."""
        if self.model is None:
            self._compile()
        model, data, (width, height) = self.model, self.data, sensor.properties["resolution"]
        for body, part in self._bodies.items():
            pose = pose_of(part.local)
            model.body_pos[body], model.body_quat[body] = pose[:3], [pose[6], *pose[3:6]]
            if part.type == JOINT:
                data.qpos[model.body_jntadr[body]] = part.properties["position"]
        mujoco.mj_kinematics(model, data)
        pixel = 2 * np.tan(sensor.properties["viewAngle"] / 2) / max(width, height)
        left, up = np.meshgrid(
            (width - 1) / 2 - np.arange(width), np.arange(height) - (height - 1) / 2
        )
        view, count = sensor.world(), width * height
        rays = np.column_stack([pixel * left.ravel(), pixel * up.ravel(), np.ones(count)])
        rays, eye = rays @ view[:3, :3].T, view[:3, 3].copy()
        geoms, depths, normals = np.empty(count, np.int32), np.empty(count), np.zeros(3 * count)
        far = sensor.properties["clippingPlanes"][1]
        hits = geoms, depths, normals
        mujoco.mj_multiRay(model, data, eye, rays.ravel(), None, True, -1, *hits, count, 2 * far)
        geoms[depths > far] = -1
        depths[geoms < 0] = far
        light = np.tile(self.properties["ambientLight"], (count, 1))
        for lamp in self.objects.values():
            if lamp.type == LIGHT and lamp.properties["enabled"]:
                towards = lamp.world()[:3, 3] - eye - depths[:, None] * rays
                distance = np.linalg.norm(towards, axis=1)
                facing = ((towards * normals.reshape(-1, 3)).sum(axis=1) / distance).clip(0)
                facing /= np.polyval(lamp.properties["attenuationFactors"][::-1], distance)
                light += np.outer(facing, lamp.properties["lightColor.diffuse"])
        colours = [self._bodies[body].properties["colour"] for body in model.geom_bodyid]
        rgb = 255 * (np.array([*colours, [0, 0, 0]])[geoms] * light).clip(0, 1)
        return rgb.round().astype(np.uint8), depths.astype(np.float32)

    def _compile(self):
        spec, kinds = mujoco.MjSpec(), mujoco.mjtGeom
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.01
        bodies = {None: spec.worldbody}
        for part in sorted(self.objects.values(), key=lambda part: len(part.lineage())):
            # MuJoCo skips the arithmetic for a body that it finds at its parent's origin.
            body = bodies[part] = bodies[part.parent].add_body(pos=(1, 1, 1), quat=(1, 2, 3, 4))
            if part.type == JOINT:
                body.add_joint(axis=(0, 0, 1))
            if part.type == SHAPE:
                x, y, z = np.divide(part.properties["sizes"], 2)
                kind, size = {
                    CUBOID: (kinds.mjGEOM_BOX, (x, y, z)),
                    SPHEROID: (kinds.mjGEOM_SPHERE, (x, 0, 0)),
                    CAPSULE: (kinds.mjGEOM_CAPSULE, (x, z - x, 0)),
                }[part.properties["form"]]
                body.add_geom(type=kind, size=size, contype=0, conaffinity=0)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._bodies = {body.id: part for part, body in bodies.items() if part}
