"""Puts a user's mesh of a standing person on the skeleton. It keeps its own proportions."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.world.mesh import Mesh
from cobot_test.world.people.lifelike.figure import SkinnedFigure
from cobot_test.world.people.lifelike.figure_file import Sheet
from cobot_test.world.people.lifelike.figure_limbs import ARMS, LEGS
from cobot_test.world.people.lifelike.rigging import Rig, bind_limb, shares_by_nearness
from cobot_test.world.people.lifelike.skin import Skin
from cobot_test.world.people.plain_figure import HEIGHT
from cobot_test.world.people.skeleton import PARENTS, RIGHT, SHOULDER, THIGH, UPPER_ARM, Skeleton

LONGEST_EDGE = 0.15  # m; a longer one is split, so that it can bend
MOST_REPEATS = 16  # of a texture, along each of its sides
LARGEST_TILE = 1024  # pixels


@dataclass(frozen=True, eq=False)
class _Rigged:
    """At ``HEIGHT``. `clothed` marks the vertices that take the person's shirt colour."""

    points: Array
    source: NDArray[np.int64]
    surface: Mesh
    clothed: NDArray[np.bool_]
    rig: Rig
    bind: Array


def own_skin(figure: SkinnedFigure, height: float, clothing: Vector) -> Skin:
    rigged = _rigged(figure)
    colours = np.where(rigged.clothed[:, None], clothing, rigged.surface.colours)
    surface = replace(rigged.surface, colours=colours.astype(np.float32))
    bind = rigged.bind * height / HEIGHT
    skeleton = rigged.rig.fitted(rigged.points, bind, Skeleton.of(height))
    return Skin(rigged.points, rigged.source, surface, rigged.rig, bind, skeleton)


@lru_cache(maxsize=8)
def _rigged(figure: SkinnedFigure) -> _Rigged:
    sheets = [_bendable(sheet) for sheet in figure.sheets]
    counts = [len(sheet.vertices) for sheet in sheets]
    starts = np.cumsum([0, *counts[:-1]])
    faces = np.vstack([sheet.faces + start for sheet, start in zip(sheets, starts, strict=True)])
    vertices = np.vstack([sheet.vertices for sheet in sheets])
    colours = np.repeat([sheet.colour or (1.0, 1.0, 1.0) for sheet in sheets], counts, axis=0)
    surface = Mesh(vertices, faces.astype(np.int32), colours.astype(np.float32), *_atlas(sheets))
    clothed = np.repeat([sheet.colour is None for sheet in sheets], counts)

    points, source = np.unique(vertices.round(6), axis=0, return_inverse=True)
    usual = Skeleton.of(HEIGHT)
    bind = _bind(figure, usual)
    within = np.linalg.inv(bind[:, :, :3])
    bones = np.concatenate([within, -within @ bind[:, :, 3:]], axis=2)
    joints = [*list(enumerate(PARENTS))[1:], (THIGH, THIGH + RIGHT)]
    joints += [(arm, PARENTS[SHOULDER]) for arm in (UPPER_ARM, UPPER_ARM + RIGHT)]
    shares = shares_by_nearness(points, usual.posed(bones).capsules, joints)
    rig = Rig.of(points, source.ravel()[faces], shares, bind, usual)
    return _Rigged(points, source.ravel(), surface, clothed, rig, bind)


def _bind(figure: SkinnedFigure, usual: Skeleton) -> Array:
    joints = np.array(usual.joints)
    bind = np.dstack([np.tile(np.eye(3), (len(joints), 1, 1)), -joints])
    for side, right in (("left", 0), ("right", RIGHT)):
        arm, leg = figure.bones[ARMS[side]], figure.bones[LEGS[side][0]]
        down = (leg[3:6] - leg[:3]) / (leg[5] - leg[2])
        limbs = {
            UPPER_ARM + right: [*arm[:, :3], arm[-1, 3:6]],
            THIGH + right: [leg[:3] + down * (z - leg[2]) for z in joints[THIGH : THIGH + 3, 2]],
        }
        for first, places in limbs.items():
            bind[first : first + 3] = bind_limb(places, first, usual, 1.0)
    return bind


def _bendable(sheet: Sheet) -> Sheet:
    uv = np.zeros((len(sheet.vertices), 2)) if sheet.uv is None else sheet.uv
    rows, faces = trimesh.remesh.subdivide_to_size(
        np.hstack([sheet.vertices, uv]), sheet.faces, LONGEST_EDGE
    )[:2]
    used, faces = np.unique(faces, return_inverse=True)
    return replace(sheet, vertices=rows[used, :3], faces=faces.reshape(-1, 3), uv=rows[used, 3:])


def _atlas(sheets: list[Sheet]) -> tuple[NDArray[np.float32] | None, Colour | None]:
    """One texture for all the sheets, with theirs one below the other, and the places in it."""
    if all(sheet.texture is None for sheet in sheets):
        return None, None
    tiles, places = zip(*map(_tile, sheets), strict=True)
    width, tops = max(tile.shape[1] for tile in tiles), np.cumsum([0, *map(len, tiles)])
    padded = [np.pad(t, ((0, 0), (0, width - t.shape[1]), (0, 0)), "edge") for t in tiles]
    uv = np.vstack([place + np.array([0, top]) for place, top in zip(places, tops, strict=False)])
    return (uv / (width, tops[-1])).astype(np.float32), np.vstack(padded)


def _tile(sheet: Sheet) -> tuple[Colour, Array]:
    """A sheet's texture with its repeats and a border, and its vertices' places in pixels."""
    if sheet.texture is None or sheet.uv is None:
        return np.full((4, 4, 3), 255, np.uint8), np.full((len(sheet.vertices), 2), 2.0)
    low = np.floor(sheet.uv.min(axis=0) + 1e-3)
    repeats = np.ceil(sheet.uv.max(axis=0) - low - 1e-3).clip(1)
    across, down = repeats.clip(max=MOST_REPEATS).astype(int)
    image = Image.fromarray(sheet.texture)
    image.thumbnail((LARGEST_TILE // across, LARGEST_TILE // down))
    tile = np.tile(np.asarray(image), (down, across, 1))
    places = 2 + (sheet.uv - low) / repeats * tile.shape[1::-1]
    return np.pad(tile, ((2, 2), (2, 2), (0, 0)), "edge"), places
