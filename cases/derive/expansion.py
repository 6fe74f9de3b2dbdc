"""From examples to cases: the reference answers each example once, and every variation shares that answer."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cases.answers import solve_stored
from cases.authoring.examples import Example
from cases.case import Case, Expected, Output, Status
from cases.derive import variations
from cases.derive.mutations import operator_mutants, structure_mutants
from cases.derive.rewriting import emptied_by_a_slice, emptied_by_suppression
from cases.derive.variations import Variation, refusal, under
from cases.ids import ExampleId
from reference.api import solve_all
from reference.hal import Constraint, Hal, InvalidModel, Model, plan_of
from reference.solution import Problem, Refusal, Solution

MUTANTS_OF_A_KIND = 2
Outcome = Solution | Refusal


class GeneratorFault(Exception):
    """An example is not what its generator says it is."""


@dataclass
class Expansion:
    """Collects questions for the reference, each with what to make of its answer."""

    wants_values: bool
    _questions: list[tuple[Problem, Callable[[Outcome], Iterator[Case]]]] = field(default_factory=list)
    _mutants: Counter[str] = field(default_factory=Counter)
    _statics: dict[ExampleId, Variation] = field(default_factory=dict)
    computations: int = 0

    def add_valid(self, name: ExampleId, example: Example, turn: int, mutate: bool = True) -> None:
        self._ask(example, partial(self._valid, name, example, turn))
        if model := variations.at_conversion_time(example, turn):
            self._questions.append(
                (Problem(model, None, wants_values=False), partial(_conversion_time, name, model, self._statics))
            )
        for label, empty in (("sliced", emptied_by_a_slice), ("suppressed", emptied_by_suppression)):
            if (label == "suppressed" or turn % 2 == 0) and (derived := empty(example)):
                self._ask(derived, partial(self._valid, ExampleId(name.batch, f"{name.name}-{label}"), derived, turn))
        if mutate and len(example.model.operations) == 1:
            self._add_mutants(name, example)

    def add_invalid(self, name: ExampleId, example: Example, constraint: Constraint) -> None:
        def cases(outcome: Outcome) -> Iterator[Case]:
            if not isinstance(outcome, InvalidModel) or outcome.constraint is not constraint:
                raise GeneratorFault(f"{name} should break {constraint.name}, but gives {outcome}")
            return _refused(name, example, outcome)

        self._ask(example, cases)

    def add_either(self, name: ExampleId, example: Example, turn: int) -> None:
        """An example that may be valid or not."""

        def cases(outcome: Outcome) -> Iterator[Case]:
            return (
                _refused(name, example, outcome)
                if isinstance(outcome, InvalidModel)
                else self._valid(name, example, turn, outcome)
            )

        self._ask(example, cases)

    def cases(self, store: Path | None) -> Iterator[Case]:
        outcomes = solve_stored([problem for problem, _ in self._questions], store)
        for (_, make_cases), outcome in zip(self._questions, outcomes, strict=True):
            yield from make_cases(outcome)

    def _ask(self, example: Example, make_cases: Callable[[Outcome], Iterator[Case]]) -> None:
        self.computations += 1
        self._questions.append(
            (Problem(example.model, example.inputs, Hal.AIDL3, self.wants_values, self.wants_values), make_cases)
        )

    def _valid(self, name: ExampleId, example: Example, turn: int, outcome: Outcome) -> Iterator[Case]:
        if not isinstance(outcome, Solution):
            raise GeneratorFault(f"{name} should be valid: {outcome}")
        static = self._statics[name] = variations.static_variation(example, outcome)
        yield from variations.valid_cases(name, static, outcome, turn)
        if turn % 8 == 0:
            yield from variations.misdeclared(name, static, turn // 8)

    def _add_mutants(self, name: ExampleId, example: Example) -> None:
        is_first = not self._mutants
        mutants = operator_mutants(example, lambda label: self._mutants[label] < MUTANTS_OF_A_KIND)
        for label, mutant in (*mutants, *(structure_mutants(example) if is_first else ())):
            self._mutants[label] += 1
            if self._mutants[label] <= MUTANTS_OF_A_KIND:
                problem = Problem(mutant.model, mutant.inputs, wants_values=False)
                self._questions.append((problem, partial(self._mutant, name, label, mutant, self._mutants[label])))

    def _mutant(self, name: ExampleId, label: str, mutant: Example, number: int, outcome: Outcome) -> Iterator[Case]:
        # Just past its input, a window is refused here but not by Android. Generators ask that case with care.
        if not isinstance(outcome, InvalidModel) or outcome.constraint is Constraint.WINDOW_FITS:
            return
        model, since = mutant.model, max(self._statics[name].since, Hal.V1_2)
        if number == 1:  # outputs declared as the valid example's were, so that HAL 1.0 and 1.1 can be asked too
            static = self._statics[name]
            model, since = (
                model.declaring({at: static.model.operands[at].shape for at in static.model.outputs}),
                static.since,
            )
        yield from under(name, label, since, model, mutant.inputs, refusal(outcome.constraint))


def _refused(name: ExampleId, example: Example, error: InvalidModel) -> Iterator[Case]:
    return under(
        name, "invalid", plan_of(example.model).since, example.model, example.inputs, refusal(error.constraint)
    )


def _conversion_time(
    name: ExampleId, model: Model, statics: dict[ExampleId, Variation], outcome: Outcome
) -> Iterator[Case]:
    if not isinstance(outcome, Solution):
        raise GeneratorFault(f"{name} should be valid at conversion time: {outcome}")
    shapes = [operand.shape for operand in outcome.outputs]
    if not outcome.is_conclusive:
        return
    since = max(statics[name].since, plan_of(model).since)
    expected = Expected(Status.OK, tuple(map(Output, shapes)), since, outcome.optional)
    yield from under(name, "conversion-time", since, model, None, expected)


def answered(cases: Sequence[Case], wants_values: bool, store: Path | None) -> list[Case | Refusal]:
    """Each case with the reference's answer as what is expected, unless it has its own. A limit gives its refusal."""
    open_cases = [case for case in cases if case.expected is None]
    problems = [Problem(case.model, case.inputs, case.hal, wants_values, wants_values) for case in open_cases]
    outcomes = iter(solve_stored(problems, store))

    def completed(case: Case) -> Case | Refusal:
        outcome = next(outcomes)
        if isinstance(outcome, Solution):
            return case.replace(expected=variations.expectation(outcome, case.hal))
        return case.replace(expected=refusal(outcome.constraint)) if isinstance(outcome, InvalidModel) else outcome

    return [case if case.expected else completed(case) for case in cases]


def why_invalid(case: Case) -> str:
    return str(solve_all([Problem(case.model, case.inputs, case.hal, wants_values=False)])[0])
