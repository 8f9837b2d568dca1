"""Small expressions over named values, such as ``speed * 2 < limit and clothing != "dark"``.

Python's parser reads the text, and a walk over a fixed set of nodes computes it. Nothing in an
expression can reach an attribute, a module or a loop, and all arithmetic is in floats, so the time
and memory that it takes are bounded by its length.
"""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cobot_test.core.scenario import Value

MAX_LENGTH = 1000
MAX_DEPTH = 50

# Each with its fewest and most arguments.
FUNCTIONS: dict[str, tuple[Callable[..., float], int, int]] = {
    "abs": (abs, 1, 1),
    "min": (min, 2, MAX_LENGTH),
    "max": (max, 2, MAX_LENGTH),
    "hypot": (math.hypot, 2, MAX_LENGTH),
    "round": (round, 1, 1),
    **{n: (getattr(math, n), 1, 1) for n in ("sqrt", "exp", "log", "sin", "cos", "tan", "radians")},
}
ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
ORDERINGS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
MATCHES: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda value, values: value in values,
    ast.NotIn: lambda value, values: value not in values,
}
_KEYWORDS = {word: word for word in ("and", "or", "not", "in", "if", "else")}
_KEYWORDS |= {"true": "True", "false": "False"}
# In `max(x, 0,5)`, the other commas show that this one was not meant to separate.
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])\d+,\d+(?![\d.,])")
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | `(?P<quoted>[^`]+)`
    | (?P<name>[^\W\d]\w*(?:\.\w+)*)(?P<call>\s*\()?
    | (?P<stray>[^-+*/%<>=!(),\[\]\s])
    | \s+""",
    re.VERBOSE,
)


class ExpressionError(ValueError):
    """An expression cannot be read, or has no value for the given names."""


@dataclass(frozen=True)
class Expression:
    """In `tree`, the name ``_3`` stands for ``names[3]``."""

    text: str
    tree: ast.expr
    names: Sequence[str]

    def name_of(self, node: ast.Name) -> str:
        return self.names[int(node.id[1:])]

    def value(self, values: Mapping[str, Value | None]) -> Value:
        try:
            return self._value(self.tree, values)
        except ExpressionError:
            raise
        except ZeroDivisionError:
            raise ExpressionError("it divides by zero") from None
        except (OverflowError, ValueError):
            raise ExpressionError("it gives no finite number") from None

    def holds(self, values: Mapping[str, Value | None]) -> bool:
        return _flag(self.value(values))

    def _value(self, node: ast.expr, values: Mapping[str, Value | None]) -> Any:
        def of(child: ast.expr) -> Any:
            return self._value(child, values)

        match node:
            case ast.Constant(value):
                return value
            case ast.Name():
                if (found := values.get(self.name_of(node))) is None:
                    raise ExpressionError(f"'{self.name_of(node)}' has no value")
                return found
            case ast.List(items) | ast.Tuple(items):
                return [of(item) for item in items]
            case ast.BoolOp(op, parts):
                return (all if isinstance(op, ast.And) else any)(_flag(of(p)) for p in parts)
            case ast.UnaryOp(ast.Not(), operand):
                return not _flag(of(operand))
            case ast.UnaryOp(sign, operand):
                return _number(ARITHMETIC[type(sign)](_number(of(operand))))
            case ast.BinOp(left, sum_, right):
                return _number(ARITHMETIC[type(sum_)](_number(of(left)), _number(of(right))))
            case ast.Call(ast.Name(name), arguments):
                return _number(FUNCTIONS[name][0](*(_number(of(a)) for a in arguments)))
            case ast.IfExp(test, body, otherwise):
                return of(body if _flag(of(test)) else otherwise)
            case ast.Compare(left, ops, rest):
                steps = zip([left, *rest], ops, rest, strict=False)
                return all(_compare(of(a), type(op), of(b)) for a, op, b in steps)
        raise ExpressionError("it is no plain expression")


def read_expression(text: str, spell: Callable[[str], str]) -> Expression:
    """The syntax alone. `spell` gives a name's proper spelling, or raises ``ExpressionError``."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"it is over {MAX_LENGTH:,} characters long. Split it up.")
    bare = _TOKEN.sub(lambda token: "_" if token["text"] or token["quoted"] else token[0], text)
    if ", " in bare and (comma := _DECIMAL_COMMA.search(bare)):
        raise ExpressionError(
            f"found {comma[0][:40]}. If it is one number, write it with a point; if it is two, put "
            "a space after the comma."
        )
    names: list[str] = []

    def as_python(token: re.Match[str]) -> str:
        word = (token["name"] or "").lower()
        if token["stray"]:
            remedy = (
                "Close the quote." if token[0] in "\"'`" else "Use and, or, not; ** for powers."
            )
            raise ExpressionError(f"{token[0]!r} has no meaning here. {remedy}")
        if token["text"]:
            return f" {token[0][1:-1]!r} "
        if token["number"]:
            if not math.isfinite(float(token[0])):
                raise ExpressionError(f"{token[0][:20]} is too large. Use a finite number.")
            return f" {float(token[0])!r} "
        if word in _KEYWORDS:
            return f" {_KEYWORDS[word]} {(token['call'] or '').strip()}"
        if token["call"]:
            if word not in FUNCTIONS:
                known = ", ".join(FUNCTIONS)
                raise ExpressionError(f"'{token['name']}' is no function. Use one of: {known}.")
            return f" {word}("
        if name := token["quoted"] or token["name"]:
            names.append(spell(name))
            return f" _{len(names) - 1} "
        return " "

    source = _TOKEN.sub(as_python, text).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        lone = re.search(r"(?<![=!<>])=(?!=)", source)
        remedy = "Compare with ==, <= or >=." if lone else "Check its operators and brackets."
        raise ExpressionError(f"'{text[:80]}' is no expression. {remedy}") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise ExpressionError(f"it is nested over {MAX_DEPTH} levels deep. Split it up.")
    return Expression(text, tree, tuple(names))


def _compare(left: Any, op: type, right: Any) -> bool:
    if op in MATCHES:
        return MATCHES[op](left, right)
    return ORDERINGS[op](_number(left), _number(right))


def _number(value: Any) -> float:
    if isinstance(value, str):
        raise ExpressionError(f"{value!r} is no number")
    if not math.isfinite(value):
        raise OverflowError
    return float(value)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ExpressionError(f"{value!r} is neither true nor false")
    return value
