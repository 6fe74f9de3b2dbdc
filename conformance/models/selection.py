"""The pieces of one graph that are asked: each operator alone, short stretches, and the whole or its parts."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from cases.case import Case
from cases.derive.excerpts import part_of
from cases.derive.variations import since_of
from cases.ids import ExampleId
from cases.network import Network, Node
from cases.storage.answers import solve_stored
from conformance.models.agreement import disagreement
from conformance.models.allowances import MOVERS
from conformance.models.feeding import FedGraph
from conformance.models.hal_cases import WAYS, as_declared, main_operator, under_each_hal, without_ranks
from conformance.models.notes import input_shapes
from conformance.models.pieces import Piece
from conformance.runtimes.litert import LitertFailed
from conformance.tflite.importing.flatbuffer import FileOperator
from reference.hal import Hal, Model, is_complete
from reference.solution import Problem, Solution

STRETCH, ROUNDINGS = 6, 2
"""The most operators in a stretch, and the most of them that round to a few bits. Each one widens the tolerance."""


class Selection:
    def __init__(self, fed: FedGraph, name: str, wants_values: bool) -> None:
        self.fed, self.wants_values = fed, wants_values
        self.computations = 0
        self.undefined: list[str] = []
        """The operators for which the HAL defines no values."""
        unpackers, placed = set(fed.wiring.unpackers.values()), fed.origins.keys() | fed.imported.left_out.keys()
        operators = [each for each in fed.graph.operators if each.position in placed or each.position not in unpackers]
        self._alone = {each.position: self._piece(self._name_of(each), [each.position]) for each in operators}
        for operator in operators:
            self._compare(operator)
        self.cases = [case for each in self._alone.values() for case in (*each.in_the_hal(WAYS[:2]), *each.as_files())]
        self.network = self._network(name, operators)
        self.cases += [*self._larger_cases(), *self._conversion_time_cases()]

    def _piece(self, name: str, positions: Sequence[int] | None) -> Piece:
        self.computations += 1
        return Piece(self.fed, self.fed.id_of(name), positions, self.wants_values)

    def _name_of(self, operator: FileOperator) -> str:
        """The ids of a model's operators sort in execution order, and before those of its larger pieces."""
        return f"op{self._numeral(operator.position)}-{operator.builtin.partition(' ')[0]}"

    def _numeral(self, position: int) -> str:
        return str(position).zfill(max(3, len(str(len(self.fed.graph.operators) - 1))))

    def _compare(self, operator: FileOperator) -> None:
        """Note it if the reference and LiteRT differ on an operator alone."""
        fed, piece = self.fed, self._alone[operator.position]
        if not (piece.solved and piece.solution):
            return
        if max(Hal) not in piece.solution.defined_under:
            self.undefined += [str(operator)] * self.wants_values
        elif fed.oracle and operator.position not in fed.trial.failures:
            with contextlib.suppress(LitertFailed):
                theirs = fed.oracle.alone(operator, [piece.solved.values])
                for index, ours in zip(piece.solved.outputs, piece.solution.outputs, strict=True):
                    if index in theirs and (fault := disagreement(ours, theirs[index], fed.graph.is_hybrid(operator))):
                        fed.disputes[operator.position] = fault

    def _network(self, name: str, operators: Sequence[FileOperator]) -> Network:
        fed, writers, network = self.fed, dict[int, int](), Network(name, [], [])
        asked = {case.id.example.name for case in self.cases if case.id}
        for operator in operators:
            position, piece = operator.position, self._alone[operator.position]
            after = tuple(sorted({writers[at] for at in operator.inputs if at in writers}))
            since, reason, unchecked = None, "", ""
            if piece.solved and piece.solution:
                since = since_of(as_declared(piece.solved.example.model, piece.solution), piece.solution)
            elif piece.solved or position in fed.imported.left_out:
                reason = str(piece.solved.solution) if piece.solved else self._reason(position)
            if piece.id.name not in asked:
                failures = (
                    f"LiteRT cannot run it: {fed.trial.failures[at]}" for at in piece.closed if at in fed.trial.failures
                )
                unchecked = next(failures, "it gives no numbers") if fed.oracle else "LiteRT is not installed"
            node = Node(position, operator.builtin, after, piece.id.name, since, reason, unchecked)
            (network.nodes if since or reason else network.folded).append(node)
            writers.update(dict.fromkeys(operator.outputs if since or reason else (), position))
        return network

    def _reason(self, position: int) -> str:
        reason, depends_on_inputs = self.fed.imported.left_out[position]
        if depends_on_inputs and self.fed.is_our_choice:
            return f"on the inputs that the suite chose, {input_shapes(self.fed)}, {reason}; --inputs gives it others"
        return reason

    def _larger_cases(self) -> Iterator[Case]:
        """A driver is given the parts that NNAPI can express, and a reader of .tflite the runs that can be judged."""
        nodes, pieces = self.network.nodes, dict[tuple[int, ...], Piece]()

        def stretches(part: Sequence[int]) -> Iterator[Piece]:
            for some in self._stretches(part):
                name = f"stretch{self._numeral(some[0])}-{self._numeral(some[-1])}"
                yield pieces.get(some) or pieces.setdefault(some, self._piece(name, some))

        whole = self._piece("whole", None)
        yield from whole.in_the_hal(WAYS)
        is_resized = not (self.fed.is_as_stated or self.fed.wiring.number)
        yield from (self._piece("whole-resized", None) if is_resized else whole).as_files()
        for number, part in enumerate(self.network.parts({node.position for node in nodes if node.since}), start=1):
            if len(part) > 1 and not whole.solution:
                yield from self._piece(f"part{number}", part).in_the_hal(WAYS)
            yield from (case for piece in stretches(part) for case in piece.in_the_hal(WAYS[:1]))
        runs = [[each.position for each in some] for stop, some in itertools.groupby(nodes, _is_unchecked) if not stop]
        for run in runs:
            if 1 < len(run) < len(nodes):
                yield from self._piece(f"run{self._numeral(run[0])}-{self._numeral(run[-1])}", run).as_files()
            yield from filter(None, (piece.as_a_file() for piece in stretches(run)))

    def _stretches(self, part: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """Each begins with the last operator of the one before it, so that every two neighbours are together in one."""
        start = 0
        while start < len(part) - 1:
            roundings = itertools.accumulate(map(self._rounds, part[start : start + STRETCH]))
            length = sum(count <= ROUNDINGS for count in roundings)
            if length < len(part):
                yield tuple(part[start : start + length])
            start += length - 1

    def _rounds(self, position: int) -> bool:
        graph, operator = self.fed.graph, self.fed.graph.operators[position]
        is_coarse = any(graph.tensors[index].scales for index in operator.outputs) or graph.is_hybrid(operator)
        return is_coarse and operator.builtin not in MOVERS

    def _conversion_time_cases(self) -> Iterator[Case]:
        """If an input has -1: what is known of the shapes before there are any inputs."""
        imported, store = self.fed.imported, self.fed.entry.workshop.store
        whole = without_ranks(imported.model)
        models: dict[ExampleId, Model] = {
            self._alone[origin.position].id: part_of(whole, imported.model.operands, origin.operations)[0]
            for origin in imported.origins
        }
        if not imported.left_out:
            models[self.fed.id_of("whole")] = whole
        models = {name: model for name, model in models.items() if _has_unknown_input(model)}
        outcomes = solve_stored([Problem(model, None, wants_values=False) for model in models.values()], store)
        for (name, model), solved in zip(models.items(), outcomes, strict=True):
            if isinstance(solved, Solution) and solved.is_conclusive:
                subject = "" if model is whole else main_operator(model)
                yield from under_each_hal(name, "conversion-time", model, None, solved, subject)


def _is_unchecked(node: Node) -> bool:
    return bool(node.unchecked)


def _has_unknown_input(model: Model) -> bool:
    return not all(is_complete(model.operands[index].shape) for index in model.inputs)
