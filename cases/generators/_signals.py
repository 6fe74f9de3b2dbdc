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
SHORT_SUM, FEW_RESULTS = 32, 8
HEAVIEST = 12
"""How many times another weight one may be, so that the others still have some steps in 8 bits."""


def features(draw: Draw, *shape: int) -> TensorSpec:
    """A layer's input: values of either sign, or those of a RELU6, whose zero point is the type's lowest value."""
    return calibrated(*shape, low=0, high=6) if draw.random() < 0.3 else tensor(*shape)


def balanced(
    draw: Draw, arguments: Arguments, share_of_taps: float = 1, activations: Sequence[int] = USUAL_ACTIVATIONS
) -> Arguments:
    """A weighted sum's arguments, with weights that shrink as the sum grows longer, as a trained layer's do.

    A few results get no activation, since it might clamp them all.
    """
    input, filter, bias = features(draw, *arguments["input"].shape), arguments["filter"], arguments["bias"]
    terms = max(1, math.prod(filter.shape) / bias.shape[0] * share_of_taps)
    reach = 4 / math.sqrt(terms * mean_square(input))
    filter = replace(filter, low=-reach, high=reach, scale=None)
    is_long = filter.shape[-1] > SHORT_SUM and "multiplier" not in arguments
    has_few_results = math.prod(input.shape) / terms * bias.shape[0] < FEW_RESULTS
    return arguments | dict(
        input=input,
        filter=_with_heavy_ends(draw, filter) if is_long else filter,
        bias=replace(bias, low=-2, high=2),
        activation=draw.choice([0] if has_few_results else activations),
    )


def _with_heavy_ends(draw: Draw, filter: TensorSpec) -> TensorSpec:
    """The first and the last channel weigh so much more than the rest that the loss of either shows."""
    random = draw.builder.random
    reach = filter.high * min(HEAVIEST, math.sqrt(filter.shape[-1] / SHORT_SUM))
    weights = random.uniform(filter.low, filter.high, filter.shape)
    weights[..., [0, -1]] = random.choice([-reach, reach], (*filter.shape[:-1], 2))
    return replace(filter, low=-reach, high=reach, given=weights)


def mean_square(values: TensorSpec) -> float:
    """What the squares of a drawn tensor's values come to on average."""
    return (values.low**2 + values.low * values.high + values.high**2) / 3


def levelled(draw: Draw, shape: Sequence[int], axes: Sequence[int]) -> TensorSpec:
    """Values that lie around one level along these axes. Without it, every long average would be about 0."""
    random = draw.builder.random
    levels = random.uniform(-2.5, 2.5, _collapsed(shape, axes))
    return tensor(given=levels + random.uniform(-1.5, 1.5, shape))


def peaked(draw: Draw, shape: Sequence[int], axes: Sequence[int], sign: int = 1) -> TensorSpec:
    """One value stands out along the axes. Often it is the first or the last, which a vectorized loop treats apart."""
    random, lanes = draw.builder.random, _collapsed(shape, axes)
    places = list(np.indices(lanes))
    for axis in axes:
        places[axis] = np.clip(random.randint(-shape[axis], 3 * shape[axis], lanes), 0, shape[axis] - 1)
    values = random.uniform(-2, 1, shape)
    values[tuple(places)] = random.uniform(1.25, 2.25, lanes)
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
