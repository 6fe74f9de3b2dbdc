"""Operands with more than one use, which a target must not change in place, and results with none."""

import itertools

from cases.authoring.generator import EITHER, Arguments, Draw
from cases.generators.graphs import layers, recurrent
from cases.generators.graphs.linking import products, reading
from cases.generators.graphs.registry import FLOAT, pattern
from cases.generators.graphs.tensors import BOOL8, FLOAT32, IMAGE, INT32, USUAL, Span, Tensor, apply, fed, holding
from reference.hal import Activation


@pattern(
    "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED",
    shared=("filter", "bias", "both", "filter, on other steps", "filter, in a row"),
)
def shared_weights(draw: Draw, shared: str) -> list[Tensor]:
    """A target that packs weights once for all their readers must still give each its own bias and scales."""
    layer = layers.WEIGHTED[draw.operator]
    x = fed(draw.type, (2, 2, 3, 4) if draw.operator == "TRANSPOSE_CONV_2D" else IMAGE)
    first = layer(x)
    assert first.layer
    weights = {name: first.layer.arguments[name] for name in ("filter", "bias") if name in shared or shared == "both"}
    if shared == "filter, in a row":
        return [layer(first, **weights)]
    return [first, layer(x.like(span=Span(-2, 1.5) if shared == "filter, on other steps" else None), **weights)]


@pattern("CONV_2D", other=("NCHW", "stride", "depthwise", "transposed", "data"))
def filter_in_two_roles(draw: Draw, other: str) -> list[Tensor]:
    """Each reader wants the constant in another order."""
    x = fed(draw.type)
    filter = layers.weights(x, [1 if other == "depthwise" else 4, 3, 3, 4], 36)
    match other:
        case "NCHW":
            first = layers.conv(x, filter=filter, nchw=True)
        case "stride":
            first = layers.conv(x, filter=filter, stride=2)
        case "depthwise":
            first = layers.depthwise(x, filter=filter)
        case "transposed":
            first = layers.transposed_conv(x.like((2, 2, 3, 4)), filter=filter)
        case _:
            first = layers.arithmetic("ADD", filter.like(), filter)
    return [first, layers.conv(x, filter.shape[0], filter=filter)]


@pattern("ADD MUL PRELU", other=("the same", "another rank", "CONCATENATION"))
def shared_constant(draw: Draw, other: str) -> list[Tensor]:
    """One constant is broadcast to several ranks, or is read both as a parameter and as data."""
    x = fed(draw.type)
    constant = layers.partner("MUL" if draw.operator == "PRELU" else draw.operator, x, [4]).as_constant()

    def combined(x: Tensor) -> Tensor:
        if draw.operator == "PRELU":
            return apply("PRELU", x.like(span=x.span.times(1.25)), input=x, alpha=constant)
        return layers.arithmetic(draw.operator, x, constant)

    if other == "CONCATENATION":
        return [layers.concat([constant, constant.like()]), combined(x)]
    return [combined(x.like([3, 4] if other == "another rank" else None)), combined(x)]


@pattern("RESHAPE")
def shared_attribute(draw: Draw) -> list[Tensor]:
    """One constant is a size, a list of multiples and a shape."""
    x, numbers = fed(draw.type, (2, 3, 4)), holding(INT32, [2, 1, 2]).as_constant()
    sliced = apply("SLICE", x.like([2, 1, 2]), input=x, begin=[0, 1, 2], size=numbers)
    tiled = apply("TILE", x.like([4, 3, 8]), input=x, multiples=numbers)
    return [sliced, tiled, apply("RESHAPE", x.like([2, 1, 2]), input=x.like([4]), shape=numbers)]


@pattern("ADD MUL MAXIMUM CONCATENATION PACK SELECT PRELU BATCH_MATMUL FULLY_CONNECTED", is_computed=EITHER)
def given_twice(draw: Draw, is_computed: bool) -> list[Tensor]:
    """One tensor is two of an operation's inputs."""
    if not next(products(draw.operator, draw.type), None):
        return []
    x = fed(draw.type, (4, 4))
    x = layers.transpose(x, (1, 0)) if is_computed else x
    sums = x.like(span=USUAL.times(4))
    match draw.operator:
        case "CONCATENATION":
            return [layers.concat([x, x.like(), x])]
        case "PACK":
            return [apply("PACK", x.like([4, 2, 4]), axis=1, inputs=[x, x])]
        case "SELECT":
            return [apply("SELECT", x.like(), condition=fed(BOOL8, x.shape), a=x, b=x)]
        case "PRELU":
            return [apply("PRELU", x.like(span=USUAL.times(1.4)), input=x, alpha=x)]
        case "BATCH_MATMUL":
            return [apply("BATCH_MATMUL", sums, a=x, b=x)]
        case "FULLY_CONNECTED":
            return [apply("FULLY_CONNECTED", sums, input=x, filter=x, bias=layers.bias_for(x, x, 4))]
    return [layers.arithmetic(draw.operator, x, x)]


@pattern("TRANSPOSE RESHAPE CONV_2D MAX_POOL_2D ADD QUANTIZE")
def twins(draw: Draw) -> list[Tensor]:
    """Of three operations on one tensor, two are equal and may be merged. The third differs in one parameter."""
    x = fed(draw.type, (2, 4, 4, 4))
    if draw.operator == "QUANTIZE":
        x = x if draw.type.is_float else layers.convert("DEQUANTIZE", x, FLOAT32)
    first = reading(draw.operator, x)
    assert first and first.layer
    differences: dict[str, Arguments] = dict(
        TRANSPOSE=dict(permutation=(0, 2, 3, 1)), RESHAPE=dict(shape=(4, 2, 4, 4)), QUANTIZE={}
    )
    changed = first.layer.arguments | differences.get(draw.operator, dict(activation=Activation.RELU1))
    other = first.like(changed.get("shape"), Span(-2, 1.5) if draw.operator == "QUANTIZE" else None)
    return [first, apply(draw.operator, other, **changed), apply(draw.operator, first.like(), **first.layer.arguments)]


@pattern("RELU", way=list(itertools.product(("SPLIT", "TOPK_V2", "LSTM", "RNN"), (0, -1), ("outputs", "unread"))))
def one_of_several(draw: Draw, way: tuple[str, int, str]) -> list[Tensor]:
    """The first or the last result of an operation is read on. The others are model outputs, or nothing needs them."""
    source, read, others = way
    x = fed(draw.type, (3, 4) if source in ("LSTM", "RNN") else IMAGE)
    result = layers.split(x, 3, axis=2)[0] if source == "SPLIT" else reading(source, x)
    if not result:
        return []
    chosen = result.siblings()[read]
    rest = [each for each in result.siblings() if each is not chosen and others == "outputs"]
    if chosen.type is INT32:
        chosen = apply("GATHER", x.like(chosen.shape), input=x.like([x.shape[-1]]), axis=0, indices=chosen)
    return [*rest, layers.curve("RELU", chosen)]


@pattern("LSTM RNN", numbers=FLOAT, gives_both=EITHER)
def unrolled(draw: Draw, gives_both: bool) -> list[Tensor]:
    """Two steps in time share all their weights, and the second starts from the first one's state."""
    x = fed(draw.type, (3, 4))
    cell = recurrent.lstm if draw.operator == "LSTM" else recurrent.rnn
    first = cell(draw.operator, x)
    assert first.layer
    weights = {name: value for name, value in first.layer.arguments.items() if isinstance(value, Tensor)}
    del weights["input"]
    names = ("output_state", "cell_state") if draw.operator == "LSTM" else ("state",)
    second = cell(draw.operator, x.like(), **weights | dict(zip(names, first.siblings(), strict=False)))
    return [first, *second.siblings()] if gives_both else [second]
