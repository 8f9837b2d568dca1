"""What a model's file says about itself: its labels, its scaling, and what its outputs are."""

import ast
import io
import json
import struct
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LARGEST_TEXT = 1 << 20  # bytes of a list of labels
_NORMALISATION, _LABEL_FILES = 1, (2, 3)  # numbers in TFLite's metadata schema
_NOT_LITERAL = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)


class Anchors(NamedTuple):
    """`boxes` are centres and sizes, and `scales` divide the model's offsets, as x, y, w, h."""

    boxes: NDArray[np.float32]
    scales: NDArray[np.float32]
    exponential: bool
    sigmoid: bool


@dataclass(frozen=True)
class Metadata:
    """Whatever the file does not say is empty.

    Attributes:
        mean, std: that are applied to levels from 0 to 255.
        roles: a name for each output, which may say more than the tensor's own.
        detections: the places of boxes, classes, scores and their count among the outputs.
        export: the settings that Ultralytics' exporters record.
    """

    labels: Mapping[int, str] = field(default_factory=dict)
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    roles: tuple[str, ...] = ()
    detections: tuple[int, ...] = ()
    anchors: Anchors | None = None
    export: Mapping[str, Any] = field(default_factory=dict)


def from_export(entries: Mapping[str, Any]) -> Metadata:
    """ONNX holds each of these values as the text of a Python literal."""
    export = {key: _literal(value) for key, value in entries.items()}
    names = export.get("names")
    if not isinstance(names, dict | list):
        return Metadata()
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return Metadata({int(k): str(name) for k, name in pairs if str(k).isdigit()}, export=export)


def from_tflite(content: bytes) -> Metadata:
    from ai_edge_litert import schema_py_generated as schema

    model, files = schema.Model.GetRootAs(content), _packed_files(content)
    exports = (_literal(text) for text in files.values() if text.lstrip().startswith("{"))
    found = from_export(next((e for e in exports if isinstance(e, dict)), {}))
    found = replace(found, detections=_detections(model))
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() == b"TFLITE_METADATA":
            try:
                packed = model.Buffers(entry.Buffer()).DataAsNumpy().tobytes()
                found = _described(found, _Table.root(packed), files)
            except (struct.error, IndexError, TypeError, ValueError, AttributeError):
                raise ValueError("its metadata is damaged") from None
    return found


def _literal(value: Any) -> Any:
    if isinstance(value, str) and len(value) <= LARGEST_TEXT:
        for parse in (json.loads, ast.literal_eval):
            with suppress(*_NOT_LITERAL):
                return parse(value)
    return value


def _packed_files(content: bytes) -> dict[str, str]:
    """A TFLite file may end in a zip archive."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        small = [file for file in archive.infolist()[:16] if file.file_size <= LARGEST_TEXT]
        return {f.filename: archive.read(f).decode("utf-8-sig", "replace") for f in small}
    return {}


def _detections(model: Any) -> tuple[int, ...]:
    """The converter shuffles the outputs, but the operator that makes them has a fixed order."""
    graph, tensors = model.Subgraphs(0), []
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        if (
            model.OperatorCodes(operator.OpcodeIndex()).CustomCode()
            == b"TFLite_Detection_PostProcess"
        ):
            tensors = operator.OutputsAsNumpy().tolist()
        elif operator.InputsLength() == 1:  # such as a quantisation of the result
            tensors = [operator.Outputs(0) if t == operator.Inputs(0) else t for t in tensors]
    outputs = graph.OutputsAsNumpy().tolist()
    return tuple(map(outputs.index, tensors)) if set(tensors) <= set(outputs) else ()


class _Table(NamedTuple):
    """A FlatBuffers table, whose fields go by their places in the schema.

    The packages with classes for TFLite's metadata schema no longer install beside LiteRT.
    """

    data: bytes
    at: int

    @classmethod
    def root(cls, data: bytes) -> "_Table":
        return cls(data, struct.unpack_from("<I", data)[0])

    def number(self, place: int, kind: str = "B") -> Any:
        at = self._field(place)
        return struct.unpack_from(f"<{kind}", self.data, at)[0] if at else 0

    def array(self, place: int, kind: str = "u1") -> NDArray[Any]:
        if not (at := self._field(place)):
            return np.empty(0, kind)
        at = self._follow(at)
        return np.frombuffer(self.data, kind, struct.unpack_from("<I", self.data, at)[0], at + 4)

    def text(self, place: int) -> str:
        return self.array(place).tobytes().decode(errors="replace")

    def table(self, place: int) -> "_Table":
        if not (at := self._field(place)):
            raise ValueError("a table is missing")
        return _Table(self.data, self._follow(at))

    def tables(self, place: int) -> list["_Table"]:
        offsets = self.array(place, "<u4").tolist()
        first = self._follow(self._field(place)) + 4
        return [_Table(self.data, first + 4 * n + offset) for n, offset in enumerate(offsets)]

    def _field(self, place: int) -> int:
        from flatbuffers.table import Table

        offset = Table(self.data, self.at).Offset(4 + 2 * place)
        return offset and self.at + offset

    def _follow(self, at: int) -> int:
        return at + struct.unpack_from("<I", self.data, at)[0]


def _described(found: Metadata, root: _Table, files: Mapping[str, str]) -> Metadata:
    for graph in root.tables(3)[:1]:
        for unit in (unit for image in graph.tables(2)[:1] for unit in image.tables(4)):
            if unit.number(0) == _NORMALISATION:
                mean, std = (tuple(unit.table(1).array(n, "<f4").tolist()) for n in (0, 1))
                found = replace(found, mean=mean, std=std)
        outputs = graph.tables(3)
        found = replace(found, roles=tuple(output.text(0) for output in outputs))
        for file in (file for output in outputs for file in output.tables(6)):
            if file.number(2) in _LABEL_FILES and not found.labels:
                lines = files.get(file.text(0), "").splitlines()
                found = replace(found, labels=dict(enumerate(map(str.strip, lines))))
        for custom in graph.tables(9):
            if custom.text(0) == "DETECTOR_METADATA":
                found = replace(found, anchors=_anchors(_Table.root(custom.array(1).tobytes())))
    return found


def _anchors(options: _Table) -> Anchors:
    """MediaPipe's detectors leave their boxes undecoded, and list their anchors here."""
    listed, decoding = options.table(1).table(0).tables(0), options.table(2)
    boxes = [[anchor.number(place, "f") for place in range(4)] for anchor in listed]
    scales = [decoding.number(place, "f") for place in range(6, 10)]
    exponential, sigmoid = bool(decoding.number(10)), bool(decoding.number(11))
    return Anchors(np.array(boxes, np.float32), np.array(scales, np.float32), exponential, sigmoid)
