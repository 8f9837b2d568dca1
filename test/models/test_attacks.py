from importlib.util import find_spec

import numpy as np
import pytest

from cobot_test.core.errors import InputError
from cobot_test.models.attacks import METHODS, Attacker
from cobot_test.models.tensorflow import import_tensorflow

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")

RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.normal(0, 2, (8, 6)), RNG.normal(0, 1, (6, 3))
INPUTS, LABELS = RNG.random((20, 8), np.float32), RNG.integers(3, size=20)


def keras():
    return import_tensorflow("these tests").keras


def network(*layers):
    built = [keras().layers.Dense(kernel.shape[1], kind, use_bias=False) for kernel, kind in layers]
    model = keras().Sequential([keras().Input((8,)), *built])
    model.set_weights([kernel for kernel, _ in layers])
    return model


@pytest.fixture(scope="module")
def attack():
    return Attacker(network((FIRST, "tanh"), (SECOND, "softmax")))


def slope(inputs):
    """Of the cross-entropy, by the chain rule."""
    hidden = np.tanh(inputs @ FIRST)
    odds = np.exp(hidden @ SECOND)
    error = odds / odds.sum(axis=1, keepdims=True) - np.eye(3)[LABELS]
    return (error @ SECOND.T * (1 - hidden**2)) @ FIRST.T


@pytest.mark.parametrize(
    ("method", "steps", "stride", "decay"),
    [("fgsm", 1, 0.2, 0), ("bim", 10, 0.05, 0), ("mim", 10, 0.05, 1)],
)
def test_a_method_follows_its_formula(attack, method, steps, stride, decay):
    point, momentum = INPUTS.astype(float), 0
    for _ in range(steps):
        gradient = slope(point)
        momentum = decay * momentum + gradient / np.abs(gradient).sum(axis=1, keepdims=True)
        point = np.clip(point + stride * np.sign(momentum), INPUTS - 0.2, INPUTS + 0.2).clip(0, 1)
    assert attack(INPUTS, method, 0.2, labels=LABELS) == pytest.approx(point, abs=1e-5)


def test_pgd_starts_at_a_point_that_only_the_seed_and_the_image_decide(attack):
    first = attack(INPUTS, "pgd", 0.2, steps=5)
    assert np.abs(first - INPUTS).max() <= 0.2 + 1e-6
    assert first == pytest.approx(attack(INPUTS[::-1], "PGD", 0.2, steps=5, batch_size=3)[::-1])
    assert first != pytest.approx(attack(INPUTS, "pgd", 0.2, steps=5, seed=1))


def test_every_method_finds_the_worst_case_of_a_linear_model_however_sure_it_is():
    kernel = 1e3 * FIRST[:, :1]  # the sigmoid rounds to 0 or 1
    attack = Attacker(network((kernel, "sigmoid")))
    for method in METHODS:
        hidden = attack(INPUTS, method, 0.1, labels=0, targeted=True)
        assert hidden == pytest.approx((INPUTS - 0.1 * np.sign(kernel.T)).clip(0, 1), abs=1e-6)


@pytest.mark.parametrize(
    ("inputs", "labels", "message"),
    [
        (INPUTS * 255, None, "in 0..1"),
        (INPUTS, LABELS + 1, "outside 0 to 2"),
        (INPUTS, [0], "shape"),
    ],
)
def test_bad_input_is_refused(attack, inputs, labels, message):
    with pytest.raises(InputError, match=message):
        attack(inputs, "fgsm", 0.1, labels=labels)
