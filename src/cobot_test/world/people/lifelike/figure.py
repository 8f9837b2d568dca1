"""A user's mesh, stood upright at the figure's height, and checked against the figure."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import trimesh

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.world.people.lifelike.figure_file import Sheet, read_mesh
from cobot_test.world.people.lifelike.figure_limbs import fit_bones
from cobot_test.world.people.lifelike.rigging import gaps
from cobot_test.world.people.lifelike.settings import PersonMesh
from cobot_test.world.people.plain_figure import BODY, HEIGHT

SAMPLES = 2000
OUTSIDE = 0.12  # m within which 95% of the mesh must lie, from the capsules that are judged
INSIDE = 0.12  # m within which the mesh must come of each capsule's far end


@dataclass(frozen=True, eq=False)
class SkinnedFigure:
    """As tall as ``BODY``, at the origin and facing along x. `files` are those its mesh names."""

    sheets: list[Sheet]
    bones: Array
    files: list[Path]

    @property
    def takes_clothing(self) -> bool:
        return any(sheet.colour is None for sheet in self.sheets)


def load_figure(mesh: PersonMesh) -> SkinnedFigure:
    """Read once for as long as its files stay as they are."""
    figure, stamps = _load(mesh)
    if stamps != _stamps([mesh.file, *figure.files]):
        _load.cache_clear()
    return _load(mesh)[0]


def _stamps(paths: list[Path]) -> list[int | None]:
    return [path.stat().st_mtime_ns if path.exists() else None for path in paths]


@lru_cache(maxsize=2)
def _load(mesh: PersonMesh) -> tuple[SkinnedFigure, list[int | None]]:
    sheets, files = read_mesh(mesh.file)
    triangles = np.concatenate([sheet.vertices[sheet.faces] for sheet in sheets])
    spans = np.ptp(triangles.reshape(-1, 3), axis=0)
    remedy = (
        f"It spans {spans[0]:.3g} along x, {spans[1]:.3g} along y and {spans[2]:.3g} along z, and "
        f"was taken with {mesh.up} up and {mesh.forward} forward. Correct 'up' and 'forward', or "
        "use a person who stands, with the arms down or out to the sides."
    )
    triangles = triangles @ mesh.axes
    areas, tall = trimesh.triangles.area(triangles), np.ptp(triangles[..., 2])
    if not areas.sum() * tall > 0:
        raise InputError(f"{mesh.file} is flat. {remedy}")
    rng = np.random.default_rng(0)
    chosen = triangles[rng.choice(len(areas), SAMPLES, p=areas / areas.sum())]
    points = np.einsum("nk,nki->ni", rng.dirichlet(np.ones(3), SAMPLES), chosen)
    origin = np.array([*np.median(points[:, :2], axis=0), triangles[..., 2].min()])
    points = (points - origin) * HEIGHT / tall
    bones = fit_bones(points)
    if (outside := np.quantile(gaps(points, bones).min(axis=1), 0.95)) > OUTSIDE:
        raise InputError(
            f"{mesh.file} stands out {outside:.2f} m from the figure that is judged. {remedy}"
        )
    ends = gaps(points, bones[:, [3, 4, 5, 3, 4, 5, 6]]).min(axis=0)
    if ends.max() > INSIDE:
        part = BODY[int(ends.argmax())].name.replace("_", " ")
        raise InputError(f"{mesh.file} has nothing at the figure's {part}. {remedy}")
    upright = [
        replace(sheet, vertices=(sheet.vertices @ mesh.axes - origin) * HEIGHT / tall)
        for sheet in sheets
    ]
    painted = [part for sheet in upright for part in _painted(sheet, bones)]
    return SkinnedFigure(painted, bones, files), _stamps([mesh.file, *files])


def _painted(sheet: Sheet, bones: Array) -> list[Sheet]:
    """A sheet without a material takes the colours of the figure's nearest parts."""
    if not sheet.bare:
        return [sheet]
    nearest = gaps(sheet.vertices, bones).argmin(axis=1)[sheet.faces[:, 0]]
    sheets = []
    for colour in dict.fromkeys(part.colour for part in BODY):
        parts = [index for index, part in enumerate(BODY) if part.colour == colour]
        if len(faces := sheet.faces[np.isin(nearest, parts)]):
            sheets.append(Sheet(sheet.vertices, faces, colour))
    return sheets
