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
from conformance.targets.armnn.network import Site, Slot
from conformance.targets.armnn.worker import shape_text
from reference.hal import Lifetime, Operand, OperandType, is_complete


@translates(Reshape, ExpandDims, Squeeze)
def reshape(layer: Reshape | ExpandDims | Squeeze, site: Site) -> list[Slot]:
    """Arm NN's Reshape takes its whole output shape as an attribute."""
    return site.finish("Reshape", site.input(), shape=shape_text(layer.infer(site.input().shape)))


@translates(Flatten)
def flatten(layer: Flatten, site: Site) -> list[Slot]:
    input, filter = site.input(), site.constant(1)
    assert filter.shape
    rows = layer.infer(input.shape, filter.shape)
    return [input] if rows == input.shape else site.finish("Reshape", input, shape=rows)


@translates(Transpose)
def transpose(layer: Transpose, site: Site) -> list[Slot]:
    return site.finish("Transpose", site.input(), permutation=layer.permutation)


@translates(DepthToSpace, SpaceToDepth)
def move_blocks(layer: DepthToSpace | SpaceToDepth, site: Site) -> list[Slot]:
    return site.finish(type(layer).__name__, site.input(), block=layer.block, nchw=layer.nchw)


@translates(SpaceToBatch)
def space_to_batch(layer: SpaceToBatch, site: Site) -> list[Slot]:
    return site.finish("SpaceToBatchNd", site.input(), block=layer.block, paddings=layer.paddings, nchw=layer.nchw)


@translates(BatchToSpace)
def batch_to_space(layer: BatchToSpace, site: Site) -> list[Slot]:
    return site.finish("BatchToSpaceNd", site.input(), block=layer.block, nchw=layer.nchw)


@translates(Rank)
def rank(layer: Rank, site: Site) -> list[Slot]:
    return site.finish("Rank", site.input())


@translates(Concat)
def concat(layer: Concat, site: Site) -> list[Slot]:
    if len(site.node.inputs) < 2:
        raise Unsupported("Arm NN joins two tensors or more")
    return site.finish("Concat", *site.inputs(), axis=layer.axis)


@translates(Stack)
def stack(layer: Stack, site: Site) -> list[Slot]:
    return site.finish("Stack", *site.inputs(), axis=layer.axis)


@translates(Split)
def split(layer: Split, site: Site) -> list[Slot]:
    layer.infer(site.input().shape)  # the views are ours to cut, so it is we who refuse uneven ones
    return site.finish("Splitter", site.input(), axis=layer.axis, count=layer.count)


@translates(Gather)
def gather(layer: Gather, site: Site) -> list[Slot]:
    return site.finish("Gather", *site.inputs(), axis=layer.axis)


@translates(Fill)
def fill(layer: Fill, site: Site) -> list[Slot]:
    if not is_complete(site.outputs[0].shape):
        raise Unsupported("Arm NN does not infer the shape of a Fill")
    extents = np.array(layer.shape, np.int32)
    shape = site.network.source(Operand(OperandType.TENSOR_INT32, extents.shape, Lifetime.CONSTANT, data=extents))
    return site.finish("Fill", shape, value=_scalar(site, 0))


@translates(Pad)
def pad(layer: Pad, site: Site) -> list[Slot]:
    value = _scalar(site, 1) if len(site.node.inputs) > 1 else site.tensor(0).zero_point
    return site.finish("Pad", site.input(), paddings=layer.paddings, value=value)


@translates(Slice)
def slice_(layer: Slice, site: Site) -> list[Slot]:
    axes = zip(site.input().shape, layer.begin, layer.size, strict=True)
    sizes = [extent - begin if size == -1 else size for extent, begin, size in axes]
    if min(sizes) < 0:
        layer.infer(site.input().shape)  # refuses what an unsigned size cannot hold
    return site.finish("Slice", site.input(), begin=layer.begin, size=sizes)


@translates(StridedSlice)
def strided_slice(layer: StridedSlice, site: Site) -> list[Slot]:
    ranges = layer.ranges
    return site.finish(
        "StridedSlice",
        site.input(),
        begin=[axis.begin or 0 for axis in ranges],
        end=[axis.end or 0 for axis in ranges],
        strides=[axis.stride for axis in ranges],
        begin_mask=_mask(axis.begin is None for axis in ranges),
        end_mask=_mask(axis.end is None for axis in ranges),
        shrink_mask=_mask(axis.shrinks for axis in ranges),
    )


def _mask(bits: Iterable[bool]) -> int:
    return sum(bit << at for at, bit in enumerate(bits))


def _scalar(site: Site, at: int) -> float:
    return float(np.asarray(site.constant(at).data).item())
