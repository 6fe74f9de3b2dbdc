"""Tensors put together, taken apart, repeated or selected from."""

import itertools

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import Operand
from reference.hal.signature import Role, Typing


@importer("CONCATENATION")
def concatenation(node: SourceOperator) -> Operand:
    joined = node.add("CONCATENATION", inputs=node.all_inputs(), axis=node.axis(node.options["axis"]))
    return node.activated(joined)


@importer("PACK")
def pack(node: SourceOperator) -> Operand:
    pieces = node.all_inputs()
    if node.is_scalar(0):
        return node.add("CONCATENATION", inputs=pieces, axis=0)
    axis = node.options["axis"]
    if axis < 0:
        axis += len(node.shape()) + 1
    return node.add("PACK", inputs=pieces, axis=axis)


@importer("SPLIT")
def split(node: SourceOperator) -> list[Operand]:
    return node.add_several("SPLIT", node.outputs, input=node.input(1), axis=node.integer(0), count=len(node.outputs))


@importer("UNPACK")
def unpack(node: SourceOperator) -> list[Operand]:
    axis = node.axis(node.options["axis"])
    pieces = node.add_several("SPLIT", node.outputs, input=node.input(), axis=axis, count=len(node.outputs))
    if len(node.shape()) == 1:
        return [node.scalar_if(True, piece) for piece in pieces]
    return [node.add("SQUEEZE", piece, input=piece, axes=[axis]) for piece in pieces]


@importer("SPLIT_V")
def split_v(node: SourceOperator) -> list[Operand]:
    """One size may be -1, for what the others leave."""
    axis = node.axis(node.integer(2))
    axes = range(len(node.shape()))
    if axis not in axes:
        raise Unreadable(f"its input has no axis {axis}")
    sizes = node.integers(1, count=len(node.outputs))
    stated = sum(sizes) + 1  # without the -1
    sizes = [node.extent(0, axis) - stated if size == -1 else size for size in sizes]
    return [
        node.add(
            "SLICE",
            like,
            input=node.input(),
            begin=[end - size if each == axis else 0 for each in axes],
            size=[size if each == axis else -1 for each in axes],
        )
        for like, size, end in zip(node.outputs, sizes, itertools.accumulate(sizes), strict=True)
    ]


@importer("TILE")
def tile(node: SourceOperator) -> Operand:
    return node.add("TILE", input=node.input(), multiples=node.integers(1))


@importer("FILL")
def fill(node: SourceOperator) -> Operand:
    element = Operand(Typing(node.outputs[0].type).type_of(Role.ELEMENT))
    return node.add("FILL", shape=node.integers(0), value=node.constant(node.values(1).flat[0], element))


@importer("GATHER")
def gather(node: SourceOperator) -> Operand:
    if node.options["batch_dims"]:
        raise Unreadable("NNAPI's GATHER has no batch_dims")
    axis = node.axis(node.options["axis"])
    gathered = node.add("GATHER", input=node.input(0), axis=axis, indices=node.input(1))
    if node.is_scalar(1) and len(node.shape()) > 1:
        return node.add("SQUEEZE", input=gathered, axes=[axis])
    return node.scalar_if(node.is_scalar(1), gathered)


@importer("EMBEDDING_LOOKUP")
def embedding_lookup(node: SourceOperator) -> Operand:
    table = node.float_weights(node.input(1)) if node.outputs[0].type.is_float else node.input(1)
    return node.add("EMBEDDING_LOOKUP", lookups=node.input(0), values=table)


@importer("HASHTABLE_LOOKUP")
def hashtable_lookup(node: SourceOperator) -> list[Operand]:
    return node.add_several(node.builtin, node.outputs, lookups=node.input(0), keys=node.input(1), values=node.input(2))


@importer("SLICE")
def slice_(node: SourceOperator) -> Operand:
    return node.add("SLICE", input=node.input(), begin=node.integers(1), size=node.integers(2))


@importer("STRIDED_SLICE")
def strided_slice(node: SourceOperator) -> Operand:
    """TFLite takes all of an axis that is not listed, and ignores the end of one that is shrunk. The HAL does not."""
    options = node.options
    shape = node.input().shape or ()
    begin = node.integers(1)
    if options["ellipsis_mask"] or options["new_axis_mask"]:
        raise Unreadable("NNAPI's STRIDED_SLICE has no ellipsis_mask or new_axis_mask")
    end, strides = (node.integers(number, count=len(begin)) for number in (2, 3))
    if options["offset"] and options["shrink_axis_mask"]:
        raise Unreadable("LiteRT does not define an offset on an axis that is shrunk")
    if options["offset"]:
        end = [first + length for first, length in zip(begin, end, strict=True)]
    masks = {name: options[name] for name in ("begin_mask", "end_mask")}
    for axis in range(len(begin), len(shape)):
        begin, end, strides = [*begin, 0], [*end, 0], [*strides, 1]
        masks = {name: mask | 1 << axis for name, mask in masks.items()}
    shrunk = [axis for axis in range(len(begin)) if options["shrink_axis_mask"] >> axis & 1]
    for axis in shrunk:
        first = 0 if masks["begin_mask"] >> axis & 1 else begin[axis]
        if first < 0 and axis < len(shape):
            first += shape[axis] or 0
        begin[axis], end[axis], strides[axis] = first, first + 1, 1
        if first == -1:  # the last cell, where an end of 0 would mean the start of the axis
            masks["end_mask"] |= 1 << axis
        else:
            masks["end_mask"] &= ~(1 << axis)
    bounds = dict(begin=begin, end=end, strides=strides, shrink_mask=options["shrink_axis_mask"])
    return node.scalar_if(len(shrunk) == len(begin), node.add("STRIDED_SLICE", input=node.input(), **bounds, **masks))
