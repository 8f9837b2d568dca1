import gc

import pytest
from numba import njit
from numba.core import event
from numba.core.errors import TypingError

from cobot_test.world import geometry  # importing it registers the listeners


def ours(function):
    function.__module__ = geometry.__name__
    return njit(function)


class Watch(event.Listener):
    def __init__(self):
        self.collecting = []

    def on_start(self, compiling):
        self.collecting.append(gc.isenabled())

    def on_end(self, compiling):
        pass


def test_garbage_collection_pauses_until_the_outermost_function_is_compiled():
    first, second = ours(lambda x: x + 1), ours(lambda x: x * 2)
    with event.install_listener("numba:compile", Watch()) as watch:
        assert ours(lambda x: second(first(x)))(2) == 6
    assert watch.collecting == [False] * 3
    assert gc.isenabled()


def test_garbage_collection_goes_on_while_a_users_function_is_compiled():
    with event.install_listener("numba:compile", Watch()) as watch:
        njit(lambda x: x + 1)(2)
    assert watch.collecting == [True]


def test_garbage_collection_resumes_when_compiling_fails():
    with pytest.raises(TypingError):
        ours(lambda x: x.no_such_attribute)(2)
    assert gc.isenabled()


def test_garbage_collection_that_was_off_stays_off():
    gc.disable()
    try:
        ours(lambda x: x + 1)(2)
        assert not gc.isenabled()
    finally:
        gc.enable()
