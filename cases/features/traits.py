"""An operation's features in a few classes each, so that every combination of some of them can be asked.

Unlike the terms of a condition, each trait has few values, and none needs the output's shape.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

from cases.features.padding import SIDES
from cases.features.views import WEIGHTS, View
from reference.hal import SIGNATURES

Trait: TypeAlias = tuple[str, str]
"""A name and a value."""

DECIDING = frozenset(
    ("window", "step", "border", "rank", "other rank", "stretched", "constant", "axis", "axes", "keep_dims", "order")
)
"""The traits that decide a shape, or by which a driver chooses a kernel."""
# Those that other traits describe, or that are values and not choices.
DESCRIBED = frozenset(
    (*SIDES, "filter_h", "filter_w", "height", "width", "scale_h", "scale_w", "output_shape", "end", "gamma", "bias")
)
BROADCASTING = """
    ADD SUB MUL DIV MAXIMUM MINIMUM POW PRELU LOGICAL_AND LOGICAL_OR
    EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL
"""
LONGEST_PATTERN = 3


def traits_of(view: View) -> list[Trait]:
    """The traits of an operation whose attributes and input shapes are known, by name."""
    tensors, attributes = _parameters_of(view["operator"])
    given = [view[name] for name in tensors if view.get(name) is not None]
    operands = [each for value in given for each in (value if isinstance(value, list | tuple) else [value])][:2]
    shape = list(operands[0].shape) if operands else []
    if view.get("nchw") and len(shape) == 4:
        shape.append(shape.pop(1))
    traits = dict(rank=str(len(shape)))
    if len(operands) > 1:
        traits["constant"] = _which([each.is_constant for each in operands])
    if view["operator"] in BROADCASTING.split():
        traits |= _of_a_broadcast(*(each.shape for each in operands))
        shape = [max(extents) for extents in _aligned(*(each.shape for each in operands))]
    # A broadcast's pattern tells of its other axes.
    described = range(-min(1 if "pattern" in traits else 4, len(shape)), 0)
    traits |= {f"extent {axis}": _extent(shape[axis], axis == -1) for axis in described}
    if filter := view.get("filter"):
        traits["filters"] = _extent(filter.shape[-1 if "multiplier" in view else 0], is_last=True)
    if "pads" in view:
        traits |= _of_a_window(view)
    if view["operator"].startswith("RESIZE"):
        traits |= _of_a_resizing(view, shape)
    for name in attributes:
        traits |= _of_an_attribute(name, view.get(name), shape)
    return sorted(traits.items())


@cache
def _parameters_of(operator: str) -> tuple[list[str], list[str]]:
    """The names of its tensors other than weights, and of its attributes."""
    parameters = SIGNATURES[operator].parameters.values()
    tensors = [each.name for each in parameters if not (each.is_attribute or each.name.endswith(WEIGHTS))]
    attributes = [each.name for each in parameters if each.is_attribute and each.name not in DESCRIBED]
    return [name for name in tensors if name != "value"], attributes


def _extent(extent: int, is_last: bool) -> str:
    """The last axis is the one that vectors run along."""
    if extent <= 1:
        return str(extent)
    if is_last:
        return "4n" if extent % 4 == 0 else "16n+1" if extent % 16 == 1 else "other"
    return "odd" if extent % 2 else "even"


def _which(holds: Sequence[bool]) -> str:
    return ("neither", "first", "second", "both")[holds[0] + 2 * holds[1]]


def _aligned(a: Sequence[int], b: Sequence[int]) -> list[tuple[int, int]]:
    return list(itertools.zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]


def _of_a_broadcast(a: Sequence[int], b: Sequence[int]) -> dict[str, str]:
    """The pattern says who has each axis, with neighbours that are alike merged, as a kernel merges them."""
    owners = [_which([one > 1, other > 1]) for one, other in _aligned(a, b) if max(one, other) > 1]
    runs = [owner for owner, _ in itertools.groupby(owners)]
    return {
        "other rank": str(len(b)),
        "stretched": _which(["second" in runs, "first" in runs]) if runs else "one element",
        "pattern": "alternating" if len(runs) > LONGEST_PATTERN else "/".join(runs) or "one element",
    }


def _of_a_window(view: View) -> dict[str, str]:
    taps = (view["filter_h"], view["filter_w"]) if "filter_h" in view else view["filter"].shape[1:3]
    dilations, strides = (view.get("dilation_h", 1), view.get("dilation_w", 1)), (view["stride_h"], view["stride_w"])
    spans = [(cells - 1) * dilation + 1 for cells, dilation in zip(taps, dilations, strict=True) for _ in range(2)]
    reaches = [(pad > 0) + (2 * pad > span) + (pad >= span) for pad, span in zip(view["pads"], spans, strict=True)]
    words = ("none", "to half the window", "past half the window", "past the window")
    is_usual = taps[0] == taps[1] and taps[0] in (1, 2, 3, 5)
    return dict(
        zip(SIDES, (words[reach] for reach in reaches), strict=True),
        window=f"{taps[0]}x{taps[1]}" if is_usual else "line" if 1 in taps else "other",
        step="dilated" if max(dilations) > 1 else str(strides[0]) if strides in ((1, 1), (2, 2)) else "other",
        border=words[min(reaches)],
    )


def _of_a_resizing(view: View, shape: Sequence[int]) -> Iterator[Trait]:
    for name, scale, old in zip(("height", "width"), ("scale_h", "scale_w"), shape[1:3], strict=True):
        new = view.get(name) or int(old * view[scale])
        whole = " by a whole factor" if max(old, new) % max(1, min(old, new)) == 0 else ""
        yield name, "kept" if new == old else "1" if new == 1 else ("grown" if new > old else "shrunk") + whole


def _of_an_attribute(name: str, value: Any, shape: Sequence[int]) -> Iterator[Trait]:
    if not isinstance(value, list | tuple):
        yield name, str(value) if name == "axis" else _number(value)
    elif name == "axes":
        chosen = sorted({axis % len(shape) for axis in value})
        # Along an axis of one element nothing happens, so such an example stands for no choice of axes.
        yield name, f"{chosen} of {len(shape)}" if min(shape) > 1 else "beside an extent of 1"
        yield "negative axes", str(min(value, default=0) < 0)
    elif name == "permutation":
        yield "order", str(list(value)) if min(shape) > 1 else "beside an extent of 1"
    else:
        for axis in range(-min(4, len(value)), 0):
            each = value[axis]
            is_a_pair = isinstance(each, list | tuple)
            yield f"{name} {axis}", _which([side > 0 for side in each]) if is_a_pair else _number(each, most=2)


def _number(value: Any, most: int = 3) -> str:
    if not isinstance(value, int | float):
        return "omitted"
    if value < 0 or value >= most:
        return "negative" if value < 0 else f"{most} or more"
    return str(int(value)) if value == int(value) else "a fraction"
