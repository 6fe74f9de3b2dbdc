"""Whether Android's validation would hand a model and a request to a driver.

It checks a graph's structure and its operations' types much as we do, so our own checks stand in for those. What it
asks beyond them is in `android_operators`.
"""

from dataclasses import replace
from functools import cache, lru_cache

from reference.hal.call import Call, Step, match
from reference.hal.constraints import InvalidModel
from reference.hal.enums import Hal, Lifetime, OperandType
from reference.hal.limits import LimitExceeded
from reference.hal.model import Array, Inputs, Model, Operand, Operation
from reference.hal.signature import Parameter, Signature, Typing
from reference.hal.signatures import SIGNATURES
from reference.hal.sources.android_operators import first_hal_for
from reference.hal.structure import CONSTANT, check_declarations, check_structure
from reference.hal.subgraphs import check_interfaces, check_references
from reference.hal.validation import feed

_TYPES_BEYOND_THE_TEXT = {"DIV": [Typing(OperandType.TENSOR_QUANT8_ASYMM_SIGNED)]}


class _Stopped(Exception):
    """Android's validation refuses the model under every HAL version."""


def passes_android_validation(model: Model, inputs: Inputs | None, hal: Hal) -> bool:
    """Whether a driver of this HAL version could be sent this model and these inputs, be they valid or not.

    With None for `inputs`, the model is judged alone. An input that is fed empty never passes, since a request cannot
    express it, and nor does a model past our limits.
    """
    since = _first_hal(model)
    if since is None or hal < since:
        return False
    return inputs is None or _request_passes(model, inputs, hal)


def versions_that_stop(model: Model) -> frozenset[Hal]:
    """The HAL versions under which Android's validation refuses an operation of a valid model, against the text."""
    firsts = {_first_hal_of(operation, graph) for graph in model.graphs() for operation in graph.operations}
    return frozenset(hal for first in firsts - {Hal.V1_0} for hal in Hal if first is None or hal < first)


def _request_passes(model: Model, inputs: Inputs, hal: Hal) -> bool:
    try:
        feed(model, inputs)
    except InvalidModel:
        return False
    given = [(model.operands[at], array) for at, array in zip(model.inputs, inputs, strict=True) if array is not None]
    if not all(_can_be_sent(operand, array) for operand, array in given):
        return False
    return hal >= Hal.V1_2 or all(_has_known_size(model.operands[at]) for at in model.outputs)


def _can_be_sent(operand: Operand, array: Array) -> bool:
    """In a request, an extent of 0 or a tensor without extents means "not specified"."""
    return array.size > 0 and (array.ndim > 0 or not operand.type.is_tensor)


def _has_known_size(operand: Operand) -> bool:
    return all(operand.shape) if operand.shape else not operand.type.is_tensor


@lru_cache(maxsize=16)  # one model is asked under several HAL versions in a row
def _first_hal(model: Model) -> Hal | None:
    """The first HAL version under which the model passes, if any. Relaxed precision needs none: Android drops it."""
    try:
        for graph in model.graphs():
            check_structure(_with_an_interface(graph))
            check_declarations(graph)
        check_references(model)
        needs = [Hal.V1_3 if model.referenced else Hal.V1_0]
        for graph in model.graphs():
            needs.extend(map(_operand_needs, graph.operands))
            needs.extend(_operation_needs(operation, graph, model) for operation in graph.operations)
    except (InvalidModel, LimitExceeded, _Stopped):
        return None
    return max(needs)


def _stop_unless(condition: object) -> None:
    if not condition:
        raise _Stopped


def _with_an_interface(graph: Model) -> Model:
    """Android does not ask a graph for an input or an output. A spare pair keeps our check from asking."""
    _stop_unless(graph.operations)
    if graph.inputs and graph.outputs:
        return graph
    source, result = len(graph.operands), len(graph.operands) + 1
    # No operation may reach the spare operands with an index that is out of range.
    _stop_unless(all(at < source for each in graph.operations for at in each.inputs + each.outputs))
    spare = [Operand(OperandType.INT32, (), end) for end in (Lifetime.SUBGRAPH_INPUT, Lifetime.SUBGRAPH_OUTPUT)]
    return graph.replace(
        operands=(*graph.operands, *spare),
        operations=(*graph.operations, Operation("", (source,), (result,))),
        inputs=(*graph.inputs, source),
        outputs=(*graph.outputs, result),
    )


def _operand_needs(operand: Operand) -> Hal:
    if operand.lifetime in CONSTANT:
        _stop_unless(_has_known_size(operand))
    has_unknown_rank = operand.type.is_tensor and not operand.shape
    return max(operand.type.since, Hal.V1_2) if has_unknown_rank else operand.type.since


def _operation_needs(operation: Operation, graph: Model, model: Model) -> Hal:
    _stop_unless(operation.type in SIGNATURES)
    step = match(0, operation, _signature_on_android(operation.type), graph.operands)
    _stop_unless(not step.is_disputed)
    if step.signature.runs_subgraphs:
        _check_control_flow(step, graph, model)
    since = _first_hal_of(operation, graph)
    if since is None:
        raise _Stopped
    return max(since, step.since)


def _first_hal_of(operation: Operation, graph: Model) -> Hal | None:
    inputs = [graph.operands[at] for at in operation.inputs]
    outputs = [graph.operands[at] for at in operation.outputs]
    return first_hal_for(operation.type, inputs, outputs)


@cache
def _signature_on_android(operator: str) -> Signature:
    """Our signature without its rules on scales and zero points, nearly all of which Android leaves to the driver."""

    def unquantized(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
        return tuple(replace(parameter, quantization=None) for parameter in parameters)

    ours = SIGNATURES[operator]
    forms = [replace(form, inputs=unquantized(form.inputs), outputs=unquantized(form.outputs)) for form in ours.forms]
    return replace(ours, forms=forms, typings=[*ours.typings, *_TYPES_BEYOND_THE_TEXT.get(operator, ())])


def _check_control_flow(step: Step, graph: Model, model: Model) -> None:
    # `Call` would refuse an omitted input, which Android does not notice.
    operands = [each.replace(lifetime=Lifetime.TEMPORARY_VARIABLE) for each in graph.operands]
    op = Call(step, operands)
    check_interfaces(op, model.referenced)
    if op.operator == "IF":
        _stop_unless(_has_known_size(op.condition))
        return
    # A loop over operands of unknown size is valid, but runs in Android's runtime and never in a driver.
    condition, body = model.referenced[op.condition], model.referenced[op.body]
    inner = [each.operands[at] for each in (condition, body) for at in each.inputs + each.outputs]
    _stop_unless(all(map(_has_known_size, [*op.inputs, *op.outputs, *inner])))
    _stop_unless(all(result.shape == start.shape for result, start in zip(op.outputs, op.inputs, strict=False)))
