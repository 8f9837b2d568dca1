import numpy as np
import pytest
import trimesh

from cobot_test.world.poses import pose_of
from cobot_test.world.scene.clearance import distances
from cobot_test.world.scene.solid import Block
from cobot_test.world.scene.surfaces import simplified, surface

RED, BLUE = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


def test_a_cylinder_is_smooth_round_its_side_and_sharp_at_its_rims():
    mesh = surface(trimesh.creation.cylinder(1, 1, 32).triangles, RED)
    assert len(mesh.vertices) == 2 * 32 + 2 * 33
    assert mesh.closed


def test_a_mesh_with_a_hole_or_turned_inside_out_is_not_closed():
    triangles = trimesh.creation.box().triangles
    assert not surface(triangles[1:], RED).closed
    assert not surface(triangles[:, ::-1], RED).closed


def test_simplifying_keeps_colours_and_texture_in_place():
    triangles = trimesh.creation.icosphere(4).triangles
    colours = np.where(triangles.mean(axis=1, keepdims=True)[..., 2:] > 0, RED, BLUE)
    fine = surface(triangles, colours, triangles[..., :2], np.zeros((2, 2, 3), np.uint8))
    mesh = simplified(fine, 600)
    assert 400 < len(mesh.faces) <= 600
    height = mesh.vertices[:, 2]
    assert (mesh.colours[height > 0.3] == RED).all()
    assert (mesh.colours[height < -0.3] == BLUE).all()
    assert mesh.uv == pytest.approx(mesh.vertices[:, :2], abs=0.05)


def test_distances_agree_with_the_formula_for_a_box():
    random, half = np.random.default_rng(0), np.array([0.5, 0.3, 0.8])
    capsules = np.column_stack([random.uniform(-1.5, 1.5, (200, 6)), random.uniform(0, 0.2, 200)])
    capsules[:20, :6] *= 0.15  # wholly inside
    capsules[20:40, 3:6] = capsules[20:40, :3]  # spheres
    pose = pose_of((0.1, 0.0, 0.0), (0.0, 0.0, 0.1))
    along = np.linspace(capsules[:, :3], capsules[:, 3:6], 2000)
    outside = np.maximum(np.abs((along - pose[:, 3]) @ pose[:, :3]) - half, 0)
    expected = np.linalg.norm(outside, axis=2).min(axis=0) - capsules[:, 6]
    solid = Block("box", (0, 0, 0), tuple(2 * half), RED).solid()
    assert distances(capsules, solid, pose) == pytest.approx(expected, abs=1e-3)
