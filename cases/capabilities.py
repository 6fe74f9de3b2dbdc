"""What a target claims, and which cases lie within that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec

from cases.case import Case, Status
from cases.features.views import View, holds, is_a_runtime_parameter, views_of, views_of_model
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
from reference.hal.structure import COMPUTED
from reference.solution import Accuracy, Contract, Problem, Solution

LAYOUTS = ("NHWC", "NCHW")
SELECTING = (
    *("hal", "operators", "types", "layouts", "exclude"),
    *("dynamic_outputs", "dynamic_inputs", "empty_tensors", "runtime_parameters"),
)
"""The keys that decide which cases are made and asked."""


class Exclusion(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Operations that are not claimed: those of these operators, or of any, of which the condition holds."""

    when: str
    operator: tuple[str, ...] = ()


class Capabilities(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The keys of a capabilities file. None claims everything."""

    format: int = 1
    hal: Hal = Hal.AIDL3
    """The highest HAL version. No later one is asked."""
    operators: tuple[str, ...] | None = None
    """These operators. A graph lies within only if all its operators do."""
    types: tuple[str, ...] | None = None
    """These tensor types. Scalars and constant `TENSOR_INT32` operands are always allowed."""
    layouts: tuple[str, ...] = LAYOUTS
    """`NHWC`, `NCHW` or both, for the operators that have a layout."""
    dynamic_outputs: bool = True
    """Unknown extents or ranks of outputs and temporaries."""
    dynamic_inputs: bool = True
    """Unknown extents or ranks of model inputs."""
    empty_tensors: Literal["none", "computed", "fed"] = "computed"
    """`none`; `computed` (the default), which arise inside the graph; or `fed`, also as model inputs."""
    runtime_parameters: bool = True
    """Attributes, filters, weights and biases that are not constants."""
    values: bool | None = True
    """It computes values. None holds it to them for each operator and type for which it gives any."""
    executions: bool = False
    """It takes further executions of a prepared model. False by default."""
    named_parameters: bool = False
    """It wants parameters by name. False by default."""
    complete: bool = True
    """It takes every case within these. If not, `unsupported` is no failure, though `invalid` and `error` are."""
    hal_versions: bool = True
    """It is told each request's HAL version. If not, accepting a model that is too new is `unsupported`."""
    required: tuple[tuple[str, Hal], ...] = ()
    """Operators that it may never decline, each from a HAL version on, though it is not `complete`."""
    infers_extents: bool = False
    """It leaves no extent unknown that can be inferred."""
    validates: bool = True
    """The validation that screens its models is part of it. If not, as around a library, a screened case is no pass."""
    tflite_files: bool = False
    """It is also asked to run a user's .tflite file as it is, through `Request.original`."""
    precision: Literal["float32", "float16"] = "float32"
    """`float16` says that float32 is computed in float16."""
    accuracy: tuple[Accuracy, ...] = ()
    """The errors that operators make by design."""
    exclude: tuple[Exclusion, ...] = ()
    """Not the operations, of these operators or of any, for which a condition holds."""

    @property
    def contract(self) -> Contract:
        return Contract(self.precision == "float16", self.accuracy)

    @property
    def selection(self) -> "Capabilities":
        """Without the keys that only say how an answer is judged. Equal selections have the same cases."""
        return Capabilities(**{key: getattr(self, key) for key in SELECTING})

    def demands(self, case: Case) -> bool:
        """Whether the target must answer this valid case, if it lies within. No driver is asked one without inputs."""
        if case.judge:  # what NNAPI cannot express, nobody has claimed
            return False
        if self.complete and case.inputs is not None:
            return True
        since = dict(self.required)
        operators = (operation.type for graph in case.model.graphs() for operation in graph.operations)
        return bool(since) and all(name in since and case.hal >= since[name] for name in operators)

    def has_operator(self, operator: str) -> bool:
        """Whether it claims the operator, under some HAL version."""
        is_in_time = operator not in SIGNATURES or SIGNATURES[operator].since <= self.hal
        return is_in_time and (self.operators is None or operator in self.operators)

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
        lacking = next(self._lacking_parts(case.model, case.inputs), "") or next(self._lacking_shapes(case), "")
        return lacking or (self._exclusion_of(views_of(case)) if self.exclude else "")

    def lacks_for_example(self, model: Model, inputs: Inputs | None) -> str:
        """As `lacks_for`, but for what holds of a model however its shapes are declared."""
        return next(self._lacking_parts(model, inputs), "") or self.excludes(model, inputs)

    def excludes(self, model: Model, inputs: Inputs | None) -> str:
        """The condition of the first exclusion that holds of one of a model's operations, or nothing."""
        if not self.exclude or any(self._lacking_parts(model, inputs)):
            return ""
        return self._exclusion_of(views_of_model(model, inputs))

    def _exclusion_of(self, views: Iterable[View]) -> str:
        pairs = (
            (each, view) for view in views for each in self.exclude if view["operator"] in (each.operator or SIGNATURES)
        )
        return next((each.when for each, view in pairs if holds(each.when, view)), "")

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


UNDECLARED = Capabilities(empty_tensors="fed", values=None, complete=False)
"""What holds of a target that declares nothing: it is asked everything, and may decline anything."""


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
