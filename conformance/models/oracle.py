"""What LiteRT's reference kernels compute of a graph, a piece or an operator at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from cases.case import Status
from conformance.models.wiring import Wiring
from conformance.runtimes.litert import Job, Litert, LitertFailed
from conformance.tflite.importing.flatbuffer import FileOperator
from reference.hal import Array

Values: TypeAlias = dict[int, Array]
"""Tensors by their indices, in the file's types and ranks."""
Cut: TypeAlias = tuple[bytes, list[int], list[int]]


class Oracle:
    """Raises LitertFailed."""

    def __init__(self, wiring: Wiring, litert: Litert) -> None:
        self.wiring, self.litert, self.graph = wiring, litert, wiring.graph
        self.without_reference: set[int] = set()
        """Results that the reference kernels refuse to give, and the optimized ones do."""
        self._alone = cache(self._cut_alone)

    def run(self, cut: Cut, outputs: Sequence[int], inputs: Sequence[Sequence[Array]]) -> list[Array]:
        """These tensors, which are the outputs of the cut, after one interpreter has run on each set of inputs."""
        content, fed, given = cut
        job = Job(content, False, [dict(zip(fed, each, strict=True)) for each in inputs], given)
        outcome, is_optimized = self.litert.run_somehow(job)
        self.without_reference.update(outputs if is_optimized else ())
        types = (self.graph.tensors[index].type.lower() for index in outputs)
        try:
            return [outcome.values(at, type).reshape(outcome.shapes[at]) for at, type in zip(given, types, strict=True)]
        except ValueError:
            raise LitertFailed(Status.ERROR, "its results are not of the types that the file declares") from None

    def alone(self, operator: FileOperator, runs: Sequence[Mapping[int, Array]]) -> Values:
        """An operator's results in the last of these runs. What is assigned after it in a run may still be missing."""
        positions = self.wiring.closed([operator.position])
        inputs, _ = self.wiring.ends(positions)
        if not all(map(self.wiring.holds_numbers, inputs)):
            raise LitertFailed(Status.UNSUPPORTED, "an input does not hold numbers")
        if not (outputs := tuple(filter(self.wiring.holds_numbers, operator.outputs))):
            return {}
        runs = runs if self.wiring.keeps_state(positions) else runs[-1:]
        arrays = [[run[index] if index in run else self._zeros(index) for index in inputs] for run in runs]
        cut = self._alone(positions, tuple(inputs), outputs, tuple(each.shape for each in arrays[-1]))
        return dict(zip(outputs, self.run(cut, outputs, arrays), strict=True))

    def walk(
        self, positions: Sequence[int], runs: Sequence[Values], step: Callable[[FileOperator, list[Values]], Values]
    ) -> list[Values]:
        """Every tensor in each run. `step` gives an operator's results from the runs so far, as `alone` does."""
        done: list[Values] = []
        for given in runs:
            done.append(dict(given))
            for operator in (self.graph.operators[position] for position in positions):
                done[-1].update(step(operator, done))
        return done

    def _cut_alone(
        self, positions: Sequence[int], inputs: Sequence[int], outputs: Sequence[int], shapes: Sequence[Sequence[int]]
    ) -> Cut:
        wiring = self.wiring
        return wiring.cutter.cut(wiring.number, positions, (inputs, outputs), dict(zip(inputs, shapes, strict=True)))

    def _zeros(self, index: int) -> Array:
        return np.zeros(self.graph.tensors[index].shape, self.graph.tensors[index].type.lower())
