"""The main graph of a .tflite file as plain records. Nothing else touches the file's bytes."""

import inspect
import math
import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from reference.hal import Array, format_shape, limits

IDENTIFIER = b"TFL3"
OMITTED = -1
UNKNOWN = -1
BUILTIN_CODE_SLOT = 10
NUMERIC_TYPES = ("FLOAT32", "FLOAT16", "INT64", "INT32", "INT16", "INT8", "UINT16", "UINT8", "BOOL")
# Tables may share their vectors, so a small file can hold any number of them.
LISTED_NUMBERS = 2**24


def _names(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


BUILTINS, TYPES, OPTION_TABLES = map(_names, (tflite.BuiltinOperator, tflite.TensorType, tflite.BuiltinOptions))


class Unreadable(Exception):
    """The file is no model, or has something that NNAPI cannot express."""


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


@dataclass(frozen=True)
class FileOperator:
    """An operator as the file has it. Its inputs and outputs are indices of tensors, or OMITTED."""

    position: int
    builtin: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: dict[str, Any]
    """By the schema's names. As in LiteRT, one that the file lacks is 0."""

    def __str__(self) -> str:
        return f"operator {self.position} ({self.builtin})"


@dataclass(frozen=True)
class FileGraph:
    """The main graph. It has only the tensors that are used, by their indices in the file."""

    tensors: dict[int, FileTensor]
    operators: list[FileOperator]
    inputs: dict[int, str]
    """Each input's name, by its tensor."""
    outputs: tuple[int, ...]


def unpack(content: bytes) -> FileGraph:
    """The main graph of the file that has these bytes. Raises Unreadable or LimitExceeded."""
    if content[4:8] != IDENTIFIER:
        raise Unreadable(f"not a .tflite model: it lacks the identifier {IDENTIFIER.decode()}")
    try:
        return Unpacker(content).graph()
    except (struct.error, TypeError, ValueError, OverflowError):
        # The generated readers check no offset, and fail in one of these ways on a wrong one.
        raise Unreadable(f"truncated or damaged: it refers to data outside its {len(content):,} bytes") from None


class Unpacker:
    """Reads an untrusted file through the schema's generated readers, checking its indices and sizes."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.model = tflite.Model.GetRootAs(content)
        self._listed = 0

    def graph(self) -> FileGraph:
        if not self.model.SubgraphsLength():
            raise Unreadable("it has no graph")
        main = self.model.Subgraphs(0)
        limits.check(main.OperatorsLength(), limits.OPERATIONS, "operators")
        operators = [self._operator(at, main.Operators(at)) for at in range(main.OperatorsLength())]
        inputs, outputs = self._numbers(main.InputsAsNumpy()), self._numbers(main.OutputsAsNumpy())
        used = {*inputs, *outputs}
        for operator in operators:
            used.update(set(operator.inputs) - {OMITTED}, operator.outputs)
        count = main.TensorsLength()
        tensors = {at: self._tensor(at, main.Tensors(_within(at, count, "tensor"))) for at in used}
        names = {at: (main.Tensors(at).Name() or b"")[:1000].decode(errors="replace") for at in inputs}
        return FileGraph(tensors, operators, names, outputs)

    def _numbers(self, vector: Array | int) -> tuple[Any, ...]:
        if isinstance(vector, int):  # the readers give 0 for a vector that is absent
            return ()
        self._listed += vector.size
        limits.check(self._listed, LISTED_NUMBERS, "indices, extents and scales")
        return tuple(vector.tolist())

    def _operator(self, position: int, operator: Any) -> FileOperator:
        index = _within(operator.OpcodeIndex(), self.model.OperatorCodesLength(), "operator code")
        inputs, outputs = self._numbers(operator.InputsAsNumpy()), self._numbers(operator.OutputsAsNumpy())
        builtin = _builtin(self.model.OperatorCodes(index))
        return FileOperator(position, builtin, inputs, outputs, self._options(operator))

    def _options(self, operator: Any) -> dict[str, Any]:
        """Every field of an operator's options table, found by calling each getter that the table's reader has."""
        options: dict[str, Any] = defaultdict(int)
        reader = getattr(tflite, OPTION_TABLES.get(operator.BuiltinOptionsType(), "NONE"), None)
        if reader is None or (table := operator.BuiltinOptions()) is None:
            return options
        fields = reader()
        fields.Init(table.Bytes, table.Pos)
        for name, getter in vars(reader).items():
            if inspect.isfunction(getter) and getter.__code__.co_argcount == 1:
                snake_case = re.sub(r"\B([A-Z])", r"_\1", name.removesuffix("AsNumpy")).lower()
                value = getter(fields)
                options[snake_case] = self._numbers(value) if name.endswith("AsNumpy") else value
        return options

    def _tensor(self, index: int, tensor: Any) -> FileTensor:
        shape, signature = self._numbers(tensor.ShapeAsNumpy()), self._numbers(tensor.ShapeSignatureAsNumpy())
        limits.check(len(shape), limits.RANK, f"the rank of tensor {index}")
        if min(shape, default=0) < UNKNOWN or len(signature) not in (0, len(shape)):
            raise Unreadable(f"tensor {index} has shape {format_shape(shape)} and signature {list(signature[:32])}")
        extents = zip(shape, signature or shape, strict=True)
        declared = tuple(None if UNKNOWN in pair else pair[0] for pair in extents)
        shape = tuple(map(abs, shape))
        limits.check(math.prod(extent or 1 for extent in shape), limits.TENSOR_ELEMENTS, f"elements in tensor {index}")
        type = TYPES.get(tensor.Type(), f"type {tensor.Type()}")
        quantization = tensor.Quantization()
        if tensor.Sparsity():
            type = f"sparse {type}"
        return FileTensor(
            type,
            shape,
            declared,
            scales=self._numbers(quantization.ScaleAsNumpy()) if quantization else (),
            zero_points=self._numbers(quantization.ZeroPointAsNumpy()) if quantization else (),
            channel_axis=quantization.QuantizedDimension() if quantization else 0,
            is_variable=tensor.IsVariable(),
            data=self._data(index, tensor.Buffer(), type, shape) if type in NUMERIC_TYPES else None,
        )

    def _data(self, index: int, number: int, type: str, shape: tuple[int, ...]) -> Array | None:
        if not number and not self.model.BuffersLength():
            return None
        buffer = self.model.Buffers(_within(number, self.model.BuffersLength(), "buffer"))
        if buffer.Offset() > 1:  # large models keep their weights after the flatbuffer
            raw = np.frombuffer(self.content, np.uint8, buffer.Size(), buffer.Offset())
        elif buffer.DataLength():
            raw = buffer.DataAsNumpy()
        else:
            return None
        dtype = np.dtype(type.lower())
        if raw.size != math.prod(shape) * dtype.itemsize:
            raise Unreadable(f"tensor {index} is {type} {format_shape(shape)}, but has {raw.size:,} bytes of data")
        data: Array = raw.view(dtype).reshape(shape)
        return data


def _within(index: int, count: int, what: str) -> int:
    if not 0 <= index < count:
        raise Unreadable(f"it refers to {what} {index}, but has only {count}")
    return index


def _builtin(code: Any) -> str:
    # A writer may fill in either field. The package's own BuiltinCode() overlooks a small code in the newer one.
    number = max(code.DeprecatedBuiltinCode(), code._tab.GetSlot(BUILTIN_CODE_SLOT, 0, Int32Flags))
    if number == tflite.BuiltinOperator.CUSTOM:
        return f"custom {(code.CustomCode() or b'')[:100].decode(errors='replace')!r}"
    return BUILTINS.get(number, f"builtin {number}")
