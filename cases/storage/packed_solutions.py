"""The reference's answers as MessagePack, for the store. What the problem itself says is left out."""

from collections.abc import Sequence

import msgspec
import numpy as np

from reference.hal import Constraint, Hal, InvalidModel, LimitExceeded, Shape, feed
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Refusal, Solution, Tolerance


class _Solved(msgspec.Struct, array_like=True, tag=True):
    shapes: list[Shape]
    computed: dict[int, bytes]
    """The values of the temporaries and the outputs, by operand index."""
    inferable: tuple[Shape, ...]
    optional: bool
    is_conclusive: bool
    defined_under: frozenset[Hal]
    tolerances: tuple[Tolerance | None, ...]


class _Refused(msgspec.Struct, array_like=True, tag=True):
    constraint: Constraint | None
    """None for a limit."""
    detail: str


def pack_outcomes(outcomes: Sequence[Solution | Refusal]) -> bytes:
    """What `solve_all` gave, as bytes."""
    return msgspec.msgpack.encode(list(map(_packed, outcomes)))


def unpack_outcomes(packed: memoryview, problems: Sequence[Problem]) -> list[Solution | Refusal]:
    """The outcomes again, given the problems that they answer."""
    stored = msgspec.msgpack.decode(packed, type=list[_Solved | _Refused])
    return list(map(_unpacked, stored, problems))


def _packed(outcome: Solution | Refusal) -> _Solved | _Refused:
    if isinstance(outcome, InvalidModel):
        return _Refused(outcome.constraint, outcome.detail)
    if isinstance(outcome, LimitExceeded):
        return _Refused(None, str(outcome))
    computed = {
        index: operand.data.tobytes()
        for index, operand in enumerate(outcome.operands)
        if operand.lifetime in COMPUTED and operand.data is not None
    }
    return _Solved(
        shapes=[operand.shape for operand in outcome.operands],
        computed=computed,
        inferable=outcome.inferable,
        optional=outcome.optional,
        is_conclusive=outcome.is_conclusive,
        defined_under=outcome.defined_under,
        tolerances=outcome.tolerances,
    )


def _unpacked(stored: _Solved | _Refused, problem: Problem) -> Solution | Refusal:
    if isinstance(stored, _Refused):
        return InvalidModel(stored.constraint, stored.detail) if stored.constraint else LimitExceeded(stored.detail)
    operands = feed(problem.model, problem.inputs)
    for index, (operand, shape) in enumerate(zip(operands, stored.shapes, strict=True)):
        if index in stored.computed:
            values = np.frombuffer(stored.computed[index], operand.type.dtype)
            operands[index] = operand.holding(values.reshape(shape))  # type: ignore[arg-type]
        elif shape != operand.shape:
            operands[index] = operand.replace(shape=shape)
    return Solution(
        problem.model,
        tuple(operands),
        stored.inferable,
        stored.optional,
        stored.is_conclusive,
        stored.defined_under,
        stored.tolerances,
    )
