"""A regular part of a tensor."""

from conformance.tflite.exporting._common import at_least_1d, attribute, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, rank_of
from reference.hal import Call, Constraint, require


@exporter("SLICE")
def slice_(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("SLICE", op.input, attribute(op, "begin"), attribute(op, "size"))


@exporter("STRIDED_SLICE")
def strided_slice(op: Call, graph: Subgraph) -> Tensor:
    rank = rank_of(op.input)
    # TFLite would accept shorter lists, and take all of each remaining axis.
    lengths = {len(op.begin), len(op.end), len(op.strides)}
    require(lengths == {rank}, Constraint.EXTENTS_AGREE, f"begin, end and strides must each have {rank} entries")
    shrunk = [axis for axis in range(rank) if op.shrink_mask >> axis & 1]
    begin = list(op.begin)
    for axis in shrunk:
        begin[axis] = only_cell(op, graph, axis)
    result = graph.add(
        "STRIDED_SLICE",
        op.input,
        attribute(op, "begin") if tuple(begin) == op.begin else graph.constant(begin),
        attribute(op, "end"),
        attribute(op, "strides"),
        begin_mask=op.begin_mask % 2**rank,
        end_mask=op.end_mask % 2**rank,
        shrink_axis_mask=op.shrink_mask % 2**rank,
    )
    return at_least_1d(graph, result, rank - len(shrunk))


def only_cell(op: Call, graph: Subgraph, axis: int) -> int:
    """On a shrunk axis TFLite takes the cell at `begin`. The HAL slices as usual, and must be left with one."""
    begin = None if op.begin_mask >> axis & 1 else op.begin[axis]
    end = None if op.end_mask >> axis & 1 else op.end[axis]
    cells = range(graph.extents(op.input)[axis])[begin : end : op.strides[axis]]
    require(len(cells) == 1, Constraint.UNIT_AXIS, f"axis {axis} is shrunk, but its slice has {len(cells)} cells")
    is_from_the_end = begin == cells[0] - op.input.shape[axis]
    return int(op.begin[axis] if is_from_the_end else cells[0])
