"""Operators that run a subgraph."""

from typing import Any

from cases.worked._example import bools, floats, worked
from reference.hal import Builder, Model, Operand, OperandType, Ref


def _start(count: int) -> tuple[Builder, list[Ref]]:
    """A subgraph so far, and its inputs, which hold one float each."""
    builder = Builder()
    return builder, [builder.operand(floats([0])) for _ in range(count)]


def _of_two(operator: str, gives: OperandType, count: int = 2) -> Model:
    """A subgraph that applies an operator to its first input and its last."""
    builder, inputs = _start(count)
    return builder.finish(builder.add(operator, [Operand(gives, (1,))], a=inputs[0], b=inputs[-1]))[0]


def _loop_body() -> Model:
    """A subgraph that turns (total, step, limit) into (total + step, step * step)."""
    builder, (total, step, _) = _start(3)
    result = [Operand(OperandType.TENSOR_FLOAT32, (1,))]
    return builder.finish(builder.add("ADD", result, a=total, b=step) + builder.add("MUL", result, a=step, b=step))[0]


for condition, working, result in [
    (True, "The condition is true, so then_branch runs. It subtracts, and 7 - 2 is 5.", 5),
    (False, "The condition is false, so else_branch runs. It multiplies, and 7 * 2 is 14.", 14),
]:
    worked(
        "IF",
        working,
        condition=bools([condition]),
        then_branch=_of_two("SUB", OperandType.TENSOR_FLOAT32),
        else_branch=_of_two("MUL", OperandType.TENSOR_FLOAT32),
        inputs=[floats([7]), floats([2])],
        gives=floats([result]),
    )

LOOP: dict[str, Any] = dict(condition=_of_two("LESS", OperandType.TENSOR_BOOL8, count=3), body=_loop_body())
worked(
    "WHILE",
    "The inputs are a total, a step and a limit. While the total is less than the limit, the body adds the step to it "
    "and then squares the step. The total goes 1, 3, 7, 23, and it is the only output.",
    **LOOP,
    inputs=[floats([1]), floats([2]), floats([10])],
    gives=floats([23]),
)
worked(
    "WHILE",
    "The total is not less than the limit to begin with, so the body never runs.",
    **LOOP,
    inputs=[floats([10]), floats([2]), floats([10])],
    gives=floats([10]),
)
