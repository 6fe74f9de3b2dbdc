"""Few combinations of discrete choices that still contain every combination of any few of them."""

import heapq
import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Row = tuple[int, ...]
Value = TypeVar("Value")
CANDIDATES = 12


def covering_rows(sizes: Sequence[int], groups: Sequence[tuple[int, ...]], rng: random.Random) -> list[Row]:
    """Rows of one index per choice, in which each group of choices takes every combination. Built greedily."""
    wanted = [(group, values) for group in groups for values in itertools.product(*(range(sizes[at]) for at in group))]
    rng.shuffle(wanted)
    missing, rows = dict.fromkeys(wanted), []

    def covered_by(row: Row) -> list[tuple[Row, Row]]:
        return [key for group in groups if (key := (group, tuple(map(row.__getitem__, group)))) in missing]

    def candidate() -> Row:
        chosen: dict[int, int] = {}
        for group, values in itertools.chain(
            itertools.islice(missing, 1), rng.sample(list(itertools.islice(missing, 64)), min(8, len(missing)))
        ):
            if tuple(map(chosen.get, group, values)) == values:  # it contradicts no earlier choice
                chosen.update(zip(group, values, strict=True))
        return tuple(chosen[at] if at in chosen else rng.randrange(size) for at, size in enumerate(sizes))

    while missing:
        rows.append(max((candidate() for _ in range(CANDIDATES)), key=lambda row: len(covered_by(row))))
        for key in covered_by(rows[-1]):
            del missing[key]
    return rows


def dealt(values: Sequence[Value], rng: random.Random) -> Iterator[Value]:
    """The values without end, in a random order in which each comes once before any comes again."""
    while True:
        yield from rng.sample(values, len(values))


def best_first(values: Sequence[Value], gain: Callable[[Value], float]) -> Iterator[tuple[Value, float]]:
    """The values that gain something, with how much, the best first. Taking one may lower the others' gains."""
    waiting = sorted((-gain(value), at) for at, value in enumerate(values))
    while waiting:  # a gain never rises, so one that is still the highest when it is reckoned again is the best
        _, at = heapq.heappop(waiting)
        now = gain(values[at])
        if now and waiting and now < -waiting[0][0]:
            heapq.heappush(waiting, (-now, at))
        elif now:
            yield values[at], now
