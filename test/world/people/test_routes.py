"""Which fixtures stop a person, and the ways that they take round them."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
import trimesh

from cobot_test.core.errors import SettingError
from cobot_test.world.mesh import plain
from cobot_test.world.people.routes import Routes, length_of
from cobot_test.world.scene.solid import Opening, Solid


def fence(gap):
    """One mesh of sheets without thickness round a 4 m square, with a gap in its west side."""
    posts = [(-2, gap / 2), (-2, 2), (2, 2), (2, -2), (-2, -2), (-2, -gap / 2)]
    corners = np.array([(x, y, z) for x, y in posts for z in (0.0, 2.0)])
    faces = np.array([(0, 1, 2), (1, 3, 2)]) + 2 * np.arange(5)[:, None, None]
    return Solid("fence", (plain(corners, faces.reshape(-1, 3), (1, 1, 0)),))


def test_the_way_round_a_post_is_two_tangents_and_an_arc():
    route = Routes(shapely.Point(0, 0), 1.0).route(np.array([-3.0, 0]), np.array([3.0, 0]))
    assert length_of(route) == pytest.approx(2 * math.sqrt(8) + 2 * math.asin(1 / 3), rel=0.005)


def test_they_go_straight_under_a_gantry_that_a_taller_person_goes_round(film, box):
    gantry = [box("beam", (2, 0, 1.9), (0.2, 2, 0.1))]
    short, tall = (film([{"walk": [4, 0]}], gantry, height=height) for height in (1.7, 1.95))
    assert np.abs(short.script.route[:, 1]).max() < 0.05
    assert np.abs(tall.script.route[:, 1]).max() > 1.2
    assert short.collisions() == tall.collisions() == []


@pytest.mark.parametrize("thickness", [0.02, 0.144])
def test_they_step_onto_a_mat_or_a_pallet(film, box, thickness):
    does = [{"walk": [2, 0]}, {"crouch": 0}, {"walk": [4, 0]}]
    seen = film(does, [box("mat", (2, 0, thickness / 2), (1.2, 8, thickness))])
    assert seen.bottoms[seen.tops.argmin()].min() == pytest.approx(thickness, abs=0.003)
    assert seen.bottoms[-1].min() == pytest.approx(0, abs=0.003)
    assert seen.collisions() == []


@pytest.mark.parametrize("gap", [1.0, 0.62, 0.5])
def test_a_fence_of_one_mesh_is_entered_by_its_gap(film, gap):
    seen = film([{"walk": [1, 1]}], [fence(gap)], start=(3, 1))
    assert seen.joint("pelvis")[-1, :2] == pytest.approx((1, 1), abs=1e-6)
    assert seen.collisions() == []


@pytest.mark.parametrize("kind", ["walk", "crawl", "carry"])
def test_a_closed_fence_leaves_no_way(film, kind):
    with pytest.raises(SettingError, match=rf"does.2.{kind}: there is no way to \[1.0, 1.0\]"):
        film([1, {kind: [1, 1]}], [fence(0.2)], start=(4, 1))


def test_a_walk_into_a_fixture_ends_beside_it_and_a_start_there_is_refused(film):
    drum = trimesh.creation.cylinder(1.0, 4.0, sections=2000).apply_translation((0, 0, 2))
    tank = [Solid("tank", (plain(drum.vertices, drum.faces, (1, 1, 1)),))]
    end = film([{"walk": [0, 0.3]}], tank, start=(3, -2)).joint("pelvis")[-1]
    assert end[:2] == pytest.approx((0, 1.31), abs=0.07)
    assert film([], tank, start=(1.05, 0)).collisions() == []
    with pytest.raises(SettingError, match=r"start: \[0.0, 0.3\] is inside or under tank"):
        film([], tank, start=(0, 0.3))


@pytest.mark.parametrize(
    "opening", [Opening(1, slide=(0, 1.5, 0)), Opening(1, hinge=(2, -0.5, 0), angle=-math.pi)]
)
def test_a_door_blocks_all_that_it_sweeps(film, box, opening):
    door = replace(box("door", (2, -1, 1), (0.04, 1, 2)), opening=opening)
    seen = film([{"walk": [4, 0]}, {"reach": [2, 0.2, 1]}], [door])
    stages = (door.meshes[0].placed(opening.pose(share)) for share in np.linspace(0, 1, 12))
    seen.fixtures = (Solid("door", tuple(stages)),)
    assert seen.joint("pelvis")[:, 0].max() > 3.95
    assert seen.collisions() == []


def test_they_walk_round_the_base_of_the_robot(film):
    base = np.array([[2, 0, 0.1, 2, 0, 0.6, 0.3]])
    seen = film([{"walk": [4, 0]}], keep_clear=base)
    assert min(seen.gap(part, (2, 0, 0.5)).min() for part in ("left_shin", "right_shin")) > 0.3
