"""Each operator reading each other one. A graph holds several such pairs side by side, so it is only two deep."""

from collections.abc import Iterable, Sequence

from cases.authoring.generator import Draw
from cases.generators.graphs.linking import linked, products, reading
from cases.generators.graphs.registry import nightly_pattern, pattern, varied_pattern
from cases.generators.graphs.steps import STEPS
from cases.generators.graphs.tensors import FLOAT32, UNSIGNED, Tensor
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
GROWN_LAYERS = 4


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


@nightly_pattern(" ".join(COMPOSABLE), producers=ALL_PACKS)
def after_each(draw: Draw, producers: Sequence[str]) -> list[Tensor]:
    """Each producer has one reader, so a target may fuse the two."""
    return _outputs(linked(producer, draw.operator, draw.type) for producer in producers)


@pattern(" ".join(COMPOSABLE))
def after_some(draw: Draw) -> list[Tensor]:
    """A sample of the pairs that the nightly profile has, which is another for each seed and round."""
    return after_each(draw, draw.sample(COMPOSABLE, 2))


@varied_pattern(" ".join(COMMON))
def grown(draw: Draw) -> list[Tensor]:
    """A random tree of common operators. Whatever nothing reads is an output."""
    roots = (x for producer in draw.sample(COMMON, len(COMMON)) for x in products(producer, draw.type))
    tensors = [next(x for x in roots if x.rank == 4)]
    for operator in draw.sample(COMMON, len(COMMON)):
        # Errors in quantized values grow too fast for a third level.
        parent = tensors[0] if draw.type.is_quantized else draw.choice(tensors)
        if len(tensors) < GROWN_LAYERS - 1 and (result := reading(operator, parent)):
            tensors.append(result)
    last = reading(draw.operator, tensors[0] if draw.type.is_quantized else tensors[-1])
    read = {x for y in (*tensors, last) if y and y.layer for x in y.layer.inputs}
    return _outputs([*(x for x in tensors if x not in read), last]) if last else []
