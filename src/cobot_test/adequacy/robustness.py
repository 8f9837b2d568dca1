"""What adversarial copies of the test inputs do to a model, and what they add to its coverage."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy.activations import Activations, Inputs, Values, join
from cobot_test.adequacy.coverage_settings import CoverageSettings
from cobot_test.adequacy.inputs import Feed
from cobot_test.adequacy.network import Gauge
from cobot_test.core.errors import InputError
from cobot_test.formats.files import replacing
from cobot_test.models.attacks import Attacker

ROUNDING = 1e-5  # of the range, by which scaling may take a value out of it

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Goal:
    """What an attack is after, and the score that it should lower.

    Attributes:
        count: for a batch, its rows and the model's classes: how many of how many things are right.
        labels: a row per input or one number, to move away from; by default the model's answers.
        targeted: move towards the labels.
    """

    score: str
    count: Callable[[Values, slice, NDArray[np.int64]], tuple[int, int]]
    labels: NDArray[Any] | int | None = None
    targeted: bool = False

    @classmethod
    def against(cls, classes: NDArray[Any], true: bool) -> "Goal":
        """Changing each input's class, which is the true one or the model's own."""

        def count(_: Values, rows: slice, answers: NDArray[np.int64]) -> tuple[int, int]:
            return int((answers == classes[rows]).sum()), len(answers)

        return cls("accuracy", count, classes) if true else cls("same answer", count)


def measure_attacks(
    gauge: Gauge,
    inputs: Inputs,
    tests: Activations,
    feed: Feed,
    goal: Goal,
    settings: CoverageSettings,
    save: Path | None,
) -> dict[str, Any]:
    """For each method, the score before and after, and the coverage of both sets together."""
    model, size = gauge.probe.model, settings.batch_size
    black, span = np.float32(feed.black), np.float32(feed.span)
    attacker = Attacker(lambda unit, training: model(unit * span + black, training=training))
    batches = [slice(start, start + size) for start in range(0, len(inputs), size)]
    before = [goal.count(inputs[rows], rows, tests.classes[rows]) for rows in batches]
    found = {}
    for method in settings.attack:
        log.info("Attacking %d inputs by %s", len(inputs), method)
        seen, after = [tests], []
        with _saving(save and save / f"{method}.npy", (len(inputs), *inputs[:1].shape[1:])) as file:
            for rows in batches:
                labels = goal.labels[rows] if isinstance(goal.labels, np.ndarray) else goal.labels
                unit = attacker(
                    _unit(inputs[rows], black, span),
                    method,
                    settings.epsilon,
                    labels=labels,
                    targeted=goal.targeted,
                    steps=settings.steps,
                    seed=settings.seed,
                    batch_size=size,
                )
                attacked = unit * span + black
                seen.append(gauge.probe(attacked))
                after.append(goal.count(attacked, rows, seen[-1].classes))
                if file:
                    file.write(attacked.astype("<f4").tobytes())
        both = join(seen)
        found[method] = {
            "changed": float((both.classes[len(tests) :] != tests.classes).mean()),
            "score": goal.score,
            "before": _share(before),
            "after": _share(after),
            "measures": {name: each["share"] for name, each in gauge(both).measures.items()},
        }
    return found


def _share(counts: list[tuple[int, int]]) -> float | None:
    right, total = np.sum(counts, axis=0).tolist()
    return right / total if total else None


def _unit(batch: Values, black: Any, span: Any) -> Values:
    unit = (batch - black) / span
    if unit.min() < -ROUNDING or unit.max() > 1 + ROUNDING:
        raise InputError(
            f"an attack keeps inputs between black and white, but some run from {batch.min():.4g} "
            f"to {batch.max():.4g}. Give those ends with --range."
        )
    return np.clip(unit, 0, 1)


@contextmanager
def _saving(path: Path | None, shape: tuple[int, ...]) -> Iterator[BinaryIO | None]:
    """A ``.npy`` file to append floats to, which appears only when it is whole."""
    if path is None:
        yield None
        return
    with replacing(path) as partial, partial.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        yield file
