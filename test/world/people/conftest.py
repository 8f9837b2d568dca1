"""Scenes for people to move in, and a watch on their motion that shares no code with it."""

from dataclasses import dataclass
from pathlib import Path

import fcl
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.skeleton import BONES, PARENTS
from cobot_test.world.scene.solid import Block


@dataclass
class Film:
    """A script's poses, `tick` seconds apart."""

    script: object
    fixtures: tuple
    tick: float

    def __post_init__(self):
        times = np.r_[np.arange(0, self.script.duration, self.tick), self.script.duration - 1e-9]
        self.times = np.array([time for time in times.clip(0) if self.script.pose(time)])
        self.poses = [self.script.pose(time) for time in self.times]
        self.capsules = np.array([pose.capsules for pose in self.poses])
        self.joints = np.array([pose.bones[..., 3] for pose in self.poses])
        self.ends = self.capsules[..., :6].reshape(len(self.poses), -1, 3)

    def joint(self, name):
        return self.joints[:, BONES.index(name)]

    def gap(self, name, point):
        """From a point to the surface of a part, at each time."""
        start, end, radius = np.split(self.capsules[:, BONES.index(name)], [3, 6], axis=1)
        axis = start[:, None] + np.linspace(0, 1, 20)[:, None] * (end - start)[:, None]
        return np.linalg.norm(axis - point, axis=-1).min(axis=1) - radius[:, 0]

    @property
    def tops(self):
        return (self.capsules[..., [2, 5]].max(axis=-1) + self.capsules[..., 6]).max(axis=1)

    @property
    def bottoms(self):
        """Of each part at each time."""
        return self.capsules[..., [2, 5]].min(axis=-1) - self.capsules[..., 6]

    @property
    def speeds(self):
        """Of the fastest end of a capsule, over each tick."""
        return np.linalg.norm(np.diff(self.ends, axis=0), axis=-1).max(axis=1) / self.tick

    @property
    def stretch(self):
        """The most by which a bone's length changes."""
        lengths = np.linalg.norm(self.joints - self.joints[:, PARENTS], axis=-1)[:, 1:]
        return np.ptp(lengths, axis=0).max()

    def collisions(self, depth=0.002):
        """The time, part and fixture of each overlap that FCL finds."""
        found, radii = [], self.capsules[..., 6:]
        ends = self.capsules[..., :6].reshape(*radii.shape[:2], 2, 3)
        low, high = ends.min(axis=2) - radii, ends.max(axis=2) + radii
        for solid in self.fixtures:
            for mesh in solid.meshes:
                model = fcl.BVHModel()
                model.beginModel(len(mesh.vertices), len(mesh.faces))
                model.addSubModel(mesh.vertices, mesh.faces)
                model.endModel()
                fixture, corners = fcl.CollisionObject(model), mesh.vertices
                near = (low < corners.max(axis=0) - depth) & (high > corners.min(axis=0) + depth)
                rows, parts = np.nonzero(near.all(axis=-1))
                if not len(rows):
                    continue
                along = ends[rows, parts, 1] - ends[rows, parts, 0]
                tilts = np.arctan2(np.hypot(*along.T[:2]), along[:, 2])
                angles = np.column_stack([np.arctan2(along[:, 1], along[:, 0]), tilts])
                turns = Rotation.from_euler("ZY", angles).as_matrix()
                for row, part, turn, axis in zip(rows, parts, turns, along, strict=True):
                    shape = fcl.Capsule(radii[row, part, 0] - depth, np.linalg.norm(axis))
                    pose = fcl.Transform(turn, ends[row, part].mean(axis=0))
                    if fcl.collide(fcl.CollisionObject(shape, pose), fixture):
                        found.append((round(self.times[row], 2), BONES[part], solid.name))
        return found


def box(name, centre, size, yaw=0.0):
    return Block(name, centre, size, (0.5, 0.5, 0.5), yaw).solid()


def table(x, y, height=0.85):
    """A metre deep, and 1.6 m wide."""
    corners = [(x + a, y + b, height / 2 - 0.02) for a in (-0.47, 0.47) for b in (-0.77, 0.77)]
    legs = [box("leg", corner, (0.05, 0.05, height - 0.04)) for corner in corners]
    return (box("table", (x, y, height - 0.02), (1.0, 1.6, 0.04)), *legs)


def film(does, fixtures=(), start=(0, 0), *, tick=0.03, folder=Path(), keep_clear=None, **keys):
    settings = PersonSettings(start=start, does=does, **{"body": "capsules", **keys})
    _, script = enact("ada", settings, tuple(fixtures), UserFiles.beside(folder), keep_clear)
    return Film(script, tuple(fixtures), tick)


def random_case(seed):
    """A crowded floor, and someone of any size with a script that pays it no heed."""
    rng = np.random.default_rng(seed)

    def spot(reach=2.2):
        return rng.uniform(-reach, reach, 2).tolist()

    fixtures = [*table(*spot(), rng.uniform(0.7, 1.1))]
    fixtures.append(box("mat", (*spot(), 0.0), (1.2, 0.8, rng.uniform(0.02, 0.29)), 0.3))
    fixtures.append(box("beam", (*spot(), rng.uniform(1.2, 2.2)), (0.2, 2.0, 0.2), 1.0))
    for size in ([0.04, 2.0, 2.0], [0.04, 1.5, 1.1], [0.1, 0.1, 2.4], rng.uniform(0.3, 1.3, 3)):
        fixtures.append(box("block", (*spot(), size[2] / 2), tuple(size), rng.uniform(0, 3)))
    choices = [
        *({kind: 0.1} for kind in ("stand", "bend", "crouch", "kneel", "lie")),
        *({kind: spot()} for kind in ("walk", "walk", "walk", "carry", "crawl", "lean")),
        *({"reach": [*spot(), rng.uniform(0, 2)], "seconds": 0.1} for _ in range(3)),
        {"turn": rng.uniform(-200, 200)},
    ]
    does = [{"walk": spot()}, *(choices[n] for n in rng.integers(len(choices), size=4))]
    keys = {
        "height": rng.uniform(1.45, 2.05),
        "build": rng.random(),
        "speed": rng.uniform(0.6, 1.6),
    }
    return does, fixtures, (4.0, rng.uniform(-2, 2)), keys


@pytest.fixture(name="film")
def _film():
    return film


@pytest.fixture(name="box")
def _box():
    return box


@pytest.fixture(name="table")
def _table():
    return table


@pytest.fixture(name="random_case")
def _random_case():
    return random_case
