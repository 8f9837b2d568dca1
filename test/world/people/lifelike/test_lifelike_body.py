import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.scenario import Scenario
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.people.body import CapsuleBody
from cobot_test.world.people.lifelike.body import LifelikeBody, fingerprint
from cobot_test.world.people.lifelike.settings import Looks
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.skeleton import BONES, PARENTS, Skeleton

# Roll, pitch and yaw of a bone on the left, in degrees: the lowest, and the highest.
RANGES = {
    "pelvis": ((-180, -90, -180), (180, 90, 180)),
    "abdomen": ((-25, -25, -25), (25, 50, 25)),
    "chest": ((-25, -25, -35), (25, 45, 35)),
    "neck": ((-25, -35, -40), (25, 35, 40)),
    "head": ((-25, -40, -45), (25, 35, 45)),
    "shoulder": ((-10, 0, -25), (35, 0, 20)),
    "upper_arm": ((-30, -180, -90), (170, 60, 90)),
    "forearm": ((0, -150, -90), (0, 0, 90)),
    "hand": ((-80, -35, -90), (80, 35, 90)),
    "thigh": ((-25, -135, -45), (60, 35, 45)),
    "shin": ((0, 0, -15), (0, 160, 15)),
    "foot": ((-25, -45, -25), (25, 80, 25)),
}
OUTFITS = (
    Looks(),
    Looks(clothes="overalls", vest=True, helmet=True, gloves=True, hair="none"),
    Looks(clothes="lab_coat", hair="long"),
)


def pose_with(skeleton, angles):
    frames = []
    for bone, parent in enumerate(PARENTS):
        frame = np.eye(4)
        frame[:3, :3] = Rotation.from_euler("xyz", angles[bone], degrees=True).as_matrix()
        frame[:3, 3] = skeleton.offsets[bone]
        frames.append(frames[parent] @ frame if bone else frame)
    return skeleton.posed(np.array(frames)[:, :3])


def any_pose(skeleton, rng):
    """Half of the angles are at an end of their range."""
    angles = []
    for name in BONES:
        low, high = np.array(RANGES[name.removeprefix("left_").removeprefix("right_")])
        turn = low + (high - low) * rng.uniform(-0.5, 1.5, 3).clip(0, 1)
        angles.append(turn * (-1, 1, -1) if name.startswith("right") else turn)
    return pose_with(skeleton, angles)


def surface_points(mesh, rng):
    corners = mesh.vertices[mesh.faces]
    within = np.einsum("fk,fki->fi", rng.dirichlet(np.ones(3), len(corners)), corners)
    return np.vstack([mesh.vertices, within])


def outside(points, capsules):
    nearest = np.full(len(points), np.inf)
    for start, end, radius in ((c[:3], c[3:6], c[6]) for c in capsules):
        way = end - start
        foot = start + np.clip((points - start) @ way / max(way @ way, 1e-12), 0, 1)[:, None] * way
        nearest = np.minimum(nearest, np.linalg.norm(points - foot, axis=1) - radius)
    return nearest


@settings(max_examples=40)
@given(
    st.sampled_from(OUTFITS),
    st.floats(1.0, 2.2),
    st.floats(0, 1),
    st.sampled_from(["female", "male"]),
    st.floats(5, 100),
    st.integers(0, 2**32),
)
def test_the_capsules_enclose_what_is_drawn(looks, height, build, sex, age, seed):
    body, rng = LifelikeBody(looks, height, build, sex, age), np.random.default_rng(seed)
    for pose in (any_pose(body.skeleton, rng), any_pose(body.skeleton, rng)):
        assert outside(surface_points(body.mesh(pose), rng), pose.capsules).max() <= 0


@pytest.mark.parametrize("looks", OUTFITS)
def test_the_capsules_are_close_to_what_is_drawn(looks):
    body, rng = LifelikeBody(looks), np.random.default_rng(0)
    pose = any_pose(body.skeleton, rng)
    drawn = surface_points(body.mesh(pose), rng)
    around = drawn[::5] + rng.normal(0, 0.4, drawn[::5].shape)
    judged = outside(around, pose.capsules)
    excess = (cKDTree(drawn).query(around)[0] - judged)[judged > 0.1]
    assert np.median(excess) < 0.04
    assert np.quantile(excess, 0.95) < 0.09


@pytest.mark.parametrize(("height", "sex", "age"), [(1.2, "male", 7), (1.9, "female", 70)])
def test_a_body_stands_on_the_floor_at_its_height(height, sex, age):
    body = LifelikeBody(Looks(hair="none"), height, sex=sex, age=age)
    rest = body.skeleton.rest()
    heights = body.mesh(rest).vertices[:, 2]
    assert (heights.min(), heights.max()) == pytest.approx((0, height), abs=0.012)
    lowest = rest.capsules[:, [2, 5]].min(axis=1) - rest.capsules[:, 6]
    assert lowest.min() == pytest.approx(0, abs=1e-9)
    assert body.skeleton.joints == Skeleton.of(height, 0.5, sex, age).joints


def test_a_heavier_build_fills_more_space():
    def litres(build):
        body = LifelikeBody(Looks(), build=build)
        mesh = body.mesh(body.skeleton.rest())
        return 1000 * trimesh.Trimesh(mesh.vertices, mesh.faces).volume

    thin, usual, heavy = map(litres, (0, 0.5, 1))
    assert 55 < thin < usual - 4 < heavy - 12 < 130


@pytest.mark.parametrize(
    ("outfit", "key", "low", "high"),
    [
        (0, "shirt_colour", 0.95, 1.56),
        (0, "trousers_colour", 0.0, 1.0),
        (0, "hair_colour", 1.5, 1.78),
        (1, "overalls_colour", 0.0, 1.56),
        (1, "vest_colour", 0.95, 1.57),
        (1, "gloves_colour", 0.6, 0.9),
        (1, "helmet_colour", 1.62, 1.82),
        (2, "lab_coat_colour", 0.55, 1.56),
    ],
)
def test_a_garment_has_its_colour_and_its_place(outfit, key, low, high):
    body = LifelikeBody(Looks(**{**dict(OUTFITS[outfit]), key: "Magenta"}))
    mesh = body.mesh(body.skeleton.rest())
    red, green, blue = mesh.colours.T
    heights = mesh.vertices[(green == 0) & (red > 0.4) & (blue > 0.4), 2]
    assert low <= heights.min() < low + 0.1
    assert high - 0.1 < heights.max() <= high


def test_the_rigid_parts_make_up_the_resting_body():
    body = LifelikeBody(OUTFITS[1], 1.6, 0.9, "female")
    rest = body.skeleton.rest()
    whole, parts = body.mesh(rest), body.rigid_parts()
    assert sum(len(part.faces) for part in parts) == len(whole.faces) < 3500
    for part, bone, capsule in zip(parts, rest.bones, rest.capsules, strict=True):
        points = part.placed(bone).vertices
        assert cKDTree(whole.vertices).query(points)[0].max() < 1e-9
        assert outside(points, [capsule]).max() <= 0


def test_only_looks_and_sizes_tell_bodies_apart(tmp_path):
    def body(**given):
        return PersonSettings(**{"start": (0, 0), **given}).build_body(UserFiles((tmp_path,)))[0]

    assert {body(), body(start=(1, 2), does=[3])} == {LifelikeBody(Looks())}
    assert body() != body(skin_tone=0.9)
    assert isinstance(body(body="capsules"), CapsuleBody)


def test_an_unknown_colour_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'orange'"):
        Looks(vest_colour="ornage")


def test_a_users_mesh_bends_inside_its_capsules_and_keeps_its_texture(tmp_path):
    source, angles = LifelikeBody(Looks()), np.zeros((len(BONES), 3))
    angles[[BONES.index("left_upper_arm"), BONES.index("right_upper_arm")], 0] = 85, -85
    spread = source.mesh(pose_with(source.skeleton, angles))
    halves = Image.fromarray(np.repeat(np.uint8([[(255, 0, 0)], [(0, 0, 255)]]), 8, 0).repeat(8, 1))
    uv = np.column_stack([np.full(len(spread.vertices), 0.5), 3 + spread.vertices[:, 2] / 1.8])
    visual = trimesh.visual.TextureVisuals(uv, image=halves)
    model = trimesh.Trimesh(100 * spread.vertices[:, [1, 2, 0]], spread.faces, visual=visual)
    model.export(tmp_path / "worker.obj")

    person, files = (
        PersonSettings(start=(0, 0), mesh="worker.obj", height=1.6),
        UserFiles((tmp_path,)),
    )
    body, skeleton = person.build_body(files)
    mesh, rng = body.mesh(skeleton.rest()), np.random.default_rng(0)
    assert np.ptp(mesh.vertices, axis=0)[1:] == pytest.approx((0.46, 1.6), abs=0.05)
    columns, rows = (mesh.uv * mesh.texture.shape[1::-1]).astype(int).T
    red = mesh.texture[rows, columns, 0] > 127
    assert red[mesh.vertices[:, 2] > 1.0].all()
    assert not red[mesh.vertices[:, 2] < 0.5].any()
    for pose in (any_pose(skeleton, rng) for _ in range(5)):
        assert outside(surface_points(body.mesh(pose), rng), pose.capsules).max() <= 0
    assert len(fingerprint(person, files)) == len(files.found.files) == 3
    with pytest.raises(SettingError, match=r"mesh: there is no file 'other\.glb'"):
        fingerprint(Looks(mesh="other.glb"), files)


def test_a_feature_drives_a_colour_by_name_unless_nothing_has_it():
    def plan(key):
        features = {f"people.operator.{key}": {"choices": ["red", "navy"]}}
        return load_plan("machine_tending", {"features": features})

    cell = plan("vest_colour").campaign.subject.at(Scenario({"people.operator.vest_colour": "red"}))
    assert cell.people["operator"].vest_colour == (1, 0, 0)
    with pytest.raises(InputError, match="Set or vary 'helmet'"):
        plan("helmet_colour")


def test_the_capsules_enclose_someone_who_crawls_and_lies_down():
    does = [{"walk": [1, 0]}, {"reach": [1.5, 0, 2]}, {"crawl": [2, 0]}, {"lie": 1}]
    person, rng = PersonSettings(start=(0, 0), does=does, helmet=True), np.random.default_rng(0)
    body, script = enact("one", person, (), UserFiles(()))
    for pose in map(script.pose, np.linspace(0, script.duration, 15)):
        assert outside(surface_points(body.mesh(pose), rng), pose.capsules).max() <= 0
