from dataclasses import replace

import cv2
import numpy as np
import pytest

from cobot_test.world.mesh import capsules_mesh
from cobot_test.world.people.body import CapsuleBody
from cobot_test.world.scene.light import Light, Lighting, LightSettings, lighting
from cobot_test.world.scene.solid import Block, Solid
from cobot_test.world.sensing.labels import OUT_OF_VIEW
from cobot_test.world.sensing.sensing import Sensing, photograph
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.scanner import Curtain, Scanner

CORNER = {"position": (3, -3, 2.7), "look_at": (0, 0, 0.8), "width": 163, "height": 122}
K = (125, 0, 88, 0, 126, 50, 0, 0, 1)
LENSES = {
    "plumb_bob": (-0.3, 0.08, 0.004, -0.003, 0.01),
    "rational_polynomial": (0.5, -0.1, 0.002, 0.001, 0.02, 0.8, -0.05, 0.03),
    "equidistant": (-0.02, 0.01, -0.004, 0.001),
}
WRIST = {"link": "wrist_3_link", "position": (0.1, 0, 0.1), "look_at": (0.1, 0.5, 1), "fov": 100}


def calibrated(model):
    return Camera(**CORNER, camera_matrix=K, distortion=LENSES[model], distortion_model=model)


def pixel(camera, reading, point):
    column, row = np.round(camera.project(point)).astype(int)
    return reading.colour[row, column]


@pytest.mark.parametrize(
    "camera",
    [
        Camera(**CORNER, roll=20),
        Camera(position=(0.5, -0.9, 0.1), look_at=(0, 1, 0.4), fov=120),  # the floor runs behind it
        Camera(**WRIST),
        *map(calibrated, LENSES),
    ],
)
def test_depth_is_that_of_rays_cast_at_every_triangle(place, moment, cast, camera):
    workplace, truth = place(), moment(door=0.3, crate=(1, -1, 0.5), ann=(1.5, 0), bob=(-1, -1))
    reading = photograph(workplace, truth, camera)
    rays = camera.optical_rays[2::5, 1::5].reshape(-1, 3) @ reading.pose[:, :3].T
    expected, owners = cast(workplace, truth, reading.pose[:, 3], rays)
    depth = reading.depth[2::5, 1::5].ravel()
    assert np.where(np.isnan(depth), np.inf, depth) == pytest.approx(expected, rel=1e-4)
    assert len(set(owners)) >= 3


@pytest.mark.parametrize("model", LENSES)
def test_markers_land_where_opencv_projects_them(place, moment, model):
    camera = calibrated(model)
    seen = np.array([(x, y, 1.0) for x in (-0.55, 0, 0.5) for y in (-0.3, 0.1, 0.45)])
    points = seen @ camera.rotation.T + camera.position
    balls = capsules_mesh(np.column_stack([points, points, np.full(9, 0.03)]), (1, 0, 0))
    depth = photograph(place(fixtures=(Solid("balls", (balls,)),)), moment(), camera).depth
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    optics = np.reshape(K, (3, 3)).astype(float), np.array(LENSES[model])
    expected = project(seen[:, None], np.zeros(3), np.zeros(3), *optics)[0][:, 0]
    assert camera.project(points) == pytest.approx(expected, abs=1e-6)
    centres = cv2.connectedComponentsWithStats((depth < 1.1).astype(np.uint8))[3][1:]
    assert np.linalg.norm(expected[:, None] - centres, axis=2).min(axis=1).max() < 0.35


def test_a_texture_is_upright_and_shows_on_the_back_of_an_open_mesh(place, moment):
    camera = Camera(position=(0, 1.6, 1), look_at=(0, 2.5, 1), fov=100)
    head_on = Lighting((0, 0, 0), (Light((0, -1, 0), (1, 1, 1)),))
    reading = photograph(place(head_on), moment(), camera)
    found = [pixel(camera, reading, (x, 2.5, z)).tolist() for z in (1.5, 0.5) for x in (-0.5, 0.5)]
    assert found == [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]]


@pytest.mark.parametrize(
    ("light", "shaded", "share"),
    [
        ({"direction": (0, -1, 1)}, (3, -1, 0), 0.5**0.5),
        ({"position": (3, -4, 2)}, (3, 0, 0), 2 / 20**0.5 * 4 / 20),
    ],
)
def test_a_shadow_follows_a_moving_thing_and_leaves_the_ambient_light(
    place, moment, light, shaded, share
):
    lamp = LightSettings(**light, brightness=1, colour=(1, 0.5, 0))
    workplace = place(Lighting((0.2, 0.2, 0.2), (lamp.light((1, 1, 1)),)))
    camera, sensing = Camera(position=(3, -1, 4), look_at=(3, -1, 0)), Sensing()
    dark = photograph(workplace, moment(crate=(3, -2, 1)), camera, sensing)
    assert pixel(camera, dark, shaded) == pytest.approx(255 * 0.5 * 0.2, abs=1)
    lit = photograph(workplace, moment(crate=(4, -2, 1)), camera, sensing)
    expected = 255 * 0.5 * (0.2 + share * np.array([1, 0.5, 0]))
    assert pixel(camera, lit, shaded) == pytest.approx(expected, abs=1)


def test_redrawing_what_moved_gives_exactly_the_full_picture(place, moment):
    lamps = {"a": LightSettings(direction=(1, 0.3, 1)), "b": LightSettings(position=(0, -1, 3))}
    sensors = {
        "plain": Camera(**CORNER),
        "bent": calibrated("plumb_bob"),
        "wrist": Camera(**WRIST),
        "scanner": Scanner(position=(2, 0, 0.9), fov=360),
        "curtain": Curtain(start=(-2, -1), end=(2, -1)),
    }
    first = place(lighting(lamps), **sensors)
    dimmer = replace(first, lighting=lighting(lamps, (0.3, 0.5, 0.4)))
    in_red = {**first.people, "ann": CapsuleBody(first.people["ann"].parts, (1, 0, 0))}
    other = replace(first, fixtures=first.fixtures[::2], people=in_red)
    rng, quick, state = np.random.default_rng(0), Sensing(), {}
    changes = {
        "ann": lambda: tuple(rng.uniform(-1.5, 1.5, 2)),
        "bob": lambda: tuple(rng.uniform(-1.5, 1.5, 2)),
        "crate": lambda: tuple(rng.uniform(0, 1, 3)),
        "door": rng.random,
        "joints": lambda: (0.3, -1.2, *rng.uniform(-2, 2, 4)),
    }
    for workplace in (first, dimmer, other):
        quick.reset(workplace)
        for _ in range(8):
            for key in rng.choice(list(changes), 2):
                state[key] = changes[key]()
            state.pop(rng.choice([*changes, "", ""]), None)
            truth, full = moment(**state), Sensing()
            full.reset(workplace)
            for name in rng.choice(list(sensors), 3, replace=False):  # each at its own rate
                np.testing.assert_equal(vars(quick.read(name, truth)), vars(full.read(name, truth)))


def test_what_has_not_changed_comes_again_as_the_same_arrays(place, moment):
    workplace, sensing = place(it=Camera(**CORNER)), Sensing()
    sensing.reset(workplace)
    first = sensing.read("it", moment(ann=(1, 0)))
    sensing.reset(replace(workplace, sensors={"it": Camera(**CORNER, noise=0.1)}))
    again = sensing.read("it", moment(ann=(1, 0)))
    assert again.colour is first.colour
    assert again.depth is first.depth
    kept = first.colour.copy()
    assert (sensing.read("it", moment(ann=(2, 0))).colour != kept).any()
    assert (first.colour == kept).all()


def test_a_camera_has_only_its_streams(place, moment):
    both, colour, depth = (
        photograph(place(), moment(), Camera(streams=s)) for s in ("both", "colour", "depth")
    )
    np.testing.assert_equal((colour.colour, depth.depth), (both.colour, both.depth))
    assert colour.depth is None
    assert depth.colour is None


def test_labels_say_how_much_is_seen_and_what_hides_the_rest(place, moment, cast):
    camera = Camera(position=(-2, -30, 0.9), look_at=(-2, 0, 0.9), fov=4, width=80, height=80)
    screen = Block("screen", (-2, -1, 0.45), (2, 0.1, 0.9), (1, 1, 1)).solid()
    workplace, sensing = place(fixtures=(screen,), it=camera), Sensing()
    sensing.reset(workplace)
    truth = moment(ann=(-2, 0), bob=(-2, 3))
    labels = sensing.labels("it", truth)
    owners = cast(workplace, truth, camera.position, camera.rays[:, 30:50].reshape(-1, 3))[1]
    assert (labels["ann"].mask[:, 30:50].ravel() == (owners == "ann")).all()
    top_left, bottom_right = camera.project([(-2.2, 0, 1.8), (-1.8, 0, 0.9)]) + 0.5
    assert labels["ann"].box == pytest.approx((*top_left, *bottom_right), abs=1)
    assert labels["ann"].visible == pytest.approx(0.5)
    assert labels["ann"].hidden_by == pytest.approx({"screen": 0.5})
    assert labels["bob"].box is None
    assert labels["bob"].hidden_by == pytest.approx({"screen": 0.5, "ann": 0.5})

    labels = sensing.labels("it", moment(ann=(-2 + 30 * np.tan(np.radians(2)), 0), bob=(9, 0)))
    assert labels["ann"].hidden_by[OUT_OF_VIEW] == pytest.approx(0.5, abs=0.05)
    assert labels["ann"].visible + sum(labels["ann"].hidden_by.values()) == pytest.approx(1)
    assert labels["bob"].hidden_by == {OUT_OF_VIEW: 1}
