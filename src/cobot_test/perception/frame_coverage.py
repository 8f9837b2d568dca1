"""What the frames of a campaign on the cell say of its perception, and of that one's network."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy.activations import Values
from cobot_test.adequacy.coverage_settings import CoverageSettings
from cobot_test.adequacy.inputs import Feed, Source, from_frames, open_inputs
from cobot_test.adequacy.model_coverage import Data, load_model, measure_model
from cobot_test.adequacy.robustness import Goal
from cobot_test.adequacy.share import Part
from cobot_test.campaign.plan import Plan, load_plan
from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import Executor
from cobot_test.execution.pool import ProcessPool
from cobot_test.models.logits import Head
from cobot_test.models.network import Network
from cobot_test.models.tensorflow import import_tensorflow
from cobot_test.perception import scores as perception
from cobot_test.perception.frames import (
    Frames,
    campaign_frames,
    cell_of,
    clothing_of,
    training_frames,
)
from cobot_test.store.folder import changed_since
from cobot_test.store.results import Results
from cobot_test.subjects.cell.labels import person_cells
from cobot_test.subjects.cell.training.examples import WORK_CLOTHES
from cobot_test.world.systems.specs import ReferenceSpec

OUT_OF_DOMAIN = 1000  # frames
MAX_GAIN, MAX_NOISE = 2.0, 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extras:
    """What the user gives beside the campaign."""

    model: Any = None
    training: Source | None = None
    out_of_domain: Source | None = None
    save_attacks: Path | None = None


def measure_frames(
    results: Results,
    settings: CoverageSettings,
    extras: Extras,
    insist: bool,
    executor: Executor | None,
    workers: int | None,
) -> Part:
    """A network that cannot be read is a note, or with `insist` an error."""
    plan, part = results.plan(), Part()
    if not (insist or cell_of(plan).colour_cameras):
        part.notes.append("No camera gives colour, so there are no frames to measure.")
        return part
    if changed := changed_since(results, plan):
        raise InputError(
            f"{results.folder} was run before a change to: {', '.join(changed)}. A replay would "
            "not give its frames. Undo the change, or measure only its features with --frames 0."
        )
    model = network = None
    try:
        model, feed, network = _open_network(plan, extras.model, settings)
    except InputError as error:
        if insist:
            raise
        part.notes.append(f"No neural coverage: {error}")
    given = {"--training": extras.training, "--out-of-domain": extras.out_of_domain}
    training, outside = (
        None if source is None else open_inputs(source, feed, flag)
        for flag, source in given.items()
    )
    if network and settings.attack and not _gives_grid(network):
        raise InputError(
            "--attack needs a model whose first output is a grid of probabilities or logits, with "
            "the classes last. Leave it out."
        )
    log.info("Replaying tests for %d frames", settings.frames)
    with ExitStack() as stack:
        executor = executor or stack.enter_context(closing(ProcessPool(plan, workers)))
        frames = campaign_frames(results, plan, executor, settings.frames, settings.seed)
    part.details["perception"] = perception.assess(plan, frames)
    if model is None:
        return part
    system = cell_of(plan).system
    if training is None or outside is None:
        rendered = training_frames(plan, settings.training_frames, flag="--training-frames").frames
        if training is None and (network is None or not _is_as_shipped(plan)):
            part.notes.append(
                "Frames rendered in ordinary light stand in for the model's training data. "
                "Give the real ones with --training."
            )
        training = training or from_frames(rendered, feed)
        outside = outside or from_frames(unfamiliar(rendered[:OUT_OF_DOMAIN]), feed)
    data, goal = Data(from_frames(frames.frames, feed), training, outside), None
    if network and settings.attack and isinstance(system, ReferenceSpec):
        goal = _hiding(model, network, system.threshold, frames)
    part |= measure_model(model, feed, data, settings, goal, extras.save_attacks)
    if network and not _gives_grid(network) and part.measures.pop("surprise", None):
        del part.details["surprise"]
        part.notes.append("No surprise adequacy: the model's output cannot be read as classes.")
    return part


def unfamiliar(frames: Colour) -> Colour:
    """Out-of-domain frames that owe nothing to the campaign: recoloured, relit and noisy."""
    rng, changed = np.random.default_rng(0), np.empty_like(frames)
    for index, frame in enumerate(frames):
        lit = frame[..., rng.permutation(3)] * rng.uniform(0, MAX_GAIN, 3)
        noise = rng.normal(0, 255 * rng.uniform(0, MAX_NOISE), frame.shape)
        changed[index] = np.clip(lit + noise, 0, 255).round()
    return changed


def _open_network(
    plan: Plan, given: Any, settings: CoverageSettings
) -> tuple[Any, Feed, Network | None]:
    if given is not None:
        model = load_model(given)
        return model, Feed.of(model, settings.range), None
    system = cell_of(plan).system
    if not isinstance(system, ReferenceSpec) or system.perception != "cnn":
        raise InputError(
            "the campaign names no network. If the system has one, give it as --model."
        )
    path = system.model_path(plan.user_files)
    model = load_model(path)
    network = Network(path, system.model_input, system.model_output, system.model_preset)
    encoder = network.encoder
    axes = (-1, 1, 1) if encoder.channels_first else (-1,)
    black, span = np.reshape(encoder.offset, axes), np.reshape(encoder.gain, axes)
    return model, Feed(None, black, span, lambda colour: encoder(colour)[0]), network


def _is_as_shipped(plan: Plan) -> bool:
    """Whether the rendered frames are those that the network was trained on."""
    cell = cell_of(plan)
    if cell.beyond_scene:
        return False
    scenes = {layout.scene for layout in cell.layouts(plan.campaign.space, 0)}
    same = scenes == {cell_of(load_plan()).scene} and clothing_of(plan) == WORK_CLOTHES
    return same and getattr(cell.system, "model", None) is None


def _gives_grid(network: Network) -> bool:
    decoder = network.decoder
    plain = not decoder.tensor and not decoder.channels_first
    return plain and decoder.declared.meaning in ("probabilities", "logits")


def _hiding(model: Any, network: Network, threshold: float, frames: Frames) -> Goal:
    """Hiding the person, which is the error that endangers them."""
    tf = import_tensorflow("an adversarial attack")
    head = Head(model, network.encoder(frames.frames[0]).shape[1:])
    nobody = int(head.exclusive and network.decoder.declared.person == 0)

    def count(batch: Values, rows: slice, _: NDArray[np.int64]) -> tuple[int, int]:
        outputs = [np.asarray(each) for each in tf.nest.flatten(model(batch, training=False))]
        hits = total = 0
        for index, pixels in enumerate(frames.pixels[rows]):
            placement = network.encoder.placement(frames.frames[0])
            grid = network.decoder.grid([each[[index]] for each in outputs], placement)
            true = person_cells(pixels, grid.shape)
            hits, total = hits + int((grid[true] > threshold).sum()), total + int(true.sum())
        return hits, total

    return Goal("recall", count, nobody, targeted=True)
