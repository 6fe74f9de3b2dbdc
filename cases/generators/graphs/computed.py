"""What is usually constant, computed by the graph; and what is usually computed, constant."""

import math
from typing import Any

import numpy as np

from cases.authoring.generator import EITHER, Draw
from cases.generators.graphs import layers
from cases.generators.graphs.linking import products, reading
from cases.generators.graphs.pairs import COMMON
from cases.generators.graphs.registry import FLOAT, pattern
from cases.generators.graphs.tensors import (
    FLOAT16,
    FLOAT32,
    INT32,
    SIGNED,
    SYMMETRIC,
    UNSIGNED,
    Layer,
    Span,
    Tensor,
    apply,
    apply_several,
    fed,
    holding,
)
from reference.hal import Lifetime, OperandType

STORAGES = ("unsigned", "signed", "symmetric", "per channel", "float16")


def _usual(draw: Draw) -> Tensor | None:
    """The operator under test on a model input."""
    return next(products(draw.operator, draw.type), None)


def _again(result: Tensor, **changed: Tensor) -> list[Tensor]:
    """The outputs of the layer that gave this result, with some other arguments."""
    layer = _layer_of(result)
    return apply_several(layer.operator, layer.results, **layer.arguments | changed)[-1].siblings()


def _layer_of(result: Tensor) -> Layer:
    assert result.layer
    return result.layer


def _constants(result: Tensor) -> dict[str, Tensor]:
    tensors = {name: value for name, value in _layer_of(result).arguments.items() if isinstance(value, Tensor)}
    return {name: tensor for name, tensor in tensors.items() if tensor.operand.lifetime is Lifetime.CONSTANT}


def _unpacked(weights: Tensor, storage: str, channel_axis: int) -> Tensor:
    """Float weights that the model stores in a smaller type."""
    if storage == "float16":
        other = FLOAT32 if weights.type is FLOAT16 else FLOAT16
        return layers.convert("CAST", fed(other, weights.shape, weights.span).as_constant(), weights.type)
    stored = fed({"unsigned": UNSIGNED, "signed": SIGNED}.get(storage, SYMMETRIC), weights.shape, weights.span)
    if storage == "per channel":
        stored = layers.per_channel(stored, min(channel_axis, stored.rank - 1))
    return layers.convert("DEQUANTIZE", stored.as_constant(), weights.type)


@pattern("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED LSTM", numbers=FLOAT, storage=STORAGES)
def dequantized_weights(draw: Draw, storage: str) -> list[Tensor]:
    """The biases are unpacked too in every other graph."""
    result, with_biases = _usual(draw), STORAGES.index(storage) % 2 == 0
    assert result
    axis = 3 if draw.operator == "DEPTHWISE_CONV_2D" else 0
    packed = {name: each for name, each in _constants(result).items() if each.rank > 1 or with_biases}
    return _again(result, **{name: _unpacked(each, storage, axis) for name, each in packed.items()})


@pattern(
    "GROUPED_CONV_2D BATCH_MATMUL RNN SVDF UNIDIRECTIONAL_SEQUENCE_RNN UNIDIRECTIONAL_SEQUENCE_LSTM ADD MUL PRELU",
    numbers=FLOAT,
)
def dequantized_constants(draw: Draw) -> list[Tensor]:
    result, storage = _usual(draw), draw.choice(STORAGES)
    assert result
    return _again(result, **{name: _unpacked(each, storage, 0) for name, each in _constants(result).items()})


@pattern(
    "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED",
    source=("TRANSPOSE", "RESHAPE", "MUL", "bias"),
)
def computed_weights(draw: Draw, source: str) -> list[Tensor]:
    """The filter or the bias comes from a constant, which a target may fold, or from an input, which it cannot."""
    x = fed(draw.type, (2, 2, 3, 4))
    usual = _layer_of(layers.WEIGHTED[draw.operator](x)).arguments["filter"]
    filter = fed(x.type, usual.shape, usual.span)
    bias = layers.bias_for(x, filter, 4)

    def origin(tensor: Tensor) -> Tensor:
        return tensor.as_constant() if draw.choice(EITHER) else tensor

    if source == "TRANSPOSE":
        filter = layers.transpose(origin(filter.like(filter.shape[::-1])), range(filter.rank)[::-1])
    elif source == "RESHAPE":
        filter = layers.reshape(origin(filter.like([math.prod(filter.shape)])), filter.shape)
    elif source == "MUL":
        filter = apply("MUL", filter, a=filter.as_constant(), b=filter.like([1], Span(0.5, 1)))
    else:
        filter, bias = filter.as_constant(), layers.crop(origin(bias.like([6])), [1], [4])
    return [layers.WEIGHTED[draw.operator](x, filter=filter, bias=bias)]


ATTRIBUTES = {
    **dict(RESHAPE="shape", FILL="shape", TRANSPOSE="permutation", TRANSPOSE_CONV_2D="output_shape", PAD="paddings"),
    **dict(SLICE="size", STRIDED_SLICE="end", TILE="multiples", MEAN="axes", BATCH_TO_SPACE_ND="block"),
}


@pattern(" ".join(ATTRIBUTES))
def computed_shape(draw: Draw) -> list[Tensor]:
    """An attribute that decides the output's shape is a sum, of an input or of a constant, and another constant."""
    if not (result := _usual(draw)):
        return []
    name = ATTRIBUTES[draw.operator]
    values = np.asarray(_layer_of(result).arguments[name])
    less = holding(INT32, values - 1)
    total = layers.arithmetic("ADD", draw.choice([less, less.as_constant()]), holding(INT32, [1]).as_constant())
    return _again(result, **{name: total})


@pattern("EXPAND_DIMS FILL")
def computed_scalar(draw: Draw) -> list[Tensor]:
    """RANK is the only operator that gives a scalar."""
    x = fed(draw.type)
    rank = apply("RANK", fed(OperandType.INT32, ()), input=x)
    if draw.operator == "FILL":
        return [apply("FILL", fed(INT32, [2, 3]), shape=[2, 3], value=rank)]
    return [apply("EXPAND_DIMS", x.like([*x.shape, 1]), input=x, axis=rank)]


@pattern("GATHER EMBEDDING_LOOKUP")
def computed_indices(draw: Draw) -> list[Tensor]:
    scores = fed(draw.type, (3, 4))
    best, table = reading("ARGMAX", scores), scores.like([4, 6]).as_constant()
    arguments = (
        dict(input=table, axis=0, indices=best) if draw.operator == "GATHER" else dict(lookups=best, values=table)
    )
    return [apply(draw.operator, table.like([3, 6]), **arguments)]


@pattern("ADD", operator=COMMON)
def only_constants(draw: Draw, operator: str) -> list[Tensor]:
    """An operation that a target may work out beforehand. Its result is read on, and in some graphs is an output."""
    result = next(products(operator, draw.type), None)
    if not result:
        return []
    arguments = _layer_of(result).arguments
    folded = _again(result, **{name: _as_constant(value) for name, value in arguments.items()})[-1]
    total = layers.arithmetic("ADD", folded, layers.partner("ADD", folded))
    return draw.choice([[total], [folded, total]])


def _as_constant(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_constant(each) for each in value]
    return value.as_constant() if isinstance(value, Tensor) else value
