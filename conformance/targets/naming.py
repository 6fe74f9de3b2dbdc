"""An operation's parameters by name, so that a target needs no decoder of the HAL's forms."""

from collections.abc import Sequence
from typing import Any

from cases.case import Named, Request
from reference.api import solve_all
from reference.hal import (
    Inputs,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    Padding,
    Plan,
    Step,
    feed,
    is_complete,
    plan_of,
)
from reference.solution import Problem, Solution

SIDES = {"h": ("pad_top", "pad_bottom"), "w": ("pad_left", "pad_right")}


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
        for axis, sides in SIDES.items():
            parameters.update(zip(sides, _padding(axis, parameters, shapes), strict=True))
    return Named(parameters, tensors)


def _padding(axis: str, parameters: dict[str, Any], shapes: dict[str, Any]) -> tuple[int | None, int | None]:
    """The padding before and after the axis `h` or `w`. It is unknown where an extent is, or a stride is invalid."""
    in_filter = 1 + (axis == "w")
    in_image = in_filter + bool(parameters["nchw"])
    extent, stride = _extent(shapes.get("input"), in_image), parameters[f"stride_{axis}"]
    taps = parameters.get(f"filter_{axis}") or _extent(shapes.get("filter"), in_filter)
    dilation, is_transposed = parameters.get(f"dilation_{axis}", 1), "output_shape" in parameters
    wide = _extent(parameters["output_shape"], in_image) if is_transposed else extent
    if extent is None or wide is None or not (taps and stride and dilation):
        return None, None
    window = (taps - 1) * dilation + 1
    total = max(0, (wide - 1) // stride * stride + window - wide) if parameters["padding"] == Padding.SAME else 0
    head = total // 2
    return head, (extent - 1) * stride + window - head - wide if is_transposed else total - head


def _extent(shape: Sequence[int | None] | None, axis: int) -> int | None:
    return shape[axis] if shape and len(shape) == 4 else None
