"""Compiling and running kernels. XLA's cost is mostly per program, so many small kernels share one."""

import gc
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from reference.engine.tracing import Computation, Trace, trace
from reference.engine.xla_options import compiler_options
from reference.kernels import KERNELS
from reference.kernels.base import Results

# Enough to outweigh a program's own cost, and few enough that XLA is not left with much when tracing ends.
KERNELS_PER_PROGRAM, EQUATIONS_PER_PROGRAM = 64, 300
# Every kernel of a program runs whenever one is needed, so together they must stay quick.
ELEMENTS_PER_PROGRAM = 400_000
# Optimizing a kernel takes a tenth of a second or more, which only this much work repays.
LARGE_ELEMENTS, MANY_TERMS = 200_000, 2_000_000
SMALL_ELEMENTS = 20_000
# Running this many idle kernels costs about as much as compiling a program.
IDLE_KERNELS_PER_COMPILE = 150
# Past the first, the next group of problems starts afresh. Past the second, even one long model does.
RETAINED_BYTES, MOST_RETAINED_BYTES = 200 * 2**20, 400 * 2**20
# XLA does not say what it holds, so these are measured: the growth of the process for each thing that is kept.
# A program also holds memory mappings, and running out of them is a segfault. The same budget prevents that.
BYTES_PER_PROGRAM, BYTES_PER_EQUATION = 800_000, 25_000

# XLA compiles without the interpreter lock, so it works on one program while Python traces the next.
_background = ThreadPoolExecutor(1)


class Launch(NamedTuple):
    """One call of a kernel, with its arguments."""

    computation: Computation
    tensors: dict[str, Any]
    repeats: bool = False
    """It is in a loop, so it should not drag other kernels along each time it runs."""


class Program:
    """Several computations as one XLA executable, which starts to compile in the background when it is made."""

    def __init__(self, computations: Sequence[Computation], optimized: bool) -> None:
        def run_all(arguments: list[dict[str, Any]]) -> list[Results]:
            results = []
            for computation, tensors in zip(computations, arguments, strict=True):
                result = KERNELS[computation.setup.operator].compute(computation.setup, tensors)
                results.append(jax.tree.map(_constant_if_empty, result))
            return results

        self.computations = computations
        self.bytes = BYTES_PER_PROGRAM + BYTES_PER_EQUATION * sum(trace(each).equations for each in computations)
        jitted = jax.jit(run_all, compiler_options=compiler_options(optimized))
        self._lowered = jitted.lower([each.tensors(lambda slot: jax.ShapeDtypeStruct(*slot)) for each in computations])
        self._compiling = _background.submit(self._compile)

    def _compile(self) -> jax.stages.Compiled:
        compiled = self._lowered.compile()
        del self._lowered  # it holds more memory than the program does
        return compiled

    @cached_property
    def compiled(self) -> jax.stages.Compiled:
        """Whoever needs a program that the background has not started on compiles it."""
        return self._compile() if self._compiling.cancel() else self._compiling.result()

    def run(self, given: dict[Computation, dict[str, Any]]) -> dict[Computation, Results]:
        """Every kernel of a program runs; those with nothing to do get zeros."""
        arguments = [
            given[each] if each in given else each.tensors(lambda slot: np.zeros(slot.shape, slot.dtype))
            for each in self.computations
        ]
        pairs = zip(self.computations, self.compiled(arguments), strict=True)
        return {each: jax.tree.map(np.asarray, results) for each, results in pairs if each in given}


def _constant_if_empty(array: Any) -> Any:
    """With a constant in place of an empty result, JAX drops all that led to it."""
    return array if np.size(array) else np.empty(array.shape, array.dtype)


_programs: dict[tuple[Computation, bool], Program] = {}
_idle_kernels: Counter[Computation] = Counter()
"""How many kernels have run for nothing beside each one. A graph's are launched again and again, one at a time."""


def run(launches: Iterable[tuple[int, Launch]]) -> dict[int, Results]:
    """The results of numbered launches. Compiling starts while later launches are still being traced."""
    release_memory(beyond=MOST_RETAINED_BYTES)
    ready = _prepare(launches)
    queues: dict[Program, dict[Computation, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, launch in ready.items():
        queues[_programs[launch.computation, launch.repeats]][launch.computation].append(number)
    finished: dict[int, Results] = {}
    for program, waiting in reversed(queues.items()):  # the background works from the front
        # One run of a program serves one launch of each of its computations.
        while served := {computation: numbers.pop() for computation, numbers in waiting.items() if numbers}:
            try:
                results = program.run({computation: ready[number].tensors for computation, number in served.items()})
            except Exception:
                _programs.clear()  # so that its other kernels, asked for again, get a program without the culprit
                raise
            _idle_kernels.update(dict.fromkeys(served, len(program.computations) // len(served) - 1))
            finished |= {number: results[computation] for computation, number in served.items()}
    return finished


def _prepare(launches: Iterable[tuple[int, Launch]]) -> dict[int, Launch]:
    """Gives back the launches, once each has a program that is compiled or on its way."""
    ready: dict[int, Launch] = {}
    small: dict[Computation, Trace] = {}
    for number, launch in launches:
        ready[number] = launch
        computation, repeats = launch.computation, launch.repeats
        if _idle_kernels[computation] > IDLE_KERNELS_PER_COMPILE:
            del _idle_kernels[computation]
            _programs[computation, False] = Program([computation], optimized=False)
        if (computation, repeats) in _programs:
            continue
        traced = trace(computation)
        is_large = _repays_optimizing(computation, traced)
        if is_large or repeats:
            _programs[computation, repeats] = Program([computation], optimized=is_large)
        else:
            small[computation] = traced
        if _fill_a_program(small.values()):
            _share_a_program(list(small))
            small.clear()
    if small:
        _share_a_program(list(small))
    return ready


def _repays_optimizing(computation: Computation, traced: Trace) -> bool:
    results = math.prod(extent or 1 for shape in traced.shapes[:1] for extent in shape or ())
    shares_its_sums = len(computation.slots) == 1 and results == traced.elements  # as a softmax does
    terms = results if shares_its_sums else results * traced.notes.terms
    return traced.elements > LARGE_ELEMENTS or (traced.elements > SMALL_ELEMENTS and terms > MANY_TERMS)


def _fill_a_program(traces: Collection[Trace]) -> bool:
    return (
        len(traces) == KERNELS_PER_PROGRAM
        or sum(each.equations for each in traces) >= EQUATIONS_PER_PROGRAM
        or sum(each.elements for each in traces) >= ELEMENTS_PER_PROGRAM
    )


def _share_a_program(computations: Sequence[Computation]) -> None:
    program = Program(computations, optimized=False)
    _programs.update({(computation, False): program for computation in computations})


def retained_bytes() -> int:
    """About how much memory the programs that are kept hold."""
    return sum(each.bytes for each in set(_programs.values()))


def release_memory(beyond: int = 0) -> None:
    """Forget our own programs if they hold this many bytes or more. The host program's are left alone."""
    if retained_bytes() >= beyond:
        _programs.clear()
        _idle_kernels.clear()
        trace.cache_clear()
        gc.collect()
