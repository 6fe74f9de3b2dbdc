"""Functions of several tensors, element by element."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.examples import tensor
from cases.authoring.generator import ACTIVATIONS, Arguments, Draw, corner, flaw, generator
from cases.authoring.layers import common_layer, quantized_layer
from cases.generators._signals import (
    FEATURE_MAPS,
    USUAL_ACTIVATIONS,
    trimmed,
)
from reference.hal import Constraint, OperandType

ARITHMETIC = "ADD SUB MUL DIV"
COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
PATTERNS = (
    "alike",
    "a has ones",
    "b has ones",
    "each has ones",
    "a has fewer axes",
    "b has fewer axes",
    "b is one element",
)
SOURCES = ("inputs", "a is constant", "b is constant")
USUAL = "ADD SUB MUL MAXIMUM MINIMUM PRELU"
KEPT_AXES = {
    "a residual": (0, 1, 2, 3),
    "one value a channel": (3,),
    "a scalar": (),
    "a squeeze-excite gate": (0, 3),
    "a mask of the image": (0, 1, 2),
    "one value a row": (1,),
    "a position's embedding": (2, 3),
}
"""The axes of an image that the other operand has too, in real networks."""


def shapes_for(draw: Draw, pattern: str, largest_rank: int) -> tuple[list[int], list[int]]:
    a = draw.shape(draw.randint(1 if pattern == "alike" else 2, largest_rank))
    b, (first, second) = list(a), draw.sample(range(len(a)), 2) if len(a) > 1 else (0, 0)
    if pattern in ("a has ones", "each has ones"):
        a[first], b[first] = 1, max(2, b[first])
    if pattern in ("b has ones", "each has ones"):
        a[second], b[second] = max(2, a[second]), 1
    if pattern.endswith("fewer axes"):
        a[-1] = draw.choice([a[-1], a[-1], 1])
        b = b[draw.randint(1, len(b) - 1) :]
        a, b = (b, a) if pattern.startswith("a") else (a, b)
    return a, [1] if pattern == "b is one element" else b


def operands(
    draw: Draw, shapes: Sequence[list[int]], source: str = "inputs", activation: int | None = None
) -> Arguments:
    reach = 40 if draw.type is OperandType.TENSOR_INT32 and draw.operator not in COMPARISONS else 4
    a, b = (tensor(*shape, low=-reach, high=reach) for shape in shapes)
    if draw.operator == "DIV":
        b = replace(b, given=draw.builder.random.choice([-7, -3, -2, -1, 1, 2, 3, 5], b.shape))
    elif draw.operator == "POW":
        a = replace(a, low=0.25)
    elif draw.operator in COMPARISONS:
        # Powers of two, so that no implementation's rounding can part two equal values.
        a, b = (replace(each, scale=draw.choice([0.25, 0.5, 1])) for each in (a, b))
    if draw.operator in ("EQUAL", "NOT_EQUAL") and draw.type is not OperandType.TENSOR_BOOL8:
        # Values from a whole range would never be equal.
        a, b = (replace(each, given=draw.builder.random.choice([-1, 0.5, 2], each.shape)) for each in (a, b))
    a, b = replace(a, is_constant=source == "a is constant"), replace(b, is_constant=source == "b is constant")
    if draw.operator == "PRELU":
        return dict(input=a, alpha=b)
    return dict(a=a, b=b, activation=0 if draw.type is OperandType.TENSOR_INT32 and activation else activation)


@generator(ARITHMETIC, pattern=PATTERNS, activation=ACTIVATIONS)
def arithmetic(draw: Draw, pattern: str, activation: int) -> Arguments:
    return operands(draw, shapes_for(draw, pattern, 4), activation=activation)


@generator(f"MAXIMUM MINIMUM POW PRELU LOGICAL_AND LOGICAL_OR {COMPARISONS}", pattern=PATTERNS)
def pairwise(draw: Draw, pattern: str) -> Arguments:
    return operands(draw, shapes_for(draw, pattern, 5), draw.choice(SOURCES))


@corner(ARITHMETIC, source=SOURCES[1:], pattern=PATTERNS[3:6])
def with_a_constant(draw: Draw, source: str, pattern: str) -> Arguments:
    return operands(draw, shapes_for(draw, pattern, 4), source)


@corner("ADD SUB MUL MAXIMUM MINIMUM")
def with_itself(draw: Draw) -> Arguments:
    return dict.fromkeys("ab", tensor(*draw.shape(3)))


@corner("ADD SUB MUL")
def enough_to_show_bias(draw: Draw) -> Arguments:
    return operands(draw, [[16, 24]] * 2)


@corner(COMPARISONS)
def finely_quantized(draw: Draw) -> Arguments:
    """Values that differ by little, so that a comparison at a coarser step sees them as equal."""
    steps = np.arange(-2, 3) * 2**-12
    return dict(a=tensor(given=steps[:, None], scale=2**-12), b=tensor(given=steps, scale=2**-12))


@corner("POW")
def negative_base(draw: Draw) -> Arguments:
    return dict(a=tensor(given=[[-2], [-0.5], [1.5]]), b=tensor(given=[-2, 0, 1, 2, 3]))


@corner(ARITHMETIC, axis=range(4), other=("empty too", "one", "absent"), empty_one=("a", "b"))
def empty(draw: Draw, axis: int, other: str, empty_one: str) -> Arguments:
    shape = draw.shape(draw.randint(axis + 1, 4), axis)
    partner = {"empty too": shape, "one": [extent or 1 for extent in shape], "absent": shape[axis + 1 :] or [1]}[other]
    return operands(
        draw, (shape, partner) if empty_one == "a" else (partner, shape), activation=draw.choice(ACTIVATIONS)
    )


@flaw(ARITHMETIC, Constraint.BROADCASTABLE, pair=[([0, 2], [3, 2]), ([2, 3], [2]), ([2], [0])])
def incompatible(draw: Draw, pair: Sequence[list[int]]) -> Arguments:
    return operands(draw, pair)


@generator("SELECT", rank=(1, 2, 4, 5))
def select(draw: Draw, rank: int) -> Arguments:
    shape = draw.shape(rank)
    return dict(condition=tensor(*shape), a=tensor(*shape), b=tensor(*shape))


def stretched(draw: Draw, shape: Sequence[int], kept: Collection[int]) -> Arguments:
    """One operand has the whole shape. The other has only the kept axes, and is broadcast along the rest."""
    other = [extent if axis in kept else 1 for axis, extent in enumerate(shape)]
    if draw.random() < 0.5:
        other = other[min(kept, default=-1) :]
    is_first = draw.operator != "PRELU" and draw.random() < 0.3
    source = draw.choice(["inputs", "a is constant" if is_first else "b is constant"])
    activation = draw.choice(USUAL_ACTIVATIONS) if draw.operator in ARITHMETIC.split() else None
    return operands(draw, [other, list(shape)] if is_first else [list(shape), other], source, activation)


@boundaries(USUAL, IMAGE)
@boundaries(f"DIV POW LOGICAL_AND LOGICAL_OR {COMPARISONS}", "rows columns")
def at_boundaries(draw: Draw, **extents: int) -> Arguments:
    shape = trimmed(draw, extents)
    is_alike = draw.random() < 0.4
    return stretched(draw, shape, [axis for axis in range(len(shape)) if is_alike or draw.random() < 0.5])


@common_layer("ADD SUB MUL", other=list(KEPT_AXES))
@common_layer("DIV MAXIMUM MINIMUM PRELU", other=list(KEPT_AXES)[:3])
def between_feature_maps(draw: Draw, other: str) -> Arguments:
    shape = [draw.choice([1, 1, 2]), *draw.pair(5, 10), draw.choice([16, 24, 32, 42, 72])]
    return stretched(draw, shape, KEPT_AXES[other])


@quantized_layer(USUAL)
def on_a_feature_map(draw: Draw) -> Arguments:
    return stretched(draw, draw.choice(FEATURE_MAPS), draw.choice([range(4), [3]]))


@boundaries("SELECT", "rows columns")
def select_at_boundaries(draw: Draw, **extents: int) -> Arguments:
    shape = trimmed(draw, extents)
    return dict(condition=tensor(*shape), a=tensor(*shape), b=tensor(*shape))
