"""Choosing among the ways to vary an example.

A factor is a named choice, such as which axis to leave unknown. Asking every example with every value of every
factor would take too long, so each gets one value. The values are spread as a generator's own choices are: each
meets every type, every value of the generator's choices, and every value of the other factors, as early as it can.
Where no value would meet anything new, the example is not varied so.
A factor's values depend on the example, on its rank for one, so they are chosen example by example and not in advance.
"""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

from cases.authoring.examples import Example

Value = TypeVar("Value", bound=Hashable)


class Factors:
    """The factors of one example. This class takes every value of each, which suits a file of a few examples."""

    def choose(self, factor: str, values: Sequence[Value]) -> Sequence[Value]:
        """The values of a factor with which to ask the example."""
        return values

    def choose_if_new(self, factor: str, values: Sequence[Value]) -> Sequence[Value]:
        """As `choose`, but perhaps none."""
        return values

    def is_first(self, *feature: Hashable) -> bool:
        """Whether to ask something that is needed only once in a batch for each type."""
        return True


class Met:
    """What the examples of one batch have met so far."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.times: Counter[Hashable] = Counter()


class CoveredFactors(Factors):
    """Takes the one value of each factor that adds most to a batch's coverage."""

    def __init__(self, example: Example, met: Met) -> None:
        self.met = met
        self.typing = repr(example.typing)
        self.own_traits: list[Hashable] = [*example.choices, self.typing]
        self.traits = list(self.own_traits)

    def choose(self, factor: str, values: Sequence[Value]) -> Sequence[Value]:
        times, among = self.met.times, tuple(values)

        def staleness(value: Value) -> tuple[bool, int, int]:
            uses = times[factor, value, among]
            pairs_met = sum((factor, value, trait) in times for trait in self.traits)
            return uses > 0, pairs_met, uses

        chosen = min(self.met.random.sample(among, len(among)), key=staleness)
        times.update((factor, chosen, trait) for trait in (among, *self.traits))
        self.traits.append((factor, chosen))
        return [chosen]

    def choose_if_new(self, factor: str, values: Sequence[Value]) -> Sequence[Value]:
        needed = (tuple(values), *self.own_traits)
        new = any((factor, value, trait) not in self.met.times for value in values for trait in needed)
        return self.choose(factor, values) if new else []

    def is_first(self, *feature: Hashable) -> bool:
        self.met.times[feature, self.typing] += 1
        return self.met.times[feature, self.typing] == 1
