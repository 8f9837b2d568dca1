"""Which stricter formulas an episode must break, if it is to have tested a requirement.

A formula holds vacuously if it still holds when one of its parts is replaced by false, since that
part could not have made it fail (Beer et al.; Kupferman and Vardi). Here the formula is first split
into clauses, so that every way of spelling it has the same parts.

Less is asked of a clause's conditions on the situation, since a system that also stops when it need
not has still been tested. They count as one part, which is excused if each of the system's own
parts was false at some tick.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import product

from cobot_test.world.safety.logic import FALSE, Node, joined, negation

Clause = frozenset[Node]  # alternatives, of which one must hold

MAX_CLAUSES = 100
# The operand over whose ``and`` each operator distributes.
_SPLITS = {"always": 0, "historically": 0, "until": 0, "since": 0, "release": 1, "trigger": 1}


def mutants(formula: Node, situation: Collection[Node]) -> tuple[Node, ...]:
    """Each clause with each of its parts false. `situation` has the atoms that the system is given.

    `formula` is in normal form. One that can never fail, such as ``a or not a``, has no mutants.
    """
    found = []
    for clause in sorted(map(_as_node, _clauses(formula))):
        literals = set(_literals(clause))
        given = {part for part in literals if all(a in situation for a in _atoms(part))}
        own = sorted(literals - given or literals)
        found += [_without(clause, {part}) for part in own]
        if len(own) < len(literals):
            never_false = joined("or", [Node("always", (part,)) for part in own])
            found.append(joined("and", [_without(clause, given), never_false]))
    return tuple(dict.fromkeys(found))


def _is_literal(node: Node) -> bool:
    return not node.operands or node.operator in ("not", "edge")


def _atoms(node: Node) -> Iterator[Node]:
    if not node.operands:
        yield node
    for operand in node.operands:
        yield from _atoms(operand)


def _literals(node: Node) -> Iterator[Node]:
    if not _is_literal(node):
        for operand in node.operands:
            yield from _literals(operand)
    elif FALSE not in _atoms(node):
        yield node


def _without(node: Node, part: Collection[Node]) -> Node:
    if _is_literal(node):
        return FALSE if node in part else node
    return node._replace(operands=tuple(_without(operand, part) for operand in node.operands))


def _as_node(clause: Clause) -> Node:
    return joined("or", sorted(clause))


def _clauses(node: Node) -> list[Clause]:
    """The conjunctive normal form, without the clauses that always hold or follow from another."""
    if _is_literal(node):
        return [] if node == negation(FALSE) else [frozenset([node])]
    inner = [_clauses(operand) for operand in node.operands]
    if node.operator == "and":
        return _pruned([*inner[0], *inner[1]])
    if node.operator == "or":
        return _pruned(_weakest(a | b) for a, b in product(*inner))
    choices = [[joined("and", sorted(map(_as_node, clauses)))] for clauses in inner]
    split = _SPLITS.get(node.operator)
    if split is not None and (inner[split] or node.operator not in ("until", "since")):
        choices[split] = [_as_node(clause) for clause in inner[split]]
    return [frozenset([node._replace(operands=operands)]) for operands in product(*choices)]


def _weakest(clause: Clause) -> Clause:
    """The clause without the alternatives that can only hold when another does."""
    kept = set(clause)
    for node in sorted(clause):
        if any(_implies(node, other) for other in kept - {node}):
            kept.remove(node)
    return frozenset(kept)


def _pruned(clauses: Iterable[Clause]) -> list[Clause]:
    kept: list[Clause] = []
    for clause in clauses:
        whole = _as_node(clause)
        if any(negation(node) in clause for node in clause):
            continue
        if not any(_implies(_as_node(other), whole) for other in kept):
            kept = [*(other for other in kept if not _implies(whole, _as_node(other))), clause]
        if len(kept) > MAX_CLAUSES:
            raise ValueError(f"it makes over {MAX_CLAUSES} demands. Split it into several.")
    return kept


def _implies(a: Node, b: Node) -> bool:
    """Whether `b` follows from `a` by their forms alone."""
    if a.operator == "or":
        return all(_implies(operand, b) for operand in a.operands)
    if b.operator == "and":
        return all(_implies(a, operand) for operand in b.operands)
    if a.operator == "and":
        return any(_implies(operand, b) for operand in a.operands)
    if b.operator == "or":
        return any(_implies(a, operand) for operand in b.operands)
    if _is_literal(a) or (a.operator, a.window) != (b.operator, b.window):
        return a == b or b == negation(FALSE)
    return all(map(_implies, a.operands, b.operands))
