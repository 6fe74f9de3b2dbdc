"""Whether a model is well formed, and which HAL versions can express it. Extents are left to each path."""

from copy import copy
from functools import cached_property, lru_cache

import msgspec

from reference.hal import limits
from reference.hal.call import Call, Step, match
from reference.hal.constraints import Constraint, InvalidModel, require
from reference.hal.enums import Hal, Lifetime
from reference.hal.model import Inputs, Model, Operand, format_shape, is_complete
from reference.hal.signatures import SIGNATURES
from reference.hal.structure import check_declarations, check_quantization, check_structure
from reference.hal.subgraphs import check_interfaces, check_references


class Plan(msgspec.Struct, frozen=True, dict=True):
    """A well-formed graph, with each operation matched to its signature."""

    graph: Model
    steps: tuple[Step, ...]
    referenced: "tuple[Plan, ...]" = ()
    since: Hal = Hal.V1_0
    """The first HAL version that can express it, whatever values it is fed."""
    newest_feature: str = ""
    """Words for the part that needs that version."""

    @cached_property
    def read(self) -> frozenset[int]:
        """The operands that some operation reads."""
        return frozenset(index for operation in self.graph.operations for index in operation.inputs)


def validate(model: Model, hal: Hal) -> Plan:
    """The plan of a model that this HAL version can express. Raises InvalidModel or LimitExceeded."""
    plan = plan_of(model)
    if hal < plan.since:
        raise InvalidModel(Constraint.HAL_VERSION, f"{plan.newest_feature} needs HAL {plan.since}, not {hal}")
    return plan


def minimum_hal(model: Model, inputs: Inputs | None = None) -> Hal:
    """The first HAL version that can express a model, with these inputs if they are given."""
    plan, operands = plan_of(model), feed(model, inputs)
    return max(plan.since, *(Call(step, operands).since for step in plan.steps))


def plan_of(model: Model) -> Plan:
    """The plan of a model, under any HAL version. Raises InvalidModel or LimitExceeded."""
    if isinstance(outcome := _plan_or_refusal(model), InvalidModel):
        raise copy(outcome)
    return outcome


@lru_cache(maxsize=16)  # one model is asked under several HAL versions in a row
def _plan_or_refusal(model: Model) -> Plan | InvalidModel:
    try:
        return _plan(model)
    except InvalidModel as refusal:
        return copy(refusal)


def _plan(model: Model) -> Plan:
    limits.check(sum(len(graph.operations) for graph in model.graphs()), limits.OPERATIONS, "operations")
    main = _plan_graph(model)
    referenced = [_plan_subgraph(graph, number) for number, graph in enumerate(model.referenced)]
    plans = [main, *referenced]
    if referenced or any(step.signature.runs_subgraphs for step in main.steps):
        _check_control_flow(model, plans)
    needs = [need for plan in plans for need in _needs(plan)]
    if model.relaxed:
        needs.append((Hal.V1_1, "relaxed precision"))
    if referenced:
        needs.append((Hal.V1_3, "a subgraph"))
    since, newest_feature = max(needs, key=lambda need: need[0])
    return Plan(model, main.steps, tuple(referenced), since, newest_feature)


def _plan_graph(graph: Model) -> Plan:
    check_structure(graph)
    check_declarations(graph)
    steps = [_match(graph, position) for position in range(len(graph.operations))]
    return Plan(graph, tuple(steps))


def _plan_subgraph(graph: Model, number: int) -> Plan:
    try:
        return _plan_graph(graph)
    except InvalidModel as error:
        raise error.within(f"subgraph {number}") from None


def _match(graph: Model, position: int) -> Step:
    operation = graph.operations[position]
    try:
        require(operation.type in SIGNATURES, Constraint.HAL_VERSION, "no HAL version has this operator")
        return match(position, operation, SIGNATURES[operation.type], graph.operands)
    except InvalidModel as error:
        raise error.within(f"operation {position} ({operation.type})") from None


def _check_control_flow(model: Model, plans: list[Plan]) -> None:
    check_references(model)
    for plan in plans:
        for step in plan.steps:
            try:
                check_interfaces(Call(step, plan.graph.operands), model.referenced)
            except InvalidModel as error:
                raise error.within(step) from None


def _needs(plan: Plan) -> list[tuple[Hal, str]]:
    """Each part of a graph that needs some HAL version, with words that name the part."""
    needs = [(step.since, f"{step}, in this form and these types,") for step in plan.steps]
    newest = Hal.V1_0
    for index, operand in enumerate(plan.graph.operands):
        if operand.type.since > newest:
            newest = operand.type.since
            needs.append((operand.type.since, f"operand {index}, a {operand.type},"))
        if operand.shape is None:
            needs.append((Hal.V1_2, f"the unknown rank of operand {index}"))
        elif operand.lifetime is Lifetime.SUBGRAPH_OUTPUT and not is_complete(operand.shape):
            needs.append((Hal.V1_2, f"the unknown extent of operand {index}, a model output,"))
    return needs


def feed(model: Model, inputs: Inputs | None) -> list[Operand]:
    """The model's operands, with its inputs holding the given arrays. None leaves them as declared."""
    operands = list(model.operands)
    if inputs is None:
        return operands
    if len(inputs) != len(model.inputs):
        raise InvalidModel(Constraint.INPUT_SHAPE, f"{len(inputs)} inputs for {len(model.inputs)}")
    for number, (index, array) in enumerate(zip(model.inputs, inputs, strict=True)):
        declared = operands[index]
        if array is None:
            operands[index] = declared.replace(lifetime=Lifetime.NO_VALUE)
        elif array.dtype == declared.type.dtype and declared.admits(array.shape):
            operands[index] = declared.holding(array)
            if declared.channel_quant:
                check_quantization(operands[index])
        else:
            found, wanted = format_shape(array.shape), format_shape(declared.shape)
            detail = f"input {number} is {array.dtype} {found}, but declared {declared.type} {wanted}"
            raise InvalidModel(Constraint.INPUT_SHAPE, detail)
    return operands
