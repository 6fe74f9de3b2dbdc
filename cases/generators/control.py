"""Operators that run a subgraph. The HAL wants every shape at their interfaces declared."""

from collections.abc import Callable, Sequence

import numpy as np

from cases.authoring.boundaries import boundaries
from cases.authoring.examples import Example, tensor
from cases.authoring.generator import EITHER, Draw, generator
from reference.hal import Builder, Lifetime, Model, Operand, OperandType, Ref

COUNTER = Operand(OperandType.TENSOR_INT32, (1,))
CONDITION = Operand(OperandType.TENSOR_BOOL8, (1,))


def subgraph(parameters: Sequence[Operand], body: Callable[..., Sequence[Ref]]) -> Model:
    builder = Builder()
    arguments = [builder.operand(each.replace(lifetime=Lifetime.SUBGRAPH_INPUT, data=None)) for each in parameters]
    return builder.finish(body(builder, *arguments))[0]


def result_like(operand: Operand, shape: Sequence[int] | None = None) -> Operand:
    return operand.replace(lifetime=Lifetime.TEMPORARY_VARIABLE, data=None, shape=tuple(shape or operand.shape or ()))


def count(value: int) -> Operand:
    return COUNTER.replace(lifetime=Lifetime.CONSTANT, data=np.array([value], np.int32))


@generator("IF", condition=EITHER, is_constant=EITHER, outputs=(1, 2))
def if_(draw: Draw, condition: bool, is_constant: bool, outputs: int, shape: Sequence[int] = ()) -> Example:
    builder, shape = draw.builder, shape or draw.shape(draw.randint(1, 3))
    a, b = (builder.operand(tensor(*shape), draw.type) for _ in range(2))
    results = [result_like(a), result_like(b, [1, *shape])][:outputs]

    def branch(operator: str) -> Model:
        def body(builder: Builder, x: Ref, y: Ref) -> list[Ref]:
            combined = builder.add(operator, results[:1], a=x, b=y)
            return combined + (builder.add("EXPAND_DIMS", results[1:], input=y, axis=0) if results[1:] else [])

        return subgraph([a, b], body)

    flag = builder.operand(tensor(given=[condition], is_constant=is_constant), OperandType.TENSOR_BOOL8)
    refs = builder.graph.add("IF", results, condition=flag, then_branch=0, else_branch=1, inputs=[a, b])
    return builder.finish(refs, referenced=(branch("ADD"), branch("SUB")))


@generator("WHILE", iterations=(0, 1, 3), counter=("output", "state only"))
def while_(draw: Draw, iterations: int, counter: str, shape: Sequence[int] = ()) -> Example:
    """while i < n: total, i = total + step, i + 1"""
    builder, shape = draw.builder, shape or draw.shape(draw.randint(1, 3))
    total, step = builder.operand(tensor(*shape), draw.type), builder.operand(tensor(*shape, low=-1, high=1), draw.type)
    state = [total, count(0), count(iterations).replace(lifetime=Lifetime.SUBGRAPH_INPUT), step]

    def goes_on(builder: Builder, total: Ref, i: Ref, n: Ref, step: Ref) -> list[Ref]:
        return builder.add("LESS", [CONDITION], a=i, b=n)

    def body(builder: Builder, current: Ref, i: Ref, n: Ref, step: Ref) -> list[Ref]:
        return builder.add("ADD", [result_like(total)], a=current, b=step) + builder.add(
            "ADD", [COUNTER], a=i, b=count(1)
        )

    results = [result_like(total), COUNTER][: 2 if counter == "output" else 1]
    refs = builder.graph.add("WHILE", results, condition=0, body=1, inputs=state)
    return builder.finish(refs, referenced=(subgraph(state, goes_on), subgraph(state, body)))


@boundaries("IF WHILE", "rows columns")
def at_boundaries(draw: Draw, rows: int, columns: int) -> Example:
    if draw.operator == "IF":
        return if_(draw, draw.choice(EITHER), False, 1, (rows, columns))
    return while_(draw, 2, "state only", (rows, columns))
