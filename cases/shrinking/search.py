"""The search for a minimal case.

Each step lists smaller cases (`candidates.py`), has the reference answer them, drops those that are not of the
original's kind, and asks the target the rest. The first that still fails is the start of the next step. A change that
was of no use is left aside until nothing else helps. A case is minimal when none of its candidates fails.
"""

import itertools
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass

from cases.case import Case, Expected, Status
from cases.derive.expectations import answered
from cases.shrinking.candidates import Candidate, declared_like, smaller_cases
from cases.shrinking.neighbours import neighbours_of
from reference.api import solve_all
from reference.hal import Model
from reference.hal.structure import COMPUTED
from reference.solution import Problem, Solution

# The reference is faster on several at once, but all after the first that fails are wasted.
CANDIDATES_AT_ONCE = 8


@dataclass(frozen=True)
class Effort:
    """How often the target may be asked, and for how long, to shrink one case."""

    attempts: int = 300
    seconds: float = 20


def size_of(case: Case) -> tuple[int, int, int]:
    """A key that sorts the better start first. A case without data would suggest that the fault needs that."""
    constants = [operand.data for operand in case.model.operands]
    arrays = [array for array in (*constants, *(case.inputs or ())) if array is not None]
    lacks_data = case.inputs is None or not all(array.size for array in arrays)
    return len(case.model.operations), int(lacks_data), sum(array.size for array in arrays)


def shrink(case: Case, still_fails: Callable[[Case], bool], wants_values: bool, effort: Effort) -> Case:
    """The smallest case found, with this effort, of which `still_fails` holds. It may be `case` itself.

    `still_fails` is given each candidate with its expected answer, which has values if `wants_values`.
    """
    deadline, attempts = time.monotonic() + effort.seconds, itertools.count()
    useless: set[Hashable] = set()
    has_left_some_aside = False
    while True:
        for step, candidate in _answered_candidates(case, wants_values, deadline, useless):
            if next(attempts) >= effort.attempts or time.monotonic() > deadline:
                return case
            if still_fails(candidate):
                case, has_left_some_aside = candidate, bool(useless)
                break
            useless.add(step)
        else:
            if not has_left_some_aside:
                return case
            useless, has_left_some_aside = set(), False


def answered_neighbours(case: Case, wants_values: bool) -> Iterator[Case]:
    """The cases of its kind that differ from it in one thing, with their answers."""
    neighbours = enumerate(neighbours_of(case))
    while some := dict(itertools.islice(neighbours, 4 * CANDIDATES_AT_ONCE)):
        yield from _answered(some, case, wants_values).values()  # type: ignore[arg-type]


def _answered_candidates(
    original: Case, wants_values: bool, deadline: float, useless: set[Hashable]
) -> Iterator[Candidate]:
    """The candidates of the original's kind, with their answers. The steps of the others are added to `useless`."""
    candidates = smaller_cases(original, but=useless)
    while time.monotonic() < deadline and (some := dict(itertools.islice(candidates, CANDIDATES_AT_ONCE))):
        alike = _answered(some, original, wants_values)
        for step in some:
            if step in alike:
                yield Candidate(step, alike[step])
            else:
                useless.add(step)


def _answered(cases: Mapping[Hashable, Case], original: Case, wants_values: bool) -> dict[Hashable, Case]:
    assert original.expected is not None
    valid = dict(_redeclared(cases)) if original.expected.status is Status.OK else cases
    outcomes = zip(valid, answered(list(valid.values()), wants_values, store=None), strict=True)
    return {
        step: case
        for step, case in outcomes
        if isinstance(case, Case) and case.expected and _is_alike(case.expected, original.expected)
    }


def _is_alike(new: Expected, old: Expected) -> bool:
    """A required case stays required, and an invalid one breaks the same constraint."""
    return new.status is old.status and old.constraint in (None, new.constraint) and new.optional <= old.optional


def _redeclared(cases: Mapping[Hashable, Case]) -> Iterator[Candidate]:
    """The valid ones, with their declared shapes brought up to date and the same extents left unknown."""
    problems = []
    for case in cases.values():
        undeclared = case.model.declaring(dict.fromkeys(_computed_tensors(case.model)))
        problems.append(Problem(undeclared, case.inputs, wants_values=False))
    for (step, case), solution in zip(cases.items(), solve_all(problems), strict=True):
        if isinstance(solution, Solution):
            operands = case.model.operands
            shapes = {
                at: declared_like(operands[at].shape, solution.inferable[at]) for at in _computed_tensors(case.model)
            }
            yield Candidate(step, case.replace(model=case.model.declaring(shapes)))


def _computed_tensors(model: Model) -> list[int]:
    return [at for at, operand in enumerate(model.operands) if operand.lifetime in COMPUTED and operand.type.is_tensor]
