"""A case in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from cases.case import Answer, Case, Expected, Output, Status
from conformance.converter import POLICIES, Unsupported, convert
from reference.hal import (
    Activation,
    Array,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    Padding,
    Parameter,
    feed,
    format_shape,
    plan_of,
)

VALUES_SHOWN = 12
ENUMERATIONS = {"activation": Activation, "padding": Padding}


def describe_model(case: Case) -> str:
    """Each operation with its parameters by name; by position if the model fits no signature."""
    try:
        plan, operands = plan_of(case.model), feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return "\n".join(_by_position(case.model))
    lines = []
    for each, known in ((plan, operands), *((inner, list(inner.graph.operands)) for inner in plan.referenced)):
        for step in each.steps:
            lines.append(str(step) if each is plan else f"subgraph {plan.referenced.index(each)}, {step}")
            for arrow, parameters, indices in (
                ("", step.inputs, step.operation.inputs),
                ("-> ", step.outputs, step.operation.outputs),
            ):
                for parameter, index in zip(parameters, indices, strict=True):
                    if known[index].lifetime is not Lifetime.NO_VALUE:
                        lines.append(
                            f"  {arrow}{parameter.name}: {_argument(parameter, index, each.graph, known[index])}"
                        )
    return "\n".join(lines + ["relaxed precision"] * case.model.relaxed)


def _by_position(model: Model) -> Iterator[str]:
    yield from (f"%{index}: {_operand(operand, operand)}" for index, operand in enumerate(model.operands))
    yield from (f"{list(each.outputs)} = {each.type} {list(each.inputs)}" for each in model.operations)
    yield f"inputs {list(model.inputs)}, outputs {list(model.outputs)}"


def _argument(parameter: Parameter, index: int, graph: Model, actual: Operand) -> str:
    if not parameter.is_attribute or actual.data is None:
        return f"%{index} {_operand(graph.operands[index], actual)}"
    value = actual.data.tolist()
    names = {member.value: member.name for member in ENUMERATIONS.get(parameter.name, ())}
    shown = names.get(value, value) if names else f"{value:g}" if isinstance(value, float) else value
    return f"{shown}{' (a model input)' * (index in graph.inputs)}"


def _operand(declared: Operand, actual: Operand) -> str:
    parts = [f"{declared.type.removeprefix('TENSOR_').lower()} {format_shape(declared.shape)}"]
    if actual.shape != declared.shape:
        parts.append(f"given {format_shape(actual.shape)}")
    if declared.scale:
        parts.append(f"scale {declared.scale:g}, zero point {declared.zero_point}")
    if channels := declared.channel_quant:
        parts.append(f"scales {_values(np.array(channels.scales))} along axis {channels.axis}")
    parts.append(declared.lifetime.lower().removeprefix("subgraph_").removesuffix("_variable"))
    return ", ".join(parts) + ("" if actual.data is None else f" {_values(actual.data)}")


def _values(data: Array) -> str:
    shown = " ".join(f"{value:.6g}" for value in data.flat[:VALUES_SHOWN].astype(np.float64))
    return f"[{shown}{' ...' * (data.size > VALUES_SHOWN)}]"


def layer_graph(case: Case) -> str:
    """What our converter makes of the case."""
    try:
        return str(convert(case.model, POLICIES[case.hal], case.inputs))
    except (InvalidModel, Unsupported, LimitExceeded) as error:
        return f"none: {error}"


def describe_expected(expected: Expected) -> str:
    if expected.status is Status.INVALID:
        return f"a refusal{f': {expected.constraint.value}' if expected.constraint else ''}"
    return _outputs(expected.outputs) + "\n(or a refusal: the HAL is silent here)" * expected.optional


def describe_answer(answer: Answer) -> str:
    return _outputs(answer.outputs) if answer.status is Status.OK else f"{answer.status}: {answer.message}"


def _outputs(outputs: Sequence[Output]) -> str:
    return "\n".join(
        f"output {number}: {format_shape(output.shape)}{'' if output.data is None else ' ' + _values(output.data)}"
        for number, output in enumerate(outputs)
    )
