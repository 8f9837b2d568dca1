"""Reading the output of any Keras model as logits, and as labels."""

from typing import Any

import numpy as np

from cobot_test.models.tensorflow import import_tensorflow

_SAME_VALUES = ("Identity", "Reshape", "Squeeze", "ExpandDims", "Cast")
_TINY = 1e-30


class Head:
    """How a model's first output is to be read, for inputs of one shape.

    Attributes:
        exclusive: the last axis holds competing classes. Otherwise each value is a yes or no of
            its own, as in a mask.
        shape: of the logits of one input.
    """

    def __init__(self, model: Any, input_shape: tuple[int, ...]) -> None:
        self._tf = tf = import_tensorflow("running a Keras model")
        self._model = model
        # Logits leave 0..1 on inputs far outside the usual range, and probabilities cannot.
        noise = np.random.default_rng(0).random((4, *input_shape))

        def run(scales: list[float]) -> Any:
            inputs = tf.constant((noise.T * scales).T, tf.float32)
            return np.asarray(self._output(inputs), float)

        try:
            output, possible = run([1, 1e3, -1e3, 0]), True
        except tf.errors.InvalidArgumentError:  # an embedding knows only its own numbers
            output, spec = run([0, 0, 0, 0]), tf.TensorSpec((1, *input_shape))
            traced = tf.function(self._output, autograph=False).get_concrete_function(spec)
            possible = _before_squashing(traced.outputs[0]) is not None
        output = output[np.isfinite(output).reshape(len(output), -1).all(axis=1)]
        self._bounded = possible and bool(((output >= 0) & (output <= 1)).all())
        self.shape: tuple[int, ...] = output.shape[1:]
        several = bool(self.shape) and self.shape[-1] > 1
        if self._bounded:
            self.exclusive = several and np.allclose(output.sum(axis=-1), 1, atol=1e-2)
        else:  # raw [batch, rows, columns] is a mask without its last axis
            self.exclusive = several and not (len(self.shape) == 2 and len(input_shape) == 3)

    def logits(self, inputs: Any) -> Any:
        """Runs the model, inside a ``tf.function``.

        A sure softmax or sigmoid rounds to 1 and has no gradient, which would pass for
        robustness. So the logits are taken from before it wherever the graph allows.
        """
        tf = self._tf
        output = self._output(inputs)
        if (source := _before_squashing(output)) is not None:
            return tf.cast(tf.reshape(source, tf.shape(output)), tf.float32)
        output = tf.cast(output, tf.float32)
        if not self._bounded:
            return output
        against = 0.0 if self.exclusive else tf.math.log(tf.maximum(1 - output, _TINY))
        return tf.math.log(tf.maximum(output, _TINY)) - against

    def labels(self, logits: Any) -> Any:
        """The model's answers as floats in the shape of the logits: one-hot, or 0 and 1."""
        tf = self._tf
        if self.exclusive:
            return tf.one_hot(tf.argmax(logits, axis=-1), self.shape[-1])
        return tf.cast(logits > 0, tf.float32)

    def category(self, logits: Any) -> Any:
        """One whole number per input: its class, or for a mask the size of what it marks.

        Sizes double: 0 for nothing, 1 for one cell, 2 for two or three, and so on. Among
        competing classes, the commonest one of each mask is its background.
        """
        tf = self._tf
        count = tf.shape(logits)[0]
        if not self.exclusive:
            cells = tf.math.count_nonzero(tf.reshape(logits > 0, [count, -1]), axis=1)
        elif np.prod(self.shape[:-1]) == 1:
            return tf.argmax(tf.reshape(logits, [count, -1]), axis=1)
        else:
            marks = tf.reshape(self.labels(logits), [count, -1, self.shape[-1]])
            sizes = tf.math.count_nonzero(marks, axis=1)
            cells = tf.reduce_sum(sizes, axis=1) - tf.reduce_max(sizes, axis=1)
        return tf.math.count_nonzero(cells[:, None] >= 2 ** np.arange(32), axis=1)

    def _output(self, inputs: Any) -> Any:
        return self._tf.nest.flatten(self._model(inputs, training=False))[0]


def _before_squashing(output: Any) -> Any:
    """The input of the softmax or sigmoid in which a graph ends, or None."""
    while output.op.type in _SAME_VALUES:
        output = output.op.inputs[0]
    return output.op.inputs[0] if output.op.type in ("Softmax", "Sigmoid") else None
