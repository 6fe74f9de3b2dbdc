"""A batch's cases as MessagePack, for the store.

The cases of a batch share most of their arrays, operands and models. Each such object is written once, into a table,
and whatever holds it gives its place there. So they are shared again after reading, as later caches need.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET

from cases.case import Case, Expected, FurtherExecution, Output, Status
from cases.ids import BatchId, CaseId, ExampleId
from reference.hal import (
    Array,
    ChannelQuantization,
    Constraint,
    Hal,
    Inputs,
    Lifetime,
    Model,
    Operand,
    OperandType,
    Operation,
    Shape,
)
from reference.solution import Tolerance

Thing = TypeVar("Thing")
Row = TypeVar("Row")

_Array = tuple[str, tuple[int, ...], bytes]
_Operand = tuple[OperandType, Shape, Lifetime, float, int, ChannelQuantization | None, int]
_Model = tuple[list[int], int, tuple[int, ...], tuple[int, ...], bool, list[int]]
_Output = tuple[Shape, int, Tolerance | None, list[Shape]]
_Expected = tuple[Status, list[_Output], Hal | None, bool, Constraint | None, str | None, list[int]]
_Execution = tuple[int, tuple[int, ...] | None]
_Case = tuple[str, str, str, Hal, int, int, int, list[_Execution]]
NONE = -1
"""The place of None, with which each table ends after reading."""


class _Tables(msgspec.Struct, array_like=True):
    arrays: list[_Array]
    operands: list[_Operand]
    operations: list[tuple[Operation, ...]]
    models: list[_Model]
    inputs: list[list[int]]
    expectations: list[_Expected]
    cases: list[_Case]
    computations: int


class _Table(Generic[Thing, Row]):
    """Gives each distinct object one row."""

    def __init__(self, row_of: Callable[[Thing], Row]) -> None:
        self.row_of = row_of
        self.rows: list[Row] = []
        self._places: dict[int, int] = {}

    def place(self, thing: Thing | None) -> int:
        if thing is None:
            return NONE
        if id(thing) not in self._places:
            self.rows.append(self.row_of(thing))
            self._places[id(thing)] = len(self.rows) - 1
        return self._places[id(thing)]


def pack_cases(cases: Sequence[Case], computations: int) -> bytes:
    """Generated cases, each with its id and its expected answer, as bytes."""

    def operand_row(o: Operand) -> _Operand:
        return o.type, o.shape, o.lifetime, o.scale, int(o.zero_point), o.channel_quant, arrays.place(o.data)

    def model_row(model: Model) -> _Model:
        places, subgraphs = list(map(operands.place, model.operands)), list(map(models.place, model.referenced))
        return places, operations.place(model.operations), model.inputs, model.outputs, model.relaxed, subgraphs

    def expected_row(e: Expected) -> _Expected:
        outputs = [
            (o.shape, arrays.place(o.data), o.tolerance, [] if o.inferable is UNSET else [o.inferable])
            for o in e.outputs
        ]
        then = list(map(expectations.place, e.then))
        return e.status, outputs, e.min_hal, e.optional, e.constraint, e.parameter, then

    def case_row(case: Case) -> _Case:
        assert case.id is not None
        parts = models.place(case.model), inputs.place(case.inputs), expectations.place(case.expected)
        then = [(inputs.place(each.inputs), each.output_bytes) for each in case.then]
        return case.name, case.id.example.name, case.id.variation, case.hal, *parts, then

    arrays = _Table[Array, _Array](lambda array: (array.dtype.str, array.shape, array.tobytes()))
    operations = _Table[tuple[Operation, ...], tuple[Operation, ...]](tuple)
    inputs = _Table[Inputs, list[int]](lambda fed: list(map(arrays.place, fed)))
    operands, models = _Table(operand_row), _Table(model_row)
    expectations = _Table[Expected, _Expected](expected_row)
    rows = list(map(case_row, cases))
    tables = arrays.rows, operands.rows, operations.rows, models.rows, inputs.rows, expectations.rows
    return msgspec.msgpack.encode(_Tables(*tables, rows, computations), enc_hook=lambda number: number.item())


def unpack_cases(packed: memoryview, batch: BatchId) -> tuple[list[Case], int]:
    """The inverse of `pack_cases`, for the cases of this batch."""
    tables = msgspec.msgpack.decode(packed, type=_Tables)
    arrays: list[Any] = [*(np.frombuffer(data, dtype).reshape(shape) for dtype, shape, data in tables.arrays), None]
    operands = [Operand(*row[:-1], arrays[row[-1]]) for row in tables.operands]
    models: list[Model] = []
    for places, operations, model_inputs, outputs, relaxed, subgraphs in tables.models:
        own, referenced = tuple(map(operands.__getitem__, places)), tuple(map(models.__getitem__, subgraphs))
        models.append(Model(own, tables.operations[operations], model_inputs, outputs, relaxed, referenced))
    inputs: list[Any] = [*(tuple(map(arrays.__getitem__, places)) for places in tables.inputs), None]
    expectations: list[Expected] = []
    for row in tables.expectations:
        results = tuple(Output(o[0], arrays[o[1]], o[2], *o[3]) for o in row[1])
        expectations.append(Expected(row[0], results, *row[2:-1], tuple(map(expectations.__getitem__, row[-1]))))
    cases = [
        Case(
            name,
            hal,
            models[model],
            inputs[fed],
            expectations[expected],
            "",
            CaseId(ExampleId(batch, example), way, hal),
            tuple([FurtherExecution(inputs[again], sizes) for again, sizes in then]) if then else (),
        )
        for name, example, way, hal, model, fed, expected, then in tables.cases
    ]
    return cases, tables.computations
