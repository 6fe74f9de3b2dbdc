"""Solving problems side by side, so that the kernels they need compile together.

Compiling a program costs XLA far more than a small kernel adds to it, so kernels should be compiled in bulk. But a
model cannot list its kernels beforehand: a shape, a branch or a loop's length may depend on an earlier result.

So each problem is solved by a coroutine, a generator that is written as a plain loop over the model's operations.
Where it needs a kernel's results it yields a Launch, and waits. `_solve_together` goes round: it resumes every
waiting coroutine up to its next Launch, has `programs.run` compile and run all those launches together, and sends
each coroutine its Results. A model of five operations takes five rounds, however many other models are beside it.
"""

import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import jax
import numpy as np

from reference.engine import accuracy, programs
from reference.engine.execution import Execution
from reference.engine.gc_pacing import infrequent_gc
from reference.engine.inference import infer
from reference.engine.programs import Launch
from reference.hal import InvalidModel, LimitExceeded, Operand, Plan, feed, limits, validate
from reference.hal.sources import versions_that_stop
from reference.kernels.base import Results
from reference.solution import Problem, Refusal, Solution, Tolerance

Solving: TypeAlias = Generator[Launch, Results, Solution]

BYTES_AT_ONCE = 256 * 2**20
# A problem brings its share of a program. Each element is held in float64, and again for each run with noise.
BYTES_PER_PROBLEM, BYTES_PER_ELEMENT = 500_000, 64

# The engine's caches are shared by all threads.
_one_at_a_time = threading.RLock()


def solve_all(problems: Sequence[Problem]) -> list[Solution | Refusal]:
    """For each problem, in order, its solution or the reason that it has none."""
    with _one_at_a_time, jax.enable_x64(True), infrequent_gc():
        return [outcome for group in _groups(problems) for outcome in _solve_together(group)]


def _groups(problems: Sequence[Problem]) -> Iterator[list[Problem]]:
    """As many at a time as fit in memory together."""
    group: list[Problem] = []
    held = 0
    for problem in problems:
        group.append(problem)
        held += _working_bytes(problem)
        if held >= BYTES_AT_ONCE:
            yield group
            group, held = [], 0
    yield group


def _working_bytes(problem: Problem) -> int:
    arrays = [*(problem.inputs or ()), *(operand.data for operand in problem.model.operands)]
    elements = sum(np.size(array) for array in arrays if array is not None) if problem.wants_values else 0
    return BYTES_PER_PROBLEM + BYTES_PER_ELEMENT * elements


def _solve_together(problems: Sequence[Problem]) -> Iterator[Solution | Refusal]:
    programs.release_memory(beyond=programs.RETAINED_BYTES)
    solving = [_solve(problem) for problem in problems]
    outcomes: dict[int, Solution | Refusal] = {}

    def resume(replies: Mapping[int, Results | None]) -> Iterator[tuple[int, Launch]]:
        """Send each coroutine its results, or start it, and give its next launch. One that ends leaves its outcome."""
        for number, reply in sorted(replies.items()):
            coroutine = solving[number]
            try:
                launch = next(coroutine) if reply is None else coroutine.send(reply)
                yield number, launch
            except StopIteration as done:
                outcomes[number] = done.value
            except (InvalidModel, LimitExceeded) as refusal:
                outcomes[number] = refusal.with_traceback(None)

    replies: Mapping[int, Results | None] = dict.fromkeys(range(len(problems)))
    while replies:
        replies = programs.run(resume(replies))
    return (outcomes[number] for number in range(len(problems)))


def _solve(problem: Problem) -> Solving:
    """Validate, infer the shapes, and run the model only if its values are wanted or its shapes need them."""
    plan = validate(problem.model, problem.hal)
    fed = feed(problem.model, problem.inputs)
    outline = infer(plan, fed, problem.hal)
    inferable = tuple(operand.shape for operand in outline.operands)
    optional = outline.optional or problem.hal in versions_that_stop(problem.model)
    solution = Solution(problem.model, tuple(outline.operands), inferable, optional, outline.is_conclusive)
    if problem.inputs is None or not (problem.wants_values or outline.deciding):
        return solution
    limits.check(outline.elements, limits.TOTAL_ELEMENTS, "elements in all tensors")
    execution = Execution(
        plan, problem.hal, problem.contract, wanted=None if problem.wants_values else outline.deciding
    )
    operands = yield from execution.run(fed)
    solution = replace(solution, operands=tuple(operands), defined_under=execution.defined_under)
    if problem.wants_tolerances:
        solution = replace(solution, tolerances=(yield from _tolerances(execution, fed, operands)))
    return solution


def _tolerances(
    execution: Execution, fed: list[Operand], operands: list[Operand]
) -> Generator[Launch, Results, tuple[Tolerance | None, ...]]:
    """Run the model again with noise, and give each output's tolerance. `operands` are those of the exact run."""
    plan, model = execution.plan, execution.plan.graph
    runs = accuracy.NOISY_RUNS if any(operands[index].type.is_float for index in execution.rounded) else 0
    if execution.spreads_error:
        runs = accuracy.NOISY_RUNS_OF_A_GRAPH
    if execution.contract.is_half:  # narrowing an input may tip even an operator that rounds nothing
        fed, runs = list(map(accuracy.narrowed, fed)), runs or 1
    noisy, relaxed = [], execution.relaxed
    for seed in range(runs):
        try:
            noise = accuracy.Noise(seed, relaxed)
            disturbed = yield from Execution(plan, execution.hal, execution.contract, noise).run(fed)
        except (InvalidModel, LimitExceeded):
            return (None,) * len(model.outputs)
        noisy.append({index: disturbed[index] for index in model.outputs})
    unspecified = _unspecified(plan)

    def tolerance(index: int) -> Tolerance | None:
        if index in unspecified:
            return None
        disturbed, rounding = [run[index] for run in noisy], execution.rounded.get(index)
        allowed = accuracy.tolerance(operands[index], disturbed, rounding, relaxed)
        if allowed and len(plan.steps) > accuracy.OPERATIONS_OF_A_SHALLOW_GRAPH:
            return accuracy.with_rms(allowed, operands[index], disturbed, rounding, relaxed)
        return allowed

    return tuple(map(tolerance, model.outputs))


def _unspecified(plan: Plan) -> set[int]:
    """The operands whose contents the HAL leaves open, and all that is computed from them."""
    unspecified: set[int] = set()
    for step in plan.steps:
        is_tainted = not unspecified.isdisjoint(step.operation.inputs)
        unspecified.update(index for parameter, index in step.named_outputs() if is_tainted or not parameter.specified)
    return unspecified
