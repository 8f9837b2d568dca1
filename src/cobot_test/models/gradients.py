"""A perception's model from frame to grid in TensorFlow, for training it and for attacking it."""

from pathlib import Path
from typing import Any

import numpy as np

from cobot_test.core.errors import InputError
from cobot_test.models import keras_model
from cobot_test.models.logits import Head
from cobot_test.models.network import Network
from cobot_test.models.runtimes import KerasRuntime
from cobot_test.models.settings import ModelInput, ModelOutput
from cobot_test.models.tensorflow import import_tensorflow

# From RGB to each order of channels. Grey has OpenCV's weights.
_MIXES = {"rgb": np.eye(3), "bgr": np.eye(3)[:, ::-1], "grey": [[0.299], [0.587], [0.114]]}


def check_differentiable(path: Path, gives: ModelOutput) -> None:
    """Raises what `Differentiable` would for the wrong kind of model, without loading it."""
    if gives.meaning not in ("probabilities", "logits"):
        raise InputError(
            f"a model that gives {gives.meaning} has no gradient to follow. Use one that gives a "
            "grid of probabilities or logits."
        )
    keras_model.check_loadable(path)


class Differentiable:
    """Does what `Network` does, to a batch of RGB frames in 0..1 of one size.

    Attributes:
        model: the Keras model inside, with its weights.
        grid: the rows and columns of its answer.
    """

    def __init__(
        self, path: Path, takes: ModelInput, gives: ModelOutput, shape: tuple[int, ...]
    ) -> None:
        check_differentiable(path, gives)
        self._tf = tf = import_tensorflow("a model's gradient")
        self.model = keras_model.load(path)
        runtime = KerasRuntime(self.model)
        network = Network(runtime, takes, gives)
        if runtime.inputs[0].dtype.kind != "f":
            raise InputError(f"{path} takes whole numbers, which have no gradient. Use floats.")
        if takes.resize != "stretch":
            raise InputError(f"no gradient is followed through '{takes.resize}'. Use 'stretch'.")
        self.encoder, self._decoder = network.encoder, network.decoder
        self._head = Head(self._classes_last, shape)
        self._person = self._decoder.person(self._head.shape[-1])
        self.grid = self._head.shape[:2]
        self.logits = tf.function(self._logits, [tf.TensorSpec((None, *shape))], autograph=False)

    def __call__(self, frames: Any, training: bool = False) -> Any:
        """Probabilities, in the shape (frames, rows, columns, 1)."""
        return self._tf.sigmoid(self.logits(frames))

    def _logits(self, frames: Any) -> Any:
        tf, person = self._tf, self._person
        logits = self._head.logits(frames)
        ours = logits[..., person : person + 1]
        if not self._head.exclusive:
            return ours
        others = tf.concat([logits[..., :person], logits[..., person + 1 :]], axis=-1)
        return ours - tf.reduce_logsumexp(others, axis=-1, keepdims=True)

    def _classes_last(self, frames: Any, training: bool = False) -> Any:
        tf, encoder = self._tf, self.encoder
        if encoder.size and tuple(frames.shape[2:0:-1]) != encoder.size:
            # OpenCV's averaging over areas has no gradient here, and this is the nearest that has.
            frames = tf.image.resize(frames, encoder.size[::-1], antialias=True)
        if encoder.channels != "rgb":
            frames = tf.tensordot(frames, tf.constant(_MIXES[encoder.channels], tf.float32), 1)
        if (encoder.gain != 1).any() or encoder.offset.any():
            frames = frames * encoder.gain + encoder.offset
        if encoder.channels_first:
            frames = tf.transpose(frames, (0, 3, 1, 2))
        output = tf.nest.flatten(self.model(frames, training=False))[self._decoder.tensor]
        if len(output.shape) == 3:
            return tf.expand_dims(output, -1)
        return tf.transpose(output, (0, 2, 3, 1)) if self._decoder.channels_first else output
