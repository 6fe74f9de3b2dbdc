"""Examples that fill the gaps which an operator's other examples leave among the combinations of its traits.

A free generator draws any valid operation, and knows of no fault. Of its many draws, those that add most are kept.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

from cases.authoring.boundaries import ACCELERATED
from cases.authoring.covering import best_first, dealt
from cases.authoring.examples import Example, ExampleBuilder, Style
from cases.authoring.generator import Draw, Function, Generator, registrar
from cases.capabilities import Capabilities
from cases.features.traits import DECIDING, Trait, traits_of
from cases.features.views import view_of, views_of_model
from reference.hal import Lifetime, is_complete
from reference.hal.signature import Typing

Combination: TypeAlias = tuple[Trait, ...]
Typed: TypeAlias = tuple[Typing, bool]
Keys: TypeAlias = tuple[str, str, str]
"""The names under which a typing counts: as any type, as its kind of type, and as itself."""

FREE_GENERATORS: dict[str, list[Generator]] = defaultdict(list)
PATIENCE, MOST_DRAWS = 150, 3000
"""Drawing ends after this many draws with nothing new and a quarter of those before them, or at this many in all."""


def anywhere(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """A function that draws any valid operation. Only its data may depend on the type.

    Each combination of the choices is drawn, so that a rare one is not left to chance.
    """
    return registrar(FREE_GENERATORS, operators, choices, is_varied=False, styles=(Style.SPREAD,))


class Sketch(NamedTuple):
    """One draw of a free generator, which is not built yet."""

    seed: str
    chosen: Sequence[Any]
    interactions: "Interactions"


class Interactions(NamedTuple):
    """The combinations of traits that one operation has, a bit for each, by how many types must have them."""

    in_any_type: int
    in_each_kind: int
    """In a float type, and again in a quantized one."""
    in_each_type: int


class Coverage:
    """The combinations that an operator's examples have had: of any two traits, and of three deciding ones.

    Each step of `deeper` adds one to both numbers. Where accelerators have no kernels, two deciding traits do.
    """

    def __init__(self, operator: str, deeper: int = 0) -> None:
        self._strength = 2 + deeper
        self._deciding_strength = self._strength + (operator in ACCELERATED.split())
        self._bits: dict[Combination, int] = defaultdict(lambda: 1 << len(self._bits))
        self._met: dict[str, int] = defaultdict(int)
        """By the type or the kind of type, which is empty for any."""

    def interactions(self, traits: list[Trait]) -> Interactions:
        def bits(among: list[Trait], strength: int) -> int:
            return sum(map(self._bits.__getitem__, itertools.combinations(among, min(strength, len(among)))))

        deciding = [each for each in traits if each[0] in DECIDING]
        return Interactions(bits(traits, self._strength), bits(deciding, self._deciding_strength), bits(traits, 1))

    def gain(self, typings: Sequence[Keys], sketch: Sketch) -> int:
        """How many of its interactions would be new, summed over these typings."""
        met, (anywhere, of_a_kind, of_a_type) = self._met, sketch.interactions
        new = len(typings) * (anywhere ^ (anywhere & met[""])).bit_count()
        for _, kind, type in typings:
            new += (of_a_kind ^ (of_a_kind & met[kind])).bit_count() + (of_a_type & ~met[type]).bit_count()
        return new

    def add(self, interactions: Interactions, typing: Typed) -> None:
        self._met[""] |= interactions.in_each_kind
        for bits, key in zip(interactions, _keys_of(typing), strict=True):
            self._met[key] |= bits

    def combinations(self) -> set[tuple[str, Combination]]:
        """All that are met, each with its type or kind of type."""
        return {(key, each) for key, bits in self._met.items() for each, bit in self._bits.items() if bits & bit}

    def credit(self, example: Example) -> None:
        """Count a valid example, if it is one operation that computes something from known shapes."""
        model = example.model
        fed = (each for each in model.operands if each.lifetime in (Lifetime.SUBGRAPH_INPUT, Lifetime.CONSTANT))
        is_plain = all(is_complete(each.shape) and 0 not in each.shape for each in fed)
        if example.typing and len(model.operations) == 1 and not model.referenced and is_plain:
            (view,) = views_of_model(model, example.inputs, solves=False)
            self.add(self.interactions(traits_of(view)), example.typing)


@cache
def _keys_of(typing: Typed) -> Keys:
    types = typing[0]
    kind = "quantized" if types.tensor.is_quantized else "float" if types.tensor.is_float else ""
    names = [type.removeprefix("TENSOR_") for type in (types.tensor, types.filter, types.output) if type]
    return "", kind, " ".join(names) + " relaxed" * typing[1]


def sketches_of(generator: Generator, seed: str, coverage: Coverage) -> list[Sketch]:
    """Draws, until they bring nothing new."""
    builder, (typing, _) = ExampleBuilder(seed), generator.typings[0]
    choices = list(itertools.product(*generator.choices.values()))
    sketches, seen, latest_news = list[Sketch](), 0, len(choices)
    for number, chosen in enumerate(dealt(choices, random.Random(seed))):
        if number > min(latest_news * 1.25 + PATIENCE, MOST_DRAWS):
            break
        own_seed = f"{seed}/{generator.name}/{number}"
        draw = Draw(own_seed, generator.operator, typing, builder)
        arguments = generator.function(draw, **dict(zip(generator.choices, chosen, strict=True)))
        assert isinstance(arguments, dict)
        view = view_of(generator.operator, {name: value for name, value in arguments.items() if value is not None})
        sketches.append(Sketch(own_seed, chosen, drawn := coverage.interactions(traits_of(view))))
        if news := (drawn.in_any_type | drawn.in_each_kind) & ~seen:
            seen, latest_news = seen | news, max(number, latest_news)
    return sketches


def filling(generator: Generator, seed: str, coverage: Coverage, within: Capabilities | None) -> Iterator[Example]:
    """Few examples that bring all that the generator's draws would add, so far as the capabilities allow.

    One draw is asked in as many types as it adds something to, since those share a compiled kernel.
    """
    rng, sketches = random.Random(seed), sketches_of(generator, seed, coverage)
    typings = [each for each in generator.typings if not within or _has_types(within, each[0])]
    keys = list(map(_keys_of, typings))
    one_of_each_kind = list({each[1]: each for each in keys}.values())
    for among in (one_of_each_kind, keys):
        for sketch, _ in best_first(sketches, partial(coverage.gain, among)):
            untried = rng.sample(typings, len(typings))
            while any(gains := [coverage.gain([_keys_of(each)], sketch) for each in untried]):
                typing = untried.pop(gains.index(max(gains)))
                example = generator.example(sketch.seed, 0, typing, sketch.chosen)
                if example and not (within and within.lacks_for_example(example.model, example.inputs)):
                    coverage.add(sketch.interactions, typing)
                    yield example


def _has_types(within: Capabilities, typing: Typing) -> bool:
    return all(within.has_type(type) for type in (typing.tensor, typing.filter, typing.output) if type)
