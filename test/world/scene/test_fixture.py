import json
import math
import os
import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image
from pydantic import ValidationError

from cobot_test.core.errors import SettingError
from cobot_test.core.settings import first_problem
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.scene import mesh_file
from cobot_test.world.scene.placing import bounds
from cobot_test.world.scene.settings import Fixture

BOX = {"centre": (1, 2, 0.5), "size": (2, 1, 1)}


@pytest.fixture
def files(tmp_path):
    return UserFiles((tmp_path,))


def cabinet(extents=(1.0, 0.5, 2.0)):
    """It stands on z = 0."""
    return trimesh.creation.box(extents).apply_translation((0, 0, extents[2] / 2))


def extent(files, **keys):
    return bounds(Fixture(**keys).solid("it", files).meshes)


def test_a_box_is_stored_with_its_four_keys():
    box = Fixture(**BOX)
    assert json.loads(box.model_dump_json()) == {
        "centre": [1, 2, 0.5],
        "size": [2, 1, 1],
        "colour": [0.5, 0.51, 0.53],
        "yaw": 0,
    }
    assert box.is_block
    assert not Fixture(**BOX, roll=5).is_block
    assert not Fixture(**BOX, opens={"slide": (1, 0, 0)}).is_block


@pytest.mark.parametrize(
    "keys", [BOX, {"file": "a.glb", "Scale": 2, "up": "+Y", "packages": {"a": "b"}}]
)
def test_settings_survive_storing(keys):
    fixture = Fixture(**keys)
    assert Fixture(**fixture.model_dump()) == fixture == pickle.loads(pickle.dumps(fixture))
    assert hash(Fixture(**dict(fixture))) == hash(fixture)


@pytest.mark.parametrize(
    ("keys", "blamed"),
    [
        ({"size": (1, 1, 1)}, ("centre",)),
        ({**BOX, "position": (0, 0, 0)}, ("position",)),
        ({"file": "a.stl", "size": (1, 1, 1)}, ("size",)),
        ({"file": "a.stl", "scale": 0}, ("scale",)),
        ({**BOX, "opens": {"seconds": 1}}, ("opens",)),
        ({**BOX, "opens": {"hinge": (0, 0)}}, ("opens", "angle")),
    ],
)
def test_a_wrong_key_is_named(keys, blamed):
    with pytest.raises(ValidationError) as caught:
        Fixture(**keys)
    assert first_problem(caught.value).key == blamed


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "ply"])
def test_a_mesh_is_scaled_then_turned_then_moved(tmp_path, files, suffix):
    cabinet((1000, 500, 2000)).export(tmp_path / f"a.{suffix}", suffix.lower())
    found = extent(files, file=f"a.{suffix}", position=(0, 2, 0), yaw=90, scale=0.001)
    assert found == pytest.approx(np.array([[-0.25, 1.5, 0], [0.25, 2.5, 2]]))


def test_gltf_has_y_up_and_its_nodes_are_placed(tmp_path, files):
    scene = trimesh.Scene()
    mirrored = np.diag([-2.0, 1, 1, 1])
    mirrored[:3, 3] = 0, 1, 3
    scene.add_geometry(trimesh.creation.box((1, 2, 0.5)), transform=mirrored)
    scene.export(tmp_path / "a.glb")
    assert extent(files, file="a.glb") == pytest.approx(np.array([[-1, -3.25, 0], [1, -2.75, 2]]))
    assert extent(files, file="a.glb", up="z")[:, 2] == pytest.approx([2.75, 3.25])
    [mesh] = Fixture(file="a.glb").solid("it", files).meshes
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume == pytest.approx(2)


@pytest.mark.parametrize(("axis", "height"), [("Z_UP", 2.0), ("Y_UP", 0.5), ("X_UP", 1.0)])
def test_collada_states_its_unit_and_its_up_axis(tmp_path, files, axis, height):
    text = cabinet((100, 50, 200)).export(file_type="dae").decode()
    stated = f'<unit name="cm" meter="0.01"/><up_axis>{axis}</up_axis>'
    (tmp_path / "a.dae").write_text(text.replace("<up_axis>Y_UP</up_axis>", stated))
    assert np.ptp(extent(files, file="a.dae"), axis=0)[2] == pytest.approx(height)


@pytest.mark.parametrize(("extents", "scale"), [((800, 500, 900), 1), ((1, 1, 2), 0.001)])
def test_an_absurd_size_is_blamed_on_the_scale(tmp_path, files, extents, scale):
    cabinet(extents).export(tmp_path / "a.stl")
    with pytest.raises(SettingError, match=r"0\.001 for millimetres") as caught:
        extent(files, file="a.stl", scale=scale)
    assert caught.value.key == ("scale",)


def test_a_doubtful_size_or_place_gets_a_note(tmp_path, files):
    cabinet().export(tmp_path / "a.stl")
    assert Fixture(file="a.stl").notes(files) == ()
    assert "'scale'" in Fixture(file="a.stl", scale=10).notes(files)[0]
    assert "0.25 m below the floor" in Fixture(file="a.stl", up="y").notes(files)[0]


def test_a_texture_is_read_and_hashed_or_said_to_be_missing(tmp_path, files):
    (tmp_path / "a.obj").write_bytes(
        b"\xef\xbb\xbfmtllib a.mtl\r\n# \xe9\r\nv 0 0 0\r\nv 1 0 0\r\nv 0 0 1\r\n"
        b"vt 0 0\r\nvt 1 0\r\nvt 0 1\r\nusemtl m\r\nf 1/1 2/2 3/3\r\n"
    )
    (tmp_path / "a.mtl").write_text("newmtl m\nmap_Kd C:\\maps\\wood.png\n")
    assert "wood.png', which is missing" in Fixture(file="a.obj").notes(files)[0]
    Image.new("RGB", (4, 4), (200, 100, 0)).save(tmp_path / "wood.png")
    fixture = Fixture(file="a.obj", triangles=1000)
    [mesh] = fixture.solid("it", files).meshes
    assert mesh.texture[0, 0].tolist() == [200, 100, 0]
    assert mesh.uv[mesh.vertices[:, 2].argmax()].tolist() == [0, 0]  # the image's top
    names = ["a.obj", "a.mtl", "wood.png"]
    assert [path.name for path in fixture.files(files)] == names
    other = UserFiles((tmp_path,))
    fixture.solid("it", other)
    assert [path.name for path in other.found.files.values()] == names


def test_a_box_can_be_tiled(tmp_path, files):
    Image.new("RGB", (4, 2)).save(tmp_path / "tile.png")
    [mesh] = Fixture(**BOX, texture="tile.png", texture_width=0.5).solid("it", files).meshes
    assert np.ptp(mesh.uv, axis=0) == pytest.approx([2 / 0.5, 1 / 0.25])


def test_a_file_is_read_once_until_it_changes(tmp_path, files, monkeypatch):
    cabinet().export(tmp_path / "a.stl")
    solid = Fixture(file="a.stl").solid("it", files)
    with monkeypatch.context() as patch:
        patch.delattr(mesh_file, "_load")
        assert extent(files, file="a.stl", position=(5, 0, 0))[0, 0] == 4.5
        assert Fixture(file="a.stl").solid("it", files) is solid
    cabinet((1, 1, 3)).export(tmp_path / "a.stl")
    os.utime(tmp_path / "a.stl", (1, 1))
    assert extent(files, file="a.stl")[1, 2] == 3


def test_a_door_swings_about_its_hinge(files):
    door = Fixture(**BOX, opens={"hinge": (0, 2), "angle": 90, "seconds": 3}).solid("door", files)
    assert door.opening.seconds == 3
    assert door.opening.pose(0.5) @ (2, 2, 1, 1) == pytest.approx([2**0.5, 2 + 2**0.5, 1])
    assert door.opening.angle == math.pi / 2


def test_a_fine_mesh_is_simplified_with_a_note(tmp_path, files):
    trimesh.creation.icosphere(4).export(tmp_path / "a.stl")
    fixture = Fixture(file="a.stl", triangles=500, position=(0, 0, 1))
    [mesh] = fixture.solid("it", files).meshes
    assert len(mesh.faces) <= 500
    assert np.linalg.norm(mesh.vertices - (0, 0, 1), axis=1) == pytest.approx(1, abs=0.02)
    assert "from 5,120 triangles" in fixture.notes(files)[0]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.glb", b"glTF broken", "cannot be read"),
        ("a.stl", b"", "no triangles"),
        ("a.obj", b"v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "no numbers"),
        ("a.dae", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.gltf", b'{"extensionsRequired": ["KHR_draco_mesh_compression"]}', "without Draco"),
        ("a.step", b"ISO-10303-21;", "Export it as GLB or STL"),
        ("a.txt", b"hello", "Give a GLB"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, files, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SettingError, match=said) as caught:
        extent(files, file=name)
    assert caught.value.key == ("file",)


def test_too_many_triangles_are_refused(tmp_path, files, monkeypatch):
    monkeypatch.setattr(mesh_file, "MAX_TRIANGLES", 11)
    cabinet().export(tmp_path / "a.stl")
    with pytest.raises(SettingError, match="over 11 triangles"):
        extent(files, file="a.stl")
