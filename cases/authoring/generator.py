"""What a generator is: a function from discrete choices, which are covered systematically, to an example."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from cases.authoring.covering import Row, covering_rows
from cases.authoring.examples import Example, ExampleBuilder, Style
from reference.hal import SIGNATURES, Constraint, OperandType, signature_of
from reference.hal.signature import Typing

Arguments: TypeAlias = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Arguments | Example | None])

FEWEST_EXAMPLES, REDRAWS = 12, 16
STYLES_IN_ORDER = tuple(style for style in Style for _ in range(3))
EVERY_AXIS = [(rank, axis) for rank in range(1, 5) for axis in range(-rank, rank)]
ACTIVATIONS = range(4)
LAYOUTS = (False, True)
OPTIONAL_LAYOUTS = (None, False, True)
EITHER = (False, True)


class Draw(random.Random):
    """The random part of one example."""

    def __init__(self, seed: str, operator: str, typing: Typing, builder: ExampleBuilder) -> None:
        super().__init__(seed)
        self.operator, self.typing, self.builder = operator, typing, builder
        self.type = typing.tensor

    def shape(self, rank: int, empty_axis: int | None = None, largest: int = 5) -> list[int]:
        """Extents that mostly differ, so that a swap shows. One is often 1."""
        extents = self.sample(range(2, largest + 1), min(rank, largest - 1)) + [1, 2] * rank
        extents = self.sample(extents[:rank], rank)
        if self.random() < 0.3:
            extents[self.randrange(rank)] = 1
        if empty_axis is not None:
            extents[empty_axis] = 0
        return extents

    def pair(self, low: int, high: int) -> list[int]:
        """Two different values, for a height and a width."""
        return self.sample(range(low, high + 1), 2)


def image(batches: int, height: int, width: int, channels: int, nchw: bool | None) -> list[int]:
    """An image's shape in either layout."""
    return [batches, channels, height, width] if nchw else [batches, height, width, channels]


class Combination(NamedTuple):
    """One value of each choice, and the typings that get an example of it. Those all have the same shapes."""

    chosen: Sequence[Any]
    typings: Sequence[tuple[Typing, bool]]


@dataclass(frozen=True)
class Generator:
    """A registered function, with the values that each of its choices can take."""

    operator: str
    function: Callable[..., Arguments | Example | None]
    choices: Mapping[str, Sequence[Any]]
    strength: int = 3
    """Every combination of this many choices occurs."""
    breaks: Constraint | None = None
    """Its examples are invalid for this reason. Without one they must all be valid."""
    fewest: int = FEWEST_EXAMPLES
    every_type: bool = True
    """Each type meets each value of each choice. Otherwise each type merely occurs."""
    is_varied: bool = True
    """Its examples are varied and mutated. Otherwise they are about sizes or values, and are asked in few ways."""
    styles: Sequence[Style] = STYLES_IN_ORDER
    """Its examples take these in turn."""
    takes: Callable[[Typing, bool], bool] | None = None
    """Whether it has examples in a typing, relaxed or not. By default it has them in all."""
    makes_graphs: ClassVar[bool] = False
    """Its examples are about how operations are joined, and not about one of them."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def typings(self) -> list[tuple[Typing, bool]]:
        return [each for each in typings_of(self.operator) if not self.takes or self.takes(*each)]

    def examples(self, seed: str, is_excluded: Callable[[Example], bool] = lambda _: False) -> Iterator[Example]:
        """An example of each combination in each of its typings. The same seed gives the same ones.

        One that is excluded is drawn again: with other data, and then with other choices. The first stays as a sample.
        """
        rng, has_a_sample = random.Random(f"{seed}/{self.name}"), False
        combinations = list(self.combinations(rng))
        for number, (chosen, typings) in enumerate(combinations):
            for typing in typings:
                example = self.example(f"{seed}/{self.name}/{number}", number, typing, chosen)
                for again in range(1, REDRAWS + 1):
                    if not (example and is_excluded(example)):
                        break
                    if not has_a_sample:
                        has_a_sample = True
                        yield example
                    alike = [each.chosen for each in combinations if typing in each.typings]
                    other = chosen if again <= REDRAWS / 2 else rng.choice(alike)
                    example = self.example(f"{seed}/{self.name}/{number}/{again}", rng.randrange(2**16), typing, other)
                if example:
                    yield example

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        """Enough to cover its choices."""
        values = [self.typings, *self.choices.values()]
        own = range(1, len(values))
        groups = [*itertools.combinations(own, min(self.strength, len(own))), (0,)]
        groups += [(0, choice) for choice in own if self.every_type]
        rows: list[Row] = []
        while len(rows) < self.fewest:
            rows += covering_rows([len(each) for each in values], groups, rng)
        for row in rows:
            typing, *chosen = (each[at] for each, at in zip(values, row, strict=True))
            yield Combination(chosen, [typing])

    def example(self, seed: str, number: int, typing: tuple[Typing, bool], chosen: Sequence[Any]) -> Example | None:
        """The example for one value of each choice, or None if the function skips those."""
        builder = ExampleBuilder(seed, self.styles[number % len(self.styles)], relaxed=typing[1])
        draw = Draw(seed, self.operator, typing[0], builder)
        choices = dict(zip(self.choices, chosen, strict=True))
        made = self.function(draw, **choices)
        if isinstance(made, dict):
            made = builder.finish(builder.add(self.operator, draw.typing, **made))
        if made is None:
            return None
        choices |= dict(generator=self.name)
        return replace(made, choices=tuple((name, repr(value)) for name, value in choices.items()), typing=typing)


def typings_of(operator: str) -> list[tuple[Typing, bool]]:
    """Each typing, with whether it is relaxed. The first float32 one comes in both ways."""
    typings = SIGNATURES[operator].typings
    float32 = [typing for typing in typings if OperandType.TENSOR_FLOAT32 in (typing.tensor, typing.output)]
    return [(typing, False) for typing in typings] + [(typing, True) for typing in float32[:1]]


GENERATORS: dict[str, list[Generator]] = defaultdict(list)
SWEEPS: dict[str, list[Generator]] = defaultdict(list)


def registrar(
    table: dict[str, list[Generator]],
    operators: str,
    choices: Mapping[str, Sequence[Any]],
    kind: type[Generator] = Generator,
    **traits: Any,
) -> Callable[[Function], Function]:
    """A decorator that enters its function in the table for each operator. `traits` are further fields of `kind`."""

    def register(function: Function) -> Function:
        for name in operators.split():
            operator = signature_of(name).name
            table[operator].append(kind(operator, function, choices, **traits))
        return function

    return register


def generator(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """An operator's main examples: every three choices meet in every way, and each meets every type."""
    return registrar(GENERATORS, operators, choices)


def corner(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """A few more examples for one corner: every two choices meet in every way, and every type occurs."""
    return registrar(GENERATORS, operators, choices, strength=2, fewest=1, every_type=False)


def flaw(operators: str, breaks: Constraint, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Invalid examples that no small change to a valid one would give."""
    return registrar(GENERATORS, operators, choices, strength=2, fewest=1, every_type=False, breaks=breaks)


def sweep(operators: str, **choices: Sequence[Any]) -> Callable[[Function], Function]:
    """Every combination of the choices, valid or not, for the nightly profile. None skips one."""
    return registrar(SWEEPS, operators, choices)
