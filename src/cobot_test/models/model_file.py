"""What can be read from a model's file without running it."""

import re
import struct
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.errors import InputError

Format = Literal["tflite", "onnx", "keras"]
# An ONNX tensor that is stored outside the model has a "location" entry with the file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


class Convolution(NamedTuple):
    """One layer, in Keras's terms. `kernel` is (height, width, in, out)."""

    kernel: NDArray[np.float32]
    bias: NDArray[np.float32]
    strides: tuple[int, int]
    dilation: tuple[int, int]
    padding: str
    activation: str


def model_format(path: Path) -> Format:
    """By the file's name, but TFLite also by its content."""
    try:
        with path.open("rb") as file:
            head = file.read(8)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Correct the path.") from None
    if head[4:] == b"TFL3" or path.suffix.lower() == ".tflite":
        return "tflite"
    if path.suffix.lower() in (".keras", ".h5", ".hdf5"):
        return "keras"
    if path.suffix.lower() == ".onnx":
        return "onnx"
    raise InputError(f"{path} is no TFLite, ONNX or Keras model. Convert it to one of these.")


def weight_files(path: Path) -> list[str]:
    """The files beside an ONNX model that hold its weights."""
    if model_format(path) != "onnx":
        return []
    content = path.read_bytes()
    names = (content[m.end() : m.end() + m[1][0]] for m in _LOCATION.finditer(content))
    return sorted({name.decode(errors="replace") for name in names})


def convolutions(path: Path) -> tuple[tuple[int, ...], list[Convolution]]:
    """The input's shape and the layers of a TFLite model that is a chain of float convolutions."""
    if model_format(path) == "tflite":
        try:
            return _read_chain(path.read_bytes())
        except (ValueError, LookupError, TypeError, struct.error):
            pass
    raise InputError(
        f"the layers of {path} cannot be read: only a Keras file will do, or a TFLite file of "
        "plain float convolutions. Use the Keras model that it was made from."
    )


def _read_chain(content: bytes) -> tuple[tuple[int, ...], list[Convolution]]:
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(content, 0)
    [graph] = model.subgraphs
    operators, fused = schema.BuiltinOperator, schema.ActivationFunctionType
    activations = {fused.NONE: "linear", fused.RELU: "relu", fused.RELU6: "relu6"}
    if any(tensor.type != schema.TensorType.FLOAT32 for tensor in graph.tensors):
        raise ValueError("not all floats")

    def constant(index: int) -> Any:
        tensor = graph.tensors[index]
        return np.frombuffer(bytes(model.buffers[tensor.buffer].data), "<f4").reshape(tensor.shape)

    chain: list[Convolution] = []
    [flowing] = graph.inputs
    for operator in graph.operators:
        code, options = model.operatorCodes[operator.opcodeIndex], operator.builtinOptions
        kind = max(code.builtinCode, code.deprecatedBuiltinCode)
        if operator.inputs[0] != flowing:
            raise ValueError("not a chain")
        if kind == operators.CONV_2D:
            step = Convolution(
                constant(operator.inputs[1]).transpose(1, 2, 3, 0),
                constant(operator.inputs[2]),
                (options.strideH, options.strideW),
                (options.dilationHFactor, options.dilationWFactor),
                "same" if options.padding == schema.Padding.SAME else "valid",
                activations[options.fusedActivationFunction],
            )
            chain.append(step)
        elif kind == operators.LOGISTIC and chain[-1].activation == "linear":
            chain[-1] = chain[-1]._replace(activation="sigmoid")
        else:
            raise ValueError("another operator")
        [flowing] = operator.outputs
    shape = tuple(int(n) for n in graph.tensors[graph.inputs[0]].shape[1:])
    depths = [shape[2], *(step.kernel.shape[3] for step in chain)]
    grouped = [step.kernel.shape[2] for step in chain] != depths[:-1]
    if list(graph.outputs) != [flowing] or grouped or not chain:
        raise ValueError("not a plain chain")
    return shape, chain
