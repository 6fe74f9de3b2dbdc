"""Examples that fill the gaps which an operator's other examples leave among the combinations of its traits.

A free generator draws any valid operation, and knows of no fault. Of its many draws, those that add most are kept.
"""

import heapq
import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from cases.authoring.boundaries import ACCELERATED
from cases.authoring.examples import Example, ExampleBuilder, Style
from cases.authoring.generator import Draw, Function, Generator, registrar, typings_of
from cases.capabilities import Capabilities
from cases.features.traits import DECIDING, Trait, traits_of
from cases.features.views import view_of, views_of_model
from reference.hal import Lifetime, is_complete
from reference.hal.signature import Typing

Combination: TypeAlias = tuple[Trait, ...]
Typed: TypeAlias = tuple[Typing, bool]

FREE_GENERATORS: dict[str, list[Generator]] = defaultdict(list)
PATIENCE, MOST_DRAWS = 150, 3000
"""Drawing ends after so many draws in a row with nothing new, or at this many in all."""


def anywhere(operators: str) -> Callable[[Function], Function]:
    """A function that draws any valid operation. Only its data may depend on the type."""
    return registrar(FREE_GENERATORS, operators, {}, is_varied=False, styles=(Style.SPREAD,))


class Interactions(NamedTuple):
    """The combinations of traits that one operation has, by how many types must have each."""

    in_any_type: set[Combination]
    in_each_kind: set[Combination]
    """In a float type, and again in a quantized one."""
    in_each_type: set[Combination]


class Coverage:
    """The combinations that an operator's examples have had: of any two traits, and of three deciding ones.

    Each step of `deeper` adds one to both numbers. Where accelerators have no kernels, two deciding traits do.
    """

    def __init__(self, operator: str, deeper: int = 0) -> None:
        self.operator, self.deeper = operator, deeper
        self.met: dict[str, set[Combination]] = defaultdict(set)
        """By the type or the kind of type, which is empty for any."""

    def interactions(self, traits: list[Trait]) -> Interactions:
        deciding = [each for each in traits if each[0] in DECIDING]
        strength = 2 + (self.operator in ACCELERATED.split()) + self.deeper
        return Interactions(
            set(itertools.combinations(traits, min(2 + self.deeper, len(traits)))),
            set(itertools.combinations(deciding, min(strength, len(deciding)))),
            set(itertools.combinations(traits, 1)),
        )

    def gain(self, interactions: Interactions, typing: Typed) -> int:
        """How many of them would be new in this typing."""
        return sum(len(some - self.met[key]) for some, key in zip(interactions, _keys_of(typing), strict=True))

    def add(self, interactions: Interactions, typing: Typed) -> None:
        self.met[""] |= interactions.in_each_kind
        for some, key in zip(interactions, _keys_of(typing), strict=True):
            self.met[key] |= some

    def credit(self, example: Example) -> None:
        """Count a valid example, if it is one operation that computes something from known shapes."""
        model = example.model
        fed = (each for each in model.operands if each.lifetime in (Lifetime.SUBGRAPH_INPUT, Lifetime.CONSTANT))
        is_plain = all(is_complete(each.shape) and 0 not in each.shape for each in fed)
        if example.typing and len(model.operations) == 1 and not model.referenced and is_plain:
            (view,) = views_of_model(model, example.inputs, solves=False)
            self.add(self.interactions(traits_of(view)), example.typing)


def _keys_of(typing: Typed) -> tuple[str, str, str]:
    types = typing[0]
    kind = "quantized" if types.tensor.is_quantized else "float" if types.tensor.is_float else ""
    names = [type.removeprefix("TENSOR_") for type in (types.tensor, types.filter, types.output) if type]
    return "", kind, " ".join(names) + " relaxed" * typing[1]


def draws_of(generator: Generator, seed: str, coverage: Coverage) -> dict[str, Interactions]:
    """Draws by their seeds, until they bring nothing new. None is built, so each costs little."""
    builder, (typing, _) = ExampleBuilder(seed), generator.typings[0]
    draws, seen, fruitless = {}, set[Combination](), 0
    while fruitless < PATIENCE and len(draws) < MOST_DRAWS:
        own_seed = f"{seed}/{generator.name}/{len(draws)}"
        arguments = generator.function(Draw(own_seed, generator.operator, typing, builder))
        assert isinstance(arguments, dict)
        given = {name: value for name, value in arguments.items() if value is not None}
        draws[own_seed] = drawn = coverage.interactions(traits_of(view_of(generator.operator, given)))
        before = len(seen)
        seen.update(*drawn)
        fruitless = 0 if len(seen) > before else fruitless + 1
    return draws


def filling(generator: Generator, seed: str, coverage: Coverage, within: Capabilities | None) -> Iterator[Example]:
    """Few examples that bring all that the generator's draws would add, so far as the capabilities allow.

    One draw is asked in as many types as it adds something to, since those share a compiled kernel.
    """
    rng, draws = random.Random(seed), draws_of(generator, seed, coverage)
    typings = [each for each in typings_of(generator.operator) if not within or _has_types(within, each[0])]
    one_of_each_kind = list({_keys_of(each)[1]: each for each in typings}.values())

    def gain(own_seed: str, among: list[Typed]) -> int:
        return sum(coverage.gain(draws[own_seed], typing) for typing in among)

    for among in (one_of_each_kind, typings):
        waiting = sorted((-gain(own_seed, among), own_seed) for own_seed in draws)
        while waiting:  # a gain only ever falls, so one that is still the highest when it is reckoned again is the best
            _, own_seed = heapq.heappop(waiting)
            if not (now := gain(own_seed, among)):
                continue
            if waiting and now < -waiting[0][0]:
                heapq.heappush(waiting, (-now, own_seed))
                continue
            untried = rng.sample(typings, len(typings))
            while untried and gain(own_seed, [typing := max(untried, key=lambda each: gain(own_seed, [each]))]):
                untried.remove(typing)
                example = generator.example(own_seed, 0, typing, ())
                if example and not (within and within.lacks_for_example(example.model, example.inputs)):
                    coverage.add(draws[own_seed], typing)
                    yield example


def _has_types(within: Capabilities, typing: Typing) -> bool:
    return all(within.has_type(type) for type in (typing.tensor, typing.filter, typing.output) if type)
