"""How a pattern, a function that gives a graph's output tensors, becomes a generator of its last operator."""

import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, TypeAlias, TypeVar

from cases.authoring.covering import covering_rows
from cases.authoring.examples import Example
from cases.authoring.generator import GENERATORS, SWEEPS, Combination, Draw, Generator
from cases.generators.graphs.assembly import assemble
from cases.generators.graphs.tensors import FLOAT16, FLOAT32, SIGNED, UNSIGNED, Tensor
from reference.hal.signature import Typing

Pattern: TypeAlias = Callable[..., Sequence[Tensor]]
Defined = TypeVar("Defined", bound=Pattern)

# Each with whether it is relaxed. Plain float32 comes twice, since only it and UNSIGNED reach HAL 1.0.
TYPINGS = {
    "float": [(Typing(FLOAT32), False), (Typing(FLOAT32), False), (Typing(FLOAT32), True), (Typing(FLOAT16), False)],
    "quantized": [(Typing(UNSIGNED), False), (Typing(SIGNED), False)],
    "unsigned": [(Typing(UNSIGNED), False)],
    "signed": [(Typing(SIGNED), False)],
}
FLOAT, QUANTIZED, EACH_SIGN = ("float",), ("quantized",), ("unsigned", "signed")


class GraphGenerator(Generator):
    """A graph costs too much to ask in every type. Its first choice is between float and quantized instead."""

    makes_graphs = True

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        values = list(self.choices.values())
        groups = list(itertools.combinations(range(len(values)), min(self.strength, len(values))))
        for row in covering_rows([len(each) for each in values], groups, rng):
            chosen = [each[at] for each, at in zip(values, row, strict=True)]
            yield Combination(chosen, TYPINGS[chosen[0]][:1])

    def example(self, seed: str, number: int, typing: object, chosen: Sequence[Any]) -> Example | None:
        return super().example(seed, number, random.Random(f"{seed}/type").choice(TYPINGS[chosen[0]]), chosen)


def _registrar(
    table: dict[str, list[Generator]], operators: str, choices: Mapping[str, Sequence[Any]], is_varied: bool
) -> Callable[[Defined], Defined]:
    def register(function: Defined) -> Defined:
        @wraps(function)
        def make(draw: Draw, numbers: str, **chosen: Any) -> Example | None:
            outputs = function(draw, **chosen)
            return assemble(draw, outputs) if outputs else None

        with_numbers = {"numbers": FLOAT + QUANTIZED, **choices}
        for operator in operators.split():
            table[operator].append(GraphGenerator(operator, make, with_numbers, strength=2, is_varied=is_varied))
        return function

    return register


def pattern(operators: str, **choices: Sequence[Any]) -> Callable[[Defined], Defined]:
    """Graphs in which every two choices meet in every way. One choice is `numbers`: FLOAT, QUANTIZED or both."""
    return _registrar(GENERATORS, operators, choices, is_varied=False)


def varied_pattern(operators: str, **choices: Sequence[Any]) -> Callable[[Defined], Defined]:
    """As `pattern`, but each graph is asked in every variation, so that shapes are inferred from inferred shapes."""
    return _registrar(GENERATORS, operators, choices, is_varied=True)


def nightly_pattern(operators: str, **choices: Sequence[Any]) -> Callable[[Defined], Defined]:
    """Graphs for every combination of the choices, in the nightly profile only."""
    return _registrar(SWEEPS, operators, choices, is_varied=True)
