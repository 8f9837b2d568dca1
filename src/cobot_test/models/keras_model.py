"""A perception's model in Keras, for what needs its gradients or its layers. Needs TensorFlow."""

import contextlib
import io
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.models.model_file import Convolution, convolutions, model_format
from cobot_test.models.tensorflow import import_tensorflow


def import_keras(purpose: str = "a Keras model") -> Any:
    return import_tensorflow(purpose).keras


def check_loadable(path: Path) -> None:
    """Raises what `load` would for a wrong kind of file or a missing extra, but quickly."""
    if model_format(path) != "keras":
        convolutions(path)
    if find_spec("tensorflow") is None:
        import_keras()


def load(path: Path | str) -> Any:
    """A Keras file, or a TFLite file that is a chain of float convolutions, as ours are."""
    path = Path(path)
    check_loadable(path)
    keras = import_keras()
    if model_format(path) != "keras":
        return _rebuild(keras, *convolutions(path))
    try:
        return keras.models.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # noqa: BLE001 - Keras raises many kinds for a bad file
        why = " ".join(str(error).split()).split(". ")[0][:200]
        raise InputError(
            f"{path} cannot be loaded by Keras: {why.rstrip('.')}. Save it with "
            "model.save('name.keras'), without Lambda or custom layers, or convert it to TFLite."
        ) from None


def _rebuild(keras: Any, shape: tuple[int, ...], chain: list[Convolution]) -> Any:
    layers = [
        keras.layers.Conv2D(
            step.kernel.shape[3],
            step.kernel.shape[:2],
            strides=step.strides,
            padding=step.padding,
            dilation_rate=step.dilation,
            activation=step.activation,
            name=f"conv_{number}",
        )
        for number, step in enumerate(chain, 1)
    ]
    model = keras.Sequential([keras.Input(shape), *layers], name="person")
    model.set_weights([weights for step in chain for weights in (step.kernel, step.bias)])
    return model


def to_tflite(model: Any) -> bytes:
    import tensorflow as tf

    with contextlib.redirect_stdout(io.StringIO()):  # the exporter lists every variable
        return tf.lite.TFLiteConverter.from_keras_model(model).convert()


def export(model: Any, name: Path) -> bytes:
    """The content of a Keras file if that is what `name` ends in, and else of a TFLite file."""
    if name.suffix.lower() != ".keras":
        return to_tflite(model)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        return path.read_bytes()
