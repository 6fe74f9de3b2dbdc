"""python -m benchmarks.sensitivity [OPERATOR...]: the share of general mistakes that the quick profile's data shows.

The reference answers a spoiled copy of a case, and that answer is judged as a target's. A mutant is one mistake, in one
operator, type and class of size. It is caught once any case fails.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cases.batches import GeneratedBatch
from cases.capabilities import UNDECLARED
from cases.case import Answer, Case, Kind, Output, Status
from cases.storage.store import default_store
from conformance.judge.verdicts import judge
from conformance.run.rows import type_of
from reference.api import solve_all
from reference.hal import SIGNATURES, Array, Hal, Lifetime, Operand, feed, plan_of
from reference.solution import Problem, Solution

SIZES = {16: "to 16", 256: "to 256", np.inf: "over 256"}
MOST_TRIES = 12
READING_VALUES = [name for name in SIGNATURES if name != "RANK"]


class Mistake(NamedTuple):
    kind: str
    place: str
    extent: int
    """That of the axis that it spoils, or else the longest."""
    changed: dict[int, Operand]


def mistakes_in(case: Case) -> Iterator[Mistake]:
    operands, (step,) = feed(case.model, case.inputs), plan_of(case.model).steps
    given = {parameter.name: (parameter, index) for parameter, index in step.named_inputs()}
    longest = max(extent or 0 for each in operands for extent in each.shape or (1,))
    numbers: dict[str, tuple[int, Array]] = {}
    for name, (parameter, index) in given.items():
        operand, data = operands[index], operands[index].data
        if data is not None and parameter.is_attribute:
            numbers[name] = index, data
        elif data is not None and (operand.type.is_float or operand.type.is_quantized or name == "bias"):
            for kind, axis, spoiled in _of_a_tensor(operand, data):
                place, extent = (name, longest) if axis is None else (f"{name} {axis}", data.shape[axis])
                yield Mistake(kind, place, extent, {index: spoiled})
            if name == "bias":
                yield Mistake("ignore the bias", name, longest, {index: operand.holding(np.zeros_like(data))})

    def holding(**values: Array) -> dict[int, Operand]:
        places = {numbers[name][0]: value for name, value in values.items()}
        return {at: operands[at].holding(np.asarray(value, operands[at].type.dtype)) for at, value in places.items()}

    for name, (_, value) in numbers.items():
        other = name.replace("_w", "_h").replace("left", "right").replace("top", "bottom")
        if other != name and other in numbers:
            second = numbers[other][1]
            if name.startswith("pad") and value > 0:
                yield Mistake("shift a pad", name, longest, holding(**{name: value - 1, other: second + 1}))
            if value != second:
                yield Mistake("swap two parameters", name, longest, holding(**{name: second, other: value}))
        if name == "activation" and value:
            yield Mistake("ignore the activation", name, longest, holding(activation=value * 0))


def _of_a_tensor(operand: Operand, data: Array) -> Iterator[tuple[str, int | None, Operand]]:
    for axis in (axis for axis in range(-data.ndim, 0) if data.shape[axis] > 1):
        for word, end in (("first", 0), ("last", -1)):
            dropped = data.copy()
            np.moveaxis(dropped, axis, 0)[end] = operand.zero_point
            yield f"drop the {word} along an axis", axis, operand.holding(dropped)
    if data.ndim > 1 and min(data.shape[-2:]) > 1:
        yield "swap two axes", None, operand.holding(data.swapaxes(-1, -2).reshape(data.shape))
    if operand.zero_point:
        # Other operands may have to share its zero point, so it is the values that move.
        moved = np.clip(data.astype(int) + operand.zero_point, *operand.type.bounds)
        yield "ignore a zero point", None, operand.holding(moved.astype(data.dtype))


def problem_of(case: Case, changed: dict[int, Operand]) -> Problem:
    model, fed = case.model, zip(case.model.inputs, case.inputs or (), strict=True)
    constants = {at: each for at, each in changed.items() if each.lifetime is Lifetime.CONSTANT}
    operands = tuple(constants.get(at, each) for at, each in enumerate(model.operands))
    inputs = tuple(changed[at].data if at in changed else data for at, data in fed)
    return Problem(model.replace(operands=operands), inputs)


def fails(case: Case, outcome: object) -> bool:
    """A mistake that changes a shape cannot be missed."""
    if not isinstance(outcome, Solution):
        return True
    answer = Answer(Status.OK, tuple(Output(each.shape, each.data) for each in outcome.outputs))
    return judge(case, answer, UNDECLARED).verdict.is_failure


def caught_in(operator: str, seed: int) -> dict[tuple[str, str, str, str], bool]:
    """Whether each mutant is caught, by its mistake, place, type and size."""
    tries = defaultdict(list)
    for case in GeneratedBatch(operator, seed).make(True, default_store()).cases:
        is_plain = case.kind is Kind.STATIC and case.name.endswith(f"/static@{Hal.AIDL3}")
        if is_plain and len(case.model.operations) == 1 and not case.model.referenced:
            for mistake in mistakes_in(case):
                size = next(word for most, word in SIZES.items() if mistake.extent <= most)
                tries[mistake.kind, mistake.place, type_of(case.model), size].append((case, mistake.changed))
    caught = dict.fromkeys(tries, False)
    for number in range(MOST_TRIES):
        turn = {key: each[~number] for key, each in tries.items() if number < len(each) and not caught[key]}
        outcomes = solve_all([problem_of(*each) for each in turn.values()])
        caught |= {key: fails(each[0], outcome) for (key, each), outcome in zip(turn.items(), outcomes, strict=True)}
    return caught


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sensitivity", description=__doc__)
    parser.add_argument("operators", metavar="OPERATOR", nargs="*", default=READING_VALUES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    mutants, caught = Counter[str](), Counter[str]()
    for operator in options.operators:
        for key, is_caught in caught_in(operator, options.seed).items():
            mutants.update([key[0], "all"])
            caught.update([key[0], "all"] * is_caught)
            if not is_caught:
                print("missed:", operator, *key, sep="  ", flush=True)
    print("| Mistake | Mutants | Caught |\n|---|---|---|")
    for kind, count in mutants.most_common():
        print(f"| {kind} | {count:,} | {caught[kind] / count:.1%} |")


if __name__ == "__main__":
    main()
