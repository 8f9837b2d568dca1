"""Adversarial inputs: small changes to an image that push a Keras model towards a wrong answer.

Each method moves every value by at most `epsilon`, and keeps it in 0..1:

- ``fgsm``: one step of `epsilon` along the sign of the loss's gradient;
- ``bim``: `steps` shorter ones;
- ``mim``: as ``bim``, along a running sum of the gradients, each scaled to an L1 norm of 1;
- ``pgd``: as ``bim``, from a random point within `epsilon`.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cobot_test.core.errors import InputError, suggest
from cobot_test.core.settings import fold
from cobot_test.models.logits import Head
from cobot_test.models.tensorflow import import_tensorflow

METHODS = ("fgsm", "bim", "mim", "pgd")
STEPS = 10
MAX_STEPS = 1000
REACH = 2.5  # epsilons that all steps add up to, so that they can cross from any start

Images = NDArray[np.float32]


class Attacker:
    """Attacks one model: a classifier, or one that gives a mask.

    The gradient is compiled once for each image size, so an attack can run on every frame.
    """

    def __init__(self, model: Any) -> None:
        self._tf = import_tensorflow("an adversarial attack")
        self._model = model
        self._compiled: dict[tuple[int, ...], tuple[Head, Any, Any]] = {}

    def __call__(
        self,
        images: ArrayLike,
        method: str,
        epsilon: float,
        *,
        labels: ArrayLike | None = None,
        targeted: bool = False,
        steps: int = STEPS,
        seed: int = 0,
        batch_size: int = 64,
    ) -> Images:
        """The attacked copies of a batch of images in 0..1.

        Args:
            labels: a class per image, or a mask per image, or one number for all. By default
                the model's own answers.
            targeted: move towards the labels and not away from them. So ``labels=0,
                targeted=True`` hides whatever a mask model would mark.
            seed: decides, with an image's own content, where ``pgd`` starts on it.
        """
        method, clean = check_attack(method, epsilon, steps), np.asarray(images, np.float32)
        if clean.ndim < 2 or not ((clean >= 0) & (clean <= 1)).all():
            raise InputError("an attack takes a batch of inputs in 0..1. Scale them to that range.")
        if targeted and labels is None:
            raise InputError("a targeted attack needs labels to move towards. Give them.")
        head, answers, gradient = self._compile(clean.shape[1:])
        given = None if labels is None else _check_labels(np.asarray(labels), head, len(clean))
        attacked = np.empty_like(clean)
        for start in range(0, len(clean), batch_size):
            part = slice(start, start + batch_size)
            batch = clean[part]
            if given is None:
                wanted = answers(batch)
            elif head.exclusive:
                wanted = self._tf.one_hot(given[part].astype(np.int64), head.shape[-1])
            else:
                wanted = self._tf.constant(given[part], self._tf.float32)
            low, high = np.maximum(batch - epsilon, 0), np.minimum(batch + epsilon, 1)
            point, direction = batch, np.zeros_like(batch)
            if method == "pgd":
                point = np.clip(batch + epsilon * _start(batch, seed), low, high)
            count = 1 if method == "fgsm" else steps
            stride = epsilon * min(1.0, REACH / count) * (-1 if targeted else 1)
            for _ in range(count if epsilon else 0):
                slope = gradient(self._tf.constant(point, self._tf.float32), wanted).numpy()
                if not np.isfinite(slope).all():
                    raise InputError("the model's gradient is not a number. Check its weights.")
                direction = direction + _unit(slope) if method == "mim" else slope
                point = np.clip(point + stride * np.sign(direction), low, high)
            attacked[part] = point
        return attacked

    def _compile(self, shape: tuple[int, ...]) -> tuple[Head, Any, Any]:
        if shape in self._compiled:
            return self._compiled[shape]
        tf, head = self._tf, Head(self._model, shape)

        def gradient(images: Any, labels: Any) -> Any:
            logits = head.logits(images)
            # Cross-entropy as softplus(odds against the label), which keeps its slope when the
            # model is very sure.
            if head.exclusive:
                others = tf.reduce_logsumexp(logits - 1e30 * labels, axis=-1)
                against = others - tf.reduce_sum(logits * labels, axis=-1)
            else:
                against = (1 - 2 * labels) * logits
            against = tf.reshape(against, [tf.shape(images)[0], -1])
            weights = tf.nn.softmax(tf.math.log_sigmoid(against))  # its slope, scaled per image
            [slope] = tf.gradients(against, images, weights)
            if slope is None:
                raise InputError("the model has no gradient. Remove its rounding or argmax.")
            return slope

        batch, marks = tf.TensorSpec((None, *shape)), tf.TensorSpec((None, *head.shape))
        answers = tf.function(lambda x: head.labels(head.logits(x)), [batch], autograph=False)
        compiled = tf.function(gradient, [batch, marks], autograph=False)
        self._compiled[shape] = head, answers, compiled.get_concrete_function()
        return self._compiled[shape]


def check_attack(method: str, epsilon: float, steps: int = STEPS) -> str:
    """The method as we spell it, if the attack can be made."""
    if fold(method) not in METHODS:
        raise InputError(f"'{method}' is not a known attack. {suggest(method, METHODS)}")
    if not 0 <= epsilon <= 1:
        raise InputError(f"epsilon is {epsilon}. Use 0 to 1; one grey level is 0.004.")
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"an attack cannot take {steps} steps. Use 1 to {MAX_STEPS}.")
    return fold(method)


def _check_labels(labels: NDArray[Any], head: Head, count: int) -> NDArray[Any]:
    """One row per image: class numbers, or the mask."""
    shape = (count, *(head.shape[:-1] if head.exclusive else head.shape))
    if head.exclusive and labels.shape == (count, *head.shape):
        labels = labels.argmax(axis=-1)
    if labels.ndim and (len(labels) != count or labels.size != np.prod(shape)):
        raise InputError(f"the labels have the shape {labels.shape}. The model needs {shape}.")
    top = head.shape[-1] - 1 if head.exclusive else 1
    if not ((labels >= 0) & (labels <= top)).all():
        raise InputError(f"a label is outside 0 to {top}. Give labels that the model knows.")
    return labels.reshape(shape) if labels.ndim else np.broadcast_to(labels, shape)


def _start(images: Images, seed: int) -> Images:
    """Noise in -1..1 that does not depend on an image's place in the batch."""
    noise = np.empty_like(images)
    for index, image in enumerate(images):
        digest = hashlib.sha256(f"{seed}:".encode() + image.tobytes()).digest()
        noise[index] = np.random.default_rng(int.from_bytes(digest)).uniform(-1, 1, image.shape)
    return noise


def _unit(slopes: Images) -> Images:
    norms = np.abs(slopes).sum(axis=tuple(range(1, slopes.ndim)), keepdims=True)
    return np.asarray(slopes / np.where(norms > 0, norms, 1), dtype=slopes.dtype)
