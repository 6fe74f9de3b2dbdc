"""Layers that move elements without computing on them."""

from collections.abc import Iterable

import numpy as np

from conformance.converter import Unsupported
from conformance.converter.layers.dense import Flatten
from conformance.converter.layers.joining import Concat, Fill, Split, Stack
from conformance.converter.layers.lookup import Gather
from conformance.converter.layers.padding import Pad
from conformance.converter.layers.reshaping import (
    BatchToSpace,
    DepthToSpace,
    ExpandDims,
    Rank,
    Reshape,
    SpaceToBatch,
    SpaceToDepth,
    Squeeze,
    Transpose,
)
from conformance.converter.layers.slicing import Slice, StridedSlice
from conformance.targets.armnn.layers.registry import translates
from conformance.targets.armnn.network import NodeBuilder, Slot
from conformance.targets.armnn.worker import shape_text
from reference.hal import Lifetime, Operand, OperandType, is_complete


@translates(Reshape, ExpandDims, Squeeze)
def reshape(layer: Reshape | ExpandDims | Squeeze, builder: NodeBuilder) -> list[Slot]:
    """Arm NN's Reshape takes its whole output shape as an attribute."""
    return builder.finish("Reshape", builder.input(), shape=shape_text(layer.infer(builder.input().shape)))


@translates(Flatten)
def flatten(layer: Flatten, builder: NodeBuilder) -> list[Slot]:
    input = builder.input()
    filter = builder.constant(1)
    assert filter.shape
    rows = layer.infer(input.shape, filter.shape)
    return [input] if rows == input.shape else builder.finish("Reshape", input, shape=rows)


@translates(Transpose)
def transpose(layer: Transpose, builder: NodeBuilder) -> list[Slot]:
    return builder.finish("Transpose", builder.input(), permutation=layer.permutation)


@translates(DepthToSpace, SpaceToDepth)
def move_blocks(layer: DepthToSpace | SpaceToDepth, builder: NodeBuilder) -> list[Slot]:
    return builder.finish(type(layer).__name__, builder.input(), block=layer.block, nchw=layer.nchw)


@translates(SpaceToBatch)
def space_to_batch(layer: SpaceToBatch, builder: NodeBuilder) -> list[Slot]:
    return builder.finish(
        "SpaceToBatchNd", builder.input(), block=layer.block, paddings=layer.paddings, nchw=layer.nchw
    )


@translates(BatchToSpace)
def batch_to_space(layer: BatchToSpace, builder: NodeBuilder) -> list[Slot]:
    return builder.finish("BatchToSpaceNd", builder.input(), block=layer.block, nchw=layer.nchw)


@translates(Rank)
def rank(layer: Rank, builder: NodeBuilder) -> list[Slot]:
    return builder.finish("Rank", builder.input())


@translates(Concat)
def concat(layer: Concat, builder: NodeBuilder) -> list[Slot]:
    if len(builder.node.inputs) < 2:
        raise Unsupported("Arm NN cannot concatenate fewer than two tensors")
    return builder.finish("Concat", *builder.inputs(), axis=layer.axis)


@translates(Stack)
def stack(layer: Stack, builder: NodeBuilder) -> list[Slot]:
    return builder.finish("Stack", *builder.inputs(), axis=layer.axis)


@translates(Split)
def split(layer: Split, builder: NodeBuilder) -> list[Slot]:
    layer.infer(builder.input().shape)  # the views are ours to cut, so it is we who refuse uneven ones
    return builder.finish("Splitter", builder.input(), axis=layer.axis, count=layer.count)


@translates(Gather)
def gather(layer: Gather, builder: NodeBuilder) -> list[Slot]:
    return builder.finish("Gather", *builder.inputs(), axis=layer.axis)


@translates(Fill)
def fill(layer: Fill, builder: NodeBuilder) -> list[Slot]:
    if not is_complete(builder.outputs[0].shape):
        raise Unsupported("Arm NN does not infer the shape of a Fill")
    extents = np.array(layer.shape, np.int32)
    shape = builder.network.source(Operand(OperandType.TENSOR_INT32, extents.shape, Lifetime.CONSTANT, data=extents))
    return builder.finish("Fill", shape, value=_scalar(builder, 0))


@translates(Pad)
def pad(layer: Pad, builder: NodeBuilder) -> list[Slot]:
    value = _scalar(builder, 1) if len(builder.node.inputs) > 1 else builder.tensor(0).zero_point
    return builder.finish("Pad", builder.input(), paddings=layer.paddings, value=value)


@translates(Slice)
def slice_(layer: Slice, builder: NodeBuilder) -> list[Slot]:
    axes = zip(builder.input().shape, layer.begin, layer.size, strict=True)
    sizes = [extent - begin if size == -1 else size for extent, begin, size in axes]
    if min(sizes) < 0:
        layer.infer(builder.input().shape)  # refuses what an unsigned size cannot hold
    return builder.finish("Slice", builder.input(), begin=layer.begin, size=sizes)


@translates(StridedSlice)
def strided_slice(layer: StridedSlice, builder: NodeBuilder) -> list[Slot]:
    ranges = layer.ranges
    return builder.finish(
        "StridedSlice",
        builder.input(),
        begin=[axis.begin or 0 for axis in ranges],
        end=[axis.end or 0 for axis in ranges],
        strides=[axis.stride for axis in ranges],
        begin_mask=_mask(axis.begin is None for axis in ranges),
        end_mask=_mask(axis.end is None for axis in ranges),
        shrink_mask=_mask(axis.shrinks for axis in ranges),
    )


def _mask(bits: Iterable[bool]) -> int:
    return sum(bit << at for at, bit in enumerate(bits))


def _scalar(builder: NodeBuilder, at: int) -> float:
    return float(np.asarray(builder.constant(at).data).item())
