"""The reference's way of compiling, against one default `jit` for each computation."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import jax
import numpy as np

import reference
from benchmarks.figure import Figure
from cases.authoring.examples import Example
from cases.generators import GENERATORS
from reference.api import solve_all
from reference.encoding import decode
from reference.engine import programs
from reference.engine.tracing import Computation
from reference.hal import Call, feed, plan_of
from reference.kernels import KERNELS
from reference.kernels.base import arrange
from reference.solution import Problem, Solution

ROUNDS, SAMPLE = 4, 288
BASELINE = "a default `jit` each"


class Cost(NamedTuple):
    """Milliseconds a computation."""

    wall: float
    cpu: float


def _call(example: Example) -> Call:
    return Call(plan_of(example.model).steps[0], feed(example.model, example.inputs))


def _samples() -> list[list[Example]]:
    """Distinct computations of one operation, drawn evenly from those of all the generators."""
    made = (e for name in KERNELS for each in GENERATORS[name] if not each.breaks for e in each.examples("0"))
    distinct = {Computation.of(_call(example)): example for example in made if len(example.model.operations) == 1}
    drawn = random.Random(0).sample(list(distinct.values()), ROUNDS * SAMPLE)
    return [drawn[number::ROUNDS] for number in range(ROUNDS)]


def _jit_each(sample: Sequence[Example]) -> None:
    with jax.enable_x64(True):
        for op in map(_call, sample):
            kernel = KERNELS[op.operator]
            jax.block_until_ready(kernel.jitted(kernel.setup(op), arrange(op, partial(decode, stored=kernel.stored))))


def _solve_together(sample: Sequence[Example]) -> None:
    outcomes = solve_all([Problem(each.model, each.inputs) for each in sample])
    assert all(isinstance(outcome, Solution) for outcome in outcomes)


def _cold(work: Callable[[Sequence[Example]], None], sample: Sequence[Example]) -> Cost:
    programs.release_memory()
    wall, cpu = time.perf_counter(), time.process_time()
    work(sample)
    return Cost((time.perf_counter() - wall) * 1000 / len(sample), (time.process_time() - cpu) * 1000 / len(sample))


@cache
def costs() -> tuple[Cost, Cost]:
    """Ours and the baseline's. They take turns to go first, since a machine's speed drifts."""
    reference.apply("RELU", input=np.ones(1, np.float32))  # start XLA
    ways, taken = [_solve_together, _jit_each], defaultdict(list)
    for number, sample in enumerate(_samples()):
        for way in reversed(ways) if number % 2 else ways:
            taken[way].append(_cold(way, sample))
    ours, baseline = (Cost(*np.mean(taken[way], 0)) for way in ways)
    return ours, baseline


def batching() -> Iterator[Figure]:
    ours, baseline = costs()
    yield Figure("Reference values, cold, a distinct computation", ours.wall, "ms", baseline.wall, BASELINE)
    yield Figure("its CPU time", ours.cpu, "ms", baseline.cpu, BASELINE)
