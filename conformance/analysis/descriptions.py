"""A case in words."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import asdict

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
    Plan,
    feed,
    format_shape,
    plan_of,
)

VALUES_SHOWN = 12
ENUMERATIONS = {"activation": Activation, "padding": Padding}


def describe_model(case: Case, values_shown: int = VALUES_SHOWN) -> str:
    """Each operation with its parameters by name; by position if the model fits no signature."""
    try:
        plan, operands = plan_of(case.model), feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return "\n".join(_by_position(case.model))
    lines = list(_by_name(plan, operands, "", values_shown))
    for number, subgraph in enumerate(plan.referenced):
        lines += _by_name(subgraph, subgraph.graph.operands, f"subgraph {number}, ", values_shown)
    if case.model.relaxed:
        lines.append("relaxed precision")
    for number, execution in enumerate(case.then):
        fed = (f"{format_shape(a.shape)} {_values(a, values_shown)}" for a in execution.inputs if a is not None)
        buffers = f", into buffers of {list(execution.output_bytes)} bytes" if execution.output_bytes else ""
        lines.append(f"then[{number}]: executed again on {', '.join(fed)}{buffers}")
    return "\n".join(lines)


def _by_name(plan: Plan, operands: Sequence[Operand], heading: str, shown: int) -> Iterator[str]:
    for step in plan.steps:
        yield f"{heading}{step}"
        for parameter, index in step.named_inputs():
            if operands[index].lifetime is not Lifetime.NO_VALUE:
                yield f"  {parameter.name}: {_argument(parameter, index, plan.graph, operands[index], shown)}"
        for parameter, index in step.named_outputs():
            yield f"  -> {parameter.name}: {_argument(parameter, index, plan.graph, operands[index], shown)}"


def _by_position(model: Model) -> Iterator[str]:
    yield from (f"%{index}: {_operand(operand, operand)}" for index, operand in enumerate(model.operands))
    yield from (f"{list(each.outputs)} = {each.type} {list(each.inputs)}" for each in model.operations)
    yield f"inputs {list(model.inputs)}, outputs {list(model.outputs)}"


def _argument(parameter: Parameter, index: int, graph: Model, actual: Operand, shown: int) -> str:
    if not parameter.is_attribute or actual.data is None:
        return f"%{index} {_operand(graph.operands[index], actual, shown)}"
    value = actual.data.tolist()
    if parameter.name in ENUMERATIONS:
        names = {member.value: member.name for member in ENUMERATIONS[parameter.name]}
        value = names.get(value, value)
    elif isinstance(value, float):
        value = f"{value:g}"
    return f"{value} (a model input)" if index in graph.inputs else str(value)


def _operand(declared: Operand, actual: Operand, shown: int = VALUES_SHOWN) -> str:
    parts = [f"{declared.type.removeprefix('TENSOR_').lower()} {format_shape(declared.shape)}"]
    if actual.shape != declared.shape:
        parts.append(f"given {format_shape(actual.shape)}")
    if declared.scale:
        parts.append(f"scale {declared.scale:g}, zero point {declared.zero_point}")
    if channels := declared.channel_quant:
        parts.append(f"scales {_values(np.array(channels.scales), shown)} along axis {channels.axis}")
    parts.append(declared.lifetime.lower().removeprefix("subgraph_").removesuffix("_variable"))
    return ", ".join(parts) + _with_values(actual.data, shown)


def _values(data: Array, shown: int) -> str:
    words = [f"{value:.6g}" for value in data.flat[:shown].astype(np.float64)]
    if data.size > shown:
        words.append("...")
    return f"[{' '.join(words)}]"


def _with_values(data: Array | None, shown: int) -> str:
    return "" if data is None else f" {_values(data, shown)}"


def layer_graph(case: Case) -> str:
    """What our converter makes of the case."""
    try:
        return str(convert(case.model, POLICIES[case.hal], case.inputs))
    except (InvalidModel, Unsupported, LimitExceeded) as error:
        return f"none: {error}"


def describe_expected(expected: Expected, values_shown: int = VALUES_SHOWN, with_tolerances: bool = False) -> str:
    """The right outputs, or the rule for which the model must be refused."""
    if expected.status is Status.INVALID:
        return f"a refusal: {expected.constraint.value}" if expected.constraint else "a refusal"
    outputs = _outputs(expected.outputs, values_shown) + _further(expected.then, values_shown)
    for number, output in enumerate(expected.outputs if with_tolerances else ()):
        if output.tolerance:
            limits = (f"{name} {limit:.3g}" for name, limit in asdict(output.tolerance).items() if limit)
            outputs += f"\ntolerance of output {number}: {', '.join(limits) or 'none'}"
    return f"{outputs}\n(or a refusal: the HAL is silent here)" if expected.optional else outputs


def describe_answer(answer: Answer) -> str:
    """A target's outputs, or its status and its message."""
    if answer.status is Status.OK:
        return _outputs(answer.outputs, VALUES_SHOWN) + _further(answer.then, VALUES_SHOWN)
    return f"{answer.status}: {answer.message}"


def _further(then: Sequence[Answer | Expected], shown: int) -> str:
    text = ""
    for number, each in enumerate(then):
        outputs = textwrap.indent(_outputs(each.outputs, shown), "  ")
        text += f"\nthen[{number}]: {each.status}\n{outputs}".rstrip()
    return text


def _outputs(outputs: Sequence[Output], shown: int) -> str:
    return "\n".join(
        f"output {number}: {format_shape(output.shape)}{_with_values(output.data, shown)}"
        for number, output in enumerate(outputs)
    )
