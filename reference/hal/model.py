"""A HAL model, with unknown and empty kept apart: None is unknown, and 0 is an empty axis."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Self, TypeAlias, TypeGuard

import msgspec
from numpy.typing import NDArray

from reference.hal.enums import Lifetime, OperandType

Array: TypeAlias = NDArray[Any]
Extent: TypeAlias = int | None
Shape: TypeAlias = tuple[Extent, ...] | None
Inputs: TypeAlias = Sequence[Array | None]
"""One array of stored values per model input; None omits an optional one."""


def is_complete(shape: Shape) -> TypeGuard[tuple[int, ...]]:
    return shape is not None and None not in shape


def format_shape(shape: Shape) -> str:
    if shape is None:
        return "[...]"
    return "[" + ",".join("?" if extent is None else str(extent) for extent in shape) + "]"


def _may_be_equal(a: Extent, b: Extent) -> bool:
    return a is None or b is None or a == b


class Record(msgspec.Struct, frozen=True, eq=False):
    """Immutable, and compared by identity because it may hold arrays."""

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class ChannelQuantization(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    axis: int
    scales: tuple[float, ...]


class Operand(Record, frozen=True):
    """A tensor or a scalar. While a model runs, copies of its operands carry the actual shapes and values."""

    type: OperandType
    shape: Shape = None
    lifetime: Lifetime = Lifetime.TEMPORARY_VARIABLE
    scale: float = 0.0
    zero_point: int = 0
    channel_quant: ChannelQuantization | None = None
    data: Array | None = None

    @property
    def quantization(self) -> tuple[float, int]:
        return self.scale, self.zero_point

    def admits(self, shape: Shape) -> bool:
        """Whether a shape contradicts nothing that is known of this operand's."""
        if shape is None or self.shape is None or shape == self.shape:
            return True
        return len(shape) == len(self.shape) and all(map(_may_be_equal, shape, self.shape))

    def holding(self, data: Array) -> Self:
        return msgspec.structs.replace(self, shape=data.shape, data=data)


class Operation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    type: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


class Model(Record, frozen=True):
    """A graph of operations in execution order. Only the main graph has `relaxed` and `referenced`."""

    operands: tuple[Operand, ...]
    operations: tuple[Operation, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    relaxed: bool = False
    referenced: "tuple[Model, ...]" = ()

    def graphs(self) -> "Iterator[Model]":
        yield self
        yield from self.referenced

    def with_operands(self, changed: dict[int, Operand]) -> "Model":
        return self.replace(operands=tuple(map(changed.get, itertools.count(), self.operands)))

    def declaring(self, shapes: dict[int, Shape]) -> "Model":
        """The same model with other declared shapes on some operands."""
        return self.with_operands({at: self.operands[at].replace(shape=shape) for at, shape in shapes.items()})
