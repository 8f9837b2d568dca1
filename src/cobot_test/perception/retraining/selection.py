"""Which of a campaign's tests are held out, and which frames of the others are trained on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy import deepknowledge
from cobot_test.campaign.plan import Plan
from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Verdict
from cobot_test.execution.executor import Executor
from cobot_test.models.attacks import METHODS, Attacker
from cobot_test.models.encoding import Encoder
from cobot_test.perception.frames import Frames, replay_frames, sample_frames
from cobot_test.perception.retraining.settings import RetrainSettings
from cobot_test.perception.shots import Shot
from cobot_test.store.records import Row

if TYPE_CHECKING:
    from cobot_test.models.gradients import Differentiable

CANDIDATES = 3  # frames from which DeepKnowledge chooses, for each that it keeps


def failed(row: Row) -> bool:
    return row.outcome.verdict is Verdict.FAIL


def split(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """Tests to train on, and tests to hold out: that share of the failures, and of the others.

    Whole tests, because the frames of one are much alike. One of each kind is always trained on.
    """
    rng, held = np.random.default_rng([seed, 2]), set()
    for kind in (True, False):
        ids = [row.id for row in rows if failed(row) is kind]
        held |= set(rng.permutation(ids)[: min(round(share * len(ids)), len(ids) - 1)].tolist())
    return [row for row in rows if row.id not in held], [row for row in rows if row.id in held]


def shares(rows: Sequence[Row], settings: RetrainSettings) -> dict[str, int]:
    """How many frames each selection is to give. With no failure, the others make up for it."""
    names = [name for name in settings.select if name != "failures" or any(map(failed, rows))]
    if not names:
        raise InputError(
            "--select: the campaign found no failure to take frames from. Use 'random', or "
            "search with a larger budget."
        )
    counts = {name: len(range(i, settings.frames, len(names))) for i, name in enumerate(names)}
    return {name: count for name, count in counts.items() if count}


@dataclass(frozen=True)
class Selector:
    """`network` and `ordinary`, frames like its training data, are for selections that use them."""

    plan: Plan
    executor: Executor
    settings: RetrainSettings
    network: "Differentiable | None" = None
    ordinary: Colour | None = None

    def __call__(self, rows: Sequence[Row]) -> dict[str, Frames]:
        """Frames by selection. There are fewer than asked for if the tests have no more."""
        counts, seed = shares(rows, self.settings), self.settings.seed
        rng, chosen = np.random.default_rng([seed, 3]), {}
        if count := counts.pop("failures", 0):
            failures = [row for row in rows if failed(row)]
            failures = [failures[index] for index in rng.permutation(len(failures))[:count]]
            each = math.ceil(count / len(failures))
            frames = replay_frames(self.plan, self.executor, failures, each, seed, True)
            chosen["failures"] = frames.take(rng.permutation(len(frames.shots))[:count].tolist())
        if not counts:
            return chosen
        wanted = {n: c * (CANDIDATES if n == "deepknowledge" else 1) for n, c in counts.items()}
        pool = sample_frames(self.plan, self.executor, rows, sum(wanted.values()), seed)
        ends = np.cumsum(list(wanted.values())) * len(pool.shots) // sum(wanted.values())
        parts = np.split(rng.permutation(len(pool.shots)), ends[:-1])
        for (name, count), part in zip(counts.items(), parts, strict=True):
            if not len(part):
                continue
            frames = pool.take(part.tolist())
            if name == "deepknowledge":
                frames = self._most_activating(frames, count)
            chosen[name] = self._attacked(frames) if name == "adversarial" else frames
        return chosen

    def _most_activating(self, candidates: Frames, count: int) -> Frames:
        assert self.network is not None
        assert self.ordinary is not None
        inside, outside = (
            _Encoded(frames, self.network.encoder) for frames in (self.ordinary, candidates.frames)
        )
        scores = deepknowledge.fit(self.network.model, inside, outside).scores(outside)
        return candidates.take(np.argsort(-scores, kind="stable")[:count].tolist())

    def _attacked(self, clean: Frames) -> Frames:
        """The four methods in turn, each away from the true labels."""
        assert self.network is not None
        attack, settings = Attacker(self.network), self.settings
        masks, frames = clean.masks(self.network.grid), clean.frames.copy()
        for first, method in enumerate(METHODS[: len(frames)]):
            turn = slice(first, None, len(METHODS))
            images = frames[turn] / np.float32(255)
            found = attack(images, method, settings.epsilon, labels=masks[turn], seed=settings.seed)
            frames[turn] = np.rint(255 * found)
        changes = (
            new - old.astype(np.int16) for new, old in zip(frames, clean.frames, strict=True)
        )
        return replace(clean, frames=frames, shots=list(map(_with_change, clean.shots, changes)))


def _with_change(shot: Shot, change: NDArray[np.int16]) -> Shot:
    """The frame at its camera's own size is what is exported, so it gets the attack too."""
    if shot.original is None:
        return shot
    enlarged = cv2.resize(change, shot.original.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return replace(shot, original=(shot.original + enlarged).clip(0, 255).astype(np.uint8))


@dataclass(frozen=True)
class _Encoded:
    """Frames as the model takes them, a batch at a time."""

    frames: Colour
    encoder: Encoder

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return np.concatenate([self.encoder(frame) for frame in self.frames[rows]])
