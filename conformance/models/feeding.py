"""One graph of a file, read as far as NNAPI can express it, with a value for every tensor."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cases.authoring.examples import Example
from cases.derive.excerpts import part_of
from cases.derive.rewriting import with_constants_as_inputs
from cases.ids import ExampleId
from cases.storage.answers import solve_stored
from conformance.models.inputs import as_in_the_file, drawn_for, redrawn
from conformance.models.oracle import Oracle, Values
from conformance.models.wiring import Wiring
from conformance.models.workshop import Workshop
from conformance.runtimes.litert import LitertFailed
from conformance.tflite.cutting import Cutter
from conformance.tflite.importing.flatbuffer import FileOperator
from conformance.tflite.importing.translation import LeftOut
from conformance.tflite.reader import Imported, import_in_part, open_tflite
from reference.hal import Array, Operand, declarable, format_shape, limits
from reference.solution import Problem, Solution


@dataclass(frozen=True)
class Entry:
    """One graph that an application can run, and the means to run it."""

    path: Path
    signature: str | None
    wiring: Wiring
    workshop: Workshop


def entries_of(path: Path, workshop: Workshop) -> list[Entry]:
    """The main graph, and each other signature's."""
    file = open_tflite(path)
    signatures, cutter = {0: None} | {at: name for name, at in file.signatures.items() if at}, Cutter(file.content)
    return [Entry(path, name, Wiring(file, number, cutter), workshop) for number, name in signatures.items()]


class Trial(NamedTuple):
    """One set of inputs, and what comes of it."""

    given: Values
    values: Values
    """With LiteRT, those of every tensor. Drawn ones stand for results that it lacks, or that are not finite."""
    failures: dict[int, str]
    """Why LiteRT cannot run the operators at these positions."""
    shapes: dict[int, tuple[int, ...]]
    misfits: int
    """How many operators do not take the shapes that they get."""


class FedGraph:
    """Takes the first inputs that fit the graph. An operator for which the reference fails is left out."""

    imported: Imported
    operands: list[Operand]
    """Those of the model, with their actual shapes."""

    def __init__(self, entry: Entry, candidates: Iterable[Sequence[Array]], seed: int, is_our_choice: bool) -> None:
        self.entry, self.seed, self.wiring, self.graph = entry, seed, entry.wiring, entry.wiring.graph
        self.oracle = Oracle(entry.wiring, entry.workshop.litert) if entry.workshop.litert else None
        self.trial = _best(map(self._trial, candidates))
        self.is_our_choice = is_our_choice
        self.has_fixed_sizes = False
        """The file takes any size, but the HAL model is for those of these inputs."""
        self.values = dict(self.trial.values)
        """With the reference's values where LiteRT gives none."""
        self.disputes: dict[int, str] = {}
        """How the reference and LiteRT differ on the operators at these positions."""
        excluded: dict[int, LeftOut] = {}
        while True:
            self.imported = self._import(excluded)
            if not self.imported.origins or not (faults := self._solve()):
                break
            excluded |= faults
        self.origins = {each.position: each for each in self.imported.origins}
        self._results = set(self.imported.model.outputs)
        self._readers: dict[int, set[int]] = {}
        for at, operation in enumerate(self.imported.model.operations):
            for index in operation.inputs:
                self._readers.setdefault(index, set()).add(at)

    @property
    def is_as_stated(self) -> bool:
        """Whether a converter that reads the file would run this graph on inputs of these sizes."""
        sizes_agree = all(array.shape == self.graph.tensors[at].shape for at, array in self.trial.given.items())
        return sizes_agree and not self.wiring.number

    def id_of(self, name: str) -> ExampleId:
        number = self.wiring.number
        return ExampleId(str(self.entry.path), f"subgraph{number}-{name}" if number else name)

    def random_for(self, *numbers: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, *numbers])

    def feedings(self, tensors: Sequence[int]) -> Iterator[Values]:
        """Inputs for a piece: what it gets within the model, and then positive values, on which more is defined."""
        yield (values := {index: self.values[index] for index in tensors})
        yield redrawn(values, self.graph, self.random_for(*tensors), is_positive=True)

    def in_the_hal(self, positions: Sequence[int] | None, values: Values) -> tuple[Example, list[int], list[int]]:
        """These operators as a model with every shape declared, or else the whole as it is declared. With its ends."""
        model, tensors = self.imported.model, self.imported.tensors
        inputs, outputs = list(model.inputs), list(model.outputs)
        if positions is not None:
            operations = [at for position in positions for at in self.origins[position].operations]
            within, some = set(operations), [model.operations[at] for at in operations]
            written = dict.fromkeys(index for each in some for index in each.outputs)
            kept = [at for at in written if at in self._results or not within.issuperset(self._readers.get(at, ()))]
            model, _ = part_of(self._declared.replace(outputs=tuple(kept)), self.operands, operations)
            indices = list(dict.fromkeys([*(index for each in some for index in each.inputs), *written]))
            inputs, outputs = [indices[at] for at in model.inputs], [indices[at] for at in model.outputs]
        arrays = [values.get(tensors[index], self.values[tensors[index]]) for index in inputs]
        part = Example(model, [_held(array, self.operands[at]) for array, at in zip(arrays, inputs, strict=True)])
        if not inputs and positions is not None:  # a HAL model must have one
            part = with_constants_as_inputs(part, scalars=False) or part
        return part, [tensors[index] for index in inputs], [tensors.get(index, -1) for index in outputs]

    def _import(self, excluded: Mapping[int, LeftOut]) -> Imported:
        """With the inputs' sizes left open as in the file, unless that costs an operator."""
        file, number, shapes = self.wiring.file, self.wiring.number, self.trial.shapes
        fixed = import_in_part(file, number, shapes, excluded)
        if all(None not in self.graph.tensors[index].signature for index in self.graph.inputs):
            return fixed
        inner = {index: shape for index, shape in shapes.items() if index not in self.graph.inputs}
        general = import_in_part(file, number, inner, fixed.left_out)
        self.has_fixed_sizes = general.left_out != fixed.left_out
        return fixed if self.has_fixed_sizes else general

    def _solve(self) -> dict[int, LeftOut]:
        """Compute every operand, or name the operator at which that fails, or gives another shape than in LiteRT."""
        model, tensors, trial = self.imported.model, self.imported.tensors, self.trial
        for tensor in (tensors[index] for index in model.inputs if tensors[index] not in self.values):
            self.values[tensor] = drawn_for(self.graph.tensors[tensor], trial.shapes[tensor], self.random_for(tensor))
        inputs = [_held(self.values[tensors[index]], model.operands[index]) for index in model.inputs]
        (solution,) = solve_stored([Problem(model, inputs)], self.entry.workshop.store)
        if not isinstance(solution, Solution):
            if not (found := re.match(r"operation (\d+) \(\w+\): ", str(solution))):
                raise solution
            position = self.imported.origin_of(int(found[1])).position
            return {position: LeftOut(str(solution)[found.end() :], depends_on_inputs=True)}
        for origin in self.imported.origins:
            for index in (at for each in origin.operations for at in model.operations[each].outputs if at in tensors):
                ours, tensor = solution.operands[index], tensors[index]
                if not self.oracle or origin.position in trial.failures:
                    assert ours.data is not None
                    self.values[tensor] = self._finite(tensor, as_in_the_file(ours.data, self.graph.tensors[tensor]))
                elif ours.shape != (theirs := trial.shapes[tensor] or (1,)):
                    reason = f"ours gives {format_shape(ours.shape)}, where LiteRT gives {format_shape(theirs)}"
                    self.disputes[origin.position] = reason
                    return {origin.position: LeftOut(f"its reading is in doubt: {reason}")}
        self.operands = [each.replace(data=None) for each in solution.operands]
        self._declared = model.declaring({at: declarable(each.shape) for at, each in enumerate(self.operands)})
        return {}

    def _finite(self, index: int, values: Array) -> Array:
        if np.isfinite(values).all():
            return values
        drawn = drawn_for(self.graph.tensors[index], values.shape, self.random_for(index))
        return np.where(np.isfinite(values), values, drawn)

    def _trial(self, arrays: Sequence[Array]) -> Trial:
        graph, oracle, failures = self.graph, self.oracle, dict[int, str]()
        given = {at: as_in_the_file(array, graph.tensors[at]) for at, array in zip(graph.inputs, arrays, strict=True)}
        batches = next((len(array) for array in given.values() if array.ndim), 1)
        shapes = {at: self._guessed_shape(at, batches) for each in graph.operators for at in each.outputs}

        import_in_part(self.wiring.file, self.wiring.number, shapes, {})  # a damaged file is refused before it is run
        held = 0

        def counted(operator: FileOperator, runs: list[Values]) -> Values:
            nonlocal held
            results = step(operator, runs)
            held += sum(array.size for array in results.values())
            limits.check(held, limits.TOTAL_ELEMENTS, "elements in all tensors")
            return results

        def step(operator: FileOperator, runs: list[Values]) -> Values:
            assert oracle is not None
            fed = {
                index: runs[0][index]
                for index in self.wiring.ends(self.wiring.closed([operator.position]))[0]
                if index in runs[0]
            }
            for is_retry in (False, True):
                try:
                    fed = redrawn(fed, graph, self.random_for(*fed), is_positive=True) if is_retry else fed
                    return {at: self._finite(at, each) for at, each in oracle.alone(operator, [fed]).items()}
                except LitertFailed as failure:
                    reason = str(failure)
            failures[operator.position] = reason
            outputs = filter(self.wiring.holds_numbers, operator.outputs)
            return {at: drawn_for(graph.tensors[at], shapes[at], self.random_for(at)) for at in outputs}

        (values,) = oracle.walk(range(len(graph.operators)), [given], counted) if oracle else [given]
        shapes |= {index: array.shape for index, array in values.items()}
        left_out = import_in_part(self.wiring.file, self.wiring.number, shapes, {}).left_out
        misfits = {position for position, each in left_out.items() if each.depends_on_inputs}
        misfits |= {at for at in failures if not graph.operators[at].builtin.startswith("custom")}
        return Trial(given, values, failures, shapes, len(misfits))

    def _guessed_shape(self, index: int, batches: int) -> tuple[int, ...]:
        """The declared shape of a tensor, with the inputs' batch where it takes any."""
        tensor = self.graph.tensors[index]
        return (batches, *tensor.shape[1:]) if tensor.signature[:1] == (None,) else tensor.shape


def _held(values: Array, operand: Operand) -> Array:
    return np.atleast_1d(values).astype(operand.type.dtype, copy=False)


def _best(trials: Iterable[Trial]) -> Trial:
    best = None
    for trial in trials:
        best = trial if best is None or trial.misfits < best.misfits else best
        if not best.misfits:
            break
    assert best is not None
    return best
