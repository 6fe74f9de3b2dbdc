"""Layers that rearrange their input."""

import math
from typing import ClassVar

from conformance.converter.dims import (
    Dims,
    agreed,
    from_layout,
    product,
    quotient,
    to_layout,
    total,
    with_extent,
)
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, Shape, format_shape, require


class Rearrangement(Layer, frozen=True):
    keeps_encoding: ClassVar[bool] = True


class Reshape(Rearrangement, frozen=True):
    """One extent may be -1, for whatever is left."""

    takes_any_rank: ClassVar[bool] = True
    shape: tuple[int, ...]

    def infer(self, input: Shape) -> Dims:
        elements = None if input is None else product(*input)
        what = f"the elements of {format_shape(input)} and of {list(self.shape)}"
        require(self.shape.count(-1) < 2 and all(self.shape), Constraint.OUTPUT_SIZE, f"{what} are not determined")
        if -1 not in self.shape:
            agreed(what, elements, math.prod(self.shape), constraint=Constraint.OUTPUT_SIZE)
            return self.shape
        return with_extent(self.shape, self.shape.index(-1), quotient(elements, -math.prod(self.shape), what))


class ExpandDims(Rearrangement, frozen=True):
    """A reshape that inserts `count` axes of extent 1."""

    axis: int
    count: int = 1

    def infer(self, input: Dims) -> Dims:
        return *input[: self.axis], *[1] * self.count, *input[self.axis :]


class Squeeze(Rearrangement, frozen=True):
    """A reshape that removes axes of extent 1: those named, or all."""

    axes: tuple[int, ...] | None = None

    def infer(self, input: Dims) -> Shape:
        if self.axes is None:
            kept = tuple(extent for extent in input if extent != 1) or (1,)
            # An unknown extent may be 1 and go too, unless it is the last one left.
            return None if None in kept and len(kept) > 1 else kept
        for axis in self.axes:
            agreed(f"axis {axis} and 1", input[axis], 1, constraint=Constraint.UNIT_AXIS)
        return tuple(extent for axis, extent in enumerate(input) if axis not in self.axes) or (1,)


class Transpose(Rearrangement, frozen=True):
    """Output axis i is input axis permutation[i]."""

    permutation: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        is_complete = len(self.permutation) == len(input) and set(self.permutation) == set(range(len(input)))
        require(is_complete, Constraint.PERMUTATION, f"{list(self.permutation)} does not permute {format_shape(input)}")
        return tuple(input[axis] for axis in self.permutation)


class Reverse(Rearrangement, frozen=True):
    axis: int

    def infer(self, input: Dims) -> Dims:
        return input


class ChannelShuffle(Rearrangement, frozen=True):
    axis: int
    groups: int

    def infer(self, input: Dims) -> Dims:
        quotient(input[self.axis], self.groups, "channels into groups")
        return input


class DepthToSpace(Rearrangement, frozen=True):
    block: int
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        depth = quotient(channels, self.block**2, "channels into blocks")
        return to_layout((batches, product(height, self.block), product(width, self.block), depth), self.nchw)


class SpaceToDepth(Rearrangement, frozen=True):
    block: int
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        blocks = (quotient(extent, self.block, "an image into blocks") for extent in size)
        return to_layout((batches, *blocks, product(channels, self.block**2)), self.nchw)


class SpaceToBatch(Rearrangement, frozen=True):
    block: tuple[int, int]
    paddings: tuple[tuple[int, int], ...]
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        blocks = (
            quotient(total(extent, *padding), block, "a padded image into blocks")
            for extent, padding, block in zip(size, self.paddings, self.block, strict=True)
        )
        return to_layout((product(batches, *self.block), *blocks, channels), self.nchw)


class BatchToSpace(Rearrangement, frozen=True):
    block: tuple[int, int]
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        images = quotient(batches, math.prod(self.block), "batches into blocks")
        return to_layout((images, *map(product, size, self.block), channels), self.nchw)


class Rank(Layer, frozen=True):
    takes_any_rank: ClassVar[bool] = True

    def infer(self, input: Shape) -> Dims:
        return ()
