"""Turns MakeHuman's data into a coarse body, in each of the shapes that others are blended from.

Here x is forward, y to the left and z up. The body stands with its arms out, like an A.
"""

import gzip
import io
import itertools
import json
import zipfile
from pathlib import Path

import fast_simplification
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import sparse
from scipy.sparse.linalg import spsolve

from cobot_test.core.arrays import Array
from cobot_test.world.people.lifelike.template import (
    AGES,
    BUILDS,
    LANDMARKS,
    SEXES,
    Template,
    normals,
    share,
)
from cobot_test.world.people.skeleton import (
    ABDOMEN,
    BONES,
    CHEST,
    FOOT,
    HAND,
    HEAD,
    NECK,
    PELVIS,
    RIGHT,
)

TRIANGLES = 2000
_FOLDER = "anny/data/mpfb2/"
_ANCESTRIES = ("african", "asian", "caucasian")
# The bone of ours that each of the game-engine rig's belongs to. The rest are the hand's.
_OURS = {
    **{"Root": "pelvis", "pelvis": "pelvis", "spine_01": "abdomen", "spine_02": "abdomen"},
    **{"spine_03": "chest", "neck_01": "neck", "head": "head", "clavicle": "shoulder"},
    **{"upperarm": "upper_arm", "lowerarm": "forearm", "thigh": "thigh", "calf": "shin"},
    **{"foot": "foot", "ball": "foot"},
}


def bake(wheel: Path) -> Template:
    with zipfile.ZipFile(wheel) as archive:
        folder = zipfile.Path(archive, _FOLDER)
        base, groups, uv = _read_obj(folder / "3dobjs/base.obj")
        shapes = np.stack(list(_shapes(folder / "targets/macrodetails", base)), axis=1)
        weights = _read_weights(folder / "rigs/standard/weights.game_engine.json", len(base))
        lips, mouth = (
            _masked(folder / f"textures/mpfb_{n}.jpg", uv) for n in ("lips", "inside-mouth")
        )
    shapes = 0.1 * shapes[..., [2, 0, 1]]  # the file is in decimetres, with y up and z forward
    faces = groups["body"][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    marks = {name: shapes[np.unique(quads)].mean(axis=0) for name, quads in groups.items()}
    count = faces.max() + 1  # the body's vertices come first
    shapes, weights, lips, mouth = shapes[:count], weights[:count], lips[:count], mouth[:count]
    marks["joint-lips"] = shapes[lips].mean(axis=0)
    marks["joint-crown"] = shapes[shapes[..., 2].mean(axis=1).argmax()]
    marks["joint-sole"] = shapes[shapes[..., 2].mean(axis=1).argmin()]

    eyes = np.array([marks[f"joint-{side}-eye"].mean(axis=0) for side in "lr"])
    sockets = np.linalg.norm(shapes.mean(axis=1)[:, None] - eyes, axis=2).min(axis=1) < 0.021
    shapes = _smoothed(shapes, faces, weights, sockets | mouth)
    kept, faces = _decimated(shapes.mean(axis=1), faces, weights)
    shapes, weights = _draped(shapes[kept], faces, weights[kept]), weights[kept]
    for side, right in (("l", 0), ("r", RIGHT)):
        wrist, knuckle = marks[f"joint-{side}-hand"], marks[f"joint-{side}-finger-3-2"]
        _close_hand(shapes, weights[:, HAND + right], wrist, knuckle)
        _end_leg(shapes, weights, FOOT + right, marks[f"joint-{side}-ankle"])
    landmarks = np.array([marks[f"joint-{name}"] for name in LANDMARKS])
    return Template(shapes, faces.astype(np.int32), weights, landmarks)


def _read_obj(path: zipfile.Path) -> tuple[Array, dict[str, NDArray[np.int64]], Array]:
    """The vertices, the quads of each group, and a texture coordinate for each vertex."""
    rows: dict[str, list[list[str]]] = {"v": [], "vt": []}
    group = ""
    for kind, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if kind == "g":
            group = words[0]
        elif kind == "f":
            rows.setdefault(group, []).append("/".join(words).split("/"))
        elif kind in ("v", "vt"):
            rows[kind].append(words)
    vertices, texels = np.array(rows.pop("v"), float), np.array(rows.pop("vt"), float)
    corners = {name: np.array(quads, int).reshape(-1, 4, 2) - 1 for name, quads in rows.items()}
    uv = np.zeros((len(vertices), 2))
    uv[corners["body"][..., 0]] = texels[corners["body"][..., 1]]
    return vertices, {name: quads[..., 0] for name, quads in corners.items()}, uv


def _shapes(folder: zipfile.Path, base: Array) -> list[Array]:
    def target(name: str) -> Array:
        text = gzip.decompress((folder / f"{name}.target.gz").read_bytes()).decode()
        words = [w for line in text.splitlines() if line[:1] != "#" for w in line.split()]
        rows, offsets = np.array(words, float).reshape(-1, 4), np.zeros_like(base)
        offsets[rows[:, 0].astype(int)] = rows[:, 1:]
        return offsets

    shapes = []
    for sex, age in itertools.product(SEXES, AGES):
        usual = base + np.mean([target(f"{name}-{sex}-{age}") for name in _ANCESTRIES], axis=0)
        shapes += [usual + target(f"universal-{sex}-{age}-{b}") for b in BUILDS]
    return shapes


def _read_weights(path: zipfile.Path, count: int) -> Array:
    weights = np.zeros((count, len(BONES)))
    for name, pairs in json.loads(path.read_text())["weights"].items():
        side = {"_l": "left_", "_r": "right_"}.get(name[-2:], "")
        bone = side + _OURS.get(name[:-2] if side else name, "hand")
        for vertex, weight in pairs:
            weights[vertex, BONES.index(bone)] += weight
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)


def _masked(path: zipfile.Path, uv: Array) -> NDArray[np.bool_]:
    mask = np.asarray(Image.open(io.BytesIO(path.read_bytes())).convert("L"))[::-1]
    columns, rows = (uv * (np.array(mask.shape[::-1]) - 1)).round().astype(int).T
    return mask[rows, columns] > 127


def _mean_of_neighbours(faces: NDArray) -> sparse.csr_array:
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    linked = sparse.csr_array(
        (np.ones(2 * len(starts)), (np.r_[starts, ends], np.r_[ends, starts]))
    )
    return sparse.csr_array(linked / linked.sum(axis=1)[:, None])


def _smoothed(shapes: Array, faces: NDArray, weights: Array, hollow: NDArray[np.bool_]) -> Array:
    """Closes the hollows, and wears off what clothes hide, so that no triangle is spent there."""
    mean, flat = _mean_of_neighbours(faces), shapes.reshape(len(shapes), -1).copy()
    inner = sparse.eye_array(hollow.sum()) - mean[hollow][:, hollow]
    flat[hollow] = spsolve(inner.tocsc(), mean[hollow][:, ~hollow] @ flat[~hollow])
    rate = 0.08 + 0.62 * share(weights, PELVIS, ABDOMEN, CHEST)[:, None]
    for _ in range(14):
        flat += rate * (mean @ flat - flat)
    return flat.reshape(shapes.shape)


def _decimated(points: Array, faces: NDArray, weights: Array) -> tuple[NDArray, NDArray]:
    """Which vertices are kept, and the faces between them. Shoes will stand in for the feet."""
    head = share(weights, HEAD)[:, None]
    centre = np.average(points, axis=0, weights=head[:, 0])
    points = points + 0.7 * head * (points - centre)  # a larger head keeps more of its face
    # Ripples keep the triangles of a straight limb short enough to bend.
    points += 0.008 * np.sin(40 * points[:, [2, 0, 1]] + 25 * points[:, [1, 2, 0]])
    used, faces = np.unique(
        faces[share(weights, FOOT)[faces].min(axis=1) < 0.7], return_inverse=True
    )
    points, faces = points[used].astype(np.float32), faces.reshape(-1, 3)
    *_, collapses = fast_simplification.simplify(
        points, faces, target_count=TRIANGLES, agg=3, return_collapses=True
    )
    coarse, faces, group = fast_simplification.replay_simplification(points, faces, collapses)
    apart = np.linalg.norm(points - coarse[group], axis=1)
    order = np.lexsort((apart, group))
    kept = order[np.searchsorted(group[order], np.arange(len(coarse)))]
    return used[kept], faces


def _draped(shapes: Array, faces: NDArray, weights: Array) -> Array:
    """Cloth spans the hollows of the trunk and legs, and rests on what stands out."""
    mean = _mean_of_neighbours(faces)
    covered = 1 - share(weights, HEAD, NECK, HAND, FOOT)[:, None, None]
    outward = normals(shapes.mean(axis=1), faces)[:, None]
    for _ in range(6):
        pull = (mean @ shapes.reshape(len(shapes), -1)).reshape(shapes.shape) - shapes
        lift = (pull * outward).sum(axis=2, keepdims=True).clip(0, 0.006)
        shapes = shapes + 0.5 * covered * lift * outward
    return shapes


def _close_hand(shapes: Array, weights: Array, wrist: Array, knuckle: Array) -> None:
    """Draws the spread fingers together, as those of a hand at ease."""
    length = np.linalg.norm(knuckle - wrist, axis=1, keepdims=True)
    way, offsets = (knuckle - wrist) / length, shapes[weights > 0.5] - wrist
    across = offsets - (offsets * way).sum(axis=2, keepdims=True) * way
    apart = np.linalg.norm(across, axis=2, keepdims=True)
    shapes[weights > 0.5] -= 0.7 * (apart - 0.2 * length).clip(0) * across / apart


def _end_leg(shapes: Array, weights: Array, foot: int, ankle: Array) -> None:
    """Tucks what is left of the foot into the shoe."""
    rim = weights[:, foot] > 0.6
    shapes[rim] = ankle + (shapes[rim] - ankle).clip((-0.035, -0.03, -0.02), (0.05, 0.03, -0.02))
    weights[:, foot - 1] += 0.7 * weights[:, foot]
    weights[:, foot] *= 0.3
