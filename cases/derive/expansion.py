"""From examples to cases: the reference answers each example once, and every variation shares that answer."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cases.authoring.examples import Example
from cases.case import Case, Expected, Output, Status
from cases.derive.executions import Solved, resized, with_a_short_buffer, with_other_inputs, with_other_shapes
from cases.derive.expectations import refusal, under_each_hal
from cases.derive.factors import CoveredFactors, Factors, Met
from cases.derive.misdeclaring import misdeclared
from cases.derive.mutations import Mutant, operator_mutants, structure_mutants
from cases.derive.rewriting import emptied_by_a_slice, emptied_by_suppression, with_other_data
from cases.derive.variations import Variation, at_conversion_time, cases_of, plain_cases, static_variation, valid_cases
from cases.ids import ExampleId
from cases.storage.answers import solve_stored
from reference.hal import Constraint, Hal, InvalidModel, Lifetime, Model, plan_of
from reference.hal.sources import Authority, source_of_constraint
from reference.solution import Problem, Refusal, Solution

MUTANTS_OF_A_KIND = 2
REPEATS = {"again-with-other-inputs": Lifetime.SUBGRAPH_INPUT, "again-with-other-weights": Lifetime.CONSTANT}
# An axis, and how many times as long it becomes. Axis 2 of an image is a height or a width in either layout.
RESIZINGS = ((0, 2), (2, 2), (0, 0))
Outcome: TypeAlias = Solution | Refusal


class GeneratorFault(Exception):
    """An example is not what its generator says it is."""


class Question(NamedTuple):
    """A problem for the reference, and the function that makes cases of its answer."""

    problem: Problem
    make_cases: Callable[[Outcome], Iterator[Case]]


class Expansion:
    """The cases of one batch. Add its examples, and `cases` then has the reference answer them all at once."""

    def __init__(self, seed: str, wants_values: bool) -> None:
        self.wants_values = wants_values
        self.computations = 0
        self._met = Met(seed)
        self._questions: list[Question] = []
        self._mutants: Counter[str] = Counter()
        self._solved: dict[ExampleId, Solved] = {}
        self._filling: dict[ExampleId, Variation] = {}
        """The examples that fill gaps. They are small, and have every rank."""
        self._resizings = list(RESIZINGS)

    def add_valid(self, id: ExampleId, example: Example) -> None:
        """A generated example that must be valid. It gets one value of each factor, and may be mutated."""
        factors = CoveredFactors(example, self._met)
        self._add_variations(id, example, factors)
        self._add_repeats(id, example, factors)
        self._add_resizing(id, example)
        if len(example.model.operations) == 1:
            self._add_mutants(id, example)

    def add_plain(self, id: ExampleId, example: Example, fills_a_gap: bool) -> None:
        """A generated example that must be valid, and is asked in few ways because it is large or one of many."""
        factors = CoveredFactors(example, self._met)

        def make_cases(outcome: Outcome) -> Iterator[Case]:
            if not isinstance(outcome, Solution):
                raise GeneratorFault(f"{id} should be valid: {outcome}")
            static = static_variation(example, outcome)
            if fills_a_gap:
                self._filling[id] = static
            return plain_cases(id, static, outcome, factors)

        self._ask(example, make_cases)

    def add_in_every_way(self, id: ExampleId, example: Example) -> None:
        """An example from a file, which must be valid. It gets every value of every factor."""
        self._add_variations(id, example, Factors())

    def add_invalid(self, id: ExampleId, example: Example, constraint: Constraint) -> None:
        """An example that must break this constraint."""

        def make_cases(outcome: Outcome) -> Iterator[Case]:
            if not isinstance(outcome, InvalidModel) or outcome.constraint is not constraint:
                raise GeneratorFault(f"{id} should break {constraint.name}, but gives {outcome}")
            return _refused(id, example, outcome)

        self._ask(example, make_cases)

    def add_either(self, id: ExampleId, example: Example) -> None:
        """An example that may be valid or not."""

        def make_cases(outcome: Outcome) -> Iterator[Case]:
            if isinstance(outcome, InvalidModel):
                return _refused(id, example, outcome)
            return self._valid(id, example, CoveredFactors(example, self._met), outcome)

        self._ask(example, make_cases)

    def cases(self, store: Path | None) -> Iterator[Case]:
        """All the cases, each with its expected answer and an id of its own. Raises GeneratorFault."""
        names: set[str] = set()
        for case in self._made(store):
            if case.name in names:
                raise GeneratorFault(f"two cases have the id {case.name}; do two generators have one name?")
            names.add(case.name)
            yield case

    def _made(self, store: Path | None) -> Iterator[Case]:
        outcomes = solve_stored([question.problem for question in self._questions], store)
        for question, outcome in zip(self._questions, outcomes, strict=True):
            yield from question.make_cases(outcome)
        statics = {id: each.static for id, each in self._solved.items()}
        yield from misdeclared(statics | self._filling, self._met.random)

    def _ask(self, example: Example, make_cases: Callable[[Outcome], Iterator[Case]]) -> None:
        self.computations += 1
        problem = Problem(example.model, example.inputs, Hal.AIDL3, self.wants_values, self.wants_values)
        self._questions.append(Question(problem, make_cases))

    def _add_variations(self, id: ExampleId, example: Example, factors: Factors) -> None:
        self._ask(example, partial(self._valid, id, example, factors))
        for name, model in at_conversion_time(example, factors):
            problem = Problem(model, None, wants_values=False)
            self._questions.append(Question(problem, partial(self._conversion_time, id, name, model)))
        emptied = {"sliced": emptied_by_a_slice(example), "suppressed": emptied_by_suppression(example)}
        if emptied["sliced"] and True not in factors.choose("emptied by a slice", (True, False)):
            del emptied["sliced"]
        for how, derived in emptied.items():
            if derived:
                self._ask(derived, partial(self._valid, ExampleId(id.batch, f"{id.name}-{how}"), derived, factors))

    def _add_repeats(self, id: ExampleId, example: Example, factors: Factors) -> None:
        """Asking a model again with other inputs, or with other weights, shows a cache that is stale."""

        def make_cases(name: str, repeat: Example, outcome: Outcome) -> Iterator[Case]:
            # Other numbers need not be valid: the graph may compute a shape or an index from them.
            if isinstance(outcome, Solution):
                other = Solved(replace(static_variation(repeat, outcome), name=name), outcome)
                yield from cases_of(id, *other)
                if repeat.model is example.model and other.has_shapes_of(self._solved[id]):
                    yield from with_other_inputs(id, self._solved[id], other)

        for name, lifetime in REPEATS.items():
            if (repeat := with_other_data(example, lifetime)) and factors.is_first(name):
                self._ask(repeat, partial(make_cases, name, repeat))

    def _add_resizing(self, id: ExampleId, example: Example) -> None:
        """Each resizing costs a computation, so it is made only of the first example that allows it."""

        def make_cases(other: Example, outcome: Outcome) -> Iterator[Case]:
            # Other extents need not be valid: they may no longer agree with a constant's.
            if isinstance(outcome, Solution):
                yield from with_other_shapes(id, self._solved[id], Solved(static_variation(other, outcome), outcome))

        for resizing in self._resizings:
            if other := resized(example, *resizing):
                self._ask(other, partial(make_cases, other))
                self._resizings.remove(resizing)
                return

    def _valid(self, id: ExampleId, example: Example, factors: Factors, outcome: Outcome) -> Iterator[Case]:
        if not isinstance(outcome, Solution):
            raise GeneratorFault(f"{id} should be valid: {outcome}")
        solved = self._solved[id] = Solved(static_variation(example, outcome), outcome)
        yield from valid_cases(id, *solved, factors)
        if isinstance(factors, CoveredFactors):
            yield from with_a_short_buffer(id, solved, factors)

    def _conversion_time(self, id: ExampleId, name: str, model: Model, outcome: Outcome) -> Iterator[Case]:
        if not isinstance(outcome, Solution):
            raise GeneratorFault(f"{id} should be valid at conversion time: {outcome}")
        if outcome.is_conclusive:
            since = max(self._solved[id].static.since, plan_of(model).since)
            outputs = tuple(Output(operand.shape) for operand in outcome.outputs)
            yield from under_each_hal(
                id, name, since, model, None, Expected(Status.OK, outputs, since, outcome.optional)
            )

    def _add_mutants(self, id: ExampleId, example: Example) -> None:
        """Each kind of change is made to the first few examples that allow it."""
        mutants = list(operator_mutants(example, lambda name: self._mutants[name] < MUTANTS_OF_A_KIND))
        if not self._mutants:
            mutants += structure_mutants(example)
        made_here: Counter[str] = Counter()
        for mutant in mutants:
            self._mutants[mutant.name] += 1
            if self._mutants[mutant.name] <= MUTANTS_OF_A_KIND:
                # The first of each kind declares its outputs, so that HAL 1.0 and 1.1 can be asked too.
                is_static = self._mutants[mutant.name] == 1
                # One example may allow a change in several places, as in each of its constants.
                made_here[mutant.name] += 1
                if made_here[mutant.name] > 1:
                    mutant = mutant._replace(name=f"{mutant.name}-{made_here[mutant.name]}")
                problem = Problem(mutant.example.model, mutant.example.inputs, wants_values=False)
                self._questions.append(Question(problem, partial(self._mutant, id, mutant, is_static)))

    def _mutant(self, id: ExampleId, mutant: Mutant, is_static: bool, outcome: Outcome) -> Iterator[Case]:
        if not isinstance(outcome, InvalidModel):
            return
        static, model = self._solved[id].static, mutant.example.model
        source = source_of_constraint(outcome.constraint, static.model.operations[-1].type, Hal.AIDL3, mutant.parameter)
        # A rule of our own is asked only by a generator that was written for it, and keeps clear of the doubtful cases.
        if source.authority is Authority.OWN_CHOICE:
            return
        if is_static:
            model = model.declaring({index: static.model.operands[index].shape for index in static.model.outputs})
        since = static.since if is_static else max(static.since, Hal.V1_2)
        expected = refusal(outcome.constraint, mutant.parameter)
        yield from under_each_hal(id, mutant.name, since, model, mutant.example.inputs, expected)


def _refused(id: ExampleId, example: Example, error: InvalidModel) -> Iterator[Case]:
    since = plan_of(example.model).since
    return under_each_hal(id, "invalid", since, example.model, example.inputs, refusal(error.constraint))
