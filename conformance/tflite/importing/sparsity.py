"""A sparse constant as a dense array."""

import math

import numpy as np
import tflite

from conformance.tflite.tables import Table
from reference.hal import Array


def densified(values: Array, shape: tuple[int, ...], sparsity: Table) -> Array:
    """The values lie at the leaves of a tree, with a level for each axis and then for each axis of a block.

    A dense level has every child, and a compressed one lists each node's. Raises ValueError or LookupError on damage.
    """
    order, blocked = (list(map(int, sparsity[name])) for name in ("traversal_order", "block_map"))
    if sorted(order) != list(range(len(shape) + len(blocked))):
        raise ValueError("the levels are not the axes")
    levels = {axis: sparsity["dim_metadata"][depth] for depth, axis in enumerate(order)}
    paths: dict[int, Array] = {}
    nodes = 1
    for axis, level in levels.items():
        if level["format"] == tflite.DimensionType.DENSE:
            if nodes * level["dense_size"] > math.prod(shape):
                raise ValueError("there are more values than places")
            children, places = np.full(nodes, level["dense_size"]), np.tile(np.arange(level["dense_size"]), nodes)
        else:
            children = np.diff(np.array(level["array_segments"]["values"], np.int64))
            places = np.array(level["array_indices"]["values"], np.int64)
        nodes = len(places)
        if children.sum() != nodes:
            raise ValueError("the segments do not cover the indices")
        paths = {above: np.repeat(path, children) for above, path in paths.items()} | {axis: places}
    for inner, axis in enumerate(blocked, start=len(shape)):
        paths[axis] = paths[axis] * levels[inner]["dense_size"] + paths[inner]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(paths[axis] for axis in range(len(shape)))] = values
    return dense
