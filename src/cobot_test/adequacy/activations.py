"""What each neuron of a Keras model does on a set of inputs."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.errors import InputError, describe, suggest
from cobot_test.models.logits import Head
from cobot_test.models.tensorflow import import_tensorflow

BATCH = 64
POOLINGS = ("mean", "max")
IN_MEMORY = 2**26  # values; a larger table is kept in a temporary file

Values = NDArray[np.float32]


class Inputs(Protocol):
    """An array, or anything else that gives arrays when sliced."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Activations:
    """A row per input and a column per neuron.

    Attributes:
        widths: each layer's neurons, in the order of the columns.
        classes: the model's answer for each input; for a mask, the size of what it marks.
    """

    values: Values
    widths: Mapping[str, int]
    classes: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def layers(self) -> dict[str, slice]:
        ends = zip(self.widths.items(), accumulate(self.widths.values()), strict=True)
        return {name: slice(end - width, end) for (name, width), end in ends}

    @property
    def neurons(self) -> list[str]:
        return [f"{name}[{i}]" for name, width in self.widths.items() for i in range(width)]

    def batches(self, size: int = 1024) -> Iterator[Values]:
        for start in range(0, len(self), size):
            yield np.asarray(self.values[start : start + size])

    def take(self, rows: Any) -> "Activations":
        return Activations(self.values[rows], self.widths, self.classes[rows])


def join(parts: Sequence[Activations]) -> Activations:
    values = _table(sum(map(len, parts)), parts[0].values.shape[1])
    np.concatenate([part.values for part in parts], out=values)
    return Activations(values, parts[0].widths, np.concatenate([part.classes for part in parts]))


def as_floats(batch: NDArray[Any]) -> Values:
    """Bytes become 0..1. Other numbers are left as they are."""
    floats = np.asarray(batch, np.float32)
    return np.divide(floats, 255, dtype=np.float32) if batch.dtype == np.uint8 else floats


class Probe:
    """Records the hidden neurons of a Keras model, be it nested or subclassed.

    A neuron is a unit of a layer with a kernel, after any normalisation and activation that
    follow it directly. A convolution's filter is one neuron, pooled over its positions.
    """

    def __init__(self, model: Any, pooling: str = "mean", batch_size: int = BATCH) -> None:
        if pooling not in POOLINGS:
            raise InputError(f"'{pooling}' is not a known pooling. {suggest(pooling, POOLINGS)}")
        self._tf = import_tensorflow("neural coverage")
        self.model, self._pooling, self._batch_size = model, pooling, batch_size
        self._compiled: dict[tuple[int, ...], tuple[Any, dict[str, int]]] = {}

    def __call__(self, inputs: Inputs | Activations, name: str = "the inputs") -> Activations:
        """`name` says in a message which inputs are at fault."""
        if isinstance(inputs, Activations):
            return inputs
        if not len(inputs):
            raise InputError(f"{name}: there are none. Give at least one.")
        shape = inputs[:1].shape[1:]
        if shape not in self._compiled:
            with self._blaming(name, shape):
                self._compiled[shape] = self._compile(shape)
        run, widths = self._compiled[shape]
        values, classes = _table(len(inputs), sum(widths.values())), np.empty(len(inputs), np.int64)
        for start in range(0, len(inputs), self._batch_size):
            rows = slice(start, start + self._batch_size)
            with self._blaming(name, shape):
                values[rows], classes[rows] = run(self._tf.constant(as_floats(inputs[rows])))
            if (broken := ~np.isfinite(values[rows]).all(axis=1)).any():
                raise InputError(
                    f"{name}: row {start + broken.argmax()} gives activations that are not "
                    "numbers. Check that input, and the model's weights."
                )
        return Activations(values, widths, classes)

    @contextmanager
    def _blaming(self, name: str, shape: tuple[int, ...]) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, self._tf.errors.OpError) as error:
            takes, why = getattr(self.model, "input_shape", None), describe(error)
            if isinstance(error, self._tf.errors.OpError):  # the reason follows a long trace
                why = error.message.split("[[{{node")[0].strip().rpartition("\n")[2]
            given = self._tf.TensorShape((None, *shape))
            if isinstance(takes, tuple) and not given.is_compatible_with(takes):
                why = f"they have the shape {shape}, and it takes {takes[1:]}"
            raise InputError(
                f"{name}: the model does not run on them: {why}. Give inputs like those that it "
                "was trained on."
            ) from None

    def _compile(self, shape: tuple[int, ...]) -> tuple[Any, dict[str, int]]:
        tf, head = self._tf, Head(self.model, shape)
        pool = tf.reduce_mean if self._pooling == "mean" else tf.reduce_max
        widths: dict[str, int] = {}

        def one(image: Any) -> tuple[Any, Any]:
            with _tapped(tf, self.model) as calls:
                logits = head.logits(image[None])
            columns = []
            for layer, output in _hidden(tf.keras.layers, calls, logits.graph):
                first = getattr(layer, "data_format", None) == "channels_first"
                axis = 1 if first else len(output.shape) - 1
                others = [a for a in range(len(output.shape)) if a != axis]
                columns.append(pool(tf.cast(output, tf.float32), others))
                name = layer.name
                while name in widths:  # a layer that is used twice
                    name += "'"
                widths[name] = int(output.shape[axis])
            return tf.concat(columns, 0), head.category(logits)[0]

        # One input at a time within the graph: the rounding of a batched product depends on the
        # batch, and a value on the edge of a section would change sides with it.
        def run(images: Any) -> Any:
            return tf.map_fn(one, images, fn_output_signature=(tf.float32, tf.int64))

        compiled = tf.function(run, [tf.TensorSpec((None, *shape))], autograph=False)
        return compiled.get_concrete_function(), widths


def _table(rows: int, columns: int) -> Values:
    if rows * columns <= IN_MEMORY:
        return np.empty((rows, columns), np.float32)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.float32, "w+", shape=(rows, columns))


@contextmanager
def _tapped(tf: Any, model: Any) -> Iterator[list[tuple[Any, Any, Any]]]:
    """Lists each call of a layer with its first input and output. Keras has no hook for this."""
    calls: list[tuple[Any, Any, Any]] = []

    def tap(layer: Any, call: Any) -> Any:
        def tapped(*args: Any, **kwargs: Any) -> Any:
            output = call(*args, **kwargs)
            given = tf.nest.flatten([args, kwargs])[0]
            calls.append((layer, given, tf.nest.flatten(output)[0]))
            return output

        return tapped

    own = [(layer, vars(layer).get("call")) for layer in model._flatten_layers(include_self=False)]
    for layer, _ in own:
        vars(layer)["call"] = tap(layer, layer.call)
    try:
        yield calls
    finally:
        for layer, call in own:
            del vars(layer)["call"]
            if call is not None:
                vars(layer)["call"] = call


def _hidden(kinds: Any, calls: list[tuple[Any, Any, Any]], graph: Any) -> list[tuple[Any, Any]]:
    """The layers with a kernel that feed another, each with the tensor of its activations."""
    finishing = (
        *(kinds.Activation, kinds.ReLU, kinds.LeakyReLU, kinds.PReLU, kinds.ELU),
        *(kinds.BatchNormalization, kinds.LayerNormalization, kinds.GroupNormalization),
    )
    found: list[tuple[Any, Any]] = []
    fed = []
    for layer, given, output in calls:
        cell = hasattr(layer, "state_size") and not isinstance(layer, kinds.RNN)
        if cell or getattr(output, "graph", None) is not graph:
            continue  # a step within a recurrent layer
        leaf = not layer._flatten_layers(include_self=False)
        kernel = leaf and any(len(weight.shape) > 1 for weight in layer.weights)
        if isinstance(layer, finishing):
            found = [(owner, output if last is given else last) for owner, last in found]
        elif isinstance(layer, kinds.RNN) or (kernel and not isinstance(layer, kinds.Embedding)):
            found.append((layer, output))
            fed.append(given)
    upstream = set()
    while fed:
        if (step := getattr(fed.pop(), "op", None)) is not None and step not in upstream:
            upstream.add(step)
            fed += step.inputs
    if not (hidden := [(layer, output) for layer, output in found if output.op in upstream]):
        raise InputError("the model has no hidden layer. Neural coverage needs at least one.")
    return hidden
