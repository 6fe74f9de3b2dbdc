"""What a target claims, and which cases lie within that. docs/capabilities.md describes the file."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from cases.case import Case, Status
from reference.api import solve_all
from reference.hal import (
    SIGNATURES,
    Hal,
    Inputs,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    OperandType,
    Step,
    feed,
    is_complete,
    plan_of,
)
from reference.hal.signature import Parameter
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Solution

LAYOUTS = ("NHWC", "NCHW")
WEIGHTS = ("filter", "weights", "bias")


class Capabilities(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The keys of a capabilities file. None claims everything."""

    format: int = 1
    hal: Hal = Hal.AIDL3
    operators: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    layouts: tuple[str, ...] = LAYOUTS
    dynamic_outputs: bool = True
    dynamic_inputs: bool = True
    empty_tensors: Literal["none", "computed", "fed"] = "computed"
    runtime_parameters: bool = True
    values: bool = True
    executions: bool = False
    named_parameters: bool = False
    complete: bool = True
    """It takes every case that lies within these. If not, it may still answer `unsupported`."""
    hal_versions: bool = True
    """It is told each request's HAL version, and so can refuse a model that is too new for it."""

    def has_operator(self, operator: str) -> bool:
        """Whether it claims the operator, under some HAL version."""
        return SIGNATURES[operator].since <= self.hal and (self.operators is None or operator in self.operators)

    def has_type(self, type: OperandType) -> bool:
        """Whether it claims tensors of this type."""
        return self.types is None or not type.is_tensor or type in self.types

    @property
    def share(self) -> float:
        """Roughly, the share of the generated examples that lie within it."""
        typings = [(name, typing) for name, signature in SIGNATURES.items() for typing in signature.typings]
        within = sum(self.has_operator(name) and self.has_type(typing.tensor) for name, typing in typings)
        return within / len(typings)

    def lacks_for(self, case: Case) -> str:
        """The first thing that a case needs and that is not claimed, in words. Empty if the case lies within."""
        if case.hal > self.hal:
            return f"HAL {case.hal}"
        if case.then and not self.executions:
            return "further executions"
        return self.lacks_for_example(case.model, case.inputs) or next(self._lacking_shapes(case), "")

    def lacks_for_example(self, model: Model, inputs: Inputs | None) -> str:
        """As `lacks_for`, but for what holds of a model however its shapes are declared."""
        return next(self._lacking_parts(model, inputs), "")

    def _lacking_parts(self, model: Model, inputs: Inputs | None) -> Iterator[str]:
        for graph in model.graphs():
            yield from (each.type for each in graph.operations if not self.has_operator(each.type))
            yield from (each.type for each in graph.operands if not (self.has_type(each.type) or is_a_list(each)))
        try:
            plan, fed = plan_of(model), feed(model, inputs)
        except (InvalidModel, LimitExceeded):
            return
        for part in (plan, *plan.referenced):
            for step in part.steps:
                yield from self._lacking_in(step, fed if part is plan else part.graph.operands)

    def _lacking_in(self, step: Step, operands: Sequence[Operand]) -> Iterator[str]:
        given = [(parameter, operands[index]) for parameter, index in step.named_inputs()]
        if "nchw" in step.signature.parameters:
            is_nchw = any(p.name == "nchw" and operand.data is not None and operand.data.any() for p, operand in given)
            if LAYOUTS[is_nchw] not in self.layouts:
                yield LAYOUTS[is_nchw]
        if not self.runtime_parameters and any(is_a_runtime_parameter(*each) for each in given):
            yield "runtime parameters"

    def _lacking_shapes(self, case: Case) -> Iterator[str]:
        operands = (operand for graph in case.model.graphs() for operand in graph.operands)
        unknown = {operand.lifetime for operand in operands if not is_complete(operand.shape)}
        if not self.dynamic_inputs and Lifetime.SUBGRAPH_INPUT in unknown:
            yield "dynamic inputs"
        if not self.dynamic_outputs and not unknown.isdisjoint(COMPUTED):
            yield "dynamic outputs"
        if self.empty_tensors != "fed" and case.is_fed_empty:
            yield "empty inputs"
        if self.empty_tensors == "none" and _computes_an_empty_tensor(case, Lifetime.TEMPORARY_VARIABLE in unknown):
            yield "empty tensors"


def is_a_runtime_parameter(parameter: Parameter, operand: Operand) -> bool:
    """An attribute, a filter, weights or a bias that is not a constant."""
    is_constant = operand.lifetime in (Lifetime.CONSTANT, Lifetime.NO_VALUE, Lifetime.SUBGRAPH)
    return not is_constant and (parameter.is_attribute or parameter.name.endswith(WEIGHTS))


def is_a_list(operand: Operand) -> bool:
    """A bias, a shape or the like, which a driver of any type takes."""
    return operand.type is OperandType.TENSOR_INT32 and operand.lifetime is Lifetime.CONSTANT


def _computes_an_empty_tensor(case: Case, hides_a_temporary: bool) -> bool:
    if case.expected is None or case.expected.status is not Status.OK:
        return False
    shapes = [output.shape for expected in (case.expected, *case.expected.then) for output in expected.outputs]
    if hides_a_temporary:
        (solution,) = solve_all([Problem(case.model, case.inputs, wants_values=False)])
        operands = solution.operands if isinstance(solution, Solution) else ()
        shapes += (operand.shape for operand in operands if operand.lifetime in COMPUTED)
    return any(0 in (shape or ()) for shape in shapes)
