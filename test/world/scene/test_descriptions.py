"""What stands still in a URDF, SDF or MJCF file."""

import numpy as np
import pytest
import trimesh

from cobot_test.core.errors import SettingError
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.scene.placing import bounds
from cobot_test.world.scene.settings import Fixture

CUBE = "<geometry><box><size>1 1 1</size></box></geometry>"


@pytest.fixture
def read(tmp_path):
    """Writes the files, and gives the first one's bounds, its notes and the files that it read."""

    def read(texts, **keys):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        fixture, files = Fixture(file=next(iter(texts)), **keys), UserFiles((tmp_path,))
        read.meshes = fixture.solid("it", files).meshes
        names = {str(path.relative_to(tmp_path)) for path in fixture.files(files)}
        return bounds(read.meshes), " ".join(fixture.notes(files)), names

    return read


def cube_stl():
    return trimesh.creation.box((1, 1, 1)).export(file_type="stl_ascii")


def test_urdf(read):
    def link(name, kind, inner):
        return f"""<link name="{name}">{inner}</link>
            <joint name="{name}" type="{kind}"><parent link="table"/><child link="{name}"/>
            <origin xyz="2 0 0" rpy="0 0 1.5707963267948966"/></joint>"""

    ball = '<geometry><sphere radius="9"/></geometry>'
    faint = '<material><color rgba="1 1 0 0.2"/></material>'
    wall = """<visual><origin xyz="1 0 1"/><geometry>
        <mesh filename="package://cell/cube.stl" scale="1 0.2 2"/></geometry></visual>"""
    urdf = f"""<robot name="cell"><material name="red"><color rgba="1 0 0 1"/></material>
        <link name="table"><visual><origin xyz="0 0 0.4"/><material name="red"/>
        <geometry><cylinder radius="0.5" length="0.8"/></geometry></visual></link>
        {link("wall", "fixed", wall)} {link("door", "revolute", f"<visual>{ball}</visual>")}
        {link("keep_out", "fixed", f"<collision>{ball}</collision>")}
        {link("zone", "fixed", f"<visual>{ball}{faint}</visual>")}
        </robot>"""
    texts = {"cell.urdf": urdf, "parts/cube.stl": cube_stl()}
    found, notes, names = read(texts, packages={"cell": "parts"})
    assert found == pytest.approx(np.array([[-0.5, -0.5, 0], [2.1, 1.5, 2]]))
    for said in ("moving: door.", "invisible: keep_out.", "markers: zone."):
        assert said in notes
    assert names == texts.keys()
    assert read.meshes[0].colours[0].tolist() == [1, 0, 0]
    with pytest.raises(SettingError, match=r"packages: \{cell: FOLDER\}"):
        read(texts)


def test_xacro_takes_arguments(read):
    text = """<robot xmlns:xacro="http://ros.org/wiki/xacro" name="wall">
        <xacro:arg name="half" default="1"/><link name="wall"><visual><geometry>
        <box size="${2 * $(arg half)} 1 1"/></geometry></visual></link></robot>"""
    assert read({"a.xacro": text}, arguments={"half": 1.5})[0][:, 0].tolist() == [-1.5, 1.5]
    with pytest.raises(SettingError, match="Did you mean 'half'") as caught:
        read({"a.xacro": text}, arguments={"halve": 1.5})
    assert caught.value.key == ("arguments", "halve")


def test_mjcf(read):
    texts = {
        "cell.xml": """<mujoco><compiler meshdir="assets"/><include file="parts/bench.xml"/>
            <worldbody><geom name="ground" type="plane" size="0 0 1"/><site size="9"/>
            <geom name="hull" size="9" group="3"/>
            <geom name="goal" size="9" rgba="0 1 0 0.3" contype="0" conaffinity="0"/>
            <body name="part"><freejoint/><geom size="9"/></body>
            <body name="target" mocap="true"><geom size="9"/></body>
            <geom type="capsule" fromto="-1 0 1 -2 0 1" size="0.1"/></worldbody></mujoco>""",
        "parts/bench.xml": """<mujoco><asset><mesh file="cube.obj" scale="2 1 1"/></asset>
            <worldbody><body pos="1 0 0.5" euler="0 0 90"><geom type="mesh" mesh="cube"/>
            <body name="lid"><joint/><geom size="9"/></body></body></worldbody></mujoco>""",
        "assets/cube.obj": trimesh.creation.box((1, 1, 1)).export(file_type="obj"),
    }
    found, notes, names = read(texts)
    assert found == pytest.approx(np.array([[-2.1, -1, 0], [1.5, 1, 1.1]]), abs=1e-6)
    for said in ("moving: ", "lid", "target", "move: part.", "invisible: hull.", "markers: goal."):
        assert said in notes
    assert "own: ground." in notes
    assert names == texts.keys()


def test_sdf_world(read):
    texts = {
        "worlds/cell.sdf": f"""<sdf version="1.9"><world name="w">
            <include><uri>model://sun</uri></include><plugin gz:name="undeclared"/>
            <frame name="corner"><pose degrees="true">3 0 0 0 0 90</pose></frame>
            <include><uri>model://shelf</uri><name>one</name><static>true</static>
                <pose relative_to="corner">1 0 0 0 0 0</pose></include>
            <include><uri>https://fuel.example/1.0/Maker/models/Shelf</uri></include>
            <model name="machine"><pose>-2 0 0.5 0 0 0</pose>
                <link name="frame"><visual name="v">{CUBE}</visual></link>
                <link name="door"><pose>0 9 0 0 0 0</pose><visual name="v">{CUBE}</visual></link>
                <joint name="a" type="fixed"><parent>world</parent><child>frame</child></joint>
                <joint name="b" type="prismatic"><parent>frame</parent><child>door</child></joint>
            </model></world></sdf>""",
        "models/shelf/model.config": '<model><sdf version="1.6">shelf.sdf</sdf></model>',
        "models/shelf/shelf.sdf": """<sdf version="1.6"><model name="shelf"><pose>9 9 9 0 0 0</pose>
            <link name="l"><pose>0 0 1 0 0 0</pose><visual name="v"><geometry><mesh>
            <uri>model://shelf/cube.stl</uri><scale>2 1 2</scale></mesh></geometry></visual>
            </link></model></sdf>""",
        "models/shelf/cube.stl": cube_stl(),
    }
    found, notes, names = read(texts)
    assert found == pytest.approx(np.array([[-2.5, -0.5, 0], [3.5, 2, 2]]))
    assert "moving: machine::door." in notes
    assert "free to move: shelf::l." in notes
    assert names == texts.keys()


def test_a_saved_world_stands_as_it_was_saved(read):
    world = f"""<sdf><world><model name="m"><static>1</static><link name="l"><visual>{CUBE}</visual>
        </link></model>
        <state><model name="m"><pose>4 0 1 0 0 0</pose></model></state></world></sdf>"""
    assert read({"a.world": world})[0].mean(axis=0) == pytest.approx([4, 0, 1])


@pytest.mark.parametrize(
    "text",
    [
        f'<sdf><model name="m"><link name="l"><visual>{CUBE}</visual></link></model></sdf>',
        '<mujoco><worldbody><body><freejoint/><geom type="box" size=".5 .5 .5"/></body>'
        "</worldbody></mujoco>",
        '<robot><link name="l"><collision><geometry><box size="1 1 1"/></geometry></collision>'
        "</link></robot>",
    ],
)
def test_a_file_of_one_loose_or_invisible_thing_gives_that_thing(read, text):
    assert np.ptp(read({"a.xml": text})[0], axis=0) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('<sdf><model name="m"><include><uri>a.sdf</uri></include></model></sdf>', "itself"),
        ('<mujoco><include file="a.sdf"/></mujoco>', "itself"),
        ("<sdf><world><include><uri>model://gone</uri></include></world></sdf>", "gone: FOLDER"),
        ('<robot><link name="l"/></robot>', "nothing in it stands still"),
        (
            '<robot><link><visual><geometry><box size="1,5"/></geometry></visual></link></robot>',
            "3 numbers",
        ),
        ("<html/>", "begins with <html>"),
    ],
)
def test_a_bad_description_gets_one_message(read, text, said):
    with pytest.raises(SettingError, match=said):
        read({"a.sdf": text})
