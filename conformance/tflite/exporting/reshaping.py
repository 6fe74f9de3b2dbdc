"""The same elements in another arrangement."""

import numpy as np

from conformance.tflite.exporting._common import at_least_1d, attribute, axis_of, exporter, in_either_layout
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, rank_of
from reference.hal import Call, Constraint, require


@exporter("RESHAPE")
def reshape(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("RESHAPE", op.input, attribute(op, "shape"))


@exporter("SQUEEZE")
def squeeze(op: Call, graph: Subgraph) -> Tensor:
    rank = rank_of(op.input)
    if op.axes is None:
        result = graph.add("SQUEEZE", op.input, squeeze_dims=[])  # OpenVINO crashes on an absent list
        return at_least_1d(graph, result, rank - graph.extents(op.input).count(1))
    result = graph.add("SQUEEZE", op.input, squeeze_dims=list(op.axes))
    return at_least_1d(graph, result, rank - len({axis % rank for axis in op.axes}))


@exporter("EXPAND_DIMS")
def expand_dims(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("EXPAND_DIMS", op.input, attribute(op, "axis"))


@exporter("TRANSPOSE")
def transpose(op: Call, graph: Subgraph) -> Tensor:
    if op.permutation is None:
        return graph.add("TRANSPOSE", op.input, graph.constant(range(rank_of(op.input))[::-1]))
    # TFLite would count a negative entry from the end.
    require(min(op.permutation) >= 0, Constraint.PERMUTATION, f"{list(op.permutation)} names a negative axis")
    return graph.add("TRANSPOSE", op.input, attribute(op, "permutation"))


@exporter("REVERSE")
def reverse(op: Call, graph: Subgraph) -> Tensor:
    # TFLite would reverse several axes.
    require(len(op.axes) == 1, Constraint.EXTENTS_AGREE, f"axes has {len(op.axes)} entries, not 1")
    return graph.add("REVERSE_V2", op.input, attribute(op, "axes"))


@exporter("CHANNEL_SHUFFLE")
def channel_shuffle(op: Call, graph: Subgraph) -> Tensor:
    """No builtin has this name, but it is a GATHER in a fixed order."""
    channels = graph.extents(op.input)[axis_of(op.axis, rank_of(op.input))]
    detail = f"{channels} channels do not divide into {op.groups} groups"
    require(channels % op.groups == 0, Constraint.DIVISIBLE, detail)
    order = np.arange(channels).reshape(op.groups, -1).T.ravel()
    return graph.add("GATHER", op.input, graph.constant(order), axis=op.axis)


@exporter("DEPTH_TO_SPACE SPACE_TO_DEPTH")
@in_either_layout
def between_depth_and_space(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    return graph.add(op.operator, image, block_size=op.block)


@exporter("SPACE_TO_BATCH_ND")
@in_either_layout
def space_to_batch_nd(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    return graph.add(op.operator, image, attribute(op, "block"), attribute(op, "paddings"))


@exporter("BATCH_TO_SPACE_ND")
@in_either_layout
def batch_to_space_nd(op: Call, graph: Subgraph, image: Tensor) -> Tensor:
    no_crops = graph.constant([(0, 0), (0, 0)])
    return graph.add(op.operator, image, attribute(op, "block"), no_crops)


@exporter("RANK")
def rank(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("RANK", op.input, like=op.outputs[0])
