"""The coverage of one Keras model by one set of inputs."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy.activations import Inputs, Probe, Values
from cobot_test.adequacy.coverage_settings import CoverageSettings
from cobot_test.adequacy.inputs import Feed, Source, class_folders, folder_labels, open_array
from cobot_test.adequacy.network import Gauge
from cobot_test.adequacy.robustness import Goal, measure_attacks
from cobot_test.adequacy.share import Part
from cobot_test.core.errors import InputError
from cobot_test.core.settings import fold
from cobot_test.formats.files import user_path
from cobot_test.models.logits import Head

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Labels:
    """Each input's true class, and the number of classes if folders or columns give it."""

    classes: NDArray[np.int64]
    among: int | None


@dataclass(frozen=True, eq=False)
class Data:
    """The inputs whose coverage is wanted, their true classes, and those that measures refer to."""

    tests: Inputs
    training: Inputs | None = None
    out_of_domain: Inputs | None = None
    labels: Labels | None = None


def load_model(model: Any) -> Any:
    if not isinstance(model, str | os.PathLike):
        return model
    from cobot_test.models import keras_model

    if not (path := user_path(model)).is_file():
        raise InputError(f"{path} is no file. Give a model that was saved as .keras or .h5.")
    return keras_model.load(path)


def open_labels(labels: Source, inputs: Source, count: int) -> Labels:
    """A class number or a one-hot row for each input, or the word ``folders``."""
    if isinstance(labels, str) and fold(labels) == "folders":
        if not (isinstance(inputs, str | os.PathLike) and user_path(inputs).is_dir()):
            raise InputError(
                "--labels folders needs a folder as --inputs. Give an array of labels."
            )
        folder = user_path(inputs)
        return Labels(folder_labels(folder), len(class_folders(folder)))
    given = open_array(labels, "--labels")
    one_hot = given.ndim == 2 and given.shape[1] > 1
    if one_hot and (unclear := (given == given.max(axis=1, keepdims=True)).sum(axis=1) != 1).any():
        raise InputError(f"--labels: row {unclear.argmax()} marks no single class. Correct it.")
    rows = given.argmax(axis=1) if one_hot else given.ravel()
    whole = (np.isfinite(rows) & (rows == np.rint(rows))).all()
    if len(given) != count or len(rows) != count or not whole:
        raise InputError(
            f"--labels has the shape {given.shape}. Give a whole class number or a one-hot row "
            f"for each of the {count} inputs."
        )
    return Labels(np.array(rows, np.int64), given.shape[1] if one_hot else None)


def measure_model(
    model: Any,
    feed: Feed,
    data: Data,
    settings: CoverageSettings,
    goal: Goal | None = None,
    save: Path | None = None,
) -> Part:
    probe = Probe(model, settings.pooling, settings.batch_size)
    log.info("Running the model on %d inputs", len(data.tests))
    tests = probe(data.tests, "--inputs")
    if data.labels:
        _check_classes(data.labels, Head(model, data.tests[:1].shape[1:]))
    gauge = Gauge(probe, settings, data.training, data.out_of_domain)
    part = gauge(tests)
    classes = data.labels.classes if data.labels else tests.classes
    if data.labels:
        part.details["network"]["accuracy"] = float((tests.classes == classes).mean())
    sets = {"test": data.tests, "training": data.training, "out-of-domain": data.out_of_domain}
    for name, inputs in sets.items():
        if inputs is not None:
            part.notes.extend(_doubt_range(model, feed, inputs[: settings.batch_size], name))
    if settings.attack:
        goal = goal or Goal.against(classes, data.labels is not None)
        found = measure_attacks(gauge, data.tests, tests, feed, goal, settings, save)
        part.details["attacks"] = found
    return part


def _doubt_range(model: Any, feed: Feed, batch: Values, name: str) -> Iterator[str]:
    """A model runs on wrongly scaled images without complaint."""
    if batch.ndim == 4 and np.abs((batch - feed.black) / feed.span - 0.5).max() > 0.51:
        yield (
            f"Some {name} inputs reach from {batch.min():.4g} to {batch.max():.4g}, past black or "
            "white, and went to the model as they are. Scale them, or give the model's --range."
        )
    scales = (
        layer.scale for layer in model._flatten_layers() if type(layer).__name__ == "Rescaling"
    )
    if np.max(next(scales, 1)) < 0.01 and batch.max() <= 1:
        yield (
            f"The model scales its inputs down, and the {name} inputs were at most 1. "
            "Try --range 0,255."
        )


def _check_classes(labels: Labels, head: Head) -> None:
    classes = head.shape[-1] if head.exclusive else 2
    if np.prod(head.shape) != (classes if head.exclusive else 1):
        raise InputError(
            f"--labels needs a classifier, but the model's output has the shape {head.shape}. "
            "Leave it out; attacks then move away from the model's own answers."
        )
    if labels.among not in (None, classes):
        raise InputError(
            f"--labels: the model has {classes} classes, and these labels tell {labels.among} by "
            "their place. Give each of its classes a folder or a column, even an empty one."
        )
    if (wrong := labels.classes[(labels.classes < 0) | (labels.classes >= classes)]).size:
        raise InputError(f"--labels holds the class {wrong[0]}. Use 0 to {classes - 1}.")
