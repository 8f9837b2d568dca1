"""Which pixels of a camera's view show each person."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.paper_scene import PERSON, Scene
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.simulators.adapter import state_of
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Actuation, Setup, State
from cobot_test.world.workplace import Truth, Workplace

Mask = NDArray[np.bool_]
COVERED = 0.25  # the share of a cell that the person fills for it to count
_WHITE = (1.0, 1.0, 1.0)


class Labeller:
    """Draws a true state again with the cell's own renderer, whichever simulator it came from.

    What hides a person is taken into account; darkness, noise and attacks are not.
    """

    def __init__(self) -> None:
        self._sensing = Sensing()
        self._caster: RayCaster | None = None

    def __call__(self, workplace: Workplace, truth: Truth, camera: str) -> dict[str, Mask]:
        """For each person who is there."""
        if (scene := workplace.paper) is None:
            self._sensing.reset(workplace)
            return {name: seen.mask for name, seen in self._sensing.labels(camera, truth).items()}
        if self._caster is None or self._caster.scene.furniture != scene.furniture:
            self._caster = RayCaster(scene)
        return {PERSON: self._caster(state_of(truth))}


class RayCaster:
    """The pixels of the race's person, in a ``Scene``."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._simulator = MujocoSimulator(scene, 0.05)

    def __call__(self, state: State) -> Mask:
        self._simulator.reset(Setup(_WHITE, _WHITE, state.joint_positions, state.person))
        self._simulator.step(Actuation(None, state.person, state.box), True)
        return person_pixels(self._simulator, self.scene)


def frame_size(cell: CellSettings) -> tuple[int, int]:
    """The width and height of the first colour camera, to which the others' frames are brought."""
    if not cell.colour_cameras:
        raise InputError("this cell has no camera that gives colour, so it has no frames. Add one.")
    first, *_ = cell.colour_cameras.values()
    return first.width, first.height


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
