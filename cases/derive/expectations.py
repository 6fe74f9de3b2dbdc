"""From the reference's answer to what a case expects."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import UNSET

from cases.case import Case, Expected, FurtherExecution, Output, Status
from cases.ids import CaseId, ExampleId
from cases.storage.answers import solve_stored
from reference.api import solve_all
from reference.hal import Constraint, Hal, Inputs, InvalidModel, Model
from reference.hal.sources import versions_that_stop
from reference.solution import Problem, Refusal, Solution


def expectation(solution: Solution, hal: Hal, since: Hal | None = None) -> Expected:
    """The outputs of a solved model, without the values that this HAL version leaves undefined."""
    actual_shapes = tuple(operand.shape for operand in solution.operands)
    depends_on_values = bool(solution.model.referenced) or solution.inferable != actual_shapes
    tolerances = solution.tolerances or [None] * len(solution.outputs)
    outputs = []
    for index, tolerance in zip(solution.model.outputs, tolerances, strict=True):
        operand = solution.operands[index]
        inferable = solution.inferable[index] if depends_on_values else UNSET
        if tolerance is not None and hal in solution.defined_under:
            outputs.append(Output(operand.shape, operand.data, tolerance, inferable))
        else:
            outputs.append(Output(operand.shape, inferable=inferable))
    return Expected(Status.OK, tuple(outputs), since, solution.optional)


def further_expectation(solution: Solution, hal: Hal, execution: FurtherExecution) -> Expected:
    """As `expectation`, but only the needed shapes if one of the execution's buffers is too small."""
    expected = expectation(solution, hal)
    if execution.short_outputs(solution.model, [output.shape for output in expected.outputs]):
        shapes = tuple(output.replace(data=None, tolerance=None) for output in expected.outputs)
        return expected.replace(status=Status.INSUFFICIENT, outputs=shapes)
    return expected


def refusal(constraint: Constraint, parameter: str | None = None) -> Expected:
    """What an invalid case expects."""
    return Expected(Status.INVALID, constraint=constraint, parameter=parameter)


def under_each_hal(
    id: ExampleId, variation: str, since: Hal, model: Model, inputs: Inputs | None, expected: Expected
) -> Iterator[Case]:
    """One case for each HAL version from `since` on. A valid one is optional where Android would refuse it."""
    stopped = versions_that_stop(model) if expected.status is Status.OK else ()
    for hal in Hal:
        if hal >= since:
            here = expected.replace(optional=True) if hal in stopped else expected
            yield Case.with_id(CaseId(id, variation, hal), model, inputs, here)


def answered(cases: Sequence[Case], wants_values: bool, store: Path | None) -> list[Case | Refusal]:
    """Each case with the reference's answer as what is expected, unless it has its own. A limit gives its refusal."""
    open_cases = [case for case in cases if case.expected is None]
    problems = [
        Problem(case.model, inputs, case.hal, wants_values, wants_values)
        for case in open_cases
        for inputs in (case.inputs, *(execution.inputs for execution in case.then))
    ]
    outcomes = iter(solve_stored(problems, store))

    def completed(case: Case) -> Case | Refusal:
        first, *later = itertools.islice(outcomes, 1 + len(case.then))
        if not isinstance(first, Solution):
            return case.replace(expected=refusal(first.constraint)) if isinstance(first, InvalidModel) else first
        then = []
        for execution, outcome in zip(case.then, later, strict=True):
            if isinstance(outcome, Solution):
                then.append(further_expectation(outcome, case.hal, execution))
            elif isinstance(outcome, InvalidModel):
                then.append(refusal(outcome.constraint))
            else:
                return outcome
        optional = first.optional or any(each.optional for each in then)
        return case.replace(expected=expectation(first, case.hal).replace(then=tuple(then), optional=optional))

    return [case if case.expected else completed(case) for case in cases]


def why_invalid(case: Case) -> str:
    """The reference's message about an invalid case."""
    return str(solve_all([Problem(case.model, case.inputs, case.hal, wants_values=False)])[0])
