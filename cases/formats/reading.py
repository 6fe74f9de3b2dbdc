"""JSON to cases, requests and answers. A mistake raises BadInput, which names its place and its cause."""

import base64
import json
import math
import re
from collections.abc import Collection
from enum import Enum
from typing import Any, TypeVar

import msgspec
import numpy as np

from cases.case import Answer, Case, Expected, FurtherExecution, Named, Output, Request, Status
from cases.formats import schema
from reference.hal import (
    Array,
    ChannelQuantization,
    Constraint,
    Hal,
    Lifetime,
    Model,
    Operand,
    OperandType,
    Operation,
    limits,
    signature_of,
    suggestion,
)

Member = TypeVar("Member", bound=Enum)
Parsed = TypeVar("Parsed")

# What the HAL's own versions call them.
LIFETIME_ALIASES = {
    "MODEL_INPUT": "SUBGRAPH_INPUT",
    "MODEL_OUTPUT": "SUBGRAPH_OUTPUT",
    "CONSTANT_COPY": "CONSTANT",
    "CONSTANT_REFERENCE": "CONSTANT",
}


class BadInput(ValueError):
    """A mistake in something that a user wrote."""


def parse_hal(written: object) -> Hal:
    """A HAL version as a user may write it: `1.2`, `V1_2` or the number."""
    name = (
        f"{written:.1f}"
        if isinstance(written, int)
        else str(written).strip().lower().removeprefix("v").replace("_", ".")
    )
    try:
        return Hal(name)
    except ValueError:
        raise BadInput(f"unknown HAL version {written!r}; expected one of {', '.join(Hal)}") from None


def parse_operator(written: str) -> str:
    """An operator's name as the HAL spells it."""
    try:
        return signature_of(written).name
    except ValueError as error:
        raise BadInput(str(error)) from None


def parse_member(kind: type[Member], written: str, what: str) -> Member:
    """The member of an enumeration with this name, in any letter case. `what` names the enumeration for a message."""
    try:
        return kind[written.strip().upper().replace("-", "_").replace(" ", "_")]
    except KeyError:
        raise BadInput(f"unknown {what} {written!r}{suggestion(written, kind.__members__)}") from None


def parse_type(written: str) -> OperandType:
    """A tensor's type, with or without TENSOR_ and the NDK's prefix."""
    name = written.strip().upper().removeprefix("ANEURALNETWORKS_").removeprefix("TENSOR_")
    return parse_member(OperandType, f"TENSOR_{name}", "tensor type")


def parse_lifetime(written: str) -> Lifetime:
    """An operand's lifetime, as any HAL version names it."""
    return parse_member(Lifetime, LIFETIME_ALIASES.get(written.strip().upper(), written), "lifetime")


def with_nearest_key(error: Exception, keys: Collection[str]) -> str:
    """The error's message, with a suggestion if it is msgspec's about an unknown key."""
    unknown = re.search(r"unknown field `(.*?)`", str(error))
    return f"{error}{suggestion(unknown[1], keys) if unknown else ''}"


def parse_json(line: bytes) -> Any:
    """One line of JSON as Python values."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not JSON: {error}") from None


def case_from_json(document: Any) -> Case:
    """The case that a parsed JSON object holds."""
    return _case(_convert(document, schema.CaseJson))


def request_from_json(document: Any) -> Request:
    """The request that a parsed line of the protocol holds."""
    written = _convert(document, schema.CaseJson)
    case = _case(written)
    if case.inputs is None and written.want != "shapes":
        raise BadInput('a request without "inputs" must have "want": "shapes"')
    graphs = (written.model, *written.model.referenced)
    named = tuple(tuple(map(_named, graph.operations)) for graph in graphs)
    has_names = any(each for graph in named for each in graph)
    return Request(case.hal, case.model, case.inputs, written.want or "values", case.name, case.then, named * has_names)


def _named(written: schema.OperationJson) -> Named | None:
    return None if written.parameters is None else Named(written.parameters, written.tensors or {})


def answer_from_json(document: Any, model: Model) -> Answer:
    """Values are kept as given, however wrong, for the verdict to name."""
    written = _convert(document, schema.AnswerJson)
    types = [*_output_types(model), *[OperandType.TENSOR_FLOAT32] * len(written.outputs)]
    outputs = [
        Output(output.shape, None if output.data is None else _numbers(output.data, type).ravel())
        for output, type in zip(written.outputs, types, strict=False)
    ]
    unknown = set(document) - schema.ANSWER_KEYS
    unknown.update(key for output in document.get("outputs", ()) for key in output if key not in schema.OUTPUT_KEYS)
    then = tuple(answer_from_json(each, model) for each in written.then or ())
    return Answer(
        Status(written.status),
        tuple(outputs),
        written.message or "",
        written.name or "",
        unknown_keys=(*unknown, *(key for each in then for key in each.unknown_keys)),
        then=then,
        stage=written.stage or "",
        supported=tuple(written.supported or ()),
        is_screened=written.screened,
    )


def _convert(document: Any, kind: type[Parsed]) -> Parsed:
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
        raise BadInput(with_nearest_key(error, schema.KEYS)) from None


def _case(written: schema.CaseJson) -> Case:
    if written.format not in (None, schema.FORMAT):
        raise BadInput(f"format {written.format} is not one that this release reads (1)")
    model = _model(written.model, "model")
    inputs = None if written.inputs is None else _inputs(written.inputs, model)
    expected = _expected(written.expected, model) if written.expected else None
    subject = written.operator and parse_operator(written.operator)
    name = written.name.encode(errors="backslashreplace").decode()
    if written.then and inputs is None:
        raise BadInput('"then" needs "inputs" for the first execution')
    if expected and expected.status is Status.OK and len(expected.then) != len(written.then):
        raise BadInput(f"expected.then has {len(expected.then)} entries, but then has {len(written.then)}")
    then = tuple(_execution(each, written.model, model, number) for number, each in enumerate(written.then))
    return Case(name, parse_hal(written.hal), model, inputs, expected, subject, then=then)


def _execution(written: schema.ExecutionJson, graph: schema.ModelJson, model: Model, number: int) -> FurtherExecution:
    sizes = written.output_bytes
    try:
        if sizes is not None and len(sizes) != len(model.outputs):
            raise BadInput(f"output_bytes has {len(sizes)} entries, but model.outputs has {len(model.outputs)}")
        inputs = _inputs(written.inputs, model)
    except BadInput as error:
        raise BadInput(f"then[{number}]: {error}") from None
    pairs = zip(written.parameters or (), graph.operations, strict=False)
    named = tuple(None if values is None else Named(values, operation.tensors or {}) for values, operation in pairs)
    return FurtherExecution(inputs, sizes, named)


def _model(written: schema.ModelJson, place: str) -> Model:
    if place != "model" and (written.referenced or written.relaxed):
        raise BadInput(f"{place}: only the main graph has `referenced` and `relaxed`")
    limits.check(len(written.operations), limits.OPERATIONS, "operations")
    operands, operations = [], []
    try:
        for number, operand in enumerate(written.operands):
            part = "operands", number
            operands.append(_operand(operand))
        for number, operation in enumerate(written.operations):
            part = "operations", number
            operations.append(Operation(parse_operator(operation.type), operation.inputs, operation.outputs))
    except BadInput as error:
        raise BadInput(f"{place}.{part[0]}[{part[1]}]: {error}") from None
    referenced = tuple(_model(graph, f"model.referenced[{number}]") for number, graph in enumerate(written.referenced))
    return Model(tuple(operands), tuple(operations), written.inputs, written.outputs, written.relaxed, referenced)


def _operand(written: schema.OperandJson) -> Operand:
    type = parse_member(OperandType, written.type, "operand type")
    lifetime = parse_lifetime(written.lifetime)
    shape = tuple(extent or None for extent in written.dimensions) if written.dimensions or not type.is_tensor else None
    data = None if written.data is None else _stored(written.data, type)
    if data is not None and data.size == math.prod(written.dimensions):
        # Data of another length is left for validation to refuse, since a case may mean to be invalid.
        data = _shaped(data, written.dimensions)
    channels = written.channel_quant
    channels = channels and ChannelQuantization(channels.axis, tuple(map(_float32, channels.scales)))
    return Operand(type, shape, lifetime, _float32(written.scale), written.zero_point, channels, data)


def _float32(value: float) -> float:
    return float(np.float32(value)) if abs(value) < 3e38 else value * math.inf


def _inputs(written: list[schema.InputJson | None], model: Model) -> tuple[Array | None, ...]:
    if len(written) != len(model.inputs):
        raise BadInput(f"inputs has {len(written)} entries, but model.inputs has {len(model.inputs)}")
    pairs = enumerate(zip(written, _types_of(model, model.inputs), strict=True))
    return tuple(
        _tensor(given.data, given.shape, type, f"inputs[{number}]") if given else None
        for number, (given, type) in pairs
    )


def _expected(written: schema.ExpectedJson, model: Model) -> Expected:
    min_hal = None if written.min_hal is None else parse_hal(written.min_hal)
    constraint = None if written.constraint is None else parse_member(Constraint, written.constraint, "constraint")
    then = tuple(Expected(Status(each.status), _outputs(each, model), None, written.optional) for each in written.then)
    outputs = _outputs(written, model)
    return Expected(Status(written.status), outputs, min_hal, written.optional, constraint, written.parameter, then)


def _outputs(written: schema.ExpectedJson | schema.ExpectedAgainJson, model: Model) -> tuple[Output, ...]:
    if written.status != "invalid" and len(written.outputs) != len(model.outputs):
        raise BadInput(
            f"expected.outputs has {len(written.outputs)} entries, but model.outputs has {len(model.outputs)}"
        )
    outputs = []
    for number, (output, type) in enumerate(zip(written.outputs, _output_types(model), strict=False)):
        data = None if output.data is None else _tensor(output.data, output.shape, type, f"expected.outputs[{number}]")
        outputs.append(Output(output.shape, data, output.tolerance, output.inferable))
    return tuple(outputs)


def _output_types(model: Model) -> list[OperandType]:
    return _types_of(model, model.outputs)


def _types_of(model: Model, indices: tuple[int, ...]) -> list[OperandType]:
    """Validation refuses an index that is out of range; until then, any type will do."""
    return [model.operands[at].type if 0 <= at < len(model.operands) else OperandType.TENSOR_FLOAT32 for at in indices]


def _tensor(data: schema.Data, shape: Any, type: OperandType, place: str) -> Array:
    try:
        values = _stored(data, type)
        if shape is None or None in shape or values.size != math.prod(shape):
            raise BadInput(f"{values.size} values do not fill shape {list(shape or ())}")
        return _shaped(values, shape)
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def _shaped(values: Array, shape: tuple[int, ...]) -> Array:
    if values.ndim > 1 and values.size and values.shape != shape:
        raise BadInput(f"data is nested as {list(values.shape)}, not {list(shape)}")
    limits.check(len(shape), limits.RANK, "a tensor's rank")
    limits.check(math.prod(extent or 1 for extent in shape), limits.TENSOR_ELEMENTS, "elements in one tensor")
    return values.reshape(shape)


def _stored(data: schema.Data, type: OperandType) -> Array:
    numbers = _numbers(data, type)
    if numbers.dtype == type.dtype:
        return numbers
    with np.errstate(all="ignore"):
        stored = numbers.astype(type.dtype)
    lost = np.isinf(stored) & np.isfinite(numbers) if type.is_float else stored != numbers
    if lost.any():
        raise BadInput(f"data has {numbers[lost][0]:g}, which is out of range of {type}")
    return stored


def _numbers(data: schema.Data, type: OperandType) -> Array:
    try:
        if isinstance(data, str):
            dtype = np.dtype(np.uint8) if type.dtype == bool else type.dtype.newbyteorder("<")
            return np.frombuffer(base64.b64decode("".join(data.split()), validate=True), dtype)
        numbers = np.array(data, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise BadInput(f"data is neither a list of numbers nor base64 of {type}: {error}") from None
    if np.isnan(numbers).any() and None in np.array(data, object):
        raise BadInput('data has null; a NaN is written "nan"')
    return numbers
