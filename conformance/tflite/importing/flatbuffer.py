"""The graphs of a .tflite file as plain records."""

import contextlib
import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

from conformance.tflite.importing.sparsity import densified
from conformance.tflite.tables import IDENTIFIER, Table, fields_of, names_in, table_of
from reference.hal import Array, format_shape, limits

OMITTED = -1
UNKNOWN = -1
NUMERIC_TYPES = (
    *("FLOAT16", "FLOAT32", "FLOAT64", "BOOL"),
    *("INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"),
)
DETECTION = "TFLite_Detection_PostProcess"
LONGEST_NAME = 1000
# Tables may share their vectors, so a small file can hold any number of them.
LISTED_NUMBERS = 2**24
BUILTINS = names_in(tflite.BuiltinOperator, "STABLEHLO_CASE")
TYPES = names_in(tflite.TensorType, "INT2", "UINT4", "FLOAT8_E4M3FN", "FLOAT8_E5M2")


class Unreadable(Exception):
    """One operator or tensor is something that NNAPI cannot express. The rest of the file may still be read."""


class Damaged(Exception):
    """The file is no model, or contradicts itself."""


@dataclass(frozen=True)
class FileTensor:
    """A tensor as the file has it. `type` is the schema's name, such as "INT8", and only a constant has `data`."""

    type: str
    shape: tuple[int, ...]
    signature: tuple[int | None, ...]
    """The shape, with None where the model takes any extent."""
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    channel_axis: int
    is_variable: bool
    data: Array | None
    name: str = ""
    is_constant: bool = False
    """It has bytes in the file, though they may be of a type that is not read."""


@dataclass(frozen=True)
class FileOperator:
    """An operator as the file has it. Its inputs and outputs are indices of tensors, or OMITTED."""

    position: int
    builtin: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: dict[str, Any]
    """By the schema's names. As in LiteRT, one that the file lacks is 0."""
    intermediates: tuple[int, ...] = ()
    """Tensors without data, which give an integer LSTM its inner scales."""

    def __str__(self) -> str:
        return f"operator {self.position} ({self.builtin})"


@dataclass(frozen=True)
class FileGraph:
    """One graph. It has only the tensors that are used, by their indices in the file."""

    tensors: dict[int, FileTensor]
    operators: list[FileOperator]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def is_hybrid(self, operator: FileOperator) -> bool:
        """Whether it has quantized weights on a float input."""
        read = [self.tensors[index] for index in operator.inputs if index != OMITTED]
        has_weights = any(
            tensor.type in ("INT8", "UINT8", "INT4", "UINT4", "INT2") and tensor.is_constant for tensor in read
        )
        return has_weights and any(tensor.type == "FLOAT32" and tensor.data is None for tensor in read)


@dataclass(frozen=True)
class FileModel:
    """All the graphs of a file. The first is the main one."""

    graphs: list[FileGraph]
    signatures: dict[str, int]
    """The graph that each named entry point runs."""
    content: bytes

    def graph(self, number: int) -> FileGraph:
        return self.graphs[within(number, len(self.graphs), "subgraph")]


def unpack(content: bytes) -> FileModel:
    """The graphs of the file that has these bytes. Raises Damaged or LimitExceeded."""
    if content[4:8] != IDENTIFIER:
        raise Damaged(f"not a .tflite model: it lacks the identifier {IDENTIFIER.decode()}")
    with as_damage(content):
        return Unpacker(content).file()


@contextlib.contextmanager
def as_damage(content: bytes) -> Iterator[None]:
    try:
        yield
    except (struct.error, TypeError, ValueError, OverflowError, LookupError, AttributeError, RecursionError):
        # The generated readers check no offset, and fail in one of these ways on a wrong one.
        raise Damaged(f"truncated or damaged: it refers to data outside its {len(content):,} bytes") from None


class Unpacker:
    """Reads an untrusted file a table at a time, checking its indices and sizes."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.model = tflite.Model.GetRootAs(content)
        self._listed = self._operators = self._densified = 0

    def file(self) -> FileModel:
        count = self.model.SubgraphsLength()
        if not count:
            raise Damaged("it has no graph")
        limits.check(count + self.model.SignatureDefsLength(), limits.OPERATIONS, "subgraphs and signatures")
        entries = map(self.model.SignatureDefs, range(self.model.SignatureDefsLength()))
        signatures = {_text(each.SignatureKey()): within(each.SubgraphIndex(), count, "subgraph") for each in entries}
        return FileModel([self._graph(self.model.Subgraphs(at)) for at in range(count)], signatures, self.content)

    def _graph(self, graph: Any) -> FileGraph:
        self._operators += graph.OperatorsLength()
        limits.check(self._operators, limits.OPERATIONS, "operators")
        operators = [self._operator(at, table_of(graph.Operators(at))) for at in range(graph.OperatorsLength())]
        inputs, outputs = self._numbers(graph.InputsAsNumpy()), self._numbers(graph.OutputsAsNumpy())
        used = {*inputs, *outputs}
        for operator in operators:
            used.update(set(operator.inputs) - {OMITTED}, operator.outputs, operator.intermediates)
        count = graph.TensorsLength()
        tensors = {at: self._tensor(at, table_of(graph.Tensors(within(at, count, "tensor")))) for at in used}
        return FileGraph(tensors, operators, tuple(dict.fromkeys(inputs)), outputs)

    def _numbers(self, vector: Any) -> tuple[Any, ...]:
        if not isinstance(vector, np.ndarray):  # it is absent
            return ()
        self._listed += vector.size
        limits.check(self._listed, LISTED_NUMBERS, "indices, extents and scales")
        return tuple(vector.tolist())

    def _operator(self, position: int, operator: Table) -> FileOperator:
        index = within(operator["opcode_index"], self.model.OperatorCodesLength(), "operator code")
        inputs, outputs, inner = (self._numbers(operator[side]) for side in ("inputs", "outputs", "intermediates"))
        builtin, given = _builtin(table_of(self.model.OperatorCodes(index))), operator.get("builtin_options")
        if builtin == DETECTION:
            return FileOperator(position, builtin, inputs, outputs, _custom_options(operator["custom_options"]), inner)
        fields = {} if given is None else {name: given[name] for name in fields_of(given.kind)}
        options = {name: self._numbers(each) if isinstance(each, np.ndarray) else each for name, each in fields.items()}
        return FileOperator(position, builtin, inputs, outputs, defaultdict(int, options), inner)

    def _tensor(self, index: int, tensor: Table) -> FileTensor:
        shape, signature = self._numbers(tensor["shape"]), self._numbers(tensor["shape_signature"])
        limits.check(len(shape), limits.RANK, f"the rank of tensor {index}")
        if min(shape, default=0) < UNKNOWN or len(signature) not in (0, len(shape)):
            raise Damaged(f"tensor {index} has shape {format_shape(shape)} and signature {list(signature[:32])}")
        extents = zip(shape, signature or shape, strict=True)
        declared = tuple(None if UNKNOWN in pair else pair[0] for pair in extents)
        shape = tuple(map(abs, shape))
        limits.check(math.prod(extent or 1 for extent in shape), limits.TENSOR_ELEMENTS, f"elements in tensor {index}")
        type, raw = TYPES.get(tensor["type"], f"type {tensor['type']}"), bytes_of(self.model, tensor["buffer"])
        quantization = tensor["quantization"] or Table("QuantizationParameters")
        return FileTensor(
            type,
            shape,
            declared,
            scales=self._numbers(quantization["scale"]),
            zero_points=self._numbers(quantization["zero_point"]),
            channel_axis=quantization["quantized_dimension"],
            is_variable=bool(tensor["is_variable"]),
            data=self._data(index, tensor, raw, shape) if raw is not None and type in NUMERIC_TYPES else None,
            name=_text(tensor["name"]),
            is_constant=raw is not None,
        )

    def _data(self, index: int, tensor: Table, raw: Array, shape: tuple[int, ...]) -> Array:
        type = TYPES[tensor["type"]]
        dtype = np.dtype(type.lower())
        if "sparsity" in tensor:
            self._densified += math.prod(shape)
            limits.check(self._densified, limits.TOTAL_ELEMENTS, "elements in all sparse tensors")
            return densified(raw.view(dtype), shape, tensor["sparsity"])
        if raw.size != math.prod(shape) * dtype.itemsize:
            raise Damaged(f"tensor {index} is {type} {format_shape(shape)}, but has {raw.size:,} bytes of data")
        data: Array = raw.view(dtype).reshape(shape)
        return data


def bytes_of(model: Any, number: int) -> Array | None:
    """What a buffer holds, if anything."""
    if not number and not model.BuffersLength():
        return None
    buffer = table_of(model.Buffers(within(number, model.BuffersLength(), "buffer")))
    if buffer["offset"] > 1:  # large models keep their weights after the flatbuffer
        return np.frombuffer(model._tab.Bytes, np.uint8, buffer["size"], buffer["offset"])
    return buffer["data"] if len(buffer["data"]) else None


def within(index: int, count: int, what: str) -> int:
    if not 0 <= index < count:
        raise Damaged(f"it refers to {what} {index}, but has only {count}")
    return index


def _builtin(code: Table) -> str:
    number = max(code["deprecated_builtin_code"], code["builtin_code"])  # a writer may fill in either
    if number == tflite.BuiltinOperator.CUSTOM:
        name = _text(code["custom_code"])[:100]
        return name if name == DETECTION else f"custom {name!r}"
    return BUILTINS.get(number, f"builtin {number}")


def _custom_options(packed: Array) -> dict[str, Any]:
    """The numbers in a custom operator's map of options."""
    if not len(packed):
        return {}
    entries = flexbuffers.GetRoot(packed.tobytes()).AsMap
    limits.check(len(entries), LONGEST_NAME, "custom options")
    values = {key.AsKey: entries[at] for at, key in enumerate(entries.Keys)}
    return {name: value.Value for name, value in values.items() if value.IsNumeric or value.IsBool}


def _text(name: bytes | None) -> str:
    return (name or b"")[:LONGEST_NAME].decode(errors="replace")
