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


class FailsValidation(InvalidModel):
    """The refusal comes from the HAL's validation, which the reference shares, and not from the converter's rules."""


class ShapeInference(Enum):
    """How the shapes that a model declares are treated. The names are Arm NN's."""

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
    """The layer graph of a model, with its shapes inferred. Raises InvalidModel or Unsupported.

    With `inputs`, it converts for their shapes and values. Without, what the model leaves unknown of them stays so.
    """
    try:
        plan, operands = policy.admit(model), feed(model, inputs)
    except InvalidModel as error:
        raise FailsValidation(*error.args) from None
    return Conversion(plan, policy, method, backend).run(plan, operands)


class Conversion:
    """The state that a model's main graph and its subgraphs share while they are converted."""

    def __init__(self, main: Plan, policy: Policy, method: ShapeInference, backend: Backend) -> None:
        self.main = main
        self.policy = policy
        self.method = method
        self.backend = backend
        self.ids = itertools.count(len(main.graph.operands))
        self._subgraphs: dict[tuple[int, tuple[Shape, ...]], Graph] = {}

    def run(self, plan: Plan, operands: Sequence[Operand], graph: Graph | None = None) -> Graph:
        """Convert one graph's operations in order, adding their nodes to `graph` or to a new one."""
        tensors = [
            Tensor(
                operand.type,
                operand.shape,
                operand.lifetime,
                operand.scale,
                operand.zero_point,
                operand.channel_quant,
                operand.data,
                index,
            )
            for index, operand in enumerate(operands)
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
            for at in step.operation.outputs:
                graph.declared[tensors[at].id] = operands[at].shape
        graph.outputs = [tensors[index] for index in plan.graph.outputs]
        return graph

    def _convert(self, step: Step, tensors: list[Tensor]) -> list[Node]:
        """One operation's nodes. Its outputs are written to `tensors` only once nothing can fail."""
        for parameter, index in step.named_inputs():
            if tensors[index].shape is None:
                tensors[index] = tensors[index].replace(shape=_implied_by(parameter))
        try:
            op = Call(step, tensors, self.policy.hal)
        except InvalidModel as error:
            raise FailsValidation(*error.args) from None
        if not self.backend.holds_empty_tensors:
            _decline_inputs_without_elements(op)
        emitter = Emitter(op, self.backend, self.ids, self._subgraph)
        results = self._lower(op, emitter)
        outputs = [
            self._merge_with_declared(index, declared, result)
            for index, declared, result in zip(step.operation.outputs, op.outputs, results, strict=True)
        ]
        # Only now is a dynamic output's shape known, so only now can the backend be asked about it.
        for node in emitter.nodes:
            if objection := self.backend.objection(node):
                raise Unsupported(f"{type(node.layer).__name__}: {objection}")
        for index, output in zip(step.operation.outputs, outputs, strict=True):
            tensors[index] = output
        return emitter.nodes

    def _lower(self, op: Call, emitter: Emitter) -> Sequence[Tensor]:
        """The operation's results. While a rank or an attribute is unknown, one Deferred layer stands for it."""
        if op.operator not in self.policy.lowerings:
            raise Unsupported(f"{op.operator} has no lowering")
        lacks_a_rank = None in [tensor.shape for _, tensor in op.given] and op.operator not in ANY_RANK_LOWERINGS
        if lacks_a_rank or not op.has_all_attributes:
            deferred = Deferred(op.operator, tuple(map(_implied_by, op.step.outputs)))
            return emitter.several(deferred, *(tensor for _, tensor in op.given if isinstance(tensor, Tensor)))
        results = self.policy.lowerings[op.operator](op, emitter)
        return [results] if isinstance(results, Tensor) else results

    def _merge_with_declared(self, index: int, declared: Operand, result: Tensor) -> Tensor:
        """Check an inferred shape against the declared one, and give the result with all that either knows."""
        shape, inferred = declared.shape, result.shape
        if shape == inferred and (self.method is ShapeInference.INFER_AND_VALIDATE or is_complete(shape)):
            return result

        def refusal(constraint: Constraint, remark: str = "") -> InvalidModel:
            detail = f"operand {index} is declared {format_shape(shape)} and inferred to be {format_shape(inferred)}"
            return InvalidModel(constraint, detail + remark)

        agrees = declared.admits(inferred)
        if self.method is ShapeInference.VALIDATE_ONLY and not is_complete(shape):
            raise refusal(Constraint.DECLARED_SHAPE, ", but VALIDATE_ONLY needs a complete declared shape")
        if not (agrees or self.backend.infers_shapes):
            raise refusal(Constraint.DECLARED_SHAPE)
        if any(extent and extent >= 2**32 for extent in inferred or ()):
            raise refusal(Constraint.OUTPUT_SIZE, ", but an extent must fit in 32 bits")
        if shape is None or not agrees:
            return result
        pairs = zip(shape, inferred or shape, strict=True)
        filled = tuple(computed if stated is None else stated for stated, computed in pairs)
        return result.replace(shape=filled)

    def _subgraph(self, index: int, shapes: Sequence[Shape]) -> Graph:
        """A referenced subgraph, converted once for each list of input shapes."""
        key = (index, tuple(shapes))
        plan = self.main.referenced[index]
        if key not in self._subgraphs:
            operands = list(plan.graph.operands)
            for at, shape in zip(plan.graph.inputs, shapes, strict=True):
                declared = operands[at]
                merged = self._merge_with_declared(at, declared, Tensor(declared.type, shape))
                operands[at] = merged.replace(
                    lifetime=declared.lifetime, scale=declared.scale, zero_point=declared.zero_point
                )
            self._subgraphs[key] = self.run(plan, operands)
        return self._subgraphs[key]


def _implied_by(parameter: Parameter) -> Shape:
    """What a signature alone says of an operand's shape: its rank, if it takes only one."""
    return (None,) * parameter.ranks[0] if len(parameter.ranks) == 1 else None


def _decline_inputs_without_elements(op: Call) -> None:
    for number, (_, tensor) in enumerate(op.given):
        if not is_complete(tensor.shape) or 0 in tensor.shape:
            raise Unsupported(f"input {number} is dynamic or empty: {format_shape(tensor.shape)}")
