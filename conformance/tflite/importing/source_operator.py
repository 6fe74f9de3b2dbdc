"""What an importer works with: one operator of the file, and the HAL model that it adds operations to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from conformance.tflite.importing.flatbuffer import FileTensor, Unreadable
from reference.encoding import decode
from reference.hal import (
    SIGNATURES,
    Array,
    Builder,
    Call,
    Constraint,
    InvalidModel,
    Lifetime,
    Operand,
    OperandType,
    Ref,
    Shape,
    format_shape,
    limits,
)
from reference.hal.call import match

FLOAT = Operand(OperandType.TENSOR_FLOAT32)
CHANGES_OF_TYPE = ("CAST", "QUANTIZE", "DEQUANTIZE")
FLOATS_MAY_HELP = (Constraint.OPERAND_TYPE, Constraint.QUANTIZATION, Constraint.EXCLUSIVE_OPTIONS)


class HalBuilder(Builder):
    """A builder that knows an operand by its identity, and checks each operation as it is added."""

    def __init__(self) -> None:
        super().__init__()
        self.refs: dict[Operand, Ref] = {}
        self._elements = 0

    def place(self, value: Any) -> Any:
        """An argument with its operands replaced by their places in the model."""
        if isinstance(value, list):
            return [self.place(each) for each in value]
        if isinstance(value, Operand) and value not in self.refs:
            self.refs[value] = self.operand(value)
        return self.refs[value] if isinstance(value, Operand) else value

    def declare(self, result: Operand, shape: Shape) -> Operand:
        ref, declared = self.refs[result], result.replace(shape=shape)
        self.operands[ref.index], self.refs[declared] = declared, ref
        return declared

    def count(self, elements: int) -> None:
        """Many tensors can share one buffer, so the file's size does not bound that of its constants."""
        self._elements += elements
        limits.check(self._elements, limits.TOTAL_ELEMENTS, "elements in all constants")

    def append(self, operator: str, likes: Sequence[Operand], arguments: dict[str, Any]) -> list[Operand]:
        """Raises InvalidModel, and then adds no operation."""
        placed = {name: self.place(value) for name, value in arguments.items()}
        results = [like.replace(shape=None, lifetime=Lifetime.TEMPORARY_VARIABLE, data=None) for like in likes]
        operands = len(self.operands)
        try:
            refs = self.add(operator, results, **placed)
        except (ValueError, OverflowError) as error:
            raise Unreadable(str(error)) from None
        try:
            Call(match(0, self.operations[-1], SIGNATURES[operator], self.operands), self.operands)
        except InvalidModel:
            del self.operands[operands:], self.operations[-1]
            raise
        self.refs.update(zip(results, refs, strict=True))
        return results


@dataclass
class SourceOperator:
    builtin: str
    options: dict[str, Any]
    inputs: list[Operand | None]
    outputs: list[Operand]
    """As the file declares them."""
    file_inputs: list[FileTensor | None]
    graph: HalBuilder

    def optional(self, number: int) -> Operand | None:
        return self.inputs[number] if number < len(self.inputs) else None

    def input(self, number: int = 0) -> Operand:
        if (operand := self.optional(number)) is None:
            raise Unreadable(f"it lacks input {number}")
        return operand

    def all_inputs(self) -> list[Operand]:
        return [self.input(number) for number in range(max(1, len(self.inputs)))]

    def is_scalar(self, number: int) -> bool:
        tensor = self.file_inputs[number]
        return tensor is not None and not tensor.shape

    def shape(self, number: int = 0, rank: int | None = None) -> tuple[int | None, ...]:
        shape = self.input(number).shape
        if shape is None or rank not in (None, len(shape)):
            raise Unreadable(f"input {number} is {format_shape(shape)}, and must have rank {rank or 'declared'}")
        return shape

    def extent(self, number: int, axis: int, rank: int | None = None) -> int:
        if not (extent := self.shape(number, rank)[axis]):
            raise Unreadable(f"axis {axis} of input {number} must have a fixed extent")
        return extent

    def values(self, number: int) -> Array:
        if (data := self.input(number).data) is None:
            raise Unreadable(f"input {number} steers it, and is read only as a constant")
        return data

    def integers(self, number: int, count: int | None = None) -> list[int]:
        values = self.values(number)
        if values.dtype.kind not in "iu" or values.size > 2 * limits.RANK or count not in (None, values.size):
            raise Unreadable(
                f"input {number} is {values.dtype} {format_shape(values.shape)}, not {count or 'a few'} integers"
            )
        return [int(value) for value in values.flat]

    def integer(self, number: int) -> int:
        return self.integers(number, count=1)[0]

    def axis(self, axis: int, number: int = 0) -> int:
        """Counted from the front where the rank is known, which every HAL version takes."""
        shape = self.input(number).shape
        return axis + len(shape) if shape and -len(shape) <= axis < 0 else axis

    @property
    def activation(self) -> int:
        """TFLite and the HAL number them alike."""
        return int(self.options["fused_activation_function"])

    def add(self, operator: str, like: Operand | None = None, /, **arguments: Any) -> Operand:
        """Add an operation whose result has the type and quantization of `like`, or else of the operator's output."""
        return self.add_several(operator, [like or self.outputs[0]], **arguments)[0]

    def add_several(self, operator: str, likes: Sequence[Operand], **arguments: Any) -> list[Operand]:
        """Where the HAL lacks the quantized operator, or forbids these scales, it is computed in floats."""
        try:
            return self.graph.append(operator, likes, arguments)
        except InvalidModel as error:
            is_quantized = any(like.type.is_quantized for like in likes)
            if not is_quantized or operator in CHANGES_OF_TYPE or error.constraint not in FLOATS_MAY_HELP:
                raise
            try:
                return self._add_in_floats(operator, likes, arguments)
            except InvalidModel:
                raise error from None

    def _add_in_floats(self, operator: str, likes: Sequence[Operand], arguments: dict[str, Any]) -> list[Operand]:
        reals = {name: self.real(value) if isinstance(value, Operand) else value for name, value in arguments.items()}
        results = self.graph.append(operator, [real_like(like) for like in likes], reals)
        return [self.stored(result, like) for result, like in zip(results, likes, strict=True)]

    def real(self, operand: Operand) -> Operand:
        if not operand.type.is_quantized:
            return operand
        if operand.data is not None:
            return self.constant(decode(operand), FLOAT)
        return self.add("DEQUANTIZE", FLOAT, input=operand)

    def stored(self, operand: Operand, like: Operand) -> Operand:
        return self.add("QUANTIZE", like, input=operand) if like.type.is_quantized else operand

    def constant(self, values: Any, like: Operand) -> Operand:
        self.graph.count(np.size(values))
        with np.errstate(all="ignore"):
            return like.replace(lifetime=Lifetime.CONSTANT).holding(np.asarray(values).astype(like.type.dtype))

    def reshaped(self, operand: Operand, number: int = 0) -> Operand:
        """The operand in the shape that the file declares for an output."""
        shape = self.outputs[number].shape or (1,)
        return self.add("RESHAPE", operand, input=operand, shape=[extent or -1 for extent in shape])

    def activated(self, operand: Operand) -> Operand:
        """For the operators that fuse an activation in TFLite and not in the HAL."""
        if self.activation not in range(5):
            raise Unreadable(f"NNAPI has no activation {self.activation}")
        operator = ("", "RELU", "RELU1", "RELU6", "TANH")[self.activation]
        return self.add(operator, input=operand) if operator else operand


def real_like(operand: Operand) -> Operand:
    return FLOAT if operand.type.is_quantized else operand


Importer: TypeAlias = Callable[[SourceOperator], Operand | Sequence[Operand]]
"""Adds the operations that stand for one operator, and gives its results."""

IMPORTERS: dict[str, Importer] = {}

HAL_NAMES = {
    "ARG_MAX": "ARGMAX",
    "ARG_MIN": "ARGMIN",
    "RELU_N1_TO_1": "RELU1",
    "SELECT_V2": "SELECT",
    "SUM": "REDUCE_SUM",
}


def hal_name(node: SourceOperator) -> str:
    return HAL_NAMES.get(node.builtin, node.builtin)


def importer(builtins: str) -> Callable[[Importer], Importer]:
    def register(function: Importer) -> Importer:
        IMPORTERS.update(dict.fromkeys(builtins.split(), function))
        return function

    return register
