"""Each operator reading each other one. A graph holds several such pairs side by side, so it is only two deep."""

import itertools
from collections.abc import Iterable, Sequence

from cases.authoring.generator import Draw
from cases.generators.graphs import layers
from cases.generators.graphs.assembly import layers_behind
from cases.generators.graphs.linking import linked, products, reading
from cases.generators.graphs.registry import EACH_SIGN, FLOAT, nightly_pattern, pattern, varied_pattern
from cases.generators.graphs.steps import STEPS, results_of
from cases.generators.graphs.tensors import FLOAT32, UNSIGNED, Tensor, fed
from reference.hal import SIGNATURES

# What real networks are mostly made of, in order of age, so that some graphs reach the oldest HAL versions.
COMMON_PACKS = [
    pack.split()
    for pack in (
        "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED AVERAGE_POOL_2D MAX_POOL_2D ADD MUL CONCATENATION RESHAPE RELU",
        "RELU6 LOGISTIC TANH SOFTMAX DEQUANTIZE RESIZE_BILINEAR PAD MEAN TRANSPOSE STRIDED_SLICE",
        "SUB DIV TRANSPOSE_CONV_2D RESIZE_NEAREST_NEIGHBOR PRELU SPLIT QUANTIZE HARD_SWISH",
    )
]
COMMON = [operator for pack in COMMON_PACKS for operator in pack]
COMPOSABLE = COMMON + sorted(STEPS.keys() - COMMON, key=lambda operator: (SIGNATURES[operator].since, operator))
# A target declines a whole graph for one operator that it lacks, so the packs with rare ones are smaller.
ALL_PACKS = [COMPOSABLE[start : start + 5] for start in range(0, len(COMPOSABLE), 5)]
GROWN_LAYERS = 3
FAMILIES = {
    "weighted": "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV_2D",
    "summarizing": "AVERAGE_POOL_2D MAX_POOL_2D MEAN SOFTMAX RESIZE_BILINEAR",
    "elementwise": "ADD MUL SUB RELU RELU6 LOGISTIC TANH PRELU HARD_SWISH",
    "moving": "RESHAPE TRANSPOSE CONCATENATION PAD STRIDED_SLICE SPLIT TILE DEPTH_TO_SPACE",
}
"""The neighbours that a compiler fuses or folds in different ways."""


def _outputs(results: Iterable[Tensor | None]) -> list[Tensor]:
    return [sibling for result in results if result for sibling in result.siblings()]


def _ending(draw: Draw) -> Tensor:
    """The operator under test reading itself if it can, since a case is filed under its last operator."""
    types, producers = (draw.type, FLOAT32, UNSIGNED), (draw.operator, *COMMON)
    return next(y for type in types for producer in producers if (y := linked(producer, draw.operator, type)))


@pattern(" ".join(COMMON), consumers=COMMON_PACKS)
def before_common(draw: Draw, consumers: Sequence[str]) -> list[Tensor]:
    """One producer has many readers, which costs about one operation for each pair."""
    outputs = _outputs(linked(draw.operator, each, draw.type) for each in consumers if each != draw.operator)
    return outputs and outputs + _ending(draw).siblings()


@pattern(" ".join(COMMON), numbers=FLOAT + EACH_SIGN, before=list(FAMILIES), after=list(FAMILIES))
def between(draw: Draw, before: str, after: str) -> list[Tensor]:
    """The operator has one producer and one reader. Now and then the image is one cell, so that some do nothing."""
    producers, readers = (
        [name for name in FAMILIES[each].split() if name != draw.operator] for each in (before, after)
    )
    cell = fed(draw.type, (1, 1, 1, draw.choice([1, 4]))) if draw.random() < 0.25 else None
    chains = (
        z
        for producer in draw.sample(producers, len(producers))
        for x in itertools.islice(results_of(producer, cell) if cell else products(producer, draw.type), 2)
        if (y := reading(draw.operator, x)) and y.rank
        for reader in draw.sample(readers, len(readers))
        if (z := reading(reader, y))
    )
    outputs = _outputs(itertools.islice(chains, 1))
    # A case is filed under its last operator.
    return outputs and outputs + _outputs([next(products(draw.operator, draw.type), None) or _ending(draw)])


@pattern(" ".join(COMPOSABLE[len(COMMON) :]), after=list(FAMILIES))
def between_some(draw: Draw, after: str) -> list[Tensor]:
    return between(draw, draw.choice(list(FAMILIES)), after)


@nightly_pattern(" ".join(COMPOSABLE), producers=ALL_PACKS)
def after_each(draw: Draw, producers: Sequence[str]) -> list[Tensor]:
    """Each producer has one reader, so a target may fuse the two."""
    return _outputs(linked(producer, draw.operator, draw.type) for producer in producers)


@pattern(" ".join(COMPOSABLE))
def after_some(draw: Draw) -> list[Tensor]:
    """A sample of the pairs that the nightly profile has, which is another for each seed and round."""
    return after_each(draw, draw.sample(COMPOSABLE, 2))


@varied_pattern(" ".join(COMMON), numbers=FLOAT)
def grown(draw: Draw) -> list[Tensor]:
    """A random graph of common operators, up to five deep. In quantized types errors would grow too fast for that."""
    tensors = [fed(draw.type)]
    for operator in draw.sample(COMMON, GROWN_LAYERS):
        floats = [x for x in tensors if x.type.is_float]
        if result := reading(operator, draw.choice(floats[-2:])):
            tensors.append(result)
    latest = tensors[-1]
    if alike := [x for x in tensors[:-1] if (x.type, x.shape) == (latest.type, latest.shape)]:
        tensors.append(layers.arithmetic(draw.choice(["ADD", "SUB"]), latest, draw.choice(alike)))
    last = next((y for x in reversed(tensors) if (y := reading(draw.operator, x))), None)
    if not last:
        return []
    read = {x for layer in layers_behind([*tensors, last]) for x in layer.inputs}
    return _outputs(x for x in [*tensors, last] if x not in read)
