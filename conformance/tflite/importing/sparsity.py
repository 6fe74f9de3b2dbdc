"""A sparse constant as a dense array."""

import math
from typing import Any

import numpy as np
import tflite

from reference.hal import Array

VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def densified(values: Array, shape: tuple[int, ...], sparsity: Any) -> Array:
    """The values lie at the leaves of a tree, with a level for each axis and then for each axis of a block.

    A dense level has every child, and a compressed one lists each node's. Raises ValueError or LookupError on damage.
    """
    order = sparsity.TraversalOrderAsNumpy().tolist()
    blocked = sparsity.BlockMapAsNumpy().tolist() if sparsity.BlockMapLength() else []
    if sorted(order) != list(range(len(shape) + len(blocked))):
        raise ValueError("the levels are not the axes")
    levels = {axis: sparsity.DimMetadata(depth) for depth, axis in enumerate(order)}
    paths: dict[int, Array] = {}
    nodes = 1
    for axis, level in levels.items():
        if level.Format() == tflite.DimensionType.DENSE:
            if nodes * level.DenseSize() > math.prod(shape):
                raise ValueError("there are more values than places")
            children, places = np.full(nodes, level.DenseSize()), np.tile(np.arange(level.DenseSize()), nodes)
        else:
            children = np.diff(_vector(level.ArraySegmentsType(), level.ArraySegments()))
            places = _vector(level.ArrayIndicesType(), level.ArrayIndices())
        nodes = len(places)
        if children.sum() != nodes:
            raise ValueError("the segments do not cover the indices")
        paths = {above: np.repeat(path, children) for above, path in paths.items()} | {axis: places}
    for inner, axis in enumerate(blocked, start=len(shape)):
        paths[axis] = paths[axis] * levels[inner].DenseSize() + paths[inner]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(paths[axis] for axis in range(len(shape)))] = values
    return dense


def _vector(kind: int, table: Any) -> Array:
    vector = VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.array(vector.ValuesAsNumpy() if vector.ValuesLength() else [], np.int64)
