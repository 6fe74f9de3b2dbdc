"""Solving problems side by side, so that the kernels they need compile together."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import jax

from reference import accuracy, programs
from reference.execution import Execution
from reference.garbage import collected_seldom
from reference.hal import InvalidModel, LimitExceeded, Operand, Plan, feed, validate
from reference.inference import infer
from reference.kernel import Results
from reference.programs import Launch
from reference.solution import Problem, Refusal, Solution, Tolerance

Solving: TypeAlias = Generator[Launch, Results, Solution]

PROBLEMS_AT_ONCE = 512


def solve_all(problems: Sequence[Problem]) -> list[Solution | Refusal]:
    with jax.enable_x64(True), collected_seldom():
        return [
            outcome
            for start in range(0, len(problems), PROBLEMS_AT_ONCE)
            for outcome in _solve_together(problems[start : start + PROBLEMS_AT_ONCE])
        ]


def _solve_together(problems: Sequence[Problem]) -> Iterator[Solution | Refusal]:
    programs.release_memory()
    solving = [_solve(problem) for problem in problems]
    outcomes: dict[int, Solution | Refusal] = {}

    def resume(replies: Mapping[int, Results | None]) -> Iterator[tuple[int, Launch]]:
        for number, reply in sorted(replies.items()):
            try:
                yield number, next(solving[number]) if reply is None else solving[number].send(reply)
            except StopIteration as done:
                outcomes[number] = done.value
            except (InvalidModel, LimitExceeded) as refusal:
                outcomes[number] = refusal.with_traceback(None)

    replies: Mapping[int, Results | None] = dict.fromkeys(range(len(problems)))
    while replies:
        replies = programs.run(resume(replies))
    return (outcomes[number] for number in range(len(problems)))


def _solve(problem: Problem) -> Solving:
    plan = validate(problem.model, problem.hal)
    fed = feed(problem.model, problem.inputs)
    outline = infer(plan, fed, problem.hal)
    inferable = tuple(operand.shape for operand in outline.operands)
    solution = Solution(problem.model, tuple(outline.operands), inferable, outline.optional, outline.is_conclusive)
    if problem.inputs is None or not (problem.wants_values or outline.needs_values):
        return solution
    execution = Execution(plan, problem.hal)
    operands = yield from execution.run(fed)
    solution = replace(solution, operands=tuple(operands), defined_under=execution.defined_under)
    if problem.wants_tolerances:
        solution = replace(solution, tolerances=(yield from _tolerances(execution, fed, operands)))
    return solution


def _tolerances(
    execution: Execution, fed: list[Operand], operands: list[Operand]
) -> Generator[Launch, Results, tuple[Tolerance | None, ...]]:
    plan, model = execution.plan, execution.plan.graph
    runs = accuracy.NOISY_RUNS if any(operands[index].type.is_float for index in execution.rounded) else 0
    noisy = []
    for seed in range(accuracy.NOISY_RUNS_OF_A_GRAPH if execution.spreads_error else runs):
        try:
            disturbed = yield from Execution(plan, execution.hal, accuracy.Noise(seed, model.relaxed)).run(fed)
        except (InvalidModel, LimitExceeded):
            return (None,) * len(model.outputs)
        noisy.append({index: disturbed[index] for index in model.outputs})
    unspecified = _unspecified(plan)
    return tuple(
        None
        if index in unspecified
        else accuracy.tolerance(
            operands[index], [run[index] for run in noisy], execution.rounded.get(index), model.relaxed
        )
        for index in model.outputs
    )


def _unspecified(plan: Plan) -> set[int]:
    """The operands whose contents the HAL leaves open, and all that is computed from them."""
    unspecified: set[int] = set()
    for step in plan.steps:
        is_tainted = not unspecified.isdisjoint(step.operation.inputs)
        pairs = zip(step.outputs, step.operation.outputs, strict=True)
        unspecified.update(index for parameter, index in pairs if is_tainted or not parameter.specified)
    return unspecified
