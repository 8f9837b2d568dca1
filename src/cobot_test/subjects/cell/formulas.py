"""Reads a requirement, and writes it again for rtamt with every bracket in place.

rtamt's own reader skips characters that it does not know, can import modules, and binds its
operators in an order that differs between its releases. Any of these could give a wrong pass.
"""

import math
import re
from functools import cache
from typing import NamedTuple, NoReturn

from cobot_test.core.errors import suggest

NUMBERS = ("elapsed", "speed", "tool_speed", "person_speed", "separation", "distance")
FLAGS = ("intrusion", "moving", "stop", "detected", "due", "task_done", "delivered")
MAX_LENGTH, MAX_DEPTH = 1000, 20
LONGEST_UNTIL = 60  # ticks; rtamt takes the square of this for each tick
_FUTURE, _PAST = ("always", "eventually", "until"), ("historically", "once", "since")
_CALLS = ("always", "eventually", "historically", "once", "rise", "fall", "abs")
_NOT = 5
_POWERS = {"implies": 1, "or": 2, "and": 3, "until": 4, "since": 4, "+": 7, "-": 7, "*": 8}
# Robustness is 0 at a tie, whether or not the comparison holds. These tip it the right way.
_COMPARISONS = {
    ">": "{0} > ({1} + 0.000000001)",
    ">=": "({0} + 0.000000001) > {1}",
    "<": "{1} > ({0} + 0.000000001)",
    "<=": "({1} + 0.000000001) > {0}",
}
_POWERS |= dict.fromkeys(_COMPARISONS, 6)
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"\[[^\]]*\]|{_NUMBER}|\w+|[<>]=?|->|\S", re.ASCII)
_WINDOW = re.compile(rf"\[\s*({_NUMBER})\s*(m?s)?\s*[:,]\s*({_NUMBER})\s*(m?s)?\s*\]", re.ASCII)
_EXAMPLE = "always(intrusion implies eventually[0:0.3](not moving))"


class Formula(NamedTuple):
    """`text` names each of `signals` as ``sig_NAME``, and has its windows in ticks."""

    text: str
    signals: frozenset[str]


class _Term(NamedTuple):
    """`truth` is false for a number. A `loose` term has a signal that no future operator covers."""

    text: str
    truth: bool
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
    if not term.truth:
        raise ValueError(f"it is a number, and says nothing. Write one such as '{_EXAMPLE}'.")
    if term.loose:
        raise ValueError(
            "a part of it would be judged at the first tick alone. "
            "Put it in always(...) or eventually(...)."
        )
    return Formula(term.text, signals)


class _Reader:
    def __init__(self, words: list[str], tick: float, longest: float) -> None:
        self._words, self._tick, self._longest = words[::-1], tick, longest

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
            logical = _POWERS[sign] < _NOT
            _expect(logical, sign, left, right)
            shape = _COMPARISONS.get(sign, f"{{0}} {sign}{window} {{1}}")
            loose = sign not in _FUTURE and (left.loose or right.loose)
            truth = logical or sign in _COMPARISONS
            left = _Term(f"({shape.format(left.text, right.text)})", truth, loose)
        return left

    def _operand(self, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests over {MAX_DEPTH} deep. Split it into several.")
        word = self.peek()
        if word == "(":
            return self._bracketed(depth)
        if not (word in (*NUMBERS, *FLAGS, *_CALLS, "not", "-") or re.fullmatch(_NUMBER, word)):
            self.refuse()
        self._words.pop()
        if word in NUMBERS:
            return _Term(f"sig_{word}", False, True)
        if word in FLAGS:
            return _Term(f"(sig_{word} > 0)", True, True)
        if word in ("not", "-"):
            inner = self.read(_NOT if word == "not" else _POWERS["*"] + 1, depth + 1)
            _expect(word == "not", word, inner)
            return inner._replace(text=f"({'not' if word == 'not' else '0 -'} {inner.text})")
        if word in _CALLS:
            window = self._window(word)
            if self.peek() != "(":  # 'always a implies b' can be read in two ways
                raise ValueError(f"'{word}' needs brackets round what it is about: {word}(...).")
            inner = self._bracketed(depth)
            _expect(word != "abs", word, inner)
            loose = inner.loose and word not in _FUTURE
            return _Term(f"({word}{window}({inner.text}))", inner.truth, loose)
        return _Term(f"{min(float(word), 1e12):.12f}", False, False)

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


def _expect(truth: bool, operator: str, *terms: _Term) -> None:
    if any(term.truth != truth for term in terms):
        if truth:
            raise ValueError(f"'{operator}' was given a number. Compare it, as in 'speed < 0.1'.")
        raise ValueError(f"'{operator}' needs numbers. Use one of: {', '.join(NUMBERS)}.")
