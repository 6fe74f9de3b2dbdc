"""Operators that run a subgraph."""

from collections.abc import Sequence

from conformance.converter.dims import widest
from conformance.converter.emitter import Emitter, lowering
from conformance.converter.graph import Tensor
from conformance.converter.layers.control import ControlFlow
from reference.hal import Call


@lowering("IF", any_rank=True)
def if_(op: Call, emit: Emitter) -> Sequence[Tensor]:
    arguments = [tensor.shape for tensor in op.inputs]
    then_graph = emit.subgraph(op.then_branch, arguments)
    else_graph = emit.subgraph(op.else_branch, arguments)
    pairs = zip(then_graph.outputs, else_graph.outputs, strict=True)
    shapes = tuple(widest([if_true.shape, if_false.shape]) for if_true, if_false in pairs)
    return emit.several(ControlFlow("IF", (then_graph, else_graph), shapes), op.condition, *op.inputs)


@lowering("WHILE", any_rank=True)
def while_(op: Call, emit: Emitter) -> Sequence[Tensor]:
    """An extent that the body changes is unknown, and so is whatever follows from it in the next iteration."""
    shapes = [tensor.shape for tensor in op.inputs]
    while True:
        body = emit.subgraph(op.body, shapes)
        carried = [widest([before, after.shape]) for before, after in zip(shapes, body.outputs, strict=False)]
        if carried == shapes[: len(carried)]:
            break
        shapes[: len(carried)] = carried
    condition = emit.subgraph(op.condition, shapes)
    loop = ControlFlow("WHILE", (condition, body), tuple(shapes[: len(op.outputs)]))
    return emit.several(loop, *op.inputs)
