"""Data for large examples, on which results stay spread over their range, so that an error shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cases.authoring.examples import TensorSpec, calibrated, tensor
from cases.authoring.generator import Arguments, Draw

FEATURE_MAPS = [(1, 56, 56, 24), (1, 28, 28, 96), (1, 14, 14, 384), (1, 7, 7, 1344), (1, 150, 150, 3)]
"""Shapes from vision networks, each of more elements than 16 bits can count."""
USUAL_ACTIVATIONS = (0, 0, 1, 3)


def features(draw: Draw, *shape: int) -> TensorSpec:
    """A layer's input: values of either sign, or those of a RELU6, whose zero point is the type's lowest value."""
    return calibrated(*shape, low=0, high=6) if draw.random() < 0.3 else tensor(*shape)


def balanced(draw: Draw, arguments: Arguments, share_of_taps: float = 1) -> Arguments:
    """A weighted sum's arguments, with weights that shrink as the sum grows longer, as a trained layer's do."""
    input, filter, bias = features(draw, *arguments["input"].shape), arguments["filter"], arguments["bias"]
    terms = max(1, math.prod(filter.shape) / bias.shape[0] * share_of_taps)
    reach = 4 / math.sqrt(terms * mean_square(input))
    return arguments | dict(
        input=input,
        filter=replace(filter, low=-reach, high=reach, scale=None),
        bias=replace(bias, low=-2, high=2),
        activation=draw.choice(USUAL_ACTIVATIONS),
    )


def mean_square(values: TensorSpec) -> float:
    """What the squares of a drawn tensor's values come to on average."""
    return (values.low**2 + values.low * values.high + values.high**2) / 3


def levelled(draw: Draw, shape: Sequence[int], axes: Sequence[int]) -> TensorSpec:
    """Values that lie around one level along these axes. Without it, every long average would be about 0."""
    random = draw.builder.random
    levels = random.uniform(-2.5, 2.5, _collapsed(shape, axes))
    return tensor(given=levels + random.uniform(-1.5, 1.5, shape))


def peaked(draw: Draw, shape: Sequence[int], axis: int, sign: int = 1) -> TensorSpec:
    """One value stands out along the axis. Often it is the last, which a vectorized loop leaves to other code."""
    random, lanes = draw.builder.random, _collapsed(shape, [axis])
    values = random.uniform(-2, 1, shape)
    places = np.minimum(random.randint(2 * shape[axis], size=lanes), shape[axis] - 1)
    np.put_along_axis(values, places, random.uniform(1.25, 2.25, lanes), axis)
    return tensor(given=sign * values)


def logits(draw: Draw, *shape: int) -> TensorSpec:
    """A few values are far above the rest, so that even a long softmax has results of many steps."""
    return tensor(given=np.minimum(draw.builder.random.exponential(1.5, shape) - 5, 8), low=-10, high=10)


def around(draw: Draw, outer: int, along: int, inner: int) -> tuple[list[int], int]:
    """A shape of rank 4 or less, and the axis whose extent is `along`. That axis may come first or last."""
    before, after = ([extent] * (extent > 1) for extent in (outer, inner))
    shape = [*before, along, *after]
    ones = draw.choice([0, 4 - len(shape)])
    return [1] * ones + shape, ones + len(before)


def trimmed(draw: Draw, extents: Mapping[str, int]) -> list[int]:
    """The extents as a shape, now and then without the ones that it starts with."""
    shape = list(extents.values())
    while len(shape) > 1 and shape[0] == 1 and draw.random() < 0.4:
        del shape[0]
    return shape


def _collapsed(shape: Sequence[int], axes: Sequence[int]) -> list[int]:
    return [1 if axis in axes else extent for axis, extent in enumerate(shape)]
