"""Trains the reference network on rendered frames under ordinary light. Needs TensorFlow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour, Vector
from cobot_test.formats.files import replace_file
from cobot_test.models.decoding import CELL
from cobot_test.models.familiarity import TrainingProfile
from cobot_test.models.keras_model import export, import_keras
from cobot_test.models.network import Network
from cobot_test.subjects.cell.labels import person_cells, person_pixels, resized
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.person import LIFT, Stance, body, grip_point
from cobot_test.subjects.cell.route import way_in
from cobot_test.world.paper_scene import Scene
from cobot_test.world.people.plain_figure import CLOTHING
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Actuation, Setup

ORDINARY_LIGHT = (0.4, 1.0)  # each channel
WORK_CLOTHES = tuple(CLOTHING[name] for name in ("light", "white", "hi_vis"))
MAX_NOISE = 0.02
HELD_OUT = 500  # frames


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames, and for each a mask of the pixels that show the person."""

    frames: Colour
    pixels: NDArray[np.bool_]

    def masks(self, grid: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
        """The cells that show the person, on a grid of (rows, columns); by default ours."""
        grid = grid or tuple(max(1, n // CELL) for n in self.frames.shape[1:3])
        return np.array([person_cells(pixels, grid) for pixels in self.pixels])

    def first(self, count: int) -> "Examples":
        return Examples(self.frames[:count], self.pixels[:count])

    def resized(self, size: tuple[int, int]) -> "Examples":
        if self.frames.shape[2:0:-1] == size:
            return self
        pairs = [resized(*pair, size) for pair in zip(self.frames, self.pixels, strict=True)]
        return Examples(*map(np.array, zip(*pairs, strict=True)))


def render_examples(
    scene: Scene, count: int, rng: np.random.Generator, clothing: Sequence[Vector] = WORK_CLOTHES
) -> Examples:
    """Random poses of arm, person and box. The labels are the ray caster's own."""
    width, height = (max(1, n // CELL) * CELL for n in (scene.camera.width, scene.camera.height))
    camera = type(scene.camera)(**{**scene.camera.model_dump(), "width": width, "height": height})
    simulator = MujocoSimulator(replace(scene, camera=camera), 0.05)
    postures = np.concatenate([leg.joints for leg in plan_legs(scene)])
    frames, pixels = [], []
    for _ in range(count):
        person = body(_random_stance(scene, rng), grip_point(scene), scene.person_scale)
        red, green, blue = rng.uniform(*ORDINARY_LIGHT, 3)
        dress = clothing[int(rng.integers(len(clothing)))]
        simulator.reset(Setup((red, green, blue), dress, rng.choice(postures), person))
        boxes = (np.array(scene.box.centre), None, person[-1, 3:6].copy())
        _, frame = simulator.step(Actuation(None, person, boxes[rng.integers(3)]), True)
        assert frame is not None
        noise = rng.normal(0, 255 * MAX_NOISE * max(0, rng.uniform(-1, 1)), frame.colour.shape)
        frames.append(np.clip(frame.colour + noise, 0, 255).round().astype(np.uint8))
        pixels.append(person_pixels(simulator, scene))
    return Examples(np.array(frames), np.array(pixels))


def render_scenes(
    scenes: Sequence[Scene], count: int, rng: np.random.Generator, clothing: Sequence[Vector]
) -> Examples:
    """An equal share of the frames from each scene, at the size of the first."""
    shares = map(len, np.array_split(range(count), len(scenes)))
    parts = [render_examples(s, n, rng, clothing) for s, n in zip(scenes, shares, strict=True) if n]
    height, width = parts[0].frames.shape[1:3]
    parts = [part.resized((width, height)) for part in parts]
    frames, pixels = [part.frames for part in parts], [part.pixels for part in parts]
    return Examples(np.concatenate(frames), np.concatenate(pixels))


def _random_stance(scene: Scene, rng: np.random.Generator) -> Stance:
    """Drawn back from, and to the side of, the place at which the person reaches."""
    heading = way_in(scene)[-1].heading
    if rng.random() < 0.4:  # at the box, where it matters most
        back, side = rng.uniform(-0.1, 0.2), rng.uniform(-0.7, 0.5)
        stance = Stance(0, 0, rng.normal(heading, 0.2), rng.random(), LIFT * rng.random())
    else:
        furthest = math.dist(scene.person_start, scene.person_stand) + 1.0
        back, side = rng.uniform(0, furthest), rng.uniform(-1.2, 1.5)
        stance = Stance(0, 0, rng.uniform(0, 2 * math.pi), walked=rng.random())
    (x, y), cos, sin = scene.person_stand, math.cos(heading), math.sin(heading)
    return stance._replace(x=x - back * cos + side * sin, y=y - back * sin - side * cos)


def fit_network(examples: Examples, seed: int, epochs: int) -> Any:
    """A Keras model from RGB in 0..1 to the probability that each cell shows a person."""
    keras = import_keras()
    keras.utils.set_random_seed(seed)
    conv = keras.layers.Conv2D
    network = keras.Sequential(
        [
            keras.Input(examples.frames.shape[1:]),
            conv(8, 2, strides=2, activation="relu", kernel_initializer="he_normal"),
            conv(16, 2, strides=2, activation="relu", kernel_initializer="he_normal"),
            conv(8, 3, padding="same", activation="relu", kernel_initializer="he_normal"),
            conv(16, 3, padding="same", activation="relu", kernel_initializer="he_normal"),
            conv(1, 1, activation="sigmoid", bias_initializer=keras.initializers.Constant(-3.0)),
        ]
    )
    batch = 16
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(examples.frames) // batch + 1)
    network.compile(keras.optimizers.Adam(rate), "binary_crossentropy")
    inputs = examples.frames.astype(np.float32) / 255
    targets = examples.masks()[..., None].astype(np.float32)
    network.fit(inputs, targets, batch_size=batch, epochs=epochs, verbose=0)
    return network


def train(
    scenes: Sequence[Scene],
    out: Path,
    seed: int,
    frames: int,
    epochs: int,
    clothing: Sequence[Vector],
) -> dict[str, float]:
    """Writes a model and its training profile, and scores it on frames that it has not seen."""
    import_keras("training")  # before the rendering, in case it is missing
    examples = render_scenes(scenes, frames, np.random.default_rng([seed, 0]), clothing)
    replace_file(out, export(fit_network(examples, seed, epochs), out))
    TrainingProfile.of(examples.frames).save_beside(out)
    return score_model(
        out, render_scenes(scenes, HELD_OUT, np.random.default_rng([seed, 1]), clothing)
    )


def score_model(model: Path, examples: Examples) -> dict[str, float]:
    """Precision and recall over cells, at a threshold of 0.5."""
    network = Network(model)
    predicted = np.array([network(frame) > 0.5 for frame in examples.frames])
    masks = examples.masks(predicted.shape[1:])
    hits = int((predicted & masks).sum())
    return {
        "precision": hits / max(1, int(predicted.sum())),
        "recall": hits / max(1, int(masks.sum())),
    }
