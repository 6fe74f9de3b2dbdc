"""Generators of the layers that real networks have, and of quantization at its extremes.

Their examples are about sizes and values, so they are asked in few ways. The decorators differ in how many they make.
"""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from cases.authoring.covering import covering_rows, dealt
from cases.authoring.generator import GENERATORS, Combination, Function, Generator, registrar


class Exhaustive(Generator):
    """Every combination of its choices in every type. For most kernels, one compiled program serves all the types."""

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        return (Combination(chosen, self.unrelaxed_typings) for chosen in itertools.product(*self.choices.values()))


class Sampled(Generator):
    """Each value of each choice occurs, and the types take turns. The seed decides which meet."""

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        values, typings = list(self.choices.values()), dealt(self.typings, rng)
        groups = list(itertools.combinations(range(len(values)), min(self.strength, len(values))))
        for row in covering_rows([len(each) for each in values], groups, rng):
            yield Combination([each[at] for each, at in zip(values, row, strict=True)], [next(typings)])


_plain = partial(registrar, GENERATORS, fewest=1, is_varied=False)


def common_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers that libraries have a kernel of their own for: every combination of the choices, in every type."""
    return _plain(operators, choices, Exhaustive)


def layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers of many networks: every two choices meet in every way, and each meets every type."""
    return _plain(operators, choices, strength=2)


def rare_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers of some networks: each value of each choice occurs, and the types take turns."""
    return _plain(operators, choices, Sampled, strength=1)


def quantized_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """As `rare_layer`, but only in quantized types. Those also keep a very large example cheap to compute and send."""
    return _plain(operators, choices, Sampled, strength=1, is_quantized=True)


def extreme(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """As `layer`, but only in quantized types."""
    return _plain(operators, choices, strength=2, is_quantized=True)
