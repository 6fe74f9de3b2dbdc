"""The blocks of real networks, in which branches part and meet again."""

from cases.authoring.generator import Draw
from cases.generators.graphs import layers
from cases.generators.graphs.registry import FLOAT, pattern, varied_pattern
from cases.generators.graphs.tensors import IMAGE, SIGNED, UNSIGNED, USUAL, Span, Tensor, apply, fed, holding
from reference.hal import Activation

RELU = Activation.RELU


@varied_pattern("ADD", shortcut=("identity", "projection", "pooled", "inverted"))
def residual(draw: Draw, shortcut: str) -> list[Tensor]:
    x = fed(draw.type)
    if shortcut == "inverted":
        wide = layers.conv(x, channels=8, size=1, activation=Activation.RELU6)
        branch = layers.conv(layers.depthwise(wide, activation=Activation.RELU6), size=1)
    else:
        branch = layers.conv(layers.conv(x, activation=RELU), stride=1 if shortcut == "identity" else 2)
    if shortcut == "projection":
        x = layers.conv(x, size=1, stride=2)
    elif shortcut == "pooled":
        x = layers.pool("MAX_POOL_2D", x)
    a, b = draw.sample([x, branch], 2)
    return [apply("ADD", a.like(span=USUAL.times(2)), a=a, b=b, activation=draw.choice([Activation.NONE, RELU]))]


@varied_pattern("CONCATENATION", block=("inception", "dense", "decoder", "detector"))
def joined_branches(draw: Draw, block: str) -> list[Tensor]:
    x = fed(draw.type)
    if block == "inception":
        narrow = layers.conv(x, size=1, activation=RELU)
        pooled = layers.pool("AVERAGE_POOL_2D", x, size=3, stride=1)
        return [layers.concat([layers.conv(x, size=1), layers.conv(narrow), layers.conv(pooled, size=1)])]
    if block == "dense":
        both = layers.concat([x, layers.conv(x)])
        return [layers.concat([both, layers.conv(both)])]
    coarse = layers.conv(x, stride=2)
    if block == "decoder":
        return [layers.concat([layers.resize("RESIZE_BILINEAR", coarse, *x.shape[1:3]), x])]
    return [layers.concat([layers.reshape(layers.conv(each, size=1), [2, -1, 2]) for each in (x, coarse)], axis=1)]


@varied_pattern("MUL", squeeze=("MEAN", "AVERAGE_POOL_2D"))
def squeeze_and_excite(draw: Draw, squeeze: str) -> list[Tensor]:
    x = layers.depthwise(fed(draw.type, (2, 4, 4, 4)))
    if squeeze == "MEAN":
        scores = layers.dense(layers.dense(layers.mean(x, keep_dims=False), 2, activation=RELU))
        gates = layers.reshape(layers.curve("LOGISTIC", scores), [2, 1, 1, 4])
    else:
        pooled = layers.pool(squeeze, x, size=4, stride=4)
        gates = layers.curve("LOGISTIC", layers.conv(layers.conv(pooled, 2, size=1, activation=RELU), size=1))
    a, b = draw.sample([x, gates], 2)
    return [apply("MUL", x.like(), a=a, b=b)]


@varied_pattern("SOFTMAX", head=("CONV_2D", "FULLY_CONNECTED"))
def classifier(draw: Draw, head: str) -> list[Tensor]:
    """The image is small, so that its means still differ."""
    x = fed(draw.type, (6, 2, 2, 4))
    if head == "CONV_2D":
        return [layers.softmax(layers.reshape(layers.conv(layers.pool("AVERAGE_POOL_2D", x), size=1), [-1, 4]))]
    return [layers.softmax(layers.dense(layers.mean(x, keep_dims=False)))]


@pattern("TRANSPOSE")
def shuffled_channels(draw: Draw) -> list[Tensor]:
    """A ShuffleNet unit, whose shuffle is a reshape and a transpose."""
    kept, changed = layers.split(fed(draw.type, (*IMAGE[:3], 8)))
    groups = layers.reshape(layers.concat([kept, layers.depthwise(changed)]), [2, -1, 2, 4])
    return [layers.transpose(groups, (0, 1, 3, 2))]


@pattern("BATCH_MATMUL")
def attention(draw: Draw) -> list[Tensor]:
    x = fed(SIGNED if draw.type is UNSIGNED else draw.type, (2, 3, 4))
    queries, keys, values = (layers.reshape(layers.dense(x), x.shape) for _ in range(3))
    scores = apply("BATCH_MATMUL", x.like([2, 3, 3], USUAL.times(2)), a=queries, b=keys, adjoint_b=True)
    return [apply("BATCH_MATMUL", values.like(), a=layers.softmax(scores), b=values)]


@pattern("MUL", numbers=FLOAT)
def layer_normalization(draw: Draw) -> list[Tensor]:
    x = fed(draw.type)
    centred = layers.arithmetic("SUB", x, layers.mean(x, [3]))
    variance = layers.mean(apply("MUL", x.like(span=Span(0, 9)), a=centred, b=centred), [3])
    spread = layers.arithmetic("ADD", variance, holding(x.type, [0.25]).as_constant())
    return [layers.arithmetic("MUL", centred, layers.curve("RSQRT", spread))]
