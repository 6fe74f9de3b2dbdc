"""Layers that rearrange their input."""

import math
from typing import ClassVar

from conformance.converter.dims import (
    Dims,
    agreed,
    exactly,
    from_layout,
    product,
    quotient,
    to_layout,
    total,
    with_extent,
)
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, InvalidModel, Shape, format_shape


class Rearrangement(Layer, frozen=True):
    """The base of the layers that only move elements, and so keep their type and quantization."""

    keeps_encoding: ClassVar[bool] = True


class Reshape(Rearrangement, frozen=True):
    """One extent may be -1, for whatever is left."""

    takes_any_rank: ClassVar[bool] = True
    shape: tuple[int, ...]

    def infer(self, input: Shape) -> Dims:
        elements = None if input is None else product(*input)
        if self.shape.count(-1) > 1 or 0 in self.shape:
            detail = f"the new shape is {list(self.shape)}, but it may have no 0 and at most one -1"
            raise InvalidModel(Constraint.OUTPUT_SIZE, detail)
        stated = math.prod(extent for extent in self.shape if extent != -1)
        if -1 not in self.shape:
            what = "the numbers of elements in the input and in the new shape"
            agreed(what, elements, stated, constraint=Constraint.OUTPUT_SIZE)
            return self.shape
        rest = quotient(elements, stated, "the input's {} elements do not divide by the {} that the new shape states")
        return with_extent(self.shape, self.shape.index(-1), rest)


class ExpandDims(Rearrangement, frozen=True):
    """A reshape that inserts `count` axes of extent 1."""

    axis: int
    count: int = 1

    def infer(self, input: Dims) -> Dims:
        ones = (1,) * self.count
        return *input[: self.axis], *ones, *input[self.axis :]


class Squeeze(Rearrangement, frozen=True):
    """A reshape that removes axes of extent 1: those named, or all."""

    axes: tuple[int, ...] | None = None

    def infer(self, input: Dims) -> Shape:
        if self.axes is None:
            kept = tuple(extent for extent in input if extent != 1) or (1,)
            # An unknown extent may be 1 and go too, unless it is the last one left.
            return None if None in kept and len(kept) > 1 else kept
        for axis in self.axes:
            exactly(input[axis], 1, f"the extent of the squeezed axis {axis}", Constraint.UNIT_AXIS)
        return tuple(extent for axis, extent in enumerate(input) if axis not in self.axes) or (1,)


class Transpose(Rearrangement, frozen=True):
    """Output axis i is input axis permutation[i]."""

    permutation: tuple[int, ...]

    def infer(self, input: Dims) -> Dims:
        if sorted(self.permutation) != list(range(len(input))):
            detail = f"{list(self.permutation)} is not a permutation of the axes of {format_shape(input)}"
            raise InvalidModel(Constraint.PERMUTATION, detail)
        return tuple(input[axis] for axis in self.permutation)


class Reverse(Rearrangement, frozen=True):
    axis: int

    def infer(self, input: Dims) -> Dims:
        return input


class ChannelShuffle(Rearrangement, frozen=True):
    """Interleaves `groups` equal groups of channels."""

    axis: int
    groups: int

    def infer(self, input: Dims) -> Dims:
        quotient(input[self.axis], self.groups, "{} channels do not divide into {} groups")
        return input


class DepthToSpace(Rearrangement, frozen=True):
    """Spreads each pixel's channels over a square of `block` by `block` pixels."""

    block: int
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, height, width, channels = from_layout(input, self.nchw)
        depth = quotient(channels, self.block**2, "{} channels do not divide among the {} cells of a block")
        return to_layout((batches, product(height, self.block), product(width, self.block), depth), self.nchw)


class SpaceToDepth(Rearrangement, frozen=True):
    """Gathers each square of `block` by `block` pixels into the channels of one."""

    block: int
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        blocks = (quotient(extent, self.block, "{} rows or columns do not divide into blocks of {}") for extent in size)
        return to_layout((batches, *blocks, product(channels, self.block**2)), self.nchw)


class SpaceToBatch(Rearrangement, frozen=True):
    """Pads an image, and makes a batch of each position within a block."""

    block: tuple[int, int]
    paddings: tuple[tuple[int, int], ...]
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        blocks = (
            quotient(total(extent, *padding), block, "{} padded rows or columns do not divide into blocks of {}")
            for extent, padding, block in zip(size, self.paddings, self.block, strict=True)
        )
        return to_layout((product(batches, *self.block), *blocks, channels), self.nchw)


class BatchToSpace(Rearrangement, frozen=True):
    """Interleaves batches into blocks of pixels: the inverse of SpaceToBatch, without cropping."""

    block: tuple[int, int]
    nchw: bool = False

    def infer(self, input: Dims) -> Dims:
        batches, *size, channels = from_layout(input, self.nchw)
        images = quotient(batches, math.prod(self.block), "{} batches do not divide among the {} cells of a block")
        return to_layout((images, *map(product, size, self.block), channels), self.nchw)


class Rank(Layer, frozen=True):
    """Gives its input's number of dimensions, as a scalar."""

    takes_any_rank: ClassVar[bool] = True

    def infer(self, input: Shape) -> Dims:
        return ()
