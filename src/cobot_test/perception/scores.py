"""The perception against ground truth, by condition, and how far its frames lie from training.

``assess(plan, frames)`` gives JSON, and ``lines`` of it give text::

    frames, tests, skipped
    overall: scores
    conditions: {name: [{"label": "0 to 0.25", **scores}, ...]}, with "camera" and "person"
    drift: null, or {median, high, largest, unfamiliar, unfamiliar_failing, unfamiliar_other}
    notes: [text]

where scores are ``frames``, ``tests``, ``distance`` (the median, or null) and two levels. Each has
``precision`` and ``recall`` (null with nothing to count), and is null if it cannot be measured:

    person: from the detections that the system showed in the loop. Also ``seen`` and ``missed``
        (people in view of a frame), and ``phantom`` (frames with a detection elsewhere).
    cells: from the reference perception's grid. Also ``hits``, ``misses`` and ``false_alarms``.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import SettingError
from cobot_test.formats.percent import percent
from cobot_test.perception.frames import Frames, cell_of
from cobot_test.perception.shots import Shown
from cobot_test.subjects.cell.labels import person_cells
from cobot_test.world.systems.perception import MaskPerception
from cobot_test.world.systems.specs import ReferenceSpec

BINS = 4
IN_VIEW = 0.001  # the share of the frame that the person must fill
UNFAMILIAR = 2.0  # times the distance within which 99% of training frames have another
SEPARATIONS = (0.5, 1.0, 2.0)  # m
DISTANCES = (1.0, 2.0, 4.0, 8.0)
FEWEST_TESTS = 5  # in a condition that is printed as one of the weakest

Chosen = NDArray[np.bool_]


def assess(plan: Plan, frames: Frames) -> dict[str, Any]:
    notes: list[str] = []
    distances = _distances(plan, frames, notes)
    scorer = _Scorer(frames, _cell_counts(plan, frames), distances)
    overall = scorer(np.ones(len(frames.shots), bool))
    if overall["person"] is None:
        notes.append("The system shows no detections. Put them in its commands to have it scored.")
    if frames.skipped:
        notes.append(f"{frames.skipped} tests ended in an error when replayed, and gave no frames.")
    conditions = {
        name: [{"label": label, **scorer(chosen)} for label, chosen in groups if chosen.any()]
        for name, groups in _conditions(plan, frames, distances)
    }
    names = sorted({person.name for shot in frames.shots for person in shot.people})
    conditions["person"] = [{"label": name, **scorer.of_person(name)} for name in names]
    return {
        "frames": overall["frames"],
        "tests": overall["tests"],
        "skipped": frames.skipped,
        "overall": overall,
        "conditions": {name: groups for name, groups in conditions.items() if len(groups) > 1},
        "drift": None if distances is None else _drift(frames, distances),
        "notes": notes,
    }


class _Cells(NamedTuple):
    """For each frame: hits, misses and false alarms, and each person's hits and misses."""

    whole: NDArray[Any]
    people: list[dict[str, tuple[int, int]]]


class _Scorer:
    def __init__(
        self, frames: Frames, cells: _Cells | None, distances: NDArray[Any] | None
    ) -> None:
        self._cells, self._distances = cells, distances
        self._tests = np.array([shot.row.id for shot in frames.shots])
        self._shown = [{person.name: person for person in shot.people} for shot in frames.shots]
        self._found = np.array([(s.detections, s.on_person) for s in frames.shots], float)

    def __call__(self, chosen: Chosen) -> dict[str, Any]:
        person = None
        if (told := chosen & ~np.isnan(self._found[:, 0])).any():
            detections, on_person = self._found[told].T
            people = (p for shown in compress(self._shown, told) for p in shown.values())
            person = {
                "precision": _share(on_person.sum(), detections.sum()),
                **_recall(people),
                "phantom": int((detections > on_person).sum()),
            }
        cells = self._cells and _score_cells(self._cells.whole[chosen])
        distances = self._distances
        return {
            "frames": int(chosen.sum()),
            "tests": len(set(self._tests[chosen].tolist())),
            "distance": None if distances is None else float(np.median(distances[chosen])),
            "person": person,
            "cells": cells,
        }

    def of_person(self, name: str) -> dict[str, Any]:
        """Over the frames that show them. A false alarm is nobody's, so there is no precision."""
        chosen = np.array([name in shown for shown in self._shown])
        scores, told = self(chosen), chosen & ~np.isnan(self._found[:, 0])
        if scores["person"]:
            theirs = (shown[name] for shown in compress(self._shown, told))
            scores["person"] = {"precision": None, **_recall(theirs), "phantom": 0}
        if self._cells:
            counts = [(*each[name], 0) for each in compress(self._cells.people, chosen)]
            scores["cells"] = _score_cells(np.array(counts)) | {"precision": None}
        return scores


def _recall(people: Iterable[Shown]) -> dict[str, Any]:
    detected = [person.detected for person in people if person.share >= IN_VIEW]
    seen = sum(detected)
    return {"recall": _share(seen, len(detected)), "seen": seen, "missed": len(detected) - seen}


def cell_scores(plan: Plan, frames: Frames) -> dict[str, Any] | None:
    """The ``cells`` of `assess`, over all frames."""
    counts = _cell_counts(plan, frames)
    return None if counts is None else _score_cells(counts.whole)


def _score_cells(counts: NDArray[Any]) -> dict[str, Any]:
    hits, misses, false_alarms = counts.sum(axis=0).tolist()
    return {
        "precision": _share(hits, hits + false_alarms),
        "recall": _share(hits, hits + misses),
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
    }


def _share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def _cell_counts(plan: Plan, frames: Frames) -> _Cells | None:
    """The user's own code stays in its worker."""
    system = cell_of(plan).system
    if not isinstance(system, ReferenceSpec) or ":" in system.perception:
        return None
    perception = system.build_perception(plan.user_files)
    if not isinstance(perception, MaskPerception):
        return None
    whole, people = [], []
    for colour, pixels, shot in zip(frames.frames, frames.pixels, frames.shots, strict=True):
        shown = colour if shot.original is None else shot.original
        marked = perception.mask(shown) > perception.threshold
        true = person_cells(pixels, marked.shape)
        whole.append([(marked & true).sum(), (~marked & true).sum(), (marked & ~true).sum()])
        hits = {p.name: marked[person_cells(p.mask, marked.shape)] for p in shot.people}
        people.append({name: (hit.sum(), (~hit).sum()) for name, hit in hits.items()})
    return _Cells(np.array(whole), people)


def _distances(plan: Plan, frames: Frames, notes: list[str]) -> NDArray[Any] | None:
    system = cell_of(plan).system
    if not isinstance(system, ReferenceSpec):
        return None
    try:
        profile = system.training_profile(plan.user_files)
    except SettingError as error:
        if system.perception == "cnn":
            notes.append(f"No distance from the training data: {error.message}")
        return None
    return np.array([profile.distance(colour) for colour in frames.frames])


def _drift(frames: Frames, distances: NDArray[Any]) -> dict[str, float | None]:
    failing = np.array([shot.row.outcome.verdict == "fail" for shot in frames.shots])
    far = distances > UNFAMILIAR
    return {
        "median": float(np.median(distances)),
        "high": float(np.quantile(distances, 0.95)),
        "largest": float(distances.max()),
        "unfamiliar": float(far.mean()),
        "unfamiliar_failing": _share((far & failing).sum(), failing.sum()),
        "unfamiliar_other": _share((far & ~failing).sum(), (~failing).sum()),
    }


def _conditions(
    plan: Plan, frames: Frames, distances: NDArray[Any] | None
) -> Iterator[tuple[str, list[tuple[str, Chosen]]]]:
    shots, cell = frames.shots, cell_of(plan)
    for name, feature in plan.campaign.space.items():
        values = [shot.row.scenario.features[name] for shot in shots]
        if feature.choices or (feature.levels or np.inf) <= BINS:
            yield name, _by_value(values)
        else:
            yield name, _by_range(values, np.linspace(*feature.bounds, BINS + 1)[1:-1].tolist())
    derived = {row.id: cell.derived(row.scenario) for row in (shot.row for shot in shots)}
    brightness = [derived[shot.row.id]["brightness"] for shot in shots]
    yield "brightness", _by_range(brightness, (0.1, 0.2, 0.4, 0.7))
    yield "camera", _by_value([shot.camera for shot in shots])
    yield "separation", _by_range([shot.separation for shot in shots], SEPARATIONS)
    yield "verdict", _by_value([str(shot.row.outcome.verdict) for shot in shots])
    if distances is not None:
        yield "distance from training", _by_range(distances.tolist(), DISTANCES)


def _by_value(values: Sequence[Any]) -> list[tuple[str, Chosen]]:
    names = np.array([str(value) for value in values])
    return [(name, names == name) for name in sorted(set(names.tolist()))]


def _by_range(values: Sequence[Any], edges: Sequence[float]) -> list[tuple[str, Chosen]]:
    between = (f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges))
    labels = [f"below {edges[0]:.3g}", *between, f"from {edges[-1]:.3g}"]
    places = np.digitize(np.array(values, float), edges)
    return [(label, places == place) for place, label in enumerate(labels)]


def lines(result: Mapping[str, Any], weakest: int = 5) -> Iterator[str]:
    """The scores in all, by camera and by person, and then in the weakest conditions."""
    yield f"Perception, on {result['frames']} frames of {result['tests']} tests:"
    overall = result["overall"]
    levels = [level for level in ("person", "cells") if overall[level]]
    rows = [("all frames", overall)] if levels else []
    for name in ("camera", "person") if levels else ():
        rows += [(f"{name} {each['label']}", each) for each in result["conditions"].get(name, ())]
    groups = [
        (f"{name} {group['label']}", group)
        for name, found in result["conditions"].items()
        for group in found
        if group["tests"] >= FEWEST_TESTS and name != "verdict"
    ]
    for measure, count in (("recall", weakest), ("precision", weakest // 2)) if levels else ():
        scored = [(v, n, g) for n, g in groups if (v := _score(g, levels[0], measure)) is not None]
        worse = [entry for entry in scored if entry[0] < _score(overall, levels[0], measure)]
        rows += [entry[1:] for entry in sorted(worse, key=lambda entry: entry[:2])[:count]]
    columns = [(level, measure) for level in levels for measure in ("recall", "precision")]
    width = max((len(name) for name, _ in rows), default=0)
    if rows:
        yield f"  {'':<{width}}  tests" + "".join(f"  {' '.join(column)}" for column in columns)
    for name, group in dict(rows).items():
        shown = (percent(_score(group, *c)).rjust(len(" ".join(c)) + 2) for c in columns)
        yield f"  {name:<{width}}  {group['tests']:>5}{''.join(shown)}"
    if drift := result["drift"]:
        yield (
            f"Distance from the training data: median {drift['median']:.1f}, largest "
            f"{drift['largest']:.1f}, where 1 is its edge. Beyond {UNFAMILIAR:g}: "
            f"{percent(drift['unfamiliar_failing'])} of the frames of failures, and "
            f"{percent(drift['unfamiliar_other'])} of the others."
        )
    yield from (f"Note: {note}" for note in result["notes"])


def _score(group: Mapping[str, Any], level: str, measure: str) -> Any:
    return (group[level] or {}).get(measure)
