"""Slanting a rule's bounds, where more of one quantity makes up for less of another.

Boxes meet such a boundary in steps, and leave out much that fails. Each bound becomes a soft one
on a weighted sum, fitted by likelihood; then the weakest terms go, one by one. Sums read less well
than bounds, so they must be clearly better.
"""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from threadpoolctl import threadpool_limits

from cobot_test.analysis.causes.ascent import roundest
from cobot_test.analysis.causes.fit import PRICE, PRICE_PER_FAILURE
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Box, Condition, Mask, Rule, Term, in_box, in_rule
from cobot_test.core.arrays import Array

MAX_QUANTITIES = 6
# To stay readable, a sum has few terms, each of another quantity, and each dearer than a bound.
MAX_TERMS, TERM_PRICE = 3, 2.0
# What sums must gain, beyond their price: as a share of the failures' weight, and in scenarios.
WORTHWHILE_SHARE, WORTHWHILE = 0.06, 5.0
STEEPNESS = 2.0  # of a soft bound at first, per standard deviation of its quantity
RIDGE = 0.005  # keeps the slopes finite where the evidence can be parted without a miss


def slant_rule(
    quantities: Quantities, table: Array, weights: Array, rule: Rule, matters: Collection[str]
) -> Rule:
    """The rule, or a clearly better one with sums. Weights are as for `fit_rule`."""
    table, weights = table[weights != 0], weights[weights != 0]
    total = weights[weights > 0].sum()
    price = PRICE + PRICE_PER_FAILURE * total

    def score(boxes: Rule) -> float:
        numbers = sum(_numbers(condition) for box in boxes for condition in box)
        return float(weights[in_rule(quantities, boxes, table)].sum() - price * numbers)

    needed = score(rule) + max(WORTHWHILE, WORTHWHILE_SHARE * total)
    if needed >= total or not all(rule):
        return rule
    terms = _terms(quantities, rule, matters)

    def improved(originals: Rule) -> Rule:
        boxes = originals
        for index in min(len(boxes), 2) * list(range(len(boxes))):
            before, after = boxes[:index], boxes[index + 1 :]
            left = ~in_rule(quantities, before + after, table)
            slanted = _slanted(quantities, table[left], weights[left], originals[index], terms)
            boxes = max([boxes, *((*before, box, *after) for box in slanted)], key=score)
        return max(_parts(boxes), key=score)

    with threadpool_limits(1):  # threads only slow these small fits
        best = max(map(improved, _parts(rule)), key=score)
    return best if score(best) > needed else rule


def _terms(quantities: Quantities, rule: Rule, matters: Collection[str]) -> list[Term]:
    """What may go into a sum. A time often goes with one over a speed, so reciprocals may."""
    named = [*(c.name for box in rule for c in box), *(n for n in quantities.names if n in matters)]
    named += [n for name in named for n in quantities[name].inputs if not quantities[n].whole]
    numbers = (n for n in named if not (quantities[n].choices or quantities[n].guessed))
    names = list(dict.fromkeys(numbers))[:MAX_QUANTITIES]
    positive = [n for n in names if n in quantities.space and quantities.space[n].bounds[0] > 0]
    return [*map(Term, names), *(Term(n, power=-1) for n in positive if not quantities[n].whole)]


def _parts(rule: Rule) -> Iterator[Rule]:
    """The main box with any of the others, whose work it may do once it is slanted."""
    for count in range(len(rule)):
        yield from ((rule[0], *boxes) for boxes in itertools.combinations(rule[1:], count))


def _numbers(condition: Condition) -> float:
    bounds = math.isfinite(condition.low) + math.isfinite(condition.high)
    return max(bounds, 1) + TERM_PRICE * len(condition.terms[1:])


def _slanted(
    quantities: Quantities, table: Array, weights: Array, box: Box, terms: list[Term]
) -> Iterator[Box]:
    """Versions of a box, with ever fewer terms."""
    names = [term.name for term in terms]
    kept = tuple(c for c in box if c.name not in names)
    values = np.array([term.of(quantities, table) for term in terms]).reshape(-1, len(table)).T
    usable = in_box(quantities, kept, table) & np.isfinite(values).all(axis=1)
    values, weights = values[usable], weights[usable]
    if len(set(names)) < 2 or not (weights > 0).any() or not (weights < 0).any():
        return
    centre, spread = values.mean(axis=0), values.std(axis=0)
    spread[spread == 0] = 1
    points = np.column_stack([(values - centre) / spread, np.ones(len(values))])
    starts = []
    for condition in (c for c in box if c.name in names):
        k = names.index(condition.name)
        for sign, bound in ((1, condition.low), (-1, condition.high)):
            if math.isfinite(bound):
                starts.append(np.zeros(len(names) + 1))
                starts[-1][[k, -1]] = sign, -sign * (bound - centre[k]) / spread[k]
    faces = STEEPNESS * np.array(starts).reshape(-1, len(names) + 1)
    free = np.ones(faces.shape, dtype=bool)
    while len(faces):
        faces = _fit(points, weights, faces, free)
        if not np.abs(faces[:, :-1]).max(axis=1).all():
            return
        surplus = np.array([_surplus(names, row[:-1]) for row in free])
        if not surplus.any():
            bounds = [_condition(quantities, terms, face, centre, spread) for face in faces]
            if all(bounds):
                yield _tidied(quantities, [*kept, *filter(None, bounds)])
        faces, free = _pruned(points, weights, faces, free, surplus)


def _surplus(names: list[str], used: Mask) -> Mask:
    """The terms of a sum of which one must go before it is readable."""
    counts = Counter(itertools.compress(names, used))
    twice = used & np.array([counts[name] > 1 for name in names])
    return twice if used.sum() <= MAX_TERMS else used


def _loss(points: Array, weights: Array, faces: Array) -> tuple[float, Array]:
    """The negative log likelihood, where a failure must lie within all faces; and its gradient."""
    heights = points @ faces.T
    log_inside = np.minimum(log_expit(heights).sum(axis=1), -1e-12)
    outside = -np.expm1(log_inside)
    failed, size = weights > 0, np.abs(weights)
    loss = -size @ np.where(failed, log_inside, np.log(outside))
    pull = size * np.where(failed, -1, (1 - outside) / outside)
    gradient = (pull[:, None] * expit(-heights)).T @ points
    return float(loss + RIDGE * (faces**2).sum()), gradient + 2 * RIDGE * faces


def _fit(points: Array, weights: Array, faces: Array, free: Mask) -> Array:
    def filled(numbers: Array) -> Array:
        full = np.zeros(faces.shape)
        full[free] = numbers
        return full

    def objective(numbers: Array) -> tuple[float, Array]:
        loss, gradient = _loss(points, weights, filled(numbers))
        return loss, gradient[free]

    found = minimize(objective, faces[free], jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return filled(found.x)


def _pruned(
    points: Array, weights: Array, faces: Array, free: Mask, surplus: Mask
) -> tuple[Array, Mask]:
    """Without the face, or the term, that costs least for each number that it saves."""
    present = _loss(points, weights, faces)[0]
    options = []
    for row, face in enumerate(faces):
        terms = np.flatnonzero(free[row, :-1])
        options.append((np.delete(faces, row, 0), np.delete(free, row, 0), len(terms)))
        if surplus.any():
            terms = np.flatnonzero(surplus[row])
        heights = points @ face
        inside_others = expit(points @ np.delete(faces, row, 0).T).prod(axis=1)
        near = np.sqrt(expit(heights) * expit(-heights) * inside_others * np.abs(weights) + 1e-12)
        for term in terms if free[row, :-1].sum() > 1 else ():
            fewer, still = faces.copy(), free.copy()
            fewer[row], still[row, term] = 0.0, False
            # The other terms make up for it as well as they can, near the boundary.
            known = points[:, still[row]] * near[:, None]
            fewer[row, still[row]] = np.linalg.lstsq(known, heights * near)[0]
            options.append((fewer, still, 1))
    return min(options, key=lambda o: (_loss(points, weights, o[0])[0] - present) / o[2])[:2]


def _condition(
    quantities: Quantities, terms: list[Term], face: Array, centre: Array, spread: Array
) -> Condition | None:
    """With round numbers, as a bound on the quantity that weighs most; None if it is none."""
    used = np.flatnonzero(face[:-1])
    lead, *others = sorted(used, key=lambda k: (-terms[k].power, -abs(face[k])))
    scale = spread[lead] / face[lead]
    factors = np.array([float(f"{factor:.2g}") for factor in face[:-1] / spread * scale])
    bound, above = factors @ centre - face[-1] * scale, face[lead] > 0
    name, slack = terms[lead].name, 0.02 * spread[lead]
    if terms[lead].power < 0:
        if others or bound <= 0:
            return None
        bound, above, slack = 1 / bound, not above, 0.02 * quantities[name].scale
    if quantities[name].whole and not others:
        bound = math.ceil(bound) if above else math.floor(bound)
    else:
        bound = roundest(bound, bound, slack)
    summed = tuple(terms[k]._replace(factor=float(factors[k])) for k in (lead, *others))
    condition = Condition(name, terms=summed if others else ())
    return replace(condition, low=bound) if above else replace(condition, high=bound)


def _tidied(quantities: Quantities, conditions: list[Condition]) -> Box:
    """In the quantities' order, with one plain interval for each at most."""
    box: dict[object, Condition] = {}
    for new in sorted(conditions, key=lambda c: (quantities.names.index(c.name), -c.high)):
        key = (new.terms, new.low > -math.inf) if new.terms else new.name
        old = box.get(key, new)
        box[key] = replace(new, low=max(old.low, new.low), high=min(old.high, new.high))
    return tuple(box.values())
