"""DeepKnowledge: coverage of the neurons that carry a network's knowledge to a new domain.

knowledge = fit(model, training_images, other_images, z=5, kind="gained")
knowledge.coverage(test_images)               # a share, 0 to 1
np.argsort(-knowledge.scores(pool))[:500]     # the inputs to retrain with
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy import transfer
from cobot_test.adequacy.activations import Activations, Inputs, Probe
from cobot_test.adequacy.coverage_settings import MAX_Z
from cobot_test.core.errors import InputError, suggest

KINDS = ("preferred", "gained")
MAX_CLUSTERS = 5
SILHOUETTE_POINTS = 1000  # evenly spaced quantiles; the silhouette's cost is quadratic


class NoTransferError(InputError):
    """No neuron is preferred by enough inputs of both domains."""


@dataclass(frozen=True)
class Neuron:
    """A transfer-knowledge neuron.

    Attributes:
        distance: Hellinger's, between the domains.
        inputs: how many in-domain and out-of-domain inputs prefer it.
        centres: of the clusters of its training activations, ascending.
        mean, spread: of those activations.
    """

    name: str
    column: int
    distance: float
    inputs: tuple[int, int]
    centres: tuple[float, ...]
    mean: float
    spread: float


@dataclass(frozen=True)
class DeepKnowledge:
    """The kept neurons. There are fewer than z if fewer were `candidates`."""

    neurons: tuple[Neuron, ...]
    kind: str
    contest: str
    candidates: int
    probe: Probe = field(repr=False, compare=False)

    @property
    def combinations(self) -> int:
        return math.prod(len(neuron.centres) for neuron in self.neurons)

    def reached(self, inputs: Inputs | Activations) -> Counter[tuple[int, ...]]:
        """How many inputs fall in each combination of nearest clusters."""
        found: Counter[tuple[int, ...]] = Counter()
        for batch in self.probe(inputs).batches():
            nearest = [
                np.abs(batch[:, [neuron.column]] - np.array(neuron.centres)).argmin(axis=1).tolist()
                for neuron in self.neurons
            ]
            found.update(zip(*nearest, strict=True))
        return found

    def coverage(self, inputs: Inputs | Activations) -> float:
        return len(self.reached(inputs)) / self.combinations

    def missing(self, inputs: Inputs | Activations, limit: int) -> list[tuple[int, ...]]:
        """The first combinations that no input reaches."""
        reached = self.reached(inputs)
        every = product(*(range(len(neuron.centres)) for neuron in self.neurons))
        return list(islice((each for each in every if each not in reached), limit))

    def scores(self, inputs: Inputs | Activations) -> NDArray[np.float64]:
        """How strongly each input activates the kept neurons: their mean standard score."""
        values = self.probe(inputs).values
        return np.mean([(values[:, n.column] - n.mean) / n.spread for n in self.neurons], 0, float)


def fit(
    model: Any,
    in_domain: Inputs | Activations,
    out_of_domain: Inputs | Activations,
    *,
    z: int = 5,
    kind: str = "gained",
    support: str = "bins",
    bins: int = 10,
    min_inputs: int = 5,
    contest: str | None = None,
) -> DeepKnowledge:
    """Finds the z transfer-knowledge neurons of a Keras model (or `Probe`), and their clusters.

    Args:
        in_domain: inputs like those that it was trained on. Bytes are scaled to 0..1.
        out_of_domain: inputs unlike them, and apart from those whose coverage is wanted.
        kind: ``preferred`` keeps the neurons that shift least, ``gained`` those that shift most.
        support: over what the two distributions lie: `bins` of activation, or predicted classes.
        min_inputs: a neuron is dropped unless this many inputs of each domain prefer it.
        contest: one of `transfer.CONTESTS`; by default the first that leaves 2z candidates, so
            that the preferred and the gained neurons differ, or else the one that leaves most.
    """
    contests = transfer.CONTESTS if contest is None else (contest,)
    _check("kind", kind, KINDS)
    _check("support", support, transfer.SUPPORTS)
    _check("contest", contests[0], transfer.CONTESTS)
    if not 1 <= z <= MAX_Z:
        raise InputError(f"z is {z}. Use 1 to {MAX_Z} neurons; 4 to 6 are usual.")
    probe = model if isinstance(model, Probe) else Probe(model)
    inside, outside = probe(in_domain), probe(out_of_domain)
    means, spreads = transfer.standardise(inside)
    found: list[transfer.Shift] = []
    for name in contests:
        shifts = transfer.shifts(inside, outside, name, support, bins, min_inputs)
        shifts = [shift for shift in shifts if np.isfinite(spreads[shift.column])]
        if len(shifts) > len(found):
            found, contest = shifts, name
        if len(found) >= 2 * z:
            break
    if not found or contest is None:
        raise NoTransferError(
            f"no neuron is the most active one for {min_inputs} inputs of each domain. "
            "Give more inputs, or out-of-domain inputs that are nearer to the training data."
        )
    # Of equal distances, the one that rests on more inputs goes first.
    sign, names = 1 if kind == "preferred" else -1, inside.neurons
    found.sort(key=lambda shift: (sign * round(shift.distance, 12), -min(shift.inputs)))
    neurons = tuple(
        Neuron(
            names[shift.column],
            shift.column,
            shift.distance,
            shift.inputs,
            cluster(inside.values[:, shift.column]),
            float(means[shift.column]),
            float(spreads[shift.column]),
        )
        for shift in found[:z]
    )
    return DeepKnowledge(neurons, kind, contest, len(found), probe)


def cluster(values: NDArray[Any]) -> tuple[float, ...]:
    """The centres of k-means, for the k from 2 to `MAX_CLUSTERS` with the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from threadpoolctl import threadpool_limits

    points = np.sort(values).astype(float)[:, None]
    distinct = np.unique(points)
    sample = np.unique(np.linspace(0, len(points) - 1, SILHOUETTE_POINTS).round().astype(int))
    best, centres = -math.inf, distinct  # one or two values are their own clusters
    with threadpool_limits(1):  # sums depend on the thread count
        for k in range(2, min(MAX_CLUSTERS, len(distinct), len(points) - 1) + 1):
            means = KMeans(k, n_init=5, random_state=0).fit(points)
            score = silhouette_score(points[sample], means.labels_[sample], metric="manhattan")
            if score > best:
                best, centres = score, means.cluster_centers_.ravel()
    return tuple(sorted(centres.tolist()))


def _check(what: str, word: str, known: tuple[str, ...]) -> None:
    if word not in known:
        raise InputError(f"'{word}' is not a known {what}. {suggest(word, known)}")
