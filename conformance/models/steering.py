"""Values for an input that is a shape, an axis or an index, so that its operator gives what the file declares."""

import itertools
from typing import TypeAlias

import numpy as np

from conformance.tflite.importing.flatbuffer import FileGraph, FileOperator
from reference.hal import Array

Extents: TypeAlias = tuple[int, ...]
OUTPUT_SHAPES = {"RESHAPE": 1, "BROADCAST_TO": 1, "FILL": 0, "TRANSPOSE_CONV": 0, "CONV_3D_TRANSPOSE": 0, "SLICE": 2}
OUTPUT_SHAPES |= {"STRIDED_SLICE": 2, "SCATTER_ND": 2, "SPARSE_TO_DENSE": 1, "RANDOM_UNIFORM": 0}
"""Which input of each is the shape of its output, if the others are at their least."""
REDUCERS = ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_ANY", "REDUCE_ALL", "ARG_MAX", "ARG_MIN")
MOST_AXES = 6


def steered(graph: FileGraph, operator: FileOperator, number: int, drawn: Array, random: np.random.Generator) -> Array:
    """An operator's input of plain integers. What does not steer it, or cannot be worked out, stays as it is."""
    shapes = [graph.tensors[at].shape if at in graph.tensors else () for at in operator.inputs]
    outputs = [graph.tensors[at].shape for at in operator.outputs]
    try:
        values = np.asarray(_fitting(operator, number, shapes, outputs, drawn, random), drawn.dtype)
        return values.reshape(drawn.shape) if values.size > 1 else np.full_like(drawn, values.item())
    except (ValueError, LookupError, StopIteration, ZeroDivisionError, OverflowError):  # the shapes do not tell
        return drawn


def _fitting(
    operator: FileOperator,
    number: int,
    shapes: list[Extents],
    outputs: list[Extents],
    drawn: Array,
    random: np.random.Generator,
) -> object:
    first, output, axes = shapes[0], outputs[0], range(min(len(shapes[0]), MOST_AXES))
    match operator.builtin, number:
        case name, _ if OUTPUT_SHAPES.get(name) == number:
            return output
        case ("SLICE" | "STRIDED_SLICE", 1) | ("SPACE_TO_BATCH_ND" | "BATCH_TO_SPACE_ND", 2):
            return 0
        case ("STRIDED_SLICE", 3) | ("RANGE", 2):
            return 1
        case "RANGE", _:
            return output[0] * number
        case "DIV" | "FLOOR_DIV" | "FLOOR_MOD", 1:
            return random.integers(1, 8, drawn.shape)
        case "RESIZE_BILINEAR" | "RESIZE_NEAREST_NEIGHBOR", 1:
            return output[1:3]
        case "TILE", 1:
            return [after // before for before, after in zip(first, output, strict=True)]
        case "PAD" | "PADV2" | "MIRROR_PAD", 1:
            return [(more // 2, more - more // 2) for more in np.subtract(output, first)]
        case "TRANSPOSE", 1:
            orders = itertools.permutations(reversed(axes))
            return next(order for order in orders if tuple(first[axis] for axis in order) == output)
        case name, 1 if name in REDUCERS:
            choices = itertools.combinations(axes, drawn.size)
            return next(some for some in choices if output in _reduced(first, some))
        case "EXPAND_DIMS", 1:
            return next(at for at in range(len(output)) if (*first[:at], 1, *first[at:]) == output)
        case ("SPLIT", 0) | ("SPLIT_V", 2):
            return _split_axis(shapes[number == 0], output)
        case "SPLIT_V", 1:
            return [each[_split_axis(first, output)] for each in outputs]
        case "TOPK_V2", 1:
            return output[-1]
        case "ONE_HOT", 1:
            return output[operator.options["axis"]]
        case "GATHER", 1:
            return random.integers(0, first[operator.options["axis"]], drawn.shape)
        case "EMBEDDING_LOOKUP", 0:
            return random.integers(0, shapes[1][0], drawn.shape)
        case "GATHER_ND", 1:
            return random.integers(0, first[: drawn.shape[-1]], drawn.shape)
        case "SCATTER_ND", 0:
            return random.integers(0, output[: drawn.shape[-1]], drawn.shape)
        case "SEGMENT_SUM", 1:
            return np.arange(drawn.size) * output[0] // drawn.size
    return drawn


def _reduced(shape: Extents, axes: Extents) -> list[Extents]:
    kept = tuple(1 if axis in axes else extent for axis, extent in enumerate(shape))
    return [kept, tuple(extent for axis, extent in enumerate(shape) if axis not in axes)]


def _split_axis(whole: Extents, part: Extents) -> int:
    return int(np.argmax(np.not_equal(whole, part)))
