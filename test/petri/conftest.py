from functools import cache

import pytest

from cobot_test.petri import explore, forklift_net


@cache
def _lane(*missions):
    return explore(forklift_net(missions, 5))


@pytest.fixture(scope="session")
def lane():
    """The state graph of some missions on five segments."""
    return _lane
