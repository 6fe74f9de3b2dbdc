"""The cases of one graph: each operator alone, short stretches, and the whole or its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cases.authoring.examples import Example
from cases.case import Case, Original
from cases.derive.excerpts import part_of
from cases.derive.expectations import expectation
from cases.ids import CaseId, ExampleId
from cases.network import Network, Node
from cases.storage.answers import solve_stored
from conformance.models.feeding import FedGraph
from conformance.models.notes import input_shapes
from reference.hal import Call, Hal, Inputs, Model, Operand, declarable, hidden, is_complete, plan_of
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Solution

STRETCH = 6
"""How many operators follow each other in a stretch. Rounding spreads little in so few."""
# An operator that becomes several operations is counted under the one that is none of these.
AUXILIARY_OPERATORS = ("DEQUANTIZE", "QUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "SPLIT", "TILE", "GATHER", "PAD")


class Pieces:
    """Makes the cases of a fed graph. The reference is told none of the shapes that it is to compute."""

    def __init__(self, fed: FedGraph, wants_values: bool) -> None:
        self.fed, self.wants_values = fed, wants_values
        self.computations = 0
        self.since: dict[int, Hal] = {}
        """The first HAL version of the operator at each position."""
        self.unchecked: list[str] = []
        """The operators for which the HAL defines no values."""

    def id_of(self, name: str) -> ExampleId:
        entry = self.fed.entry
        return ExampleId(str(entry.path), f"subgraph{entry.number}-{name}" if entry.number else name)

    def operator_id(self, position: int) -> ExampleId:
        """The ids of a model's operators sort in execution order, and before those of its larger pieces."""
        return self.id_of(f"op{self._numeral(position)}-{self.fed.entry.graph.operators[position].builtin}")

    def operator_cases(self) -> Iterator[Case]:
        """Each operator alone, so that no error is passed on to it."""
        for origin in self.fed.imported.origins:
            part = self.fed.piece([origin.position])
            solution = self._solve(part)
            self.since[origin.position] = _since(_declared(part.model, solution), solution)
            if self.wants_values and max(Hal) not in solution.defined_under:
                self.unchecked.append(str(origin))
            ways = ("declared", "unknown-extents")
            yield from _cases(self.operator_id(origin.position), ways, part, solution, _main_operator(part.model))

    def network(self, name: str) -> Network:
        """The graph's outline. Ask for it after the operators' cases."""
        left_out, writers, nodes = self.fed.imported.left_out, dict[int, int](), []
        for operator in self.fed.entry.graph.operators:
            position, after = operator.position, tuple(sorted({writers[at] for at in operator.inputs if at in writers}))
            if position in self.since:
                nodes.append(
                    Node(position, operator.builtin, after, self.operator_id(position).name, self.since[position])
                )
            elif position in left_out:
                nodes.append(Node(position, operator.builtin, after, reason=self._reason(position)))
            else:  # it gives a constant
                continue
            writers.update(dict.fromkeys(operator.outputs, position))
        return Network(name, nodes)

    def graph_cases(self, network: Network) -> Iterator[Case]:
        """The whole model, or else each part that a driver would be given, and the stretches of the longer ones."""
        parts, examples = network.parts(self.since), {}
        for number, part in enumerate(parts, start=1):
            if not self.fed.imported.left_out:
                examples["whole"] = Example(self.fed.imported.model, self.fed.inputs)
            elif len(part) > 1:
                examples[f"part{number}"] = self.fed.piece(part)
            for stretch in _stretches(part):
                examples[f"stretch{self._numeral(stretch[0])}-{self._numeral(stretch[-1])}"] = self.fed.piece(stretch)
        for name, example in examples.items():
            ways = ["declared"] if name.startswith("stretch") else ["declared", "unknown-extents", "unknown-ranks"]
            yield from _cases(self.id_of(name), ways, example, self._solve(example))

    def conversion_time_cases(self) -> Iterator[Case]:
        """If an input has -1: what is known of the shapes before there are any inputs."""
        imported, store = self.fed.imported, self.fed.entry.store
        whole = _without_ranks(imported.model)
        models = {
            self.operator_id(origin.position): part_of(whole, imported.model.operands, origin.operations)[0]
            for origin in imported.origins
        }
        if not imported.left_out:
            models[self.id_of("whole")] = whole
        models = {name: model for name, model in models.items() if _has_unknown_input(model)}
        outcomes = solve_stored([Problem(model, None, wants_values=False) for model in models.values()], store)
        for (name, model), solved in zip(models.items(), outcomes, strict=True):
            if isinstance(solved, Solution) and solved.is_conclusive:
                subject = "" if model is whole else _main_operator(model)
                yield from _under_each_hal(name, "conversion-time", model, None, solved, subject)

    def original_case(self) -> Iterator[Case]:
        """The file itself, if the HAL model stands for all of it. A hybrid layer's rounding is its runtime's affair."""
        fed, graph, model = self.fed, self.fed.entry.graph, self.fed.imported.model
        if fed.imported.left_out or tuple(fed.imported.tensors[index] for index in model.outputs) != graph.outputs:
            return
        solution = self._solve(Example(model, fed.inputs))
        if any(map(graph.is_hybrid, graph.operators)):
            solution = replace(solution, defined_under=frozenset())
        id, original = (
            CaseId(self.id_of("whole"), "original", max(Hal)),
            Original(fed.entry.path, fed.trial.given, graph.outputs),
        )
        expected = expectation(solution, id.hal)
        yield Case.with_id(id, _declared(model, solution), fed.inputs, expected).replace(original=original)

    def _reason(self, position: int) -> str:
        reason, depends_on_inputs = self.fed.imported.left_out[position]
        if depends_on_inputs and self.fed.is_our_choice:
            return f"on the inputs that the suite chose, {input_shapes(self.fed)}, {reason}; --inputs gives it others"
        return reason

    def _numeral(self, position: int) -> str:
        return str(position).zfill(max(3, len(str(len(self.fed.entry.graph.operators) - 1))))

    def _solve(self, example: Example) -> Solution:
        """One at a time, so that no two pieces' intermediates are in memory together."""
        problem = Problem(
            _without_ranks(example.model), example.inputs, Hal.AIDL3, self.wants_values, self.wants_values
        )
        (outcome,) = solve_stored([problem], self.fed.entry.store)
        if not isinstance(outcome, Solution):
            raise outcome
        self.computations += 1
        return _as_the_file_means_it(outcome)


def _as_the_file_means_it(solution: Solution) -> Solution:
    """Android's integer LSTM departs from the HAL's text in some forms. A file means what the text says."""
    is_integer = not any(each.type.is_float and each.type.is_tensor for each in solution.operands)
    has_lstm = any(operation.type == "QUANTIZED_LSTM" for operation in solution.model.operations)
    return replace(solution, defined_under=frozenset(Hal)) if has_lstm and is_integer else solution


def _stretches(part: Sequence[int]) -> list[Sequence[int]]:
    """The last may overlap the one before it, so that all are of one length."""
    starts = sorted({min(start, len(part) - STRETCH) for start in range(0, len(part), STRETCH)})
    return [part[start : start + STRETCH] for start in starts] if len(part) > STRETCH else []


def _computed(model: Model) -> dict[int, Operand]:
    return {at: operand for at, operand in enumerate(model.operands) if operand.lifetime in COMPUTED}


def _has_unknown_input(model: Model) -> bool:
    return not all(is_complete(model.operands[index].shape) for index in model.inputs)


def _inferred(model: Model) -> list[int]:
    """The operands whose shapes a target may be left to infer. Those around control flow must be declared."""
    flows = [each for each in model.operations if each.type in ("IF", "WHILE")]
    fixed = {index for operation in flows for index in operation.inputs + operation.outputs}
    return [index for index in _computed(model) if index not in fixed]


def _without_ranks(model: Model) -> Model:
    return model.declaring(dict.fromkeys(_inferred(model)))


def _declared(model: Model, solution: Solution) -> Model:
    """With the shapes that it declares, and where it has none, those that can be inferred."""
    open_shapes = (at for at, operand in _computed(model).items() if operand.shape is None)
    return model.declaring({at: declarable(solution.inferable[at]) for at in open_shapes})


def _main_operator(model: Model) -> str:
    operators = [operation.type for operation in model.operations]
    return next((operator for operator in operators if operator not in AUXILIARY_OPERATORS), operators[0])


def _since(model: Model, solution: Solution) -> Hal:
    plan = plan_of(model)
    return max(plan.since, *(Call(step, solution.operands).since for step in plan.steps))


def _cases(
    name: ExampleId, ways: Sequence[str], example: Example, solution: Solution, subject: str = ""
) -> Iterator[Case]:
    """One computation, with its shapes declared in each of these ways."""
    declared = _declared(example.model, solution)
    models = {
        "declared": declared,
        "unknown-extents": declared.declaring({at: hidden(declared.operands[at].shape) for at in _inferred(declared)}),
        "unknown-ranks": _without_ranks(declared),
    }
    for way in ways:
        yield from _under_each_hal(name, way, models[way], example.inputs, solution, subject)


def _under_each_hal(
    name: ExampleId, way: str, model: Model, inputs: Inputs | None, solution: Solution, subject: str
) -> Iterator[Case]:
    since = _since(model, solution)
    for hal in Hal:
        if hal >= since:
            yield Case.with_id(CaseId(name, way, hal), model, inputs, expectation(solution, hal, since), subject)
