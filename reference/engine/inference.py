"""A model's shapes, as far as they are known without running it."""

from dataclasses import dataclass, field

import jax

from reference.engine.tracing import Computation, Trace, trace
from reference.hal import (
    Call,
    Constraint,
    Hal,
    InvalidModel,
    Lifetime,
    Operand,
    Parameter,
    Plan,
    Shape,
    format_shape,
    is_complete,
)
from reference.kernels.base import Notes

LARGEST_EXTENT = 2**32 - 1


@dataclass
class Outline:
    """A graph's operands with their inferred shapes. The flags are those of Trace, for the graph as a whole."""

    operands: list[Operand]
    optional: bool = False
    deciding: set[int] = field(default_factory=set)
    """The operands on whose values some shape, or the graph's validity, depends."""
    is_conclusive: bool = True
    elements: int = 0
    """How many the operations make in all, as far as their shapes are known."""


def infer(plan: Plan, operands: list[Operand], hal: Hal) -> Outline:
    """Trace each operation in turn, on what is known of `operands`. Raises InvalidModel."""
    outline = Outline(list(operands))
    for step in plan.steps:
        try:
            for parameter, index in step.named_inputs():
                outline.operands[index] = _with_rank(outline.operands[index], parameter)
            op = Call(step, outline.operands, hal)
            traced = _control_flow(op, plan) if step.signature.runs_subgraphs else _trace_kernel(op)
            for parameter, index, shape in zip(step.outputs, step.operation.outputs, traced.shapes, strict=True):
                settled = settle(outline.operands[index], shape, index)
                outline.operands[index] = _with_rank(settled, parameter)
        except InvalidModel as error:
            raise error.within(step) from None
        outline.optional |= traced.notes.optional or op.is_disputed
        outline.elements += traced.elements
        outline.deciding.update(step.operation.inputs if traced.needs_values else ())
        outline.is_conclusive &= traced.is_conclusive
    for operation in reversed(plan.graph.operations) if outline.deciding else ():
        if not outline.deciding.isdisjoint(operation.outputs):
            outline.deciding.update(operation.inputs)
    return outline


def output_shapes(op: Call) -> tuple[Shape, ...]:
    """The shapes of one operation's outputs. Those of an IF or a WHILE are unknown."""
    with jax.enable_x64(True):
        return (None,) * len(op.outputs) if op.step.signature.runs_subgraphs else _trace_kernel(op).shapes


def _trace_kernel(op: Call) -> Trace:
    if not op.has_all_attributes or any(operand.shape is None for _, operand in op.tensors()):
        return Trace((None,) * len(op.outputs), needs_values=True, is_conclusive=False)
    return trace(Computation.of(op))


def _control_flow(op: Call, plan: Plan) -> Trace:
    """The HAL has a subgraph's interface fully declared. Android also runs one that is not."""
    graphs = [plan.referenced[op[parameter.name]].graph for parameter, _ in op.given if parameter.is_attribute]
    declared = [graph.operands[index].shape for graph in graphs for index in graph.inputs + graph.outputs]
    declared += [plan.graph.operands[index].shape for index in op.step.operation.inputs + op.step.operation.outputs]
    notes = Notes(optional=not all(map(is_complete, declared)))
    return Trace((None,) * len(op.outputs), notes, needs_values=True)


def _with_rank(operand: Operand, parameter: Parameter) -> Operand:
    if operand.shape is None and len(parameter.ranks) == 1 and operand.lifetime is not Lifetime.NO_VALUE:
        return operand.replace(shape=(None,) * parameter.ranks[0])
    return operand


def settle(declared: Operand, computed: Shape, index: int) -> Operand:
    """An operand with what was declared and what was computed of its shape, which must agree."""
    if not declared.admits(computed):
        detail = f"operand {index} is declared {format_shape(declared.shape)}, but is {format_shape(computed)}"
        raise InvalidModel(Constraint.DECLARED_SHAPE, detail)
    if computed is None:
        return declared
    if any(extent and extent > LARGEST_EXTENT for extent in computed):
        raise InvalidModel(Constraint.OUTPUT_SIZE, f"operand {index} is {format_shape(computed)}, past 32 bits")
    if declared.shape is not None:
        computed = tuple(a if b is None else b for a, b in zip(declared.shape, computed, strict=True))
    return declared.replace(shape=computed)
