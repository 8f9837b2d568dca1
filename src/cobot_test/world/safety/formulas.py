"""Reads a requirement in signal temporal logic, in words or in the usual signs.

rtamt's own reader skips characters that it does not know, can import modules, and binds its
operators in an order that differs between its releases. Any of these could give a wrong pass.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from operator import itemgetter
from typing import NamedTuple, NoReturn

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import suggest
from cobot_test.world.safety.logic import Node, negation, normal_form
from cobot_test.world.safety.vacuity import mutants

NUMBERS = ("elapsed", "speed", "tool_speed", "person_speed", "separation", "distance")
FLAGS = ("intrusion", "moving", "stop", "detected", "due", "task_done", "delivered")
# What the system is faced with, as opposed to what it answers and does.
SITUATION = frozenset({"elapsed", "person_speed", "separation", "distance", "intrusion", "due"})
MAX_LENGTH, MAX_DEPTH, MAX_EDGES = 1000, 20, 3
LONGEST_UNTIL = 60  # ticks; rtamt takes the square of this for each tick
_FUTURE, _PAST = ("always", "eventually", "until"), ("historically", "once", "since")
_CALLS = ("always", "eventually", "historically", "once", "rise", "fall", "abs")
_SPELLINGS = {
    "always": "g globally [] □",
    "eventually": "f finally <> ◇ ◊",
    "until": "u",
    "historically": "h",
    "once": "o",
    "since": "s",
    "not": "! ~ ¬",
    "and": "& && ∧",
    "or": "| || \u2228",
    "implies": "-> => → ⇒",
    "<=": "≤",
    ">=": "≥",
    "!=": "≠ !==",
}
_WORDS = {sign: word for word, signs in _SPELLINGS.items() for sign in signs.split()}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_NOT = 5
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_POWERS = {"implies": 1, "or": 2, "and": 3, "until": 4, "since": 4, "+": 7, "-": 7, "*": 8, "/": 8}
_POWERS |= dict.fromkeys(_COMPARISONS, 6)
_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / np.where(b == 0, 1e-12, b),  # the time to reach a still arm is long
}
_TIE = 1e-9  # decides a comparison of equal numbers, whose margin would be 0
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"\[[^\]]*\]|{_NUMBER}|\w+|[-=<]>|!==|[<>=!]=|&&|\|\||\S", re.ASCII)
_WINDOW = re.compile(rf"\[\s*({_NUMBER})\s*(m?s)?\s*[:,]\s*({_NUMBER})\s*(m?s)?\s*\]", re.ASCII)
_SUBSCRIPT = re.compile(r"_\{(\[[^\]]*\])\}|_(?=\[)")  # as in G_[0,1] and G_{[0,1]}
_EXAMPLE = "always(intrusion implies eventually[0:0.3](not moving))"


Number = Callable[[Mapping[str, Array]], Array | float]


class Formula(NamedTuple):
    """A requirement that is ready to be judged.

    Attributes:
        tree: its normal form, in which ``atom_N`` holds where ``atoms[N]`` is above 0.
        mutants: the stricter formulas that an episode must all break, to have tested this one.
    """

    tree: Node
    atoms: tuple[Number, ...]
    signals: frozenset[str]
    mutants: tuple[Node, ...]


class _Quantity(NamedTuple):
    """A number at each tick. Those with the same `text` are the same."""

    text: str
    of: Number


class _Term(NamedTuple):
    """A statement or a number. If `loose`, no future operator covers one of its signals."""

    value: Node | _Quantity
    loose: bool


@cache
def compile_formula(text: str, tick: float, longest: float) -> Formula:
    """Raises ``ValueError`` with the remedy. No window may end after `longest` seconds."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has over {MAX_LENGTH} characters. Split it into several.")
    words = [_WORDS.get(w, w) for w in _TOKEN.findall(_SUBSCRIPT.sub(r"\1", text.lower()))]
    reader = _Reader(words, tick, longest)
    term = reader.read(0, 0)
    if reader.peek():
        reader.refuse()
    signals = frozenset(words) & {*NUMBERS, *FLAGS}
    if not signals:
        raise ValueError(f"it names no signal. Use one of: {', '.join((*NUMBERS, *FLAGS))}.")
    if not isinstance(term.value, Node):
        raise ValueError(f"it is a number, and says nothing. Write one such as '{_EXAMPLE}'.")
    if term.loose:
        raise ValueError(
            "a part of it would be judged at the first tick alone. "
            "Put it in always(...) or eventually(...)."
        )
    tree = normal_form(term.value, tick)
    situation = {
        node
        for key, (node, _) in reader.atoms.items()
        if signals.intersection(re.findall(r"\w+", key)) <= SITUATION
    }
    margins = tuple(margin for _, margin in reader.atoms.values())
    return Formula(tree, margins, signals, mutants(tree, situation))


class _Reader:
    def __init__(self, words: list[str], tick: float, longest: float) -> None:
        self._words, self._tick, self._longest = words[::-1], tick, longest
        self._edges = 0
        self.atoms: dict[str, tuple[Node, Number]] = {}

    def peek(self) -> str:
        return self._words[-1] if self._words else ""

    def refuse(self) -> NoReturn:
        word, known = self.peek(), (*NUMBERS, *FLAGS, *_CALLS, "not", *filter(str.isalpha, _POWERS))
        if word[:1].isalpha() and word not in known:
            raise ValueError(f"'{word}' is not known. {suggest(word, known)}")
        found = f"'{word}' cannot stand here" if word else "it ends too soon"
        raise ValueError(
            f"{found}. The signs are < <= > >= == != + - * / ! & | -> and brackets, "
            f"as in '{_EXAMPLE}'."
        )

    def read(self, least: int, depth: int) -> _Term:
        """A term whose operators bind at least this tightly."""
        left = self._operand(depth)
        while _POWERS.get(self.peek(), -1) >= least:
            sign, depth = self._words.pop(), depth + 1
            if sign in ("==", "!=") and isinstance(left.value, Node) and self.peek() in _TRUTHS:
                same = _TRUTHS[self._words.pop()] == (sign == "==")
                left = left if same else _Term(negation(left.value), left.loose)
                continue
            window = self._window(sign)
            right = self.read(_POWERS[sign] + (sign != "implies"), depth)
            value: Node | _Quantity
            if sign in _ARITHMETIC:
                value = _calculated(sign, _number(sign, left), _number(sign, right))
            elif sign in _COMPARISONS:
                value = self._compared(sign, _number(sign, left), _number(sign, right))
            else:
                value = Node(sign, (_statement(sign, left), _statement(sign, right)), window)
            left = _Term(value, sign not in _FUTURE and (left.loose or right.loose))
        return left

    def _compared(self, sign: str, a: _Quantity, b: _Quantity) -> Node:
        """Every comparison is put in terms of ``>`` or ``==``, so that equal ones share an atom."""
        if sign in ("<", ">=") or (sign in ("==", "!=") and a.text > b.text):
            a, b = b, a
        if sign in ("==", "!="):
            atom = self._atom(f"{a.text} == {b.text}", lambda s: _TIE - np.abs(a.of(s) - b.of(s)))
        else:
            atom = self._atom(f"{a.text} > {b.text}", lambda s: a.of(s) - b.of(s) - _TIE)
        return negation(atom) if sign in ("<=", ">=", "!=") else atom

    def _atom(self, text: str, margin: Number) -> Node:
        return self.atoms.setdefault(text, (Node(f"atom_{len(self.atoms)}"), margin))[0]

    def _operand(self, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests over {MAX_DEPTH} deep. Split it into several.")
        word = self.peek()
        if word == "(":
            return self._bracketed(depth)
        if not (word in (*NUMBERS, *FLAGS, *_CALLS, "not", "-") or re.fullmatch(_NUMBER, word)):
            self.refuse()
        self._words.pop()
        if word in (*NUMBERS, *FLAGS):
            signal = _Quantity(word, itemgetter(word))
            return _Term(self._atom(*signal) if word in FLAGS else signal, True)
        if word == "not":
            inner = self.read(_NOT, depth + 1)
            return _Term(negation(_statement(word, inner)), inner.loose)
        if word == "-":
            inner = self._operand(depth + 1)
            return _Term(_calculated(word, _constant(0.0), _number(word, inner)), inner.loose)
        if word not in _CALLS:
            return _Term(_constant(min(float(word), 1e12)), False)
        return self._call(word, depth)

    def _call(self, word: str, depth: int) -> _Term:
        window, is_edge = self._window(word), word in ("rise", "fall")
        self._edges += is_edge
        if self._edges > MAX_EDGES:  # each doubles the size of what it is about
            raise ValueError(f"it nests over {MAX_EDGES} of rise and fall. Use fewer.")
        bracketed = self.peek() == "("
        inner = self._bracketed(depth) if bracketed else self.read(_NOT, depth + 1)
        self._edges -= is_edge
        if not bracketed and self.peek() in _POWERS:  # 'always a implies b' has two readings
            raise ValueError(f"'{word}' needs brackets round what it is about: {word}(...).")
        if word == "abs":
            text, number = _number(word, inner)
            return _Term(_Quantity(f"abs({text})", lambda s: np.abs(number(s))), inner.loose)
        node = Node(word, (_statement(word, inner),), window)
        return _Term(node, inner.loose and word not in _FUTURE)

    def _bracketed(self, depth: int) -> _Term:
        self._words.pop()
        inner = self.read(0, depth + 1)
        if self.peek() != ")":
            self.refuse()
        self._words.pop()
        return inner

    def _window(self, operator: str) -> tuple[float, ...]:
        if operator not in (*_FUTURE, *_PAST) or not self.peek().startswith("["):
            return ()
        text, tick = self._words.pop(), self._tick
        found = _WINDOW.fullmatch(text)
        if not found:
            raise ValueError(f"'{text}' is no window of time. Write it in seconds, as [0:0.3].")
        start, end = (float(found[n]) / (1000 if found[n + 1] == "ms" else 1) for n in (1, 3))
        if start > end:
            raise ValueError(f"{text} ends before it starts. Swap the two.")
        if end > self._longest:
            raise ValueError(f"{text} outlasts any episode. Raise subject.max_seconds.")
        if operator in _POWERS and round(end / tick) > LONGEST_UNTIL:
            raise ValueError(
                f"the window of '{operator}' may last {LONGEST_UNTIL * tick:g} s. Leave it out, "
                f"and bound the time with {'eventually' if operator == 'until' else 'once'}{text}."
            )
        return start, end


def _constant(value: float) -> _Quantity:
    return _Quantity(repr(value), lambda _: value)


def _calculated(sign: str, a: _Quantity, b: _Quantity) -> _Quantity:
    return _Quantity(f"({a.text} {sign} {b.text})", lambda s: _ARITHMETIC[sign](a.of(s), b.of(s)))


def _statement(operator: str, term: _Term) -> Node:
    if not isinstance(term.value, Node):
        raise ValueError(f"'{operator}' was given a number. Compare it, as in 'speed < 0.1'.")
    return term.value


def _number(operator: str, term: _Term) -> _Quantity:
    if isinstance(term.value, Node):
        raise ValueError(f"'{operator}' needs numbers. Use one of: {', '.join(NUMBERS)}.")
    return term.value
