import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.core.features import Feature
from cobot_test.formats.expression_types import ANY, parse_expression
from cobot_test.formats.expressions import ExpressionError

NUMBER = Feature(min=0, max=10)
NAMES = {
    **dict.fromkeys(["x", "camera.fov", "fixtures.0.size", "odd name", "lambda"], NUMBER),
    "clothing": Feature(choices=("dark", "hi_vis")),
    "lit": Feature(choices=(True, False)),
}
VALUES = {"x": 3, "camera.fov": 1.5, "fixtures.0.size": 4, "odd name": 2, "lambda": 5}
VALUES |= {"clothing": "dark", "lit": True}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x ** 2", 19),
        ("-x % 2 + 7 / 2", 4.5),
        ("camera.fov * 2 == x and hypot(x, fixtures.0.size) == lambda", True),
        ("`odd name` < x < 3", False),
        ("Clothing != 'HI-VIS' AND NOT (lit == FALSE)", True),
        ('clothing in ["hi_vis"] or x not in (1, 2, 3)', False),
        ("max(x, 1e1, .5) if lit else 0", 10),
        ("cos(radians(60 * x))\n", -1),
        ("x == 3 or 1 / (x - 3) > 0", True),
    ],
)
def test_an_expression_has_its_arithmetic_value(text, expected):
    assert parse_expression(text, NAMES, ANY).value(VALUES) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera.fob < 1", "Did you mean 'camera.fov'"),
        ('clothing != "drak"', "Did you mean 'dark'"),
        ("clothing != dark", "Put it in quotes"),
        ("clothing < 3", "'clothing' is a word where a number belongs"),
        ("x + 1", "Compare it with something"),
        ("x = 1", "Compare with =="),
        ("x < 1 && lit", "Use and, or, not"),
        ("x < 0,5", "no plain expression"),
        ("x in 3", "needs a list"),
        ("min(x) < 1", "two or more"),
        ("__import__('os') == 1", "is no function"),
        ("x.__class__ == 1", "not known"),
        ("[x][0] == 1", "no plain expression"),
        ("", "no expression"),
        ("x < " + "1" * 1000, "over 1,000 characters"),
        ("-" * 900 + "x < 1", "nested over|no expression"),
    ],
)
def test_a_senseless_expression_is_refused_with_a_remedy(text, message):
    with pytest.raises(ExpressionError, match=message):
        parse_expression(text, NAMES)


@pytest.mark.parametrize("text", ["1 / (x - 3)", "9 ** 9 ** 9 ** 9", "sqrt(-x)", "1e308 * x"])
def test_an_expression_without_a_finite_value_says_so(text):
    with pytest.raises(ExpressionError, match=r"by zero|no finite"):
        parse_expression(text, NAMES, ANY).value(VALUES)


PIECES = [*NAMES, *"+-*/%()[],<>=!.`'\" ", "**", "==", " in ", " if ", " else ", " and ", "not "]
PIECES += ["1", "0", "min(", "abs(", '"dark"', "true"]


@settings(max_examples=400)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gives_a_plain_value_or_an_expression_error(text):
    with contextlib.suppress(ExpressionError):
        value = parse_expression(text, NAMES, ANY).value(VALUES)
        assert isinstance(value, str) or math.isfinite(value)
