"""Reads a requirement, and hands rtamt its logic with every bracket in place.

rtamt's own reader skips characters that it does not know, can import modules, and binds its
operators in an order that differs between its releases. Any of these could give a wrong pass.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache
from operator import itemgetter
from typing import NamedTuple, NoReturn

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import suggest

NUMBERS = ("elapsed", "speed", "tool_speed", "person_speed", "separation", "distance")
FLAGS = ("intrusion", "moving", "stop", "detected", "due", "task_done", "delivered")
MAX_LENGTH, MAX_DEPTH = 1000, 20
LONGEST_UNTIL = 60  # ticks; rtamt takes the square of this for each tick
_FUTURE, _PAST = ("always", "eventually", "until"), ("historically", "once", "since")
_CALLS = ("always", "eventually", "historically", "once", "rise", "fall", "abs")
_NOT = 5
_POWERS = {"implies": 1, "or": 2, "and": 3, "until": 4, "since": 4, "+": 7, "-": 7, "*": 8}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply}
# The sign of the margin, and a nudge that decides a tie, at which the margin alone would be 0.
_COMPARISONS = {">": (1, -1e-9), ">=": (1, 1e-9), "<": (-1, -1e-9), "<=": (-1, 1e-9)}
_POWERS |= dict.fromkeys(_COMPARISONS, 6)
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"\[[^\]]*\]|{_NUMBER}|\w+|[<>]=?|->|\S", re.ASCII)
_WINDOW = re.compile(rf"\[\s*({_NUMBER})\s*(m?s)?\s*[:,]\s*({_NUMBER})\s*(m?s)?\s*\]", re.ASCII)
_EXAMPLE = "always(intrusion implies eventually[0:0.3](not moving))"


Number = Callable[[Mapping[str, Array]], Array | float]


class Formula(NamedTuple):
    """`text` has its windows in ticks. Its ``atom_N`` holds where ``atoms[N]`` is above 0.

    `premises` are what stands before each ``implies``.
    """

    text: str
    atoms: tuple[Number, ...]
    signals: frozenset[str]
    premises: tuple[str, ...]

    @property
    def invariant(self) -> str | None:
        """What must hold at every tick, if the whole formula is ``always(...)``."""
        inner = self.text.removeprefix("(always(")
        return None if inner == self.text else inner.removesuffix("))")


class _Term(NamedTuple):
    """A statement's text, or a number. If `loose`, no future operator covers one of its signals."""

    value: str | Number
    loose: bool


@cache
def compile_formula(text: str, tick: float, longest: float) -> Formula:
    """Raises ``ValueError`` with the remedy. No window may end after `longest` seconds."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has over {MAX_LENGTH} characters. Split it into several.")
    words = ["implies" if word == "->" else word for word in _TOKEN.findall(text.lower())]
    reader = _Reader(words, tick, longest)
    term = reader.read(0, 0)
    if reader.peek():
        reader.refuse()
    signals = frozenset(words) & {*NUMBERS, *FLAGS}
    if not signals:
        raise ValueError(f"it names no signal. Use one of: {', '.join((*NUMBERS, *FLAGS))}.")
    if not isinstance(term.value, str):
        raise ValueError(f"it is a number, and says nothing. Write one such as '{_EXAMPLE}'.")
    if term.loose:
        raise ValueError(
            "a part of it would be judged at the first tick alone. "
            "Put it in always(...) or eventually(...)."
        )
    return Formula(term.value, tuple(reader.atoms), signals, tuple(reader.premises))


class _Reader:
    def __init__(self, words: list[str], tick: float, longest: float) -> None:
        self._words, self._tick, self._longest = words[::-1], tick, longest
        self.atoms: list[Number] = []
        self.premises: list[str] = []

    def peek(self) -> str:
        return self._words[-1] if self._words else ""

    def refuse(self) -> NoReturn:
        word, known = self.peek(), (*NUMBERS, *FLAGS, *_CALLS, "not", *filter(str.isalpha, _POWERS))
        if word[:1].isalpha() and word not in known:
            raise ValueError(f"'{word}' is not known. {suggest(word, known)}")
        found = f"'{word}' cannot stand here" if word else "it ends too soon"
        raise ValueError(
            f"{found}. The signs are < <= > >= + - * and brackets, as in '{_EXAMPLE}'."
        )

    def read(self, least: int, depth: int) -> _Term:
        """A term whose operators bind at least this tightly."""
        left = self._operand(depth)
        while _POWERS.get(self.peek(), -1) >= least:
            sign, depth = self._words.pop(), depth + 1
            window = self._window(sign)
            right = self.read(_POWERS[sign] + (sign != "implies"), depth)
            loose = sign not in _FUTURE and (left.loose or right.loose)
            if sign in _ARITHMETIC or sign in _COMPARISONS:
                left = _Term(
                    self._calculate(sign, _number(sign, left), _number(sign, right)), loose
                )
            else:
                if sign == "implies":
                    self.premises.append(_text(sign, left))
                left = _Term(f"({_text(sign, left)} {sign}{window} {_text(sign, right)})", loose)
        return left

    def _calculate(self, sign: str, a: Number, b: Number) -> str | Number:
        if sign in _ARITHMETIC:
            return lambda signals: _ARITHMETIC[sign](a(signals), b(signals))
        way, nudge = _COMPARISONS[sign]
        return self._atom(lambda signals: way * (a(signals) - b(signals)) + nudge)

    def _atom(self, margin: Number) -> str:
        self.atoms.append(margin)
        return f"(atom_{len(self.atoms) - 1} > 0)"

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
            signal = itemgetter(word)
            return _Term(self._atom(signal) if word in FLAGS else signal, True)
        if word == "not":
            inner = self.read(_NOT, depth + 1)
            return _Term(f"(not {_text(word, inner)})", inner.loose)
        if word == "-":
            inner = self._operand(depth + 1)
            return _Term(self._calculate(word, lambda _: 0.0, _number(word, inner)), inner.loose)
        if word not in _CALLS:
            return _Term(lambda _: min(float(word), 1e12), False)
        window = self._window(word)
        if self.peek() != "(":  # 'always a implies b' can be read in two ways
            raise ValueError(f"'{word}' needs brackets round what it is about: {word}(...).")
        inner = self._bracketed(depth)
        if word == "abs":
            number = _number(word, inner)
            return _Term(lambda signals: np.abs(number(signals)), inner.loose)
        return _Term(f"({word}{window}({_text(word, inner)}))", inner.loose and word not in _FUTURE)

    def _bracketed(self, depth: int) -> _Term:
        self._words.pop()
        inner = self.read(0, depth + 1)
        if self.peek() != ")":
            self.refuse()
        self._words.pop()
        return inner

    def _window(self, operator: str) -> str:
        if operator not in (*_FUTURE, *_PAST) or not self.peek().startswith("["):
            return ""
        text, tick = self._words.pop(), self._tick
        found = _WINDOW.fullmatch(text)
        if not found:
            raise ValueError(f"'{text}' is no window of time. Write it in seconds, as [0:0.3].")
        start, end = (float(found[n]) / (1000 if found[n + 1] == "ms" else 1) for n in (1, 3))
        if start > end:
            raise ValueError(f"{text} ends before it starts. Swap the two.")
        if end > self._longest:
            raise ValueError(f"{text} outlasts any episode. Raise subject.max_seconds.")
        if not all(math.isclose(round(t / tick) * tick, t, abs_tol=1e-9) for t in (start, end)):
            raise ValueError(f"{text} does not fall on ticks. Use multiples of {tick:g} s.")
        if operator in _POWERS and round(end / tick) > LONGEST_UNTIL:
            raise ValueError(
                f"the window of '{operator}' may last {LONGEST_UNTIL * tick:g} s. Leave it out, "
                f"and bound the time with {'eventually' if operator == 'until' else 'once'}{text}."
            )
        return f"[{round(start / tick)}:{round(end / tick)}]"


def _text(operator: str, term: _Term) -> str:
    if not isinstance(term.value, str):
        raise ValueError(f"'{operator}' was given a number. Compare it, as in 'speed < 0.1'.")
    return term.value


def _number(operator: str, term: _Term) -> Number:
    if isinstance(term.value, str):
        raise ValueError(f"'{operator}' needs numbers. Use one of: {', '.join(NUMBERS)}.")
    return term.value
