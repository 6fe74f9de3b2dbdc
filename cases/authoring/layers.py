"""Generators of the layers that real networks have, and of quantization at its extremes.

Their examples are about sizes and values, so they are asked in few ways. The decorators differ in how many they make.
"""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from cases.authoring.covering import covering_rows, dealt
from cases.authoring.examples import Style
from cases.authoring.generator import GENERATORS, Combination, Function, Generator, registrar
from reference.hal.signature import Typing


class Exhaustive(Generator):
    """Every combination of its choices in every type. For most kernels, one compiled program serves all the types."""

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        return (Combination(chosen, self.typings) for chosen in itertools.product(*self.choices.values()))


class Sampled(Generator):
    """Each value of each choice occurs, and the types take turns. The seed decides which meet."""

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        values, typings = list(self.choices.values()), dealt(self.typings, rng)
        groups = list(itertools.combinations(range(len(values)), min(self.strength, len(values))))
        for row in covering_rows([len(each) for each in values], groups, rng):
            yield Combination([each[at] for each, at in zip(values, row, strict=True)], [next(typings)])


def is_unrelaxed(typing: Typing, relaxed: bool) -> bool:
    """Float16 asks much the same as relaxed float32 does, so a large set of examples does without that."""
    return not relaxed


def is_quantized(typing: Typing, relaxed: bool) -> bool:
    """Whether the typing's input or its output is."""
    return any(type and type.is_quantized for type in (typing.tensor, typing.output))


# Where size is the point, the other styles' ties and saturation would only hide an error.
plain_registrar = partial(registrar, GENERATORS, fewest=1, is_varied=False, styles=(Style.SPREAD,))


def common_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers that libraries have a kernel of their own for: every combination of the choices, in every type."""
    return plain_registrar(operators, choices, Exhaustive, takes=is_unrelaxed)


def layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers of many networks: every two choices meet in every way, and each meets every type."""
    return plain_registrar(operators, choices, strength=2, takes=is_unrelaxed)


def rare_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Layers of some networks: each value of each choice occurs, and the types take turns."""
    return plain_registrar(operators, choices, Sampled, strength=1)


def quantized_layer(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """As `rare_layer`, but only in quantized types. Those also keep a very large example cheap to compute and send."""
    return plain_registrar(operators, choices, Sampled, strength=1, takes=is_quantized)


def extreme(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """As `layer`, but only in quantized types."""
    return plain_registrar(operators, choices, strength=2, takes=is_quantized)
