"""Each measure against values worked out by hand, and what must hold for all of them."""

import math
from importlib.util import find_spec
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.adequacy import activations, deepknowledge, neural, surprise
from cobot_test.adequacy.activations import Activations, Probe
from cobot_test.adequacy.coverage_settings import CoverageSettings
from cobot_test.adequacy.network import Gauge
from cobot_test.core.errors import InputError
from cobot_test.models.tensorflow import import_tensorflow
from cobot_test.workflows.coverage import of_model

pytestmark = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


def keras():
    return import_tensorflow("these tests").keras


def dense(*layers):
    """ReLU layers and then a softmax, from each one's kernel and bias."""
    kinds = ["relu"] * (len(layers) - 1) + ["softmax"]
    built = [
        keras().layers.Dense(len(bias), kind, name=f"h{number}")
        for number, ((_, bias), kind) in enumerate(zip(layers, kinds, strict=True), 1)
    ]
    model = keras().Sequential([keras().Input((len(layers[0][0]),)), *built])
    model.set_weights([np.array(weights, float) for layer in layers for weights in layer])
    return model


@pytest.fixture(scope="module")
def tiny():
    """h1 = (x, y, never) and h2 = (x - y, x + y - 1). Class 0 if h2[0] - h2[1] > 1/4."""
    return dense(
        ([[1, 0, 0], [0, 1, 0]], [0, 0, -1]),
        ([[1, 1], [-1, 1], [0, 0]], [0, -1]),
        ([[1, 0], [-1, 0]], [0, 0.25]),
    )


#                                 h1               h2       class
TESTS = np.array([
    (1, -1),       # 1     0     0    1  0     0
    (1, 2),        # 1     2     0    0  2     1
    (1.25, 0.25),  # 1.25  0.25  0    1  0.5   0
])  # fmt: skip
TRAINING = np.array([
    (0, 0),        # 0     0     0    0  0     1
    (2, 0),        # 2     0     0    2  1     0
    (0, 1),        # 0     1     0    0  0     1
], float)  # fmt: skip


def test_each_measure_is_as_worked_out_by_hand(tiny):
    found = of_model(tiny, TESTS, training=TRAINING, top_k=1, sections=4)
    assert {name: (m["covered"], m["total"]) for name, m in found["measures"].items()} == {
        "neuron": (4, 5),
        "threshold": (4, 5),
        "sign_change": (3, 5),  # h1[0] is always positive
        "value_change": (3, 5),  # and moves by 0.25
        "sign_sign": (2, 6),  # the first two inputs differ in h1[1] alone, and in all of h2
        "top_k": (4, 5),
        "k_multisection": (1 + 2 + 2 + 2, 4 * 4),
        "boundary": (2, 10),  # h1[1] and h2[1] pass 1
        "strong_activation": (2, 5),
        "surprise": (2, 4),
    }
    assert found["network"]["silent"] == ["h1[2]"]
    probe = Probe(tiny)
    assert surprise.surprise(probe(TESTS), probe(TRAINING)) == pytest.approx(
        np.sqrt([2, 4, 1.25]) / math.sqrt(5)
    )
    # Scaled within its layer, the third input gives (1, 0.2, 0) and (1, 0).
    third = probe(TESTS[2:])
    assert [neural.structural(third, t)["threshold"].covered for t in (0.1, 0.3)] == [3, 2]
    assert neural.structural(probe(TESTS), change=1)["value_change"].covered == 2
    # A tie among silent neurons puts none of them in the top two.
    assert neural.structural(probe(TESTS[:1]), top_k=2)["top_k"].covered == 1 + 2
    below = neural.against_training(probe(TESTS), neural.Ranges.of(third))
    assert (below["boundary"].covered, below["strong_activation"].covered) == (4 + 2, 2)


def test_deepknowledge_is_as_worked_out_by_hand():
    probe = Probe(dense((np.eye(3), [0, 0, 0]), ([[0, 0], [1, 0], [0, 0]], [0, 2])))
    inside = np.array([(1, 0, 0), (3, 0, 0), (0, 1, 0), (0, 3, 0), (0, 0, 1), (0, 0, 1)], float)
    outside = np.array([(1, 0, 0), (3, 0, 0), (0, 1, 0), (0, 1, 0), (0, 0, 3), (0, 0, 3)], float)

    def fit(**options):
        return deepknowledge.fit(probe, inside, outside, **{"z": 2, "min_inputs": 2} | options)

    def distances(knowledge):
        return {neuron.name: neuron.distance for neuron in knowledge.neurons}

    # Weighted by activation, h1[1] has p = (1/4, 3/4) and q = (1, 0), by bins and by classes.
    middle = math.sqrt(((0.5 - 1) ** 2 + 0.75) / 2)
    assert distances(gained := fit()) == pytest.approx({"h1[2]": 1, "h1[1]": middle})
    assert distances(fit(kind="preferred")) == pytest.approx({"h1[0]": 0, "h1[1]": middle})
    assert distances(fit(support="classes", z=1)) == pytest.approx({"h1[1]": middle})
    # The silhouettes of (0, 0, 0, 0, 1, 3) add up to 25/6 for two clusters, and 4 for three.
    assert np.array([n.centres for n in gained.neurons]) == pytest.approx(
        np.array([(0, 1), (0.2, 3)])
    )
    tests = np.array([(0, 0, 0), (0, 1.5, 0.4), (0, 1.7, 0), (9, 0, 0.6)])
    assert gained.coverage(tests) == 3 / 4
    assert gained.missing(tests, 10) == [(1, 1)]
    assert np.argsort(-gained.scores(tests)).tolist() == [1, 2, 3, 0]
    with pytest.raises(deepknowledge.NoTransferError):
        fit(min_inputs=3)


def test_the_silhouette_finds_the_number_of_planted_clusters():
    values = np.repeat([1.0, 5, 9, 13], 400) + np.random.default_rng(0).normal(0, 0.2, 1600)
    assert deepknowledge.cluster(values) == pytest.approx((1, 5, 9, 13), abs=0.05)


def drawn(seed, count, shift=0.0):
    """Coarse values, so that there are ties, and inputs whose signs differ in one neuron."""
    rng = np.random.default_rng(seed)
    values = np.maximum(rng.normal(shift, 1, (count, 17)) * 2 // 1, 0).astype(np.float32)
    return Activations(values, {"a": 3, "b": 4, "c": 10}, rng.integers(3, size=count))


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(1, 40))
def test_sign_sign_matches_a_comparison_of_all_pairs(seed, count):
    tests = drawn(seed, count, -1.0 * (seed % 2))
    flipped = tests.values[:, ::-1].copy()  # the wide layer first, which takes two bytes
    for each in (tests, Activations(flipped, {"c": 10, "b": 4, "a": 3}, tests.classes)):
        signs, pairs = [each.values[:, layer] > 0 for layer in each.layers.values()], set()
        for depth in (0, 1):
            for one, other in combinations(range(count), 2):
                before, after = (np.flatnonzero(s[one] != s[other]) for s in signs[depth:][:2])
                pairs |= {(depth, before[0], j) for j in after} if len(before) == 1 else set()
        assert neural.structural(each)["sign_sign"].covered == len(pairs)


@pytest.fixture(scope="module")
def gauges(tiny):
    """From the same training and out-of-domain rows in two orders."""
    chosen, sets = CoverageSettings(z=2, sections=20), (drawn(1000, 200), drawn(1001, 200, 0.5))
    order = np.random.default_rng(0).permutation(200)
    return [
        Gauge(Probe(tiny), chosen, *(s.take(rows) for s in sets)) for rows in (slice(None), order)
    ]


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 1100))
def test_no_measure_depends_on_order_or_falls_with_more_inputs(gauges, seed, some, more):
    tests = drawn(seed, some + more)
    whole, fewer = gauges[0](tests), gauges[0](tests.take(slice(some))).measures
    assert gauges[1](tests.take(np.random.default_rng(seed).permutation(len(tests)))) == whole
    assert len(whole.measures) == 12
    for name, measure in whole.measures.items():
        assert fewer[name]["total"] == measure["total"]
        assert fewer[name]["covered"] <= measure["covered"]


def test_activations_are_the_same_in_any_batch_and_order_and_in_a_file(monkeypatch):
    keras().utils.set_random_seed(0)
    layers = keras().layers
    inner = keras().Sequential(
        [layers.Conv2D(4, 3, name="c"), layers.BatchNormalization(), layers.ReLU()]
    )
    last = layers.Dense(30, "tanh", name="d")
    model = keras().Sequential(
        [keras().Input((9, 9, 3)), inner, layers.Flatten(), last, layers.Dense(3)]
    )
    images = np.random.default_rng(0).random((37, 9, 9, 3), np.float32)
    whole = Probe(model)(images)
    assert whole.widths == {"c": 4, "d": 30}
    maps = inner(images).numpy()
    expected = np.hstack([maps.mean(axis=(1, 2)), last(maps.reshape(37, -1))])
    assert whole.values == pytest.approx(expected, abs=1e-5)
    assert (whole.classes == np.argmax(model(images), axis=1)).all()
    assert Probe(model, "max")(images).values[:, :4] == pytest.approx(maps.max((1, 2)), abs=1e-5)
    monkeypatch.setattr(activations, "IN_MEMORY", 0)
    for size in (1, 5):
        assert (Probe(model, batch_size=size)(images[::-1]).values[::-1] == whole.values).all()


def test_a_mask_is_classed_by_the_size_of_what_it_marks():
    conv = keras().layers.Conv2D
    model = keras().Sequential(
        [keras().Input((3, 3, 1)), conv(1, 1), conv(1, 1, activation="sigmoid")]
    )
    model.set_weights([np.ones((1, 1, 1, 1)), np.zeros(1), np.ones((1, 1, 1, 1)), np.array([-0.5])])
    masks = np.tri(10, 9, -1).reshape(10, 3, 3, 1)
    assert Probe(model)(masks).classes.tolist() == [cells.bit_length() for cells in range(10)]
    two = keras().Sequential([keras().Input((3, 3, 1)), conv(1, 1), conv(2, 1)])
    two.set_weights(
        [np.ones((1, 1, 1, 1)), np.zeros(1), np.array([[[[1, 0]]]]), np.array([0, 0.5])]
    )
    assert Probe(two)(masks).classes.tolist() == [0, 1, 2, 2, 3, 3, 2, 2, 1, 0]


def test_no_output_layer_counts_as_hidden_and_a_likely_wrong_range_is_noted():
    layers, image = keras().layers, keras().Input((2, 2, 1))
    shared = layers.Dense(3, name="shared")(layers.Flatten()(layers.Rescaling(1 / 255)(image)))
    branch = layers.Dense(2, name="branch")(shared)
    model = keras().Model(image, [layers.Dense(4)(shared), layers.Dense(5)(branch)])
    found = of_model(model, np.full((1, 2, 2), 200, np.uint8))
    assert found["network"]["layers"] == {"shared": 3, "branch": 2}
    assert "Try --range 0,255" in found["notes"][-1]


def test_a_recurrent_model_of_tokens_is_read():
    layers = keras().layers
    steps = [layers.Embedding(9, 2), layers.SimpleRNN(3, name="rnn"), layers.Dense(1, "sigmoid")]
    probe = Probe(keras().Sequential([keras().Input((2,), dtype="int32"), *steps]))
    tokens = np.array([[0, 8], [3, 4]])
    assert probe(tokens).values == pytest.approx(steps[1](steps[0](tokens)).numpy(), abs=1e-6)
    with pytest.raises(InputError, match=r"on them: indices.* = 9 is not in"):
        probe(tokens + 1)
    with pytest.raises(InputError, match="no gradient"):
        of_model(probe.model, tokens, attack="fgsm", range=(0, 8))
