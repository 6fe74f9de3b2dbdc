"""A HAL model, with unknown and empty kept apart: None is unknown, and 0 is an empty axis."""

from collections.abc import Collection, Iterator, Sequence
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
    """Whether the rank and every extent are known."""
    return shape is not None and None not in shape


def declarable(shape: Shape) -> Shape:
    """The most that a model can say of an actual shape: it cannot declare an empty axis, only leave it unknown."""
    if shape is None:
        return None
    return tuple(extent or None for extent in shape)


def hidden(shape: Shape, axes: Collection[int] | None = None) -> Shape:
    """The shape with the extents of these axes unknown, or of all its axes."""
    if shape is None:
        return None
    return tuple(None if axes is None or axis in axes else extent for axis, extent in enumerate(shape))


def format_shape(shape: Shape) -> str:
    """A shape for a message: `[2,?]` has an unknown extent, and `[...]` an unknown rank."""
    if shape is None:
        return "[...]"
    return "[" + ",".join("?" if extent is None else str(extent) for extent in shape) + "]"


def _may_be_equal(a: Extent, b: Extent) -> bool:
    return a is None or b is None or a == b


class Record(msgspec.Struct, frozen=True, eq=False):
    """Immutable, and compared by identity because it may hold arrays."""

    def replace(self, **changes: Any) -> Self:
        """A copy with other values in some fields."""
        return msgspec.structs.replace(self, **changes)


class ChannelQuantization(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One scale for each place along an axis."""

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
        """The scale and the zero point."""
        return self.scale, self.zero_point

    def admits(self, shape: Shape) -> bool:
        """Whether a shape contradicts nothing that is known of this operand's."""
        if shape is None or self.shape is None or shape == self.shape:
            return True
        return len(shape) == len(self.shape) and all(map(_may_be_equal, shape, self.shape))

    def holding(self, data: Array) -> Self:
        """A copy that has these values, and their shape."""
        return msgspec.structs.replace(self, shape=data.shape, data=data)


class Operation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An operator's name, and the indices of its operands in the HAL's order."""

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
        """The main graph, and then each subgraph."""
        yield self
        yield from self.referenced

    def with_operands(self, changed: dict[int, Operand]) -> "Model":
        """The same model with other operands at some indices."""
        operands = list(self.operands)
        for index, operand in changed.items():
            operands[index] = operand
        return self.replace(operands=tuple(operands))

    def declaring(self, shapes: dict[int, Shape]) -> "Model":
        """The same model with other declared shapes on some operands."""
        changed = {index: self.operands[index].replace(shape=shape) for index, shape in shapes.items()}
        return self.with_operands(changed)
