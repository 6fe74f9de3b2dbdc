"""An operation as the names that a condition may use, and the value of a condition on it."""

import ast
import contextlib
import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import simpleeval

from cases.case import Case
from cases.features.padding import sides_of
from reference.api import solve_all
from reference.hal import (
    SIGNATURES,
    Inputs,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    Parameter,
    Shape,
    Step,
    feed,
    is_complete,
    plan_of,
)
from reference.solution import Problem, Solution

View: TypeAlias = dict[str, Any]

FUNCTIONS: dict[str, Any] = {
    each.__name__: each for each in (abs, all, any, len, max, min, sum, zip, set, sorted, list, tuple, math.prod)
}
WEIGHTS = ("filter", "weights", "bias")


class Graph:
    """A graph's fed operands. The reference is asked for their shapes only once one is needed that nothing declares."""

    def __init__(self, model: Model, operands: Sequence[Operand], problem: Problem | None) -> None:
        self.model, self.operands, self._problem = model, operands, problem

    def shape_of(self, index: int) -> Shape:
        shape = self.operands[index].shape
        return shape if is_complete(shape) else self._solved[index].shape

    @cached_property
    def _solved(self) -> Sequence[Operand]:
        outcome = solve_all([self._problem])[0] if self._problem else None
        return outcome.operands if isinstance(outcome, Solution) else self.operands


class Tensor:
    """An operand, with the fields that a condition may read."""

    def __init__(self, graph: Graph, index: int) -> None:
        self._graph, self._index, actual = graph, index, graph.operands[index]
        self.declared = graph.model.operands[index].shape
        self.type, self.lifetime = actual.type.value, actual.lifetime.value
        self.is_constant = actual.lifetime is Lifetime.CONSTANT
        self.scale, self.zero_point, self.is_quantized = actual.scale, actual.zero_point, actual.type.is_quantized
        self.scales = list(actual.channel_quant.scales) if actual.channel_quant else [actual.scale]

    @cached_property
    def shape(self) -> Shape:
        return self._graph.shape_of(self._index)

    @property
    def rank(self) -> int:
        return len(self.shape or ())

    @cached_property
    def values(self) -> list[float] | None:
        data = self._graph.operands[self._index].data
        return None if data is None else data.ravel().tolist()

    @property
    def producer(self) -> str | None:
        return next((each.type for each in self._graph.model.operations if self._index in each.outputs), None)

    @property
    def readers(self) -> list[str]:
        return [each.type for each in self._graph.model.operations if self._index in each.inputs]


def is_a_runtime_parameter(parameter: Parameter, operand: Operand) -> bool:
    """An attribute, a filter, weights or a bias that is not a constant."""
    is_constant = operand.lifetime in (Lifetime.CONSTANT, Lifetime.NO_VALUE, Lifetime.SUBGRAPH)
    return not is_constant and (parameter.is_attribute or parameter.name.endswith(WEIGHTS))


def views_of(case: Case, message: str = "", solves: bool = True) -> list[View]:
    """A view of each operation of a case. Unless it `solves`, an intermediate has only its declared shape."""
    expected = case.expected
    assert expected is not None
    about_the_case = dict(
        kind=case.kind.value,
        constraint=expected.constraint and expected.constraint.name,
        message=message,
        optional=expected.optional,
        executions=1 + len(case.then),
    )
    shapes = [output.shape for output in expected.outputs]
    return [view | about_the_case for view in views_of_model(case.model, case.inputs, shapes, solves and bool(shapes))]


def views_of_model(
    model: Model, inputs: Inputs | None, output_shapes: Sequence[Shape] = (), solves: bool = True
) -> Iterator[View]:
    """As `views_of`, without the names that only a case has. An operation that fits no signature has only its name."""
    about_the_model = dict(relaxed=model.relaxed, has_inputs=inputs is not None)
    try:
        plan, operands = plan_of(model), feed(model, inputs)
    except (InvalidModel, LimitExceeded):
        yield from ({"operator": operation.type} | about_the_model for operation in model.operations)
        return
    for index, shape in zip(model.outputs, output_shapes, strict=False):
        operands[index] = operands[index].replace(shape=shape)
    main = Graph(model, operands, Problem(model, inputs, wants_values=False) if solves else None)
    for part in (plan, *plan.referenced):
        graph = main if part is plan else Graph(part.graph, part.graph.operands, None)
        yield from (_view(step, graph) | about_the_model for step in part.steps)


def _view(step: Step, graph: Graph) -> View:
    view, runtime = View(), []
    for parameter, index in step.named_inputs():
        operand = graph.operands[index]
        if parameter.repeated:
            view[parameter.name] = (*view.get(parameter.name, ()), Tensor(graph, index))
        elif parameter.is_attribute and operand.data is not None:
            view[parameter.name] = operand.data.tolist()
        elif operand.lifetime is not Lifetime.NO_VALUE:
            view[parameter.name] = Tensor(graph, index)
        if is_a_runtime_parameter(parameter, operand):
            runtime.append(parameter.name)
    if "a" in view and "b" in view and view["a"].is_constant != view["b"].is_constant:
        # A driver has a path of its own for a constant operand, on whichever side that stands.
        view["other"], view["constant"] = sorted((view["a"], view["b"]), key=lambda each: each.is_constant)
    outputs = [Tensor(graph, index) for index in step.operation.outputs]
    return view_of(step.operation.type, view | dict(output=outputs[-1], outputs=outputs, runtime_parameters=runtime))


def view_of(operator: str, given: View) -> View:
    """These parameters, with the defaults of the others and the padding that they come to."""
    view = {**SIGNATURES[operator].defaults, **given, "operator": operator}
    if "pad_left" in view:
        with contextlib.suppress(AttributeError, TypeError):  # an operand is omitted, or an attribute is computed
            view["pads"] = sides_of(view, view["input"].shape, view.get("filter") and view["filter"].shape)
    return view


def holds(condition: str, view: View) -> bool:
    """Whether a user's condition is true of an operation. It is not, if it speaks of something that this one lacks."""
    evaluator = simpleeval.EvalWithCompoundTypes(functions=dict(FUNCTIONS), names=view)
    try:
        return bool(evaluator.eval(condition, _parsed(condition)))
    except (simpleeval.InvalidExpression, AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
        return False


@lru_cache(maxsize=1024)
def _parsed(condition: str) -> ast.expr:
    return ast.parse(f"({condition}\n)", mode="eval").body
