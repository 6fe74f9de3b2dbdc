"""One graph of a file, read as far as NNAPI can express it, with a value for every tensor."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cases.authoring.examples import Example
from cases.derive.excerpts import part_of
from cases.derive.rewriting import with_constants_as_inputs
from conformance.models.agreement import disagreement
from conformance.models.inputs import as_in_the_file, drawn
from conformance.runtimes.litert import Litert, LitertFailed
from conformance.tflite.importing.flatbuffer import NUMERIC_TYPES, FileGraph, FileModel
from conformance.tflite.importing.translation import LeftOut
from conformance.tflite.reader import Imported, import_in_part
from reference.api import solve_all
from reference.hal import Array, Operand, declarable
from reference.solution import Problem, Solution


@dataclass(frozen=True)
class Entry:
    """One graph that an application can run, and the means to run it."""

    path: Path
    file: FileModel
    number: int
    signature: str | None
    litert: Litert | None
    store: Path | None

    @property
    def graph(self) -> FileGraph:
        return self.file.graph(self.number)


class Trial(NamedTuple):
    """One set of inputs, and what comes of it. Arrays and shapes are listed by their tensors."""

    given: dict[int, Array]
    litert: dict[int, Array]
    """What LiteRT computes from the file itself."""
    litert_failure: str
    shapes: dict[int, tuple[int, ...]]
    misfits: int
    """How many operators do not take the shapes that they get."""


class FedGraph:
    """Takes the first inputs that fit the graph. An operator that fails, or differs from LiteRT, is left out."""

    imported: Imported
    operands: list[Operand]
    """Those of the model with their actual shapes and values, which are LiteRT's where it has them."""

    def __init__(self, entry: Entry, candidates: Iterable[Sequence[Array]], seed: int, is_our_choice: bool) -> None:
        self.entry, self.seed = entry, seed
        self.trial = _best(_trial(entry, arrays) for arrays in candidates)
        self.is_our_choice = is_our_choice
        self.has_fixed_sizes = False
        """The file takes any size, but the HAL model is for those of these inputs."""
        excluded: dict[int, LeftOut] = {}
        while True:
            self.imported = self._import(excluded)
            if not self.imported.origins or not (faults := self._solve() or self._compare()):
                break
            excluded |= faults

    @property
    def inputs(self) -> list[Array | None]:
        return [self.operands[index].data for index in self.imported.model.inputs]

    def piece(self, positions: Iterable[int]) -> Example:
        """These operators of the file as a model with its inputs, and with every shape declared."""
        wanted = set(positions)
        operations = [at for each in self.imported.origins if each.position in wanted for at in each.operations]
        part = Example(*part_of(self._declared, self.operands, operations, keeps_all_in_use=True))
        # A HAL model must have an input.
        return part if part.inputs else with_constants_as_inputs(part, scalars=False) or part

    def _import(self, excluded: Mapping[int, LeftOut]) -> Imported:
        """With the inputs' sizes left open as in the file, unless that costs an operator."""
        entry, shapes = self.entry, self.trial.shapes
        fixed = import_in_part(entry.file, entry.number, shapes, excluded)
        if all(None not in entry.graph.tensors[index].signature for index in entry.graph.inputs):
            return fixed
        inner = {index: shape for index, shape in shapes.items() if index not in entry.graph.inputs}
        general = import_in_part(entry.file, entry.number, inner, fixed.left_out)
        self.has_fixed_sizes = general.left_out != fixed.left_out
        return fixed if self.has_fixed_sizes else general

    def _solve(self) -> dict[int, LeftOut]:
        """Compute every operand, or name the operator at which that fails."""
        model, tensors, trial = self.imported.model, self.imported.tensors, self.trial
        random, inputs = np.random.default_rng(self.seed % 2**64), []
        for index in model.inputs:
            operand, tensor = model.operands[index], tensors[index]
            values = trial.given.get(tensor, trial.litert.get(tensor))
            inputs.append(
                drawn(operand, trial.shapes[tensor] or (1,), random) if values is None else _held(values, operand)
            )
        (solution,) = solve_all([Problem(model, inputs)])
        if not isinstance(solution, Solution):
            if not (found := re.match(r"operation (\d+) \(\w+\): ", str(solution))):
                raise solution
            position = self.imported.origin_of(int(found[1])).position
            return {position: LeftOut(str(solution)[found.end() :], depends_on_inputs=True)}
        self.operands = list(solution.operands)
        for index, tensor in tensors.items():
            if tensor in trial.litert and np.atleast_1d(trial.litert[tensor]).shape == self.operands[index].shape:
                self.operands[index] = self.operands[index].holding(_held(trial.litert[tensor], self.operands[index]))
        self._declared = model.declaring({at: declarable(each.shape) for at, each in enumerate(self.operands)})
        return {}

    def _compare(self) -> dict[int, LeftOut]:
        """Those operators that, alone and on LiteRT's inputs, do not give LiteRT's results."""
        faults, model, graph = {}, self.imported.model, self.entry.graph
        for origin in self.imported.origins if self.trial.litert else ():
            part = self.piece([origin.position])
            (solution,) = solve_all([Problem(part.model, part.inputs)])
            if not isinstance(solution, Solution):
                faults[origin.position] = LeftOut(str(solution), depends_on_inputs=True)
                continue
            written = (index for at in origin.operations for index in model.operations[at].outputs)
            computed = (index for operation in part.model.operations for index in operation.outputs)
            for index, within in zip(written, computed, strict=True):
                theirs = self.trial.litert.get(self.imported.tensors.get(index, -1))
                is_hybrid = graph.is_hybrid(graph.operators[origin.position])
                if theirs is not None and (fault := disagreement(solution.operands[within], theirs, is_hybrid)):
                    faults[origin.position] = LeftOut(f"in NNAPI {fault}")
        # After a wrong shape, the later operators were not fed LiteRT's values.
        return dict(list(faults.items())[:1])


def _held(values: Array, operand: Operand) -> Array:
    return np.atleast_1d(values).astype(operand.type.dtype, copy=False)


def _best(trials: Iterable[Trial]) -> Trial:
    best = None
    for trial in trials:
        if best is None or (trial.misfits, not trial.litert) < (best.misfits, not best.litert):
            best = trial
        if not (best.misfits or best.litert_failure):
            break
    assert best is not None
    return best


def _trial(entry: Entry, arrays: Sequence[Array]) -> Trial:
    graph = entry.graph
    given = {at: as_in_the_file(array, graph.tensors[at]) for at, array in zip(graph.inputs, arrays, strict=True)}
    written = [index for operator in graph.operators for index in operator.outputs]
    computed, failure = _in_litert(entry, given, written)
    batches = next((len(array) for array in given.values() if array.ndim), 1)
    shapes = {index: _guessed_shape(graph, index, batches) for index in written}
    shapes |= {index: array.shape for index, array in (computed | given).items()}
    left_out = import_in_part(entry.file, entry.number, shapes, {}).left_out
    return Trial(given, computed, failure, shapes, sum(each.depends_on_inputs for each in left_out.values()))


def _in_litert(entry: Entry, given: dict[int, Array], wanted: list[int]) -> tuple[dict[int, Array], str]:
    """The wanted tensors, or else why LiteRT gives none. Without LiteRT there is neither."""
    if not entry.litert:
        return {}, ""
    if any(entry.graph.tensors[index].type not in NUMERIC_TYPES for index in given):
        return {}, "an input does not hold numbers"
    try:
        return entry.litert.run_file(entry.path, given, wanted, signature=entry.signature), ""
    except LitertFailed as failure:
        return {}, str(failure)


def _guessed_shape(graph: FileGraph, index: int, batches: int) -> tuple[int, ...]:
    """The declared shape of a tensor, with the inputs' batch where it takes any."""
    tensor = graph.tensors[index]
    return (batches, *tensor.shape[1:]) if tensor.signature[:1] == (None,) else tensor.shape
