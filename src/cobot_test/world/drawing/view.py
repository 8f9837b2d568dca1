"""The cell as an onlooker sees it, with the safety zone drawn round the arm."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import cv2
import numpy as np

from cobot_test.core.arrays import Array, Colour
from cobot_test.world.geometry import gaps
from cobot_test.world.paper_scene import BODY, HEIGHT, Scene
from cobot_test.world.poses import rotation
from cobot_test.world.scene.solid import Block
from cobot_test.world.simulators.simulator import State

Rgb = tuple[int, int, int]
BACKGROUND: Rgb = (240, 242, 245)
RED: Rgb = (200, 30, 40)
AMBER: Rgb = (235, 160, 20)
_GRID: Rgb = (222, 226, 232)
_OUTLINE: Rgb = (50, 56, 68)
_SUBPIXEL = 4  # bits of fraction in OpenCV's coordinates


class View:
    """An orthographic view from the side and above. In it a capsule is a thick line."""

    def __init__(self, scene: Scene, size: tuple[int, int], clothing: tuple[float, ...]) -> None:
        self._scene = scene
        self._clothing = clothing
        turn, tilt = math.radians(8), math.radians(33)
        right = np.array([math.cos(turn), math.sin(turn), 0.0])
        level = np.array([-math.sin(turn), math.cos(turn), 0.0])
        self._forward = level * math.cos(tilt) - (0, 0, math.sin(tilt))
        axes = np.array([right, np.cross(self._forward, right)])
        shown = _landmarks(scene) @ axes.T
        low, high = shown.min(axis=0), shown.max(axis=0)
        self._scale = float(np.min(size / (high - low)))
        self._matrix = self._scale * axes
        self._offset = np.divide(size, 2) - self._scale * (low + high) / 2
        # Low fixtures are drawn first, the farthest first. Tall ones come last, and hide nothing.
        standing = [block for block in scene.fixtures if block.centre[2] > 0]
        standing.sort(key=lambda block: -self._forward @ block.centre)
        bench = scene.box.centre[2] + 0.1
        self._tall = [block for block in standing if block.centre[2] + block.size[2] / 2 > bench]
        self._fixtures = [block for block in standing if block not in self._tall]
        self._floor = np.full((size[1], size[0], 3), BACKGROUND, np.uint8)
        for k in np.arange(-6, 6.1, 0.5):
            for line in ([k, -6, 0, k, 6, 0, 0], [-6, k, 0, 6, k, 0, 0]):
                self._line(self._floor, np.array(line), _GRID, 1)

    def pixel(self, point: Array) -> Array:
        return self._matrix @ point + self._offset

    def draw(self, state: State, sizes: Array, moving: bool, touching: bool = False) -> Colour:
        """`sizes` say how far the zone reaches beyond each of the arm's capsules.

        If `touching`, the body part nearest to the arm is marked; a contact may fall between ticks.
        """
        zone = state.arm + np.outer(sizes, np.eye(7)[6])
        apart = gaps(state.person, zone)
        inside = (apart < 0) | (touching & (apart == apart.min()))
        image = self._floor.copy()
        if sizes.any():
            self._zone(image, zone, RED if moving and inside.any() else AMBER)
        for block in self._fixtures:
            self._block(image, block, np.array(block.centre))
        layers: list[tuple[Array, Callable[[], None]]] = [
            (state.box, partial(self._block, image, self._scene.box, state.box))
        ]
        for link in state.arm[:-1]:
            layers.append((_middle(link), partial(self._capsule, image, link, (0.74, 0.77, 0.82))))
        for part, capsule, hit in zip(BODY, state.person, inside, strict=True):
            colour = (0.9, 0.2, 0.22) if hit and moving else part.colour or self._clothing
            layers.append((_middle(capsule), partial(self._capsule, image, capsule, colour)))
        for _, paint in sorted(layers, key=lambda layer: -layer[0] @ self._forward):
            paint()
        for block in self._tall:
            behind = image.copy()
            self._block(image, block, np.array(block.centre))
            cv2.addWeighted(image, 0.35, behind, 0.65, 0, image)
        return image

    def _zone(self, image: Colour, zone: Array, colour: Rgb) -> None:
        mask = np.zeros(image.shape[:2], np.uint8)
        for capsule in zone:
            self._line(mask, capsule, (255, 255, 255), round(2 * capsule[6] * self._scale))
        inside = mask > 127
        image[inside] = 0.8 * image[inside] + 0.2 * np.array(colour)
        outlines, _ = cv2.findContours(
            inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
        )
        cv2.drawContours(image, outlines, -1, colour, 2, cv2.LINE_AA)

    def _capsule(self, image: Colour, capsule: Array, colour: tuple[float, ...]) -> None:
        width = round(2 * capsule[6] * self._scale)
        self._line(image, capsule, _OUTLINE, width + 1)
        self._line(image, capsule, _shade(colour, 1.0), width - 2)

    def _line(self, image: Colour, capsule: Array, colour: Rgb, width: int) -> None:
        start, end = self._fixed(capsule[:6].reshape(2, 3)).tolist()
        cv2.line(image, start, end, colour, max(width, 1), cv2.LINE_AA, _SUBPIXEL)

    def _block(self, image: Colour, block: Block, centre: Array) -> None:
        turn = rotation((0.0, 0.0, block.yaw))
        for axis, brightness in enumerate((0.75, 0.95, 1.25)):
            side = -math.copysign(1, self._forward @ turn[:, axis])
            signs = [np.insert(pair, axis, side) for pair in product((-1, 1), repeat=2)]
            corners = centre + (np.array(signs)[[0, 1, 3, 2]] * block.size / 2) @ turn.T
            lightened = tuple(0.15 + 0.85 * channel for channel in block.colour)
            colour = _shade(lightened, brightness)
            cv2.fillConvexPoly(image, self._fixed(corners), colour, cv2.LINE_AA, _SUBPIXEL)

    def _fixed(self, points: Array) -> np.ndarray:
        return np.round((points @ self._matrix.T + self._offset) * 2**_SUBPIXEL).astype(np.int32)


def _landmarks(scene: Scene) -> Array:
    """Points that must be in the picture: the arm and its zone, the person's way, occluders."""
    around = np.vstack([np.eye(3), -np.eye(3)])
    x, y, _ = scene.robot.position
    points = [(x, y, 0.0), *(scene.robot.position + 0.95 * around)]
    points += [point + 0.5 * offset for point in scene.waypoints for offset in around]
    points += [(x, y - 0.3, 0.0) for x, y, _ in scene.waypoints]
    for spot in (scene.person_start, *scene.person_via, scene.person_stand):
        for height in (0.0, HEIGHT * scene.person_scale):
            points += list((*spot, height) + 0.25 * around)
    box = scene.box.centre
    overhead = (block.centre for block in scene.fixtures if block.centre[2] > box[2] + 0.1)
    points += [c + 0.2 * offset for c in overhead if math.dist(c, box) < 3 for offset in around]
    return np.array(points)


def _middle(capsule: Array) -> Array:
    return (capsule[:3] + capsule[3:6]) / 2


def _shade(colour: tuple[float, ...], brightness: float) -> Rgb:
    red, green, blue = (min(255, round(255 * brightness * channel)) for channel in colour)
    return red, green, blue
