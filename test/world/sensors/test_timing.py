import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.world.sensors.timing import time_step


@pytest.mark.parametrize(
    ("tick", "rates", "step"),
    [(0.05, [20], 0.05), (0.03, [20], 0.025), (0.05, [30], 1 / 30), (0.05, [15, 25], 1 / 75)],
)
def test_the_step_is_the_longest_that_makes_every_period_whole(tick, rates, step):
    assert time_step(tick, rates) == pytest.approx(step)


@given(st.floats(0.001, 0.2), st.lists(st.floats(0.01, 200), min_size=1, max_size=4))
def test_no_step_is_longer_than_the_tick_or_than_a_period(tick, rates):
    assert time_step(tick, rates) <= 1.002 * min(tick, 1 / max(rates))
