"""Trains the camera driver to imitate pure pursuit on rendered frames. Needs TensorFlow."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.formats.files import replace_file
from cobot_test.models.keras_model import import_keras, to_tflite
from cobot_test.subjects.road.camera import RoadCamera
from cobot_test.subjects.road.drivers import CameraDriver, pursue
from cobot_test.subjects.road.oracle import GOAL, START
from cobot_test.subjects.road.settings import SETUPS, RoadSettings
from cobot_test.subjects.road.shape import lay_out
from cobot_test.subjects.road.signals import WHEELBASE, Briefing, Frame, Observation
from cobot_test.subjects.road.validity import DEFAULT_MAP_SIZE, build_road

FRAMES_PER_ROAD = 40
ORDINARY_LIGHT = (0.7, 1.1)
# The car is put off its line by this much (m, rad), or the network would never see how to return.
OFFSET_STD, HEADING_STD = 0.45, 0.07
HELD_OUT = 1000  # frames
ANGLE_UNIT = 0.1  # rad; the layers learn best in units of a usual angle
BATCH = 64


def render_examples(count: int, min_radius: float, rng: np.random.Generator) -> tuple[Frame, Array]:
    """Frames from random roads, each with the angle that pure pursuit would steer."""
    frames: list[Frame] = []
    angles = []
    while len(frames) < count:
        sections = zip(rng.uniform(-1, 1, 6) / min_radius, rng.uniform(10, 30, 6), strict=True)
        road = build_road(lay_out(list(sections), DEFAULT_MAP_SIZE))
        if isinstance(road, str):
            continue
        camera = RoadCamera(road.nodes, *RoadSettings().frame_size, rng.uniform(*ORDINARY_LIGHT))
        for station in rng.uniform(START, road.stations[-1] - GOAL, FRAMES_PER_ROAD):
            x, y, heading = road.pose_at(station)
            offset, askew = rng.normal(0, (OFFSET_STD, HEADING_STD))
            pose = x - offset * math.sin(heading), y + offset * math.cos(heading), heading + askew
            frames.append(camera.frame(*pose))
            curvature = pursue(road.lane, road.stations, station, pose, SETUPS["camera"][0])
            angles.append(math.atan(WHEELBASE * curvature))
    return np.array(frames[:count]), np.array(angles[:count])


def fit_network(frames: Frame, angles: Array, seed: int, epochs: int) -> Any:
    """A Keras model from RGB in 0..1 to a steering angle: DAVE-2's plan, much smaller."""
    keras = import_keras("training")
    keras.utils.set_random_seed(seed)
    layers = keras.layers
    network = keras.Sequential(
        [
            keras.Input(frames.shape[1:]),
            layers.Rescaling(4.0, -1.6),
            layers.Conv2D(6, (2, 4), strides=(2, 4), activation="relu"),
            layers.Conv2D(8, 3, strides=2, activation="relu"),
            layers.Flatten(),
            layers.Dense(16, activation="relu"),
            layers.Dense(1),
            layers.Rescaling(ANGLE_UNIT),
        ]
    )
    rate = keras.optimizers.schedules.CosineDecay(0.004, epochs * math.ceil(len(frames) / BATCH))
    network.compile(keras.optimizers.Adam(rate), "mse", steps_per_execution=16)
    inputs = np.multiply(frames, 1 / 255, dtype=np.float32)
    network.fit(inputs, angles.astype(np.float32), batch_size=BATCH, epochs=epochs, verbose=0)
    return network


def train(out: Path, seed: int, frames: int, epochs: int, min_radius: float) -> float:
    """Writes a TFLite model, and gives that file's error on roads that it was not trained on."""
    import_keras("training")  # before the rendering, in case it is missing
    examples = render_examples(frames, min_radius, np.random.default_rng([seed, 0]))
    replace_file(out, to_tflite(fit_network(*examples, seed, epochs)))
    return steering_error(
        out, *render_examples(HELD_OUT, min_radius, np.random.default_rng([seed, 1]))
    )


def steering_error(model: Path, frames: Frame, angles: Array) -> float:
    """The root mean square of the error (rad)."""
    driver = CameraDriver(model)
    driver.reset(Briefing(SETUPS["camera"][0], 0.1, 0, None))
    steered = [driver.step(Observation(0.0, 0.0, None, frame)).steering for frame in frames]
    return float(np.sqrt(np.mean((steered - angles) ** 2)))
