"""An operation's parameters by name, so that a target needs no decoder of the HAL's forms."""

from collections.abc import Sequence
from typing import Any

from cases.capabilities import Capabilities
from cases.case import Case, Named, Request
from cases.features.padding import SIDES, sides_of
from reference.api import solve_all
from reference.hal import (
    Inputs,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    Plan,
    Step,
    feed,
    is_complete,
    plan_of,
)
from reference.solution import Problem, Solution


def request_for(claims: Capabilities, case: Case) -> Request:
    """What to ask a target of a case. It gets no part of the protocol that it has not claimed."""
    request = case.request(claims.values is not False)
    if request.then and not claims.executions:
        request = request.replace(then=())
    return with_names(request) if claims.named_parameters else request


def with_names(request: Request) -> Request:
    """The request with its parameters named. That of a model which fits no signature stays as it is."""
    try:
        plan = plan_of(request.model)
        inner = [_named(each, each.graph.operands) for each in plan.referenced]
        then = [each.replace(named=_named(plan, _operands(plan, each.inputs))) for each in request.then]
        return request.replace(named=(_named(plan, _operands(plan, request.inputs)), *inner), then=tuple(then))
    except (InvalidModel, LimitExceeded):
        return request


def _operands(plan: Plan, inputs: Inputs | None) -> Sequence[Operand]:
    """The fed operands, with the shapes on which an implicit padding depends."""
    operands = feed(plan.graph, inputs)
    padded = (step.operation.inputs[:2] for step in plan.steps if "padding" in step.signature.parameters)
    if all(is_complete(operands[index].shape) for indices in padded for index in indices):
        return operands
    (solution,) = solve_all([Problem(plan.graph, inputs, wants_values=False)])
    if not isinstance(solution, Solution):
        return operands
    return [fed.replace(shape=solved.shape) for fed, solved in zip(operands, solution.operands, strict=True)]


def _named(plan: Plan, operands: Sequence[Operand]) -> tuple[Named, ...]:
    return tuple(_names_of(step, operands) for step in plan.steps)


def _names_of(step: Step, operands: Sequence[Operand]) -> Named:
    parameters = {name: each.default for name, each in step.signature.parameters.items() if each.is_attribute}
    tensors: dict[str, Any] = {}
    for parameter, index in step.named_inputs():
        operand = operands[index]
        if operand.lifetime is Lifetime.NO_VALUE:
            continue
        if parameter.is_attribute:
            parameters[parameter.name] = None if operand.data is None else operand.data.tolist()
        elif parameter.repeated:
            tensors.setdefault(parameter.name, []).append(index)
        else:
            tensors[parameter.name] = index
    if parameters.get("padding") is not None:
        shapes = {name: operands[index].shape for name, index in tensors.items()}
        sides = sides_of(parameters, shapes.get("input"), shapes.get("filter"))
        parameters.update(zip(SIDES, sides, strict=True))
    return Named(parameters, tensors)
