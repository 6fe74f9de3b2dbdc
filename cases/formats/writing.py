"""Cases, requests and answers as lines of JSON."""

import base64
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from cases.case import Answer, Case, Expected, Mark, Request, Status
from cases.formats.schema import FORMAT, Data, ExpectedJson, InputJson, ModelJson, OperandJson, OutputJson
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
    return encode(_common_fields(request) | {"want": request.want})


def answer_to_json(answer: Answer) -> bytes:
    """An answer as one line of the protocol, which has only `error` for a crash or a timeout."""
    fields: dict[str, Any] = {"name": answer.name} if answer.name else {}
    if answer.status is Status.OK:
        outputs = [OutputJson(shape=output.shape, data=_data(output.data)) for output in answer.outputs]
        return encode({"status": answer.status, "outputs": outputs} | fields)
    died = answer.status in (Status.CRASH, Status.TIMEOUT)
    return encode({"status": Status.ERROR if died else answer.status, "message": answer.message} | fields)


def _common_fields(case: Case | Request) -> dict[str, Any]:
    fields = {"format": FORMAT, "name": case.name, "hal": case.hal, "model": _encoded_model(case.model)}
    return fields if case.inputs is None else fields | {"inputs": _inputs(case.inputs)}


@lru_cache(maxsize=4)  # one model is asked under several HAL versions in a row
def _encoded_model(model: Model) -> msgspec.Raw:
    return msgspec.Raw(encode(_model(model)))


def _model(model: Model) -> ModelJson:
    return ModelJson(
        operands=[_operand(operand) for operand in model.operands],
        operations=model.operations,
        inputs=model.inputs,
        outputs=model.outputs,
        relaxed=model.relaxed,
        referenced=[_model(graph) for graph in model.referenced],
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
        outputs=[
            OutputJson(shape=o.shape, data=_data(o.data), tolerance=o.tolerance, inferable=o.inferable)
            for o in expected.outputs
        ],
        min_hal=expected.min_hal,
        optional=expected.optional,
        constraint=expected.constraint and expected.constraint.name,
        parameter=expected.parameter,
        marks=list(marks),
    )


def _data(array: Array | None) -> Data | None:
    if array is None:
        return None
    if array.size > LONGEST_LIST:
        return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()
    values: list[Any] = (array.view(np.uint8) if array.dtype == bool else array).ravel().tolist()
    if math.isfinite(sum(values)):
        return values
    return [value if math.isfinite(value) else str(value) for value in values]
