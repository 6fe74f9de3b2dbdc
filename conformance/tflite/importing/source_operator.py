"""What an importer works with: one operator of the file, and the means to add HAL operations for it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.tflite.importing.flatbuffer import FileTensor, Unreadable
from conformance.tflite.importing.hal_builder import HalBuilder
from reference.encoding import decode
from reference.hal import (
    Array,
    Constraint,
    InvalidModel,
    Lifetime,
    Model,
    Operand,
    OperandType,
    format_shape,
    limits,
)

FLOAT = Operand(OperandType.TENSOR_FLOAT32)
CHANGES_OF_TYPE = ("CAST", "QUANTIZE", "DEQUANTIZE")
FLOATS_MAY_HELP = (Constraint.OPERAND_TYPE, Constraint.QUANTIZATION, Constraint.EXCLUSIVE_OPTIONS)


@dataclass
class SourceOperator:
    """One operator of the file, with its tensors as HAL operands.

    A `number` is the position of one of its inputs. A method raises Unreadable if the file lacks what is asked for.
    """

    builtin: str
    options: dict[str, Any]
    inputs: list[Operand | None]
    outputs: list[Operand]
    """As the file declares them."""
    intermediates: list[FileTensor]
    graph: HalBuilder
    subgraph: Callable[[int, Sequence[Operand]], tuple[int, Model, list[bool]]]
    """Reads a subgraph for these arguments. Gives its place among the referenced ones, it, and its scalar outputs."""

    def optional(self, number: int) -> Operand | None:
        """An input, or None if it is omitted."""
        return self.inputs[number] if number < len(self.inputs) else None

    def input(self, number: int = 0) -> Operand:
        if (operand := self.optional(number)) is None:
            raise Unreadable(f"it lacks input {number}")
        return operand

    def all_inputs(self) -> list[Operand]:
        """Every input, of which there must be at least one."""
        return [self.input(number) for number in range(max(1, len(self.inputs)))]

    def is_scalar(self, number: int) -> bool:
        """Whether an input has rank 0 in the file. Its operand has shape [1] all the same."""
        return self.optional(number) in self.graph.scalars

    def scalar_if(self, condition: object, result: Operand) -> Operand:
        """The result, noted as having rank 0 in the file if the condition holds."""
        if condition:
            self.graph.scalars.add(result)
        return result

    def shape(self, number: int = 0, rank: int | None = None) -> tuple[int | None, ...]:
        """An input's shape, whose rank must be known, and be `rank` if that is given."""
        shape = self.input(number).shape
        if shape is None or rank not in (None, len(shape)):
            wanted = f"rank {rank}" if rank else "a known rank"
            raise Unreadable(f"input {number} is {format_shape(shape)}, but must have {wanted}")
        return shape

    def extent(self, number: int, axis: int, rank: int | None = None) -> int:
        """One extent of an input, which must be known."""
        if not (extent := self.shape(number, rank)[axis]):
            raise Unreadable(f"axis {axis} of input {number} must have a fixed extent")
        return extent

    def values(self, number: int) -> Array:
        """The data of an input, which must be a constant."""
        if (data := self.input(number).data) is None:
            raise Unreadable(f"input {number} must be a constant, and is only known when the model runs")
        return data

    def integers(self, number: int, count: int | None = None) -> list[int]:
        """A short constant input, such as a shape or a list of axes, as a flat list of `count` integers."""
        values = self.values(number)
        is_short_list = values.dtype.kind in "iu" and values.size <= 2 * limits.RANK
        if not is_short_list or count not in (None, values.size):
            actual = f"{values.dtype} {format_shape(values.shape)}"
            raise Unreadable(f"input {number} is {actual}, but must hold {count or 'a few'} integers")
        return [int(value) for value in values.flat]

    def integer(self, number: int) -> int:
        return self.integers(number, count=1)[0]

    def axis(self, axis: int, number: int = 0) -> int:
        """An axis of an input, counted from the front if the rank is known, since every HAL version takes that."""
        shape = self.input(number).shape
        return axis + len(shape) if shape and -len(shape) <= axis < 0 else axis

    @property
    def activation(self) -> int:
        """The fused activation's code, which is the same in TFLite and in the HAL."""
        return int(self.options["fused_activation_function"])

    def add(self, operator: str, like: Operand | None = None, /, **arguments: Any) -> Operand:
        """Add an operation whose result has the type and quantization of `like`, or else of the operator's output."""
        return self.add_several(operator, [like or self.outputs[0]], **arguments)[0]

    def add_several(self, operator: str, likes: Sequence[Operand], **arguments: Any) -> list[Operand]:
        """Add an operation with a result for each of `likes`, whose type and quantization it takes.

        Where the HAL lacks the quantized operator, or forbids these scales, it is computed in floats.
        """
        try:
            with self.graph.all_or_nothing():
                return self.graph.append(operator, likes, arguments)
        except InvalidModel as error:
            is_quantized = any(like.type.is_quantized for like in likes)
            if is_quantized and operator not in CHANGES_OF_TYPE and error.constraint in FLOATS_MAY_HELP:
                with contextlib.suppress(InvalidModel):
                    return self._add_in_floats(operator, likes, arguments)
            raise error if operator == self.builtin else error.within(f"as NNAPI's {operator}") from None

    def _add_in_floats(self, operator: str, likes: Sequence[Operand], arguments: dict[str, Any]) -> list[Operand]:
        def real(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(real, value))
            return self.real(value) if isinstance(value, Operand) else value

        reals = {name: real(value) for name, value in arguments.items()}
        results = self.graph.append(operator, [real_like(like) for like in likes], reals)
        return [self.stored(result, like) for result, like in zip(results, likes, strict=True)]

    def real(self, operand: Operand) -> Operand:
        """The operand in floats if it is quantized: a constant is decoded here, and anything else by a DEQUANTIZE."""
        if not operand.type.is_quantized:
            return operand
        if operand.data is not None:
            return self.constant(decode(operand), FLOAT)
        return self.add("DEQUANTIZE", FLOAT, input=operand)

    def float_weights(self, operand: Operand) -> Operand:
        """The quantized weights of a float layer, in floats. LiteRT reads them as signed and without a zero point."""
        if operand.type is OperandType.TENSOR_QUANT8_ASYMM:
            if operand.data is None:
                raise Unreadable("a float layer's UINT8 weights must be constant")
            operand = operand.replace(type=OperandType.TENSOR_QUANT8_ASYMM_SIGNED, data=operand.data.view(np.int8))
        return self.real(operand.replace(zero_point=0) if operand.data is not None else operand)

    def relabelled(self, operand: Operand, like: Operand) -> Operand:
        """The same stored integers, with the scale and the zero point of `like`."""
        if operand.type is not like.type or not like.type.is_quantized or operand.quantization == like.quantization:
            return operand
        if operand.data is not None:
            result = operand.replace(scale=like.scale, zero_point=like.zero_point)
        else:
            scaled = self.add("MUL", FLOAT, a=self.real(operand), b=self.constant([like.scale / operand.scale], FLOAT))
            shift = self.constant([(operand.zero_point - like.zero_point) * like.scale], FLOAT)
            result = self.stored(self.add("ADD", FLOAT, a=scaled, b=shift), like)
        return self.scalar_if(operand in self.graph.scalars, result)

    def stored(self, operand: Operand, like: Operand) -> Operand:
        """The inverse of `real`: a float operand, through a QUANTIZE if `like` is quantized."""
        return self.add("QUANTIZE", like, input=operand) if like.type.is_quantized else operand

    def constant(self, values: Any, like: Operand) -> Operand:
        """A constant that stores these values, in the type and quantization of `like`."""
        self.graph.count(np.size(values))
        with np.errstate(all="ignore"):
            return like.replace(lifetime=Lifetime.CONSTANT).holding(np.asarray(values).astype(like.type.dtype))

    def reshaped(self, operand: Operand, shape: Sequence[int | None]) -> Operand:
        """The operand in this shape, of which one extent may be unknown."""
        if list(shape).count(None) > 1:
            raise Unreadable(f"NNAPI cannot reshape to {format_shape(tuple(shape))}, with several unknown extents")
        return self.add("RESHAPE", operand, input=operand, shape=[extent or -1 for extent in shape])

    def activated(self, operand: Operand) -> Operand:
        """The operand after the fused activation, for the operators that have one in TFLite and not in the HAL."""
        if self.activation not in range(5):
            raise Unreadable(f"NNAPI has no activation {self.activation}")
        operator = ("", "RELU", "RELU1", "RELU6", "TANH")[self.activation]
        return self.add(operator, input=operand) if operator else operand


def real_like(operand: Operand) -> Operand:
    """The encoding in which an operand's real values are computed: float32 if it is quantized, or else its own."""
    return FLOAT if operand.type.is_quantized else operand


def known_shape(operand: Operand) -> tuple[int | None, ...]:
    """An operand's shape, whose rank must be known."""
    if operand.shape is None:
        raise Unreadable("the rank of an input is only known when the model runs")
    return operand.shape
