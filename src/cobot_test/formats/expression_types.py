"""Refusing an expression that makes no sense, before anything runs.

A slip such as ``clothing != "drak"`` would compute without complaint, and always be true.
"""

import ast
from collections.abc import Mapping, Sequence
from typing import Literal

from cobot_test.core.errors import suggest
from cobot_test.core.features import Feature
from cobot_test.core.settings import spelt_as
from cobot_test.formats.expressions import (
    ARITHMETIC,
    FUNCTIONS,
    MATCHES,
    ORDERINGS,
    Expression,
    ExpressionError,
    read_expression,
)

Kind = Literal["number", "word", "condition"]
ANY: frozenset[Kind] = frozenset({"number", "word", "condition"})
_REMEDIES = {
    "condition": "Compare it with something, as in 'x < 1'.",
    "number": "Compare words with == or !=.",
    "word": "Put a word in quotes.",
}


def parse_expression(
    text: str,
    names: Mapping[str, Feature],
    gives: frozenset[Kind] = frozenset({"condition"}),
    open_prefixes: Sequence[str] = (),
) -> Expression:
    """Reads and checks an expression. Names with an open prefix are only known after a run."""

    def spell(name: str) -> str:
        if (known := spelt_as(name, names)) in names:
            return known
        if name.startswith(tuple(open_prefixes)):
            return name
        if any(name in (feature.choices or ()) for feature in names.values()):
            raise ExpressionError(f"'{name}' is a choice. Put it in quotes: \"{name}\".")
        remedy = suggest(name, names)
        if any(name in other and not other.replace(".", "").isidentifier() for other in names):
            remedy += " Put a name with spaces or signs in `backticks`."
        raise ExpressionError(f"'{name}' is not known here. {remedy}")

    expression = read_expression(text, spell)
    _Checker(expression, names).expect(expression.tree, gives)
    return expression


def kinds_of(feature: Feature) -> frozenset[Kind]:
    return frozenset(map(_kind, feature.choices or (0,)))


def _kind(value: object) -> Kind:
    return (
        "condition" if isinstance(value, bool) else "word" if isinstance(value, str) else "number"
    )


class _Checker:
    def __init__(self, expression: Expression, names: Mapping[str, Feature]) -> None:
        self._expression, self._names = expression, names

    def expect(self, node: ast.expr, wanted: frozenset[Kind] | set[Kind]) -> None:
        found = self._kinds(node)
        if not found & wanted:
            what = f"'{self._expression.name_of(node)}'" if isinstance(node, ast.Name) else "a part"
            what = "it" if node is self._expression.tree else what
            raise ExpressionError(
                f"{what} is a {min(found)} where a {min(wanted)} belongs. {_REMEDIES[min(wanted)]}"
            )

    def _all(self, nodes: Sequence[ast.expr], kind: Kind) -> frozenset[Kind]:
        for node in nodes:
            self.expect(node, {kind})
        return frozenset({kind})

    def _kinds(self, node: ast.expr) -> frozenset[Kind]:
        match node:
            case ast.Constant(bool() | float() | str() as value):
                return frozenset({_kind(value)})
            case ast.Name():
                feature = self._feature(node)
                return ANY if feature is None else kinds_of(feature)
            case ast.BoolOp(_, parts):
                return self._all(parts, "condition")
            case ast.UnaryOp(ast.Not(), operand):
                return self._all([operand], "condition")
            case ast.UnaryOp(sign, operand) if type(sign) in ARITHMETIC:
                return self._all([operand], "number")
            case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
                return self._all([left, right], "number")
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                _, fewest, most = FUNCTIONS[name]
                if not fewest <= len(arguments) <= most:
                    takes = "one number" if most == 1 else "two or more numbers"
                    raise ExpressionError(f"{name}() has {len(arguments)} values. Give it {takes}.")
                return self._all(arguments, "number")
            case ast.IfExp(test, body, otherwise):
                self.expect(test, {"condition"})
                return self._kinds(body) | self._kinds(otherwise)
            case ast.Compare(left, ops, rest):
                for index, (a, op, b) in enumerate(zip([left, *rest], ops, rest, strict=False)):
                    self._compare(a, op, b, last=index == len(ops) - 1)
                return frozenset({"condition"})
        raise ExpressionError(
            "it is no plain expression. Use names, numbers, quoted words, + - * / % **, "
            "comparisons, 'in [a, b]', and, or, not."
        )

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr, last: bool) -> None:
        if type(op) in ORDERINGS:
            self._all([left, right], "number")
        elif isinstance(op, ast.Eq | ast.NotEq):
            self._match(left, [right])
        elif type(op) in MATCHES and last and isinstance(right, ast.List | ast.Tuple):
            self._match(left, right.elts)
        else:
            raise ExpressionError("'in' needs a list. Write it as: x in [a, b].")

    def _match(self, left: ast.expr, others: Sequence[ast.expr]) -> None:
        kinds = self._kinds(left)
        for other in others:
            self.expect(other, kinds)
            for name, given in ((left, other), (other, left)):
                if isinstance(name, ast.Name) and isinstance(given, ast.Constant):
                    self._spell_choice(name, given)

    def _spell_choice(self, name: ast.Name, given: ast.Constant) -> None:
        feature = self._feature(name)
        if feature is None or feature.choices is None or given.value in feature.choices:
            return
        spelt = spelt_as(given.value, [c for c in feature.choices if isinstance(c, str)])
        if spelt not in feature.choices:
            remedy = suggest(given.value, map(str, feature.choices))
            owner = self._expression.name_of(name)
            raise ExpressionError(f"{given.value!r} is no choice of '{owner}'. {remedy}")
        given.value = spelt

    def _feature(self, node: ast.Name) -> Feature | None:
        return self._names.get(self._expression.name_of(node))
