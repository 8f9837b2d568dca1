"""Runs a model's file: TFLite through LiteRT, ONNX through ONNX Runtime, or Keras."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.errors import InputError
from cobot_test.models import keras_model, metadata
from cobot_test.models.model_file import model_format

_ONNX_TYPES = {"float": "float32", "double": "float64"}


class Port(NamedTuple):
    """A model's input. An open size is None. If quantised, ``value = scale * (stored - zero)``."""

    shape: tuple[int | None, ...]
    dtype: np.dtype[Any]
    scale: float = 0.0
    zero: int = 0


class Runtime(Protocol):
    @property
    def inputs(self) -> Sequence[Port]: ...

    @property
    def output_names(self) -> Sequence[str]: ...

    def __call__(self, batch: NDArray[Any]) -> Sequence[NDArray[Any]]:
        """Every output, as new arrays of real values."""


def check_runnable(path: Path) -> None:
    """Raises for a file that is no model, or whose extra is not installed."""
    kind = model_format(path)
    if kind == "keras":
        keras_model.check_loadable(path)
    if kind == "onnx" and find_spec("onnxruntime") is None:
        raise InputError(
            "this needs ONNX Runtime. In the project's folder, run: pip install '.[onnx]'"
        )


def open_runtime(path: Path) -> Runtime:
    check_runnable(path)
    kind = model_format(path)
    if kind == "keras":
        return KerasRuntime(keras_model.load(path))
    try:
        return _LiteRuntime(path) if kind == "tflite" else _OnnxRuntime(path)
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        why = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{path} cannot be loaded: {why}. Export it again.") from None


class _LiteRuntime:
    def __init__(self, path: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        content = path.read_bytes()
        self._interpreter = Interpreter(model_content=content, num_threads=1)
        self.metadata = metadata.from_tflite(content)
        given, taken = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        self.inputs = [
            Port(
                tuple(int(n) if n > 0 else None for n in tensor["shape_signature"]),
                np.dtype(tensor["dtype"]),
                *tensor["quantization"],
            )
            for tensor in given
        ]
        self.output_names = [tensor["name"] for tensor in taken]
        self._input = given[0]["index"]
        self._outputs = [(tensor["index"], *tensor["quantization"]) for tensor in taken]
        self._shape: tuple[int, ...] = ()

    def __call__(self, batch: NDArray[Any]) -> Sequence[NDArray[Any]]:
        if batch.shape != self._shape:
            self._allocate(batch.shape)
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        outputs = []
        for index, scale, zero in self._outputs:
            stored = self._interpreter.get_tensor(index)
            outputs.append((stored.astype(np.float32) - zero) * scale if scale else stored)
        return outputs

    def _allocate(self, shape: tuple[int, ...]) -> None:
        """LiteRT announces its delegate on standard error, through the progress bar."""
        saved = os.dup(2)
        try:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            self._interpreter.resize_tensor_input(self._input, shape)
            self._interpreter.allocate_tensors()
            self._shape = shape
        finally:
            os.dup2(saved, 2)
            os.close(saved)


class _OnnxRuntime:
    def __init__(self, path: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors are raised too
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.metadata = metadata.from_export(self._session.get_modelmeta().custom_metadata_map)
        self.inputs = []
        self._valid: Port | None = None  # DETR's mask of the pixels that are no padding
        for tensor in self._session.get_inputs():
            element = tensor.type.removeprefix("tensor(").removesuffix(")")
            shape = tuple(n if isinstance(n, int) and n > 0 else None for n in tensor.shape)
            port = Port(shape, np.dtype(_ONNX_TYPES.get(element, element)))
            if tensor.name == "pixel_mask":
                self._valid = port
            else:
                self._input = tensor.name
                self.inputs.append(port)
        self.output_names = [tensor.name for tensor in self._session.get_outputs()]

    def __call__(self, batch: NDArray[Any]) -> Sequence[NDArray[Any]]:
        given = {self._input: batch}
        if self._valid:
            sizes = zip(self._valid.shape, (1, *batch.shape[2:]), strict=True)
            given["pixel_mask"] = np.ones(
                [fixed or size for fixed, size in sizes], self._valid.dtype
            )
        return self._session.run(None, given)


class KerasRuntime:
    def __init__(self, model: Any) -> None:
        import tensorflow as tf

        given = getattr(model, "inputs", None) or ()
        self.inputs = [Port(tuple(tensor.shape), np.dtype(tensor.dtype)) for tensor in given]
        self.output_names = list(getattr(model, "output_names", None) or ["output"])
        self._call = tf.function(lambda batch: tf.nest.flatten(model(batch, training=False)))

    def __call__(self, batch: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return [tensor.numpy() for tensor in self._call(batch)]
