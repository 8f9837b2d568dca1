"""What is added to the template's surface: the features of the face, shoes, hair and a helmet."""

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.people.lifelike.cloth import Cloth
from cobot_test.world.people.lifelike.template import USUAL, Template, share
from cobot_test.world.people.skeleton import FOOT, HEAD, RIGHT

# Rings from the ankle: x, then the half width, the top and the bottom.
_SHOE = (
    (-0.062, 0.012, -0.015, -0.05),
    (-0.045, 0.036, 0.01, -0.072),
    (0.03, 0.044, 0.014, -0.073),
    (0.1, 0.048, -0.012, -0.073),
    (0.17, 0.04, -0.026, -0.072),
    (0.198, 0.014, -0.038, -0.056),
)
# Rings in shares of the skull's half axes, from its centre: z, the half length and width, and x.
_HELMET = (
    (0.2, 0.9, 0.9, 0.0),
    (0.2, 1.3, 1.26, 0.14),
    (0.32, 1.14, 1.18, 0.02),
    (0.7, 1.07, 1.1, 0.0),
    (1.05, 0.72, 0.76, 0.0),
    (1.2, 0.2, 0.2, 0.0),
)
_LONG_HAIR = (
    (-1.5, 0.2, 0.6, -0.72),
    (-1.2, 0.42, 0.98, -0.58),
    (-0.5, 0.62, 1.14, -0.4),
    (0.2, 0.74, 1.1, -0.3),
    (0.7, 0.55, 0.7, -0.2),
)


def add_face(cloth: Cloth, template: Template) -> None:
    """The coarse face has too few vertices to carry its features, so they are laid on it."""
    eye, lips = template.usual("l-eye")[1:], template.usual("lips")[1:]
    marks = [("lips", lips, (0.025, 0.008), 0.003)]
    for centre in (eye, eye * (-1, 1)):
        marks += [
            ("brows", centre * (1.1, 1) + (0, 0.019), (0.023, 0.0045), 0.003),
            ("eyes", centre * (1.05, 1), (0.015, 0.0055), 0.002),
            ("irises", centre * (1.03, 1), (0.007, 0.0065), 0.0035),
        ]
    turns = np.arange(6) * np.pi / 3
    outline = np.vstack([(0, 0), np.column_stack([np.cos(turns), np.sin(turns)])])
    fan = np.array([(0, corner + 1, (corner + 1) % 6 + 1) for corner in range(6)])
    spots = np.vstack([centre + outline * size for _, centre, size, _ in marks])
    places = np.split(cloth.in_front(spots), len(marks))
    for (material, _, _, lift), place in zip(marks, places, strict=True):
        cloth.add(material, place + np.array([lift, 0, 0]), fan, HEAD)


def add_shoes(cloth: Cloth, template: Template) -> None:
    turns = (np.arange(8) + 0.5) * np.pi / 4
    across, up = np.cos(turns) / np.cos(np.pi / 8), (np.sin(turns) / np.cos(np.pi / 8) + 1) / 2
    rings = np.array(
        [
            np.column_stack([np.full(8, x), wide * across, low + (top - low) * up])
            for x, wide, top, low in _SHOE
        ]
    )
    shoe = rings.reshape(-1, 1, 3) * template.scales[:, None]
    for side, bone in (("l", FOOT), ("r", FOOT + RIGHT)):
        cloth.add("shoes", shoe + template.landmark(f"{side}-ankle"), _tube(len(rings), 8), bone)


def add_helmet(cloth: Cloth, template: Template) -> None:
    cloth.add("helmet", *_round_skull(cloth, template, _HELMET), HEAD)


def add_long_hair(cloth: Cloth, template: Template) -> None:
    cloth.add("hair", *_round_skull(cloth, template, _LONG_HAIR), HEAD)


def _round_skull(cloth: Cloth, template: Template, rings: tuple) -> tuple[Array, NDArray]:
    eye, count = template.landmark("l-eye"), len(template.shapes)
    skull = (share(cloth.weights, HEAD) > 0.9) & (cloth.points[:, 2] > eye[USUAL, 2] + 0.025)
    points = cloth.shapes[:count][skull[:count]]
    low, high = points.min(axis=0), points.max(axis=0)
    low[:, 2] = 2 * eye[:, 2] - high[:, 2]
    turns = np.arange(12) * np.pi / 6
    unit = [
        np.column_stack([x + long * np.cos(turns), wide * np.sin(turns), np.full(12, z)])
        for z, long, wide, x in rings
    ]
    return (low + high) / 2 + np.vstack(unit)[:, None] * (high - low) / 2, _tube(len(rings), 12)


def _tube(rings: int, around: int) -> NDArray[np.int64]:
    """The faces of a closed tube, whose rings each run anticlockwise about the way to the next."""
    here = np.arange(rings * around).reshape(rings, around)
    beside = np.roll(here, -1, axis=1)
    lower = np.stack([here[:-1], beside[:-1], beside[1:]], axis=-1).reshape(-1, 3)
    upper = np.stack([here[:-1], beside[1:], here[1:]], axis=-1).reshape(-1, 3)
    cap = np.array([(0, corner, corner + 1) for corner in range(1, around - 1)])
    return np.vstack([lower, upper, cap[:, ::-1], cap + here[-1, 0]])
