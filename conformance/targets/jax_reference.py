"""The reference as a target."""

from collections.abc import Sequence

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Output, Request, Status
from conformance.targets.base import Target, version_of
from conformance.targets.executions import with_executions
from reference.api import solve_all
from reference.hal import InvalidModel
from reference.solution import Problem, Refusal, Solution


class ReferenceTarget(Target):
    """Solves the requests together, so that their kernels are compiled together."""

    by_nature = replace(UNDECLARED, executions=True)

    def describe(self) -> str:
        return f"the reference of nnapi-conformance {version_of()}, on JAX {version_of('jax')}"

    def answer(self, request: Request) -> Answer:
        return self.answer_all([request])[0]

    def answer_all(self, requests: Sequence[Request]) -> list[Answer]:
        return with_executions(requests, _solved)


def _solved(requests: Sequence[Request]) -> list[Answer]:
    problems = [Problem(each.model, each.inputs, each.hal, each.want == "values") for each in requests]
    return list(map(_answer, problems, solve_all(problems)))


def _answer(problem: Problem, outcome: Solution | Refusal) -> Answer:
    if not isinstance(outcome, Solution):
        return Answer(Status.INVALID if isinstance(outcome, InvalidModel) else Status.ERROR, message=str(outcome))
    return Answer(Status.OK, tuple(Output(o.shape, o.data if problem.wants_values else None) for o in outcome.outputs))
