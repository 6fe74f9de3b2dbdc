"""Converting a model, one operation at a time."""

import itertools
from collections.abc import Sequence
from enum import Enum, auto

from conformance.converter.backend import Backend, Unsupported
from conformance.converter.emitter import ANY_RANK_LOWERINGS, Emitter
from conformance.converter.graph import Graph, Node, Tensor
from conformance.converter.layers.control import Deferred
from conformance.converter.policy import Policy
from reference.hal import (
    Call,
    Constraint,
    Inputs,
    InvalidModel,
    Lifetime,
    Model,
    Operand,
    Parameter,
    Plan,
    Shape,
    Step,
    feed,
    format_shape,
    is_complete,
)

ANY_LAYER = Backend()


class ShapeInference(Enum):
    VALIDATE_ONLY = auto()
    """Every declared shape must be complete, and equal to the inferred one."""
    INFER_AND_VALIDATE = auto()
    """Unknown extents and ranks are filled in, and the declared ones checked."""


def convert(
    model: Model,
    policy: Policy,
    inputs: Inputs | None = None,
    method: ShapeInference = ShapeInference.INFER_AND_VALIDATE,
    backend: Backend = ANY_LAYER,
) -> Graph:
    """Raises InvalidModel or Unsupported. With `inputs`, it converts for their shapes and values."""
    plan = policy.admit(model)
    return Conversion(plan, policy, method, backend).run(plan, feed(model, inputs))


class Conversion:
    def __init__(self, main: Plan, policy: Policy, method: ShapeInference, backend: Backend) -> None:
        self.main, self.policy, self.method, self.backend = main, policy, method, backend
        self.ids = itertools.count(len(main.graph.operands))
        self._subgraphs: dict[tuple[int, tuple[Shape, ...]], Graph] = {}

    def run(self, plan: Plan, operands: Sequence[Operand], graph: Graph | None = None) -> Graph:
        tensors = [
            Tensor(o.type, o.shape, o.lifetime, o.scale, o.zero_point, o.channel_quant, o.data, index)
            for index, o in enumerate(operands)
        ]
        graph = graph or Graph()
        graph.inputs = [tensors[at] for at in plan.graph.inputs if tensors[at].lifetime is not Lifetime.NO_VALUE]
        for step in plan.steps:
            try:
                graph.nodes += self._convert(step, tensors)
            except InvalidModel as error:
                raise error.within(step) from None
            except Unsupported as error:
                raise Unsupported(f"{step}: {error}") from None
            graph.declared.update((tensors[at].id, operands[at].shape) for at in step.operation.outputs)
        graph.outputs = [tensors[index] for index in plan.graph.outputs]
        return graph

    def _convert(self, step: Step, tensors: list[Tensor]) -> list[Node]:
        for parameter, index in step.named_inputs():
            if tensors[index].shape is None:
                tensors[index] = tensors[index].replace(shape=_implied_by(parameter))
        op = Call(step, tensors, self.policy.hal)
        if not self.backend.holds_empty_tensors:
            _decline_inputs_without_elements(op)
        emitter = Emitter(op, self.backend, self.ids, self._subgraph)
        results = self._lower(op, emitter)
        outputs = [self._settle(*each) for each in zip(step.operation.outputs, op.outputs, results, strict=True)]
        # Only now is a dynamic output's shape known, so only now can the backend be asked about it.
        for node in emitter.nodes:
            if objection := self.backend.objection(node):
                raise Unsupported(f"{type(node.layer).__name__}: {objection}")
        for index, output in zip(step.operation.outputs, outputs, strict=True):
            tensors[index] = output
        return emitter.nodes

    def _lower(self, op: Call, emitter: Emitter) -> Sequence[Tensor]:
        has_ranks = op.operator in ANY_RANK_LOWERINGS or all(tensor.shape is not None for _, tensor in op.tensors())
        if not (has_ranks and op.has_all_attributes):
            deferred = Deferred(op.operator, tuple(map(_implied_by, op.step.outputs)))
            return emitter.several(deferred, *(tensor for _, tensor in op.given if isinstance(tensor, Tensor)))
        results = self.policy.lowerings[op.operator](op, emitter)
        return [results] if isinstance(results, Tensor) else results

    def _settle(self, index: int, declared: Operand, result: Tensor) -> Tensor:
        shape, inferred = declared.shape, result.shape
        if shape == inferred and (self.method is ShapeInference.INFER_AND_VALIDATE or is_complete(shape)):
            return result

        def refusal(constraint: Constraint, remark: str = "") -> InvalidModel:
            detail = f"operand {index} is declared {format_shape(shape)}, and inferred {format_shape(inferred)}"
            return InvalidModel(constraint, detail + remark)

        agrees = declared.admits(inferred)
        if self.method is ShapeInference.VALIDATE_ONLY and not is_complete(shape):
            raise refusal(Constraint.DECLARED_SHAPE, ", but VALIDATE_ONLY needs it complete")
        if not (agrees or self.backend.infers_shapes):
            raise refusal(Constraint.DECLARED_SHAPE)
        if any(extent and extent >= 2**32 for extent in inferred or ()):
            raise refusal(Constraint.OUTPUT_SIZE)
        if shape is None or not agrees:
            return result
        filled = tuple(a if a is not None else b for a, b in zip(shape, inferred or shape, strict=True))
        return result.replace(shape=filled)

    def _subgraph(self, index: int, shapes: Sequence[Shape]) -> Graph:
        key, plan = (index, tuple(shapes)), self.main.referenced[index]
        if key not in self._subgraphs:
            operands = list(plan.graph.operands)
            for at, shape in zip(plan.graph.inputs, shapes, strict=True):
                declared = operands[at]
                operands[at] = self._settle(at, declared, Tensor(declared.type, shape)).replace(
                    lifetime=declared.lifetime, scale=declared.scale, zero_point=declared.zero_point
                )
            self._subgraphs[key] = self.run(plan, operands)
        return self._subgraphs[key]


def _implied_by(parameter: Parameter) -> Shape:
    return (None,) * parameter.ranks[0] if len(parameter.ranks) == 1 else None


def _decline_inputs_without_elements(op: Call) -> None:
    for number, (_, tensor) in enumerate(op.given):
        if not is_complete(tensor.shape) or 0 in tensor.shape:
            raise Unsupported(f"input {number} is dynamic or empty: {format_shape(tensor.shape)}")
