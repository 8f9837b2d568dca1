import numpy as np
import pytest
from pydantic import ValidationError

from cobot_test.core.settings import Settings, first_problem
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.scene.light import LightSettings, lighting
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor

K, D = [500, 0, 350, 0, 505, 200, 0, 0, 1], [-0.3, 0.08, 0.001, 0, 0]
CALIBRATED = {"width": 640, "height": 480, "camera_matrix": K, "distortion": D}
SAVED = f"""image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [500.,   0., 350.,
           0., 505., 200.,
           0.,   0.,   1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {D}
"""
ECHOED = f"""header:
  frame_id: left
height: 480
width: 640
distortion_model: plumb_bob
d: {D}
k: {K}
binning_x: 0
roi: {{height: 0, width: 0}}
---
"""
FILES = {
    "camera_calibration": SAVED,
    "Windows": "\ufeff" + SAVED.replace("\n", "\r\n"),
    "OpenCV": "%YAML:1.0\n---\n" + SAVED.replace("matrix:", "matrix: !!opencv-matrix"),
    "ROS 2": ECHOED * 2,
    "ROS 1": ECHOED.replace("\nd:", "\nD:").replace("\nk:", "\nK:"),
}


class Section(Settings):
    it: Sensor


def from_file(folder, text, **keys):
    (folder / "left.yaml").write_bytes(text.encode())
    given = {"it": {"kind": "camera", "camera_info": "left.yaml", **keys}}
    return Section.model_validate(given, context={"user_files": UserFiles.beside(folder)}).it


def test_the_default_camera_has_the_text_whose_hash_stored_results_hold():
    assert repr(Camera()) == (
        "Camera(position=(1.3, 0.0, 3.4), look_at=(1.3, 0.0, 0.0), fov=65.0, width=128, "
        "height=96, rate=20.0)"
    )
    assert "roll=5" in repr(Camera(roll=5))
    assert Camera(noise=0.1).is_plain
    assert not any(Camera(**keys).is_plain for keys in (CALIBRATED, {"roll": 5}))


@pytest.mark.parametrize(
    "keys",
    [
        {"Kind": "CAMERA", "streams": "Color", **CALIBRATED, "distortion": D + [0] * 9},
        {"kind": "Scanner", "position": [0, 0, 0.3], "link": "base"},
        {"kind": "curtain", "start": [0, 0], "end": [1, 0]},
    ],
)
def test_a_sensor_is_chosen_by_kind_and_equals_its_own_dump(keys):
    section = Section(it=keys)
    again = Section.model_validate_json(section.model_dump_json())
    assert section.it.pose.shape == again.it.pose.shape  # cached arrays must not break equality
    assert {section.it} == {again.it}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "scaner"}, "it.kind: 'scaner' is not known. Did you mean 'scanner'?"),
        ({"kind": "scanner"}, "it.position: this key is missing"),
        ({"link": "tool"}, "it.link: also give 'position' and 'look_at'"),
        ({"camera_matrix": K}, "it.camera_matrix: its centre (350, 200) is outside"),
        ({**CALIBRATED, "camera_matrix": K[::-1][:8]}, "it.camera_matrix: write it as"),
        ({**CALIBRATED, "fov": 50}, "it.fov: the calibration sets"),
        (
            {"distortion": [0.1] * 5, "distortion_model": "fisheye"},
            "it.distortion: found 5 numbers",
        ),
        ({"distortion": D, "camera_info": "a.yaml"}, "it.distortion: 'camera_info' gives this"),
        ({"camera_info": "absent.yaml"}, "it.camera_info: there is no file"),
        ({"kind": "curtain", "start": [0, 0], "end": [0, 0]}, "it.end: this is within 5 cm"),
    ],
)
def test_a_wrong_key_is_named(keys, message):
    with pytest.raises(ValidationError) as caught:
        Section(it={"kind": "camera", **keys})
    assert str(first_problem(caught.value)).startswith(message)


@pytest.mark.parametrize("writer", FILES)
def test_a_calibration_file_stands_for_the_keys(tmp_path, writer):
    assert from_file(tmp_path, FILES[writer]) == Camera(**CALIBRATED)


def test_a_calibration_scales_to_a_smaller_image(tmp_path):
    full, half, point = Camera(**CALIBRATED), from_file(tmp_path, SAVED, width=320), (2, 1, 0)
    assert half.height == 240
    assert half.project(point) + 0.5 == pytest.approx((full.project(point) + 0.5) / 2)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (SAVED, {"width": 640, "height": 360}, "calibrated at 640×480"),
        (SAVED.replace("640", "4096"), {}, "Give a 'width' of 1920 or less"),
        (ECHOED.replace("binning_x: 0", "binning_x: 2"), {}, "binning"),
        (ECHOED.replace(str(K), str([0] * 9)), {}, "in left.yaml, camera_matrix"),
        (SAVED.replace("coefficients", "coefficents"), {}, "has no 'distortion_coefficients'"),
        ("a: 1", {}, "has no 'camera_matrix'"),
    ],
)
def test_a_calibration_that_cannot_be_used_is_refused(tmp_path, text, keys, message):
    with pytest.raises(ValidationError, match=message):
        from_file(tmp_path, text, **keys)


def test_each_ray_projects_to_its_own_pixel():
    camera = Camera(position=(3, -3, 2), roll=30, distortion=(-0.2, 0.05, 0.01, -0.01, 0))
    pixels = np.dstack(np.meshgrid(range(128), range(96)))
    assert np.abs(camera.project(camera.position + 2 * camera.rays) - pixels).max() < 1e-3


def test_a_polynomial_that_folds_back_shows_nothing_beyond_the_fold():
    camera = Camera(distortion=(-0.5, 0, 0, 0))  # r - r³/2 is largest at r = √(2/3)
    inside, beyond = camera.project([(1.3 + r, 0, 2.4) for r in (0.8, 0.83)])
    assert np.isfinite(inside).all()
    assert np.isnan(beyond).all()
    assert np.isnan(camera.rays[0, 0]).all()


def test_the_level_scales_all_light_and_a_light_needs_one_place():
    lamp = {"lamp": LightSettings(position=(0, 3, 4), brightness=0.5)}
    usual, dim = lighting(lamp), lighting(lamp, (0.4, 0.8, 0.0))
    assert dim.ambient == pytest.approx(np.multiply(usual.ambient, (0.5, 1, 0)))
    assert dim.lights[0].colour == pytest.approx((0.25, 0.5, 0))
    with pytest.raises(ValidationError, match="give either"):
        LightSettings()
