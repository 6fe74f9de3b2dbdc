"""Cases, requests and answers as lines of JSON."""

import base64
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any, cast

import msgspec
import numpy as np

from cases.case import Answer, Case, Expected, FurtherExecution, Mark, Named, Request, Status
from cases.formats.schema import (
    FORMAT,
    Data,
    ExecutionJson,
    ExpectedAgainJson,
    ExpectedJson,
    InputJson,
    ModelJson,
    OperandJson,
    OperationJson,
    OutputJson,
)
from reference.hal import Array, Inputs, Model, Operand

LONGEST_LIST = 4096
encode: Callable[[Any], bytes] = msgspec.json.Encoder().encode


def case_to_json(case: Case) -> bytes:
    """A case as one line of a case file."""
    fields = _common_fields(case)
    if case.subject:
        fields["operator"] = case.subject
    if case.expected:
        fields["expected"] = _expected(case.expected, case.marks)
    return encode(fields)


def request_to_json(request: Request) -> bytes:
    """A request as one line of the protocol."""
    fields = _common_fields(request) | {"want": request.want}
    return encode(fields | {"model": _model(request.model, request.named)} if request.named else fields)


def answer_to_json(answer: Answer) -> bytes:
    """An answer as one line of the protocol, which has only `error` for a crash or a timeout."""
    return encode(_answer(answer))


def _answer(answer: Answer) -> dict[str, Any]:
    fields: dict[str, Any]
    if answer.status in (Status.OK, Status.INSUFFICIENT):
        outputs = [OutputJson(shape=output.shape, data=_data(output.data)) for output in answer.outputs]
        fields = {"status": answer.status, "outputs": outputs}
    else:
        died = answer.status in (Status.CRASH, Status.TIMEOUT)
        fields = {"status": Status.ERROR if died else answer.status, "message": answer.message}
    then = list(map(_answer, answer.then))
    further: dict[str, Any] = {"name": answer.name, "stage": answer.stage, "supported": answer.supported, "then": then}
    further["screened"] = answer.is_screened
    return fields | {key: value for key, value in further.items() if value}


def _common_fields(case: Case | Request) -> dict[str, Any]:
    fields = {"format": FORMAT, "name": case.name, "hal": case.hal, "model": _encoded_model(case.model)}
    if case.inputs is not None:
        fields["inputs"] = _inputs(case.inputs)
    if case.then:
        fields["then"] = list(map(_execution, case.then))
    return fields


def _execution(execution: FurtherExecution) -> ExecutionJson:
    parameters = [each and each.parameters for each in execution.named]
    return ExecutionJson(_inputs(execution.inputs), execution.output_bytes, parameters or None)


@lru_cache(maxsize=4)  # one model is asked under several HAL versions in a row
def _encoded_model(model: Model) -> msgspec.Raw:
    return msgspec.Raw(encode(_model(model)))


def _model(model: Model, named: Sequence[Sequence[Named | None]] = ()) -> ModelJson:
    """`named` is as in Request, and starts with this graph's."""
    operations = zip_longest(model.operations, named[0] if named else ())
    return ModelJson(
        operands=[_operand(operand) for operand in model.operands],
        operations=[OperationJson(each.type, each.inputs, each.outputs, *(names or ())) for each, names in operations],
        inputs=model.inputs,
        outputs=model.outputs,
        relaxed=model.relaxed,
        referenced=[_model(graph, named[number:]) for number, graph in enumerate(model.referenced, 1)],
    )


def _operand(operand: Operand) -> OperandJson:
    return OperandJson(
        type=operand.type,
        dimensions=tuple(extent or 0 for extent in operand.shape or ()),
        lifetime=operand.lifetime,
        scale=operand.scale,
        zero_point=operand.zero_point,
        channel_quant=operand.channel_quant,
        data=_data(operand.data),
    )


def _inputs(inputs: Inputs) -> list[InputJson | None]:
    return [None if array is None else InputJson(shape=array.shape, data=_data(array) or []) for array in inputs]


def _expected(expected: Expected, marks: list[Mark]) -> ExpectedJson:
    return ExpectedJson(
        status="ok" if expected.status is Status.OK else "invalid",
        outputs=_expected_outputs(expected),
        min_hal=expected.min_hal,
        optional=expected.optional,
        constraint=expected.constraint and expected.constraint.name,
        parameter=expected.parameter,
        marks=list(marks),
        then=[ExpectedAgainJson(cast(Any, each.status), _expected_outputs(each)) for each in expected.then],
    )


def _expected_outputs(expected: Expected) -> list[OutputJson]:
    return [OutputJson(o.shape, _data(o.data), o.tolerance, o.inferable) for o in expected.outputs]


def _data(array: Array | None) -> Data | None:
    if array is None:
        return None
    if array.size > LONGEST_LIST:
        return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()
    values: list[Any] = (array.view(np.uint8) if array.dtype == bool else array).ravel().tolist()
    if math.isfinite(sum(values)):
        return values
    return [value if math.isfinite(value) else str(value) for value in values]
