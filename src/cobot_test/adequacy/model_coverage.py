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
from cobot_test.adequacy.inputs import Feed, Source, folder_labels, open_array
from cobot_test.adequacy.network import Gauge
from cobot_test.adequacy.robustness import Goal, measure_attacks
from cobot_test.adequacy.share import Part
from cobot_test.core.errors import InputError
from cobot_test.core.logits import Head
from cobot_test.core.settings import fold

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Data:
    """The inputs whose coverage is wanted, their true classes, and those that measures refer to."""

    tests: Inputs
    training: Inputs | None = None
    out_of_domain: Inputs | None = None
    labels: NDArray[np.int64] | None = None


def load_model(model: Any) -> Any:
    if not isinstance(model, str | os.PathLike):
        return model
    from cobot_test.subjects.cell.systems import keras_model

    if not (path := Path(model).expanduser()).is_file():
        raise InputError(f"{path} is no file. Give a model that was saved as .keras or .h5.")
    return keras_model.load(path)


def open_labels(labels: Source, inputs: Source, count: int) -> NDArray[np.int64]:
    """A class number or a one-hot row for each input, or the word ``folders``."""
    if isinstance(labels, str) and fold(labels) == "folders":
        if not (isinstance(inputs, str | os.PathLike) and Path(inputs).expanduser().is_dir()):
            raise InputError(
                "--labels folders needs a folder as --inputs. Give an array of labels."
            )
        return folder_labels(Path(inputs).expanduser())
    given = open_array(labels, "--labels")
    rows = given.argmax(axis=1) if given.ndim == 2 and given.shape[1] > 1 else given.ravel()
    whole = (np.isfinite(rows) & (rows == np.rint(rows))).all()
    if len(given) != count or len(rows) != count or not whole:
        raise InputError(
            f"--labels has the shape {given.shape}. Give a whole class number or a one-hot row "
            f"for each of the {count} inputs."
        )
    return np.array(rows, np.int64)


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
    tests, first = probe(data.tests, "--inputs"), data.tests[: settings.batch_size]
    if data.labels is not None:
        _check_classes(data.labels, Head(model, first.shape[1:]))
    gauge = Gauge(probe, settings, data.training, data.out_of_domain)
    part = gauge(tests)
    if data.labels is not None:
        part.details["network"]["accuracy"] = float((tests.classes == data.labels).mean())
    part.notes.extend(_doubt_range(model, feed, first))
    if settings.attack:
        true = data.labels is not None
        goal = goal or Goal.against(tests.classes if data.labels is None else data.labels, true)
        found = measure_attacks(gauge, data.tests, tests, feed, goal, settings, save)
        part.details["attacks"] = found
    return part


def _doubt_range(model: Any, feed: Feed, batch: Values) -> Iterator[str]:
    """A model runs on wrongly scaled images without complaint."""
    if batch.ndim == 4 and np.abs((batch - feed.black) / feed.span - 0.5).max() > 0.51:
        yield (
            f"Some inputs reach from {batch.min():.4g} to {batch.max():.4g}, past black or white, "
            "and went to the model as they are. Scale them, or give the model's --range."
        )
    scales = (
        layer.scale for layer in model._flatten_layers() if type(layer).__name__ == "Rescaling"
    )
    if np.max(next(scales, 1)) < 0.01 and batch.max() <= 1:
        yield "The model scales its inputs down, and they were at most 1. Try --range 0,255."


def _check_classes(labels: NDArray[np.int64], head: Head) -> None:
    classes = head.shape[-1] if head.exclusive else 2
    if np.prod(head.shape) != (classes if head.exclusive else 1):
        raise InputError(
            f"--labels needs a classifier, but the model's output has the shape {head.shape}. "
            "Leave it out; attacks then move away from the model's own answers."
        )
    if (wrong := labels[(labels < 0) | (labels >= classes)]).size:
        raise InputError(f"--labels holds the class {wrong[0]}. Use 0 to {classes - 1}.")
