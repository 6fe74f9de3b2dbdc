"""Some operators of a graph with their inputs, as HAL cases and as a file of their own."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from cases.authoring.examples import Example
from cases.case import Case, Expected, FurtherExecution, Original, Output, Status
from cases.derive.expectations import expectation
from cases.ids import CaseId, ExampleId
from cases.storage.store import Packing, code_digest, stored
from conformance.judge.comparison import compare_values
from conformance.models import hal_cases
from conformance.models.allowances import Allowances
from conformance.models.feeding import FedGraph, entries_of
from conformance.models.inputs import nearest_operand, redrawn
from conformance.models.oracle import Cut, Values
from conformance.runtimes.litert import LitertFailed
from conformance.tflite.arrays import as_npz
from conformance.tflite.names import hal_name
from reference.hal import (
    Array,
    Hal,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    OperandType,
    Operation,
    declarable,
)
from reference.solution import NO_CONTRACT, Contract, Refusal, Solution, Tolerance

RUNS = 4
"""Of a piece that keeps state."""
ORIGINAL, REPEATED = "original", "repeated"
Limits = list[list[Tolerance | None]]
STORED_LIMITS = Packing[Limits](msgspec.json.encode, msgspec.json.Decoder(Limits).decode)


class Solved(NamedTuple):
    """A piece as a HAL model, with the reference's answer. `inputs` and `outputs` are tensors of the file."""

    values: Values
    example: Example
    solution: Solution | Refusal
    inputs: list[int]
    outputs: list[int]


class Piece:
    """Without positions it is the whole graph. The reference judges it if it can, and else LiteRT."""

    def __init__(self, fed: FedGraph, id: ExampleId, positions: Sequence[int] | None, wants_values: bool) -> None:
        self.fed, self.id, self.wants_values, self.is_whole = fed, id, wants_values, positions is None
        graph, wiring = fed.graph, fed.wiring
        if positions is None:
            unpackers = set(wiring.unpackers.values())
            positions = [at for at in range(len(graph.operators)) if at in fed.origins or at not in unpackers]
        self.positions = tuple(positions)
        self.closed = tuple(range(len(graph.operators))) if self.is_whole else wiring.closed(positions)
        whole = list(graph.inputs), list(filter(wiring.holds_numbers, graph.outputs))
        self.inputs, self.outputs = whole if self.is_whole else wiring.ends(self.closed)
        is_an_operator = len(self.positions) == 1 and not self.is_whole
        self.assignments = [
            at for at in self.closed if is_an_operator and graph.operators[at].builtin == "ASSIGN_VARIABLE"
        ]

    def __str__(self) -> str:
        named = [f"{at} ({self.fed.graph.operators[at].builtin})" for at in self.positions]
        listed = ", ".join(named) if len(named) <= 6 else f"{named[0]} to {named[-1]}"
        return f"operator{'s' * (len(named) > 1)} {listed}"

    @property
    def can_be_fed(self) -> bool:
        return all(self.fed.wiring.holds_numbers(index) and index in self.fed.values for index in self.inputs)

    @cached_property
    def solved(self) -> Solved | None:
        """None unless NNAPI can express it."""
        fed, attempts = self.fed, []
        if not fed.origins or (fed.imported.left_out if self.is_whole else set(self.positions) - fed.origins.keys()):
            return None
        is_alone, store = len(self.positions) == 1, fed.entry.workshop.store
        for values in self._feedings():
            example, *ends = fed.in_the_hal(None if self.is_whole else self.positions, values)
            needs_values = self.wants_values or (is_alone and bool(fed.oracle))
            solution = hal_cases.solved(example, needs_values, self.wants_values, store)
            attempts.append(Solved(values, example, solution, *ends))
            if isinstance(solution, Solution) and (not needs_values or _is_telling(solution, is_alone)):
                return attempts[-1]
        return attempts[0]

    @property
    def solution(self) -> Solution | None:
        return self.solved.solution if self.solved and isinstance(self.solved.solution, Solution) else None

    def in_the_hal(self, ways: Sequence[str]) -> Iterator[Case]:
        if self.solved and self.solution:
            for case in hal_cases.cases_of(self.id, ways, self.solved.example, self.solution, self._subject):
                assert case.id is not None
                yield case.replace(piece=Asked(self, case.id.variation, case.hal, self.positions))

    def as_files(self) -> Iterator[Case]:
        ways = (ORIGINAL, REPEATED) if self.wants_values and self.fed.wiring.keeps_state(self.closed) else (ORIGINAL,)
        return filter(None, map(self.as_a_file, ways))

    def as_a_file(self, way: str = ORIGINAL) -> Case | None:
        """None if it cannot be fed, or if nothing can tell its results. The whole is asked even so."""
        id, solved = CaseId(self.id, way, max(Hal)), self.solved
        if not self.can_be_fed:
            return None
        if way == ORIGINAL and solved and self.solution and self._is_as_in_the_hal(solved):
            model = hal_cases.as_declared(solved.example.model, self.solution)
            case = Case.with_id(id, model, solved.example.inputs, expectation(self.solution, id.hal), self._subject)
            original = self._original(self._cut(solved.outputs), solved.values)
            return case.replace(original=original, piece=Asked(self, way, id.hal, self.positions))
        if not (found := self._in_litert(way)):
            return None
        runs, expected = found
        first, *later = ([run[index] for index in self.inputs] for run in runs)
        return Case.with_id(id, self._outline(runs[0], expected), first, expected).replace(
            then=tuple(map(FurtherExecution, later)),
            original=self._original(self._cut(self.outputs), runs[0]),
            piece=Asked(self, way, id.hal, self.positions, self._judge, runs),
        )

    def expected_of(self, runs: Sequence[Values], contract: Contract) -> Expected:
        """What LiteRT computes in these runs. Raises LitertFailed."""
        oracle, cut, results = self.fed.oracle, self._cut(self.outputs), self._results
        assert oracle is not None
        arrays = [[run[index] for index in self.inputs] for run in runs]
        given = [oracle.run(cut, results, arrays[: number + 1]) for number in range(len(runs))]
        first, *later = (
            Expected(Status.OK, tuple(map(_output, some, limits)))
            for some, limits in zip(given, self._limits(cut[0], runs, contract), strict=True)
        )
        return first.replace(then=tuple(later))

    def with_drawn_weights(self) -> "Piece":
        fed, random = self.fed, self.fed.random_for(*self.positions)
        path = fed.entry.workshop.saved(self._cut(self.outputs, random)[0])
        inputs = list(redrawn(next(self._feedings()), fed.graph, random).values())
        drawn = FedGraph(entries_of(path, fed.entry.workshop)[0], [inputs], fed.seed, is_our_choice=True)
        return Piece(drawn, self.id, None, self.wants_values)

    @property
    def _results(self) -> list[int]:
        """The outputs, and for each variable that is read back, the tensor that was assigned to it."""
        return self.outputs + [self.fed.graph.operators[position].inputs[-1] for position in self.assignments]

    @property
    def _judge(self) -> str:
        written = (index for at in self.closed for index in self.fed.graph.operators[at].outputs)
        has_none = self.fed.oracle and not self.fed.oracle.without_reference.isdisjoint(written)
        return "litert-optimized" if has_none else "litert"

    @property
    def _subject(self) -> str:
        is_alone = len(self.positions) == 1 and not self.is_whole
        return hal_cases.main_operator(self.solved.example.model) if self.solved and is_alone else ""

    def _feedings(self) -> Iterator[Values]:
        """A user's own inputs are never replaced for the whole."""
        feedings = self.fed.feedings([index for index in self.inputs if index in self.fed.values])
        return iter([next(feedings)]) if self.is_whole and not self.fed.is_our_choice else feedings

    def _is_as_in_the_hal(self, solved: Solved) -> bool:
        """The HAL model of a dynamic-range layer has float weights, and lacks the rounding of its input."""
        graph, wiring = self.fed.graph, self.fed.wiring
        nested = (each for at in self.closed for each in wiring.nested(graph.operators[at]))
        is_hybrid = any(wiring.file.graph(number).is_hybrid(operator) for number, operator in nested)
        has_the_outputs = (
            solved.outputs == self.outputs if self.is_whole else sorted(solved.outputs) == sorted(self.outputs)
        )
        return has_the_outputs and not is_hybrid and set(solved.inputs) <= {*self.inputs, *wiring.unpackers}

    def _in_litert(self, way: str) -> tuple[list[Values], Expected] | None:
        fed, attempts = self.fed, []
        is_runnable = fed.oracle and self._results and fed.trial.failures.keys().isdisjoint(self.closed)
        for values in self._feedings() if is_runnable else ():
            others = (redrawn(values, fed.graph, fed.random_for(run)) for run in range(RUNS - 1))
            runs = [values, *(others if way == REPEATED else ())]
            with contextlib.suppress(LitertFailed):
                attempts.append((runs, expected := self.expected_of(runs, NO_CONTRACT)))
                case = Case("", max(Hal), self._outline(values, expected))
                is_defined = all(each.data is not None for each in expected.outputs)
                if not self.wants_values or (is_defined and (self.positions[1:] or _tells(case, expected))):
                    return attempts[-1]
        is_declared = all(fed.graph.tensors[index].shape for index in self.outputs) and fed.is_as_stated
        # The target may know a custom operator. Its shapes alone do not make a model one that was checked.
        has_more = fed.oracle and len(fed.trial.failures) < len(self.closed)
        if self.is_whole and way == ORIGINAL and is_declared and has_more and not attempts:
            outputs = tuple(Output(shape := fed.trial.shapes[index], inferable=shape) for index in self.outputs)
            return [next(self._feedings())], Expected(Status.OK, outputs, optional=True)
        return attempts[0] if attempts else None

    def _limits(self, content: bytes, runs: Sequence[Values], contract: Contract) -> Limits:
        """A target that is right where LiteRT differs from the reference must not be held to LiteRT's values."""
        fed, store = self.fed, self.fed.entry.workshop.store
        if not self.wants_values or any(at in fed.disputes and at in fed.origins for at in self.closed):
            return [[None] * len(self._results)] * len(runs)

        def measured() -> Limits:
            assert fed.oracle is not None
            return Allowances(fed.oracle, contract).of(self.closed, self._results, runs)

        digest = hashlib.sha256(content + repr((contract, metadata.version("ai-edge-litert"))).encode())
        digest.update(b"".join(array.tobytes() for run in runs for array in run.values()))
        key = f"{digest.hexdigest()} {code_digest(Path(__file__).parent)}"
        return stored(store, key, True, measured, STORED_LIMITS) if store else measured()

    def _cut(self, outputs: Sequence[int], random: np.random.Generator | None = None) -> Cut:
        fed, graph, wiring = self.fed, self.fed.graph, self.fed.wiring
        if self.is_whole and fed.is_as_stated and tuple(outputs) == graph.outputs and not random:
            return wiring.file.content, self.inputs, list(outputs)
        tensors = (index for at in self.closed for index in graph.operators[at].outputs)
        shapes = {index: fed.values[index].shape for index in (*self.inputs, *tensors) if index in fed.values}
        return wiring.cutter.cut(wiring.number, self.closed, (self.inputs, outputs), shapes, self.assignments, random)

    def _original(self, cut: Cut, values: Values) -> Original:
        (content, inputs, outputs), entry = cut, self.fed.entry
        path = entry.path if content is self.fed.wiring.file.content else entry.workshop.saved(content)
        return Original(path, dict(zip(inputs, (values[index] for index in self.inputs), strict=True)), tuple(outputs))

    def _outline(self, values: Values, expected: Expected) -> Model:
        """Stands in for a HAL model: the operators' names, and the types of the ends."""
        graph, operands = self.fed.graph, list[Operand]()
        for index in self.inputs:
            operands.append(
                nearest_operand(graph.tensors[index]).replace(shape=declarable(values[index].shape or (1,)))
            )
        for index, output in zip(self._results, expected.outputs, strict=True):
            operand = nearest_operand(graph.tensors[index])
            if operand.type is OperandType.TENSOR_INT32 and output.data is not None and _is_wide(output.data):
                operand = Operand(OperandType.TENSOR_FLOAT32)
            operands.append(operand.replace(shape=declarable(output.shape), lifetime=Lifetime.SUBGRAPH_OUTPUT))
        ends = tuple(range(len(self.inputs))), tuple(range(len(self.inputs), len(operands)))
        *earlier, last = [hal_name(graph.operators[position].builtin) for position in self.positions] or ["NONE"]
        return Model(tuple(operands), (*(Operation(name, (), ()) for name in earlier), Operation(last, *ends)), *ends)


@dataclass(frozen=True)
class Asked:
    """A piece as one case asks it. See cases.case.Piece."""

    whole: Piece
    way: str
    hal: Hal
    positions: tuple[int, ...]
    judge: str = ""
    runs: Sequence[Values] = ()

    def __str__(self) -> str:
        return str(self.whole)

    def under(self, contract: Contract) -> Expected | None:
        with contextlib.suppress(LitertFailed):
            return self.whole.expected_of(self.runs, contract) if self.whole.fed.oracle else None
        return None

    def narrowed(self, positions: Sequence[int]) -> Case | None:
        return self._alike(Piece(self.whole.fed, self.whole.id, positions, self.whole.wants_values))

    def with_drawn_weights(self) -> Case | None:
        with contextlib.suppress(InvalidModel, LimitExceeded):  # the reference may refuse the drawn values
            return self._alike(self.whole.with_drawn_weights()) if self.whole.can_be_fed else None
        return None

    def files(self) -> dict[str, bytes]:
        piece = self.whole if self.whole.wants_values else Piece(self.whole.fed, self.whole.id, self.positions, True)
        if not ((case := piece.as_a_file()) and case.original and case.expected):
            return {}
        arrays = as_npz(case.original.inputs.values(), case.expected.outputs)
        return {".tflite": case.original.path.read_bytes(), ".npz": arrays}

    def _alike(self, piece: Piece) -> Case | None:
        if self.way in (ORIGINAL, REPEATED):
            return piece.as_a_file(self.way)
        return next((case for case in piece.in_the_hal([self.way]) if case.hal is self.hal), None)


def _output(values: Array, tolerance: Tolerance | None) -> Output:
    values = np.atleast_1d(values)
    data = values.astype(np.float32) if _is_wide(values) else values
    return Output(values.shape, data if tolerance else None, tolerance, inferable=values.shape)


def _is_wide(values: Array) -> bool:
    return bool(np.abs(values.astype(np.float64)).max(initial=0) > 2**31 - 1) and values.dtype != np.int32


def _is_telling(solution: Solution, is_alone: bool) -> bool:
    """Whether the values are defined, and for one operator, whether a constant answer would fail."""
    if max(Hal) not in solution.defined_under:
        return False
    return not (is_alone and solution.tolerances) or _tells(
        Case("", max(Hal), solution.model), expectation(solution, max(Hal))
    )


def _tells(case: Case, expected: Expected) -> bool:
    return compare_values(case, expected.outputs, expected.outputs).is_telling
