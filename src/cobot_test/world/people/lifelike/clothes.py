"""Dresses the template. Lengths are metres on the usual shape, and scale with the person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.people.lifelike import pieces
from cobot_test.world.people.lifelike.cloth import Cloth, Field
from cobot_test.world.people.lifelike.settings import Looks
from cobot_test.world.people.lifelike.template import Template, normals, share
from cobot_test.world.people.skeleton import FOREARM, HAND, HEAD, NECK, UPPER_ARM

# How far each material stands off the skin.
THICKNESS = {
    **{"shirt": 0.011, "trousers": 0.011, "belt": 0.012, "overalls": 0.016, "lab_coat": 0.018},
    **{"vest": 0.024, "bands": 0.024, "gloves": 0.003, "hair": 0.011},
}
_CLOTH = ("shirt", "trousers", "belt", "overalls", "lab_coat")


@dataclass(frozen=True)
class Outfit:
    """The looks that decide a body's triangles."""

    hair: str
    clothes: str
    vest: bool
    gloves: bool
    helmet: bool


def palette(looks: Looks) -> dict[str, Vector | Array]:
    """The colour of each material."""
    skin = np.array(looks.skin_colour)
    chosen = {k.removesuffix("_colour"): v for k, v in looks if k.endswith("_colour")}
    return chosen | {
        "skin": skin,
        "lips": skin * (0.8, 0.56, 0.6),
        "brows": np.minimum(looks.hair_colour, 0.5 * skin),
        "eyes": 0.3 * skin + 0.5,
        "irises": (0.09, 0.07, 0.06),
        "belt": (0.1, 0.08, 0.07),
        "shoes": (0.12, 0.1, 0.09),
        "bands": (0.8, 0.81, 0.83),
    }


def dress(template: Template, outfit: Outfit) -> tuple[Cloth, Array]:
    """The dressed body, and how bright each of its vertices is."""
    cloth = Cloth(template)
    _paint_clothes(cloth, template, outfit)
    if outfit.hair != "none":
        _paint_hair(cloth, template)
    _thicken(cloth, template)
    shade = _folds(cloth)
    pieces.add_face(cloth, template)
    pieces.add_shoes(cloth, template)
    if outfit.hair == "long":
        pieces.add_long_hair(cloth, template)
    if outfit.helmet:
        pieces.add_helmet(cloth, template)
    return cloth, np.pad(shade, (0, len(cloth.shapes) - len(shade)), constant_values=1.0)


def _paint_clothes(cloth: Cloth, template: Template, outfit: Outfit) -> None:
    neck, hip, knee = (template.usual(name) for name in ("neck", "l-upper-leg", "l-knee"))
    shoulder, elbow, wrist = (template.usual(f"l-{name}") for name in ("shoulder", "elbow", "hand"))

    def above(height: float) -> Field:
        return lambda p, w: height - p[:, 2]

    def below(height: float) -> Field:
        return lambda p, w: p[:, 2] - height

    def sleeve(start: Array, end: Array, short: float) -> Field:
        way = (end - start) / np.linalg.norm(end - start)
        return lambda p, w: np.where(
            share(w, UPPER_ARM, FOREARM, HAND) > 0.5, (_left(p) - end) @ way + short, -0.1
        )

    def collar(p: Array, w: Array) -> Array:
        rise = p[:, 2] - neck[2] + 0.55 * (p[:, 0] - neck[0]) - 0.008
        return np.where(share(w, HEAD, NECK) > 0.02, rise, np.minimum(rise, -0.01))

    def trunk(p: Array, w: Array) -> Array:
        return 0.1 * (share(w, UPPER_ARM, FOREARM, HAND) - 0.25)

    def opening(p: Array, w: Array) -> Array:
        """The V in the front of a coat or a vest."""
        return np.abs(p[:, 1]) - 0.3 * (p[:, 2] - neck[2] + 0.24) + 2 * (0.03 - p[:, 0]).clip(0)

    cuff = sleeve(elbow, wrist, 0.015)
    if outfit.gloves:
        cloth.paint("gloves", lambda p, w: -cuff(p, w))
    top = outfit.clothes
    cloth.paint(top, collar, sleeve(shoulder, elbow, 0.05) if top == "shirt" else cuff)
    if top == "shirt":
        cloth.paint("trousers", below(hip[2] + 0.075), over=(top,))
        cloth.paint("belt", above(hip[2] + 0.04), over=("trousers",))
    elif top == "lab_coat":
        cloth.paint("trousers", below(knee[2] + 0.11), over=(top,))
        cloth.paint("shirt", opening, over=(top,))
    if outfit.vest:
        hem = hip[2] + 0.075
        cloth.paint("vest", above(hem), trunk, lambda p, w: -opening(p, w), over=(top,))
        for low in (hem + 0.07, hem + 0.18):
            cloth.paint("bands", above(low), below(low + 0.05), over=("vest",))
        straps = (lambda p, w: 0.08 - np.abs(p[:, 1])), (lambda p, w: np.abs(p[:, 1]) - 0.125)
        cloth.paint("bands", above(hem + 0.23), *straps, over=("vest",))


def _paint_hair(cloth: Cloth, template: Template) -> None:
    eye = template.usual("l-eye")

    def scalp(p: Array, w: Array) -> Array:
        """The hairline falls from the forehead, over the ear, to the nape."""
        back = eye[0] - p[:, 0]
        line = np.interp(back, (0.015, 0.045, 0.1, 0.13), (0.062, 0.012, 0.008, -0.065))
        return eye[2] + line - p[:, 2]

    cloth.paint("hair", scalp, over=("skin",))


def _thicken(cloth: Cloth, template: Template) -> None:
    thickness, height = np.zeros(len(cloth.shapes)), cloth.points[:, 2]
    hip, knee, ankle = (template.usual(f"l-{name}")[2] for name in ("upper-leg", "knee", "ankle"))
    # Trousers hang straight where the leg narrows, and a coat widens towards its hem.
    legs = np.interp(height, (ankle + 0.1, knee - 0.14, knee, hip), (0.012, 0.0, 0.005, 0.0))
    loose = {
        "trousers": legs,
        "overalls": legs,
        "lab_coat": np.interp(height, (knee, hip), (0.02, 0)),
    }
    for material, gap in THICKNESS.items():
        worn = _vertices_of(cloth, material)
        thickness = np.where(worn, np.maximum(thickness, gap + loose.get(material, 0)), thickness)
    outward = normals(cloth.points, cloth.faces) * thickness[:, None]
    cloth.shapes = cloth.shapes + outward[:, None] * template.scales[:, None]


def _folds(cloth: Cloth) -> Array:
    """Hollows get less light, and cloth and hair are uneven."""
    points, outward = cloth.points, normals(cloth.points, cloth.faces)
    offsets = points[None, ::4] - points[:, None]
    apart = np.linalg.norm(offsets, axis=2) + 1e-6
    ahead = (np.einsum("vni,vi->vn", offsets, outward) / apart).clip(0)
    nearness = np.exp(-apart / 0.04)
    hidden = (ahead * nearness).sum(axis=1) / nearness.sum(axis=1)
    x, y, z = points.T
    waves = np.sin(70 * z + 4 * np.sin(31 * y) + 35 * x) * np.sin(23 * y + 17 * z - 29 * x)
    uneven = _vertices_of(cloth, "hair", *_CLOTH) * 0.09 * (1 + waves)
    return (1 - 1.3 * hidden).clip(0.55) * (1 - uneven)


def _vertices_of(cloth: Cloth, *materials: str) -> NDArray[np.bool_]:
    corners = cloth.faces[np.isin(cloth.materials, materials)]
    return np.bincount(corners.ravel(), minlength=len(cloth.shapes)) > 0


def _left(points: Array) -> Array:
    return np.column_stack([points[:, 0], np.abs(points[:, 1]), points[:, 2]])
