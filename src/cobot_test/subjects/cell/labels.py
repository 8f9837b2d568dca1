"""Which pixels of the camera's view show the person."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.paper_scene import Scene
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Actuation, Setup, State

Mask = NDArray[np.bool_]
COVERED = 0.25  # the share of a cell that the person fills for it to count
_WHITE = (1.0, 1.0, 1.0)


class Labeller:
    """Casts the camera's rays at a true state, whichever simulator it came from.

    What hides the person is taken into account; darkness, noise and attacks are not.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._simulator = MujocoSimulator(scene, 0.05)

    def __call__(self, state: State) -> Mask:
        self._simulator.reset(Setup(_WHITE, _WHITE, state.joint_positions, state.person))
        self._simulator.step(Actuation(None, state.person, state.box), True)
        return person_pixels(self._simulator, self.scene)


def colour_cameras(cell: CellSettings) -> dict[str, Camera]:
    sensors = cell.all_sensors.items()
    return {n: s for n, s in sensors if isinstance(s, Camera) and s.streams != "depth"}


def frame_size(cell: CellSettings) -> tuple[int, int]:
    """The width and height of the first colour camera, to which the others' frames are brought."""
    for camera in colour_cameras(cell).values():
        return camera.width, camera.height
    raise InputError("this cell has no camera that gives colour, so it has no frames. Add one.")


def person_pixels(simulator: MujocoSimulator, scene: Scene) -> Mask:
    """In the simulator's last frame."""
    geoms = [simulator.model.geom(part.name).id for part in scene.body]
    return np.isin(simulator.camera.shapes, geoms)


def person_cells(pixels: Mask, grid: tuple[int, ...]) -> Mask:
    """The cells of a grid of (rows, columns) over the frame that show the person."""
    shares = cv2.resize(pixels.astype(np.float32), grid[::-1], interpolation=cv2.INTER_AREA)
    return shares >= COVERED - 1e-6


def resized(colour: Colour, pixels: Mask, size: tuple[int, int]) -> tuple[Colour, Mask]:
    """A frame and its label at another width and height."""
    if pixels.shape[::-1] == size:
        return colour, pixels
    shares = cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(colour, size, interpolation=cv2.INTER_AREA)), shares > 0.5
