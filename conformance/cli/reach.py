"""The part of `nnconform ops OPERATOR` that says what a profile reaches."""

import itertools
import textwrap
from collections.abc import Collection, Iterable, Iterator

from cases.authoring.boundaries import SIDES, TILES, VECTORS
from cases.batches import Profile
from cases.reach import Reach, Square, interactions_of, pairs_of, reach_of
from cases.storage.store import default_store
from reference.hal import SIGNATURES

BOUNDARIES = {size + side for size in VECTORS + TILES for side in SIDES}
MOST_LISTED = 24


def describe_reach(operator: str, profile: Profile, seed: int) -> Iterator[str]:
    """Lines on the types, sizes, windows, attributes and neighbours that the profile gives this operator."""
    reach, pairs = reach_of(operator, profile, seed), pairs_of(profile, seed, default_store())
    yield f"\nWhat the {profile} profile reaches with seed {seed}, in {reach.examples:,} valid operations"
    feasible, holes = interactions_of(operator, profile, seed)
    more = f"; and {len(holes) - MOST_LISTED:,} more" * (len(holes) > MOST_LISTED)
    entries = [
        (
            "combinations of traits",
            f"{feasible - len(holes):,} of {feasible:,}, {1 - len(holes) / (feasible or 1):.1%}",
        ),
        ("holes", "; ".join(holes[:MOST_LISTED]) + more or "none"),
        ("types", " ".join(sorted(reach.types))),
        *_sizes(reach),
        *((f"window {_square(window)}", _strides(strides)) for window, strides in sorted(reach.windows.items())),
        *((name, _numbers(values)) for name, values in reach.attributes.items() if values),
        ("reads the result of", _operators({producer for producer, consumer in pairs if consumer == operator})),
        ("its result is read by", _operators({consumer for producer, consumer in pairs if producer == operator})),
    ]
    for label, text in entries:
        yield textwrap.fill(f"{label}: {text}", 120, initial_indent="  ", subsequent_indent="      ")


def _sizes(reach: Reach) -> Iterator[tuple[str, str]]:
    for name, most in reach.most_elements.items():
        yield name, f"up to {most:,} elements"
        for (tensor, axis), extents in sorted(reach.extents.items()):
            if tensor == name:
                yield f"{name}, axis {axis}", _ranges(extents)
    missed = BOUNDARIES.difference(*reach.extents.values())
    yield "hardware boundaries that no axis has", _ranges(missed) or "none"


def _square(square: Square) -> str:
    return "{}x{}".format(*square)


def _strides(strides: Iterable[Square]) -> str:
    return "strides " + " ".join(map(_square, sorted(strides)))


def _ranges(numbers: Iterable[int]) -> str:
    """Such as `1..5 8 15..17`."""
    groups = itertools.groupby(enumerate(sorted(numbers)), lambda place: place[1] - place[0])
    runs = ([number for _, number in group] for _, group in groups)
    return " ".join(f"{run[0]}..{run[-1]}" if len(run) > 2 else " ".join(map(str, run)) for run in runs)


def _numbers(values: Collection[float]) -> str:
    if all(isinstance(value, int) for value in values):
        return _ranges(map(int, values))
    if len(values) > MOST_LISTED:
        return f"{len(values)} values from {min(values):.3g} to {max(values):.3g}"
    return " ".join(dict.fromkeys(f"{value:.3g}" for value in sorted(values)))


def _operators(names: set[str]) -> str:
    """Names those that are there or those that are not, whichever are fewer."""
    if len(names) > len(SIGNATURES) / 2:
        return "all but " + " ".join(sorted(SIGNATURES.keys() - names))
    return " ".join(sorted(names)) or "none"
