"""Operations that move elements, which an optimizer merges, cancels or drops, and those that only seem to allow it."""

from cases.authoring.generator import EITHER, Draw
from cases.generators.graphs import layers
from cases.generators.graphs.fusions import EXPOSURES, exposed
from cases.generators.graphs.linking import reading
from cases.generators.graphs.registry import pattern
from cases.generators.graphs.tensors import IMAGE, Tensor, apply, fed, holding
from reference.hal import Padding

TO_NCHW, TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)
# With equal extents a wrong permutation still gives the right shape, and only the values tell.
CUBE = (2, 4, 4, 4)
WAYS_BACK = {"cancels": TO_NHWC, "the same again": TO_NCHW, "rows for columns": (0, 3, 2, 1)}


@pattern("TRANSPOSE", back=tuple(WAYS_BACK), exposure=EXPOSURES)
def two_transposes(draw: Draw, back: str, exposure: str) -> list[Tensor]:
    x = layers.transpose(fed(draw.type, CUBE), TO_NCHW)
    return exposed(exposure, x, layers.transpose(x, WAYS_BACK[back]))


def _in_nchw(operator: str, x: Tensor) -> Tensor | None:
    if operator == "CONV_2D":
        return layers.conv(x, nchw=True)
    if operator == "DEPTHWISE_CONV_2D":
        return layers.depthwise(x, nchw=True)
    if operator == "MAX_POOL_2D":
        return layers.pool(operator, x, stride=1, nchw=True)
    if operator == "MUL":
        return layers.arithmetic(operator, x, layers.transpose(layers.partner(operator, x), TO_NCHW))
    return reading(operator, x)


@pattern(
    "TRANSPOSE",
    between=(
        *("CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D", "RELU", "MUL"),
        *("ADD", "PRELU", "SOFTMAX", "CONCATENATION", "PAD", "MEAN"),
    ),
    cancels=EITHER,
)
def layout_and_back(draw: Draw, between: str, cancels: bool) -> list[Tensor]:
    """The transposes can go only if the operation between them has its axes, and its constants, transposed instead."""
    x = _in_nchw(between, layers.transpose(fed(draw.type, CUBE), TO_NCHW))
    assert x
    back = TO_NHWC if cancels else draw.choice([TO_NCHW, WAYS_BACK["rows for columns"]])
    return exposed(draw.choice(EXPOSURES), x, layers.transpose(x, back))


@pattern("TRANSPOSE", operator=("CONV_2D", "AVERAGE_POOL_2D"))
def channels_first_model(draw: Draw, operator: str) -> list[Tensor]:
    """An NHWC layer in an NCHW model, as a converter from PyTorch writes it."""
    x = layers.transpose(fed(draw.type, (2, 4, 4, 6)), TO_NHWC)
    return [layers.transpose(layers.conv(x) if operator == "CONV_2D" else layers.pool(operator, x), TO_NCHW)]


@pattern(
    "RESHAPE", way=("there and back", "onwards", "after a transpose", "after a unit transpose"), exposure=EXPOSURES
)
def merged_reshapes(draw: Draw, way: str, exposure: str) -> list[Tensor]:
    """A transpose is a reshape only if it moves nothing but unit axes."""
    x = fed(draw.type, (2, 1, 1, 4) if way == "after a unit transpose" else IMAGE)
    y = layers.transpose(x, TO_NCHW) if way.startswith("after") else layers.reshape(x, [-1, 4])
    return exposed(exposure, y, layers.reshape(y, IMAGE if way == "there and back" else [2, -1]))


@pattern("FULLY_CONNECTED", is_transposed=EITHER, exposure=EXPOSURES)
def flattened(draw: Draw, is_transposed: bool, exposure: str) -> list[Tensor]:
    x = fed(draw.type)
    rows = layers.reshape(layers.transpose(x, TO_NCHW) if is_transposed else x, [8, -1])
    return exposed(exposure, rows, layers.dense(rows))


@pattern("CONCATENATION", axis=(1, 3), exposure=EXPOSURES)
def nested_concatenation(draw: Draw, axis: int, exposure: str) -> list[Tensor]:
    half = fed(draw.type, (2, 4, 6, 2))
    inner = layers.concat([half, half.like()])
    return exposed(exposure, inner, layers.concat(draw.sample([inner, inner.like()], 2), axis))


@pattern("CONCATENATION", way=("as they were", "swapped", "on another axis", "one changed"))
def split_and_joined(draw: Draw, way: str) -> list[Tensor]:
    first, second = layers.split(fed(draw.type))
    pieces = {"swapped": [second, first], "one changed": [first, layers.curve("RELU", second)]}.get(
        way, [first, second]
    )
    return [layers.concat(pieces, 1 if way == "on another axis" else 3)]


@pattern("SLICE PAD", first=("SLICE", "PAD", "PAD_V2"))
def borders(draw: Draw, first: str) -> list[Tensor]:
    """Where the second undoes the first's change of shape, it does not give back the same values."""

    def border(operator: str, x: Tensor, before: int) -> Tensor:
        if operator == "SLICE":
            return layers.crop(x, [0, before, 0, 0], [x.shape[0], x.shape[1] - 1, *x.shape[2:]])
        return layers.pad(x, [[0, 0], [before, 1 - before], [0, 0], [0, 0]], operator)

    x = border(first, fed(draw.type), 1)
    return exposed(draw.choice(EXPOSURES), x, border(draw.operator, x, 0))


@pattern("BATCH_TO_SPACE_ND", between=("CONV_2D", "DEPTHWISE_CONV_2D"), exposure=EXPOSURES)
def dilation_by_batches(draw: Draw, between: str, exposure: str) -> list[Tensor]:
    """TensorFlow writes a dilated convolution in this way."""
    x = layers.space_to_batch(fed(draw.type, (1, 8, 10, 4)), [2, 2])
    y = (layers.conv if between == "CONV_2D" else layers.depthwise)(x, padding=Padding.VALID)
    return exposed(exposure, y, layers.batch_to_space(y, [2, 2]))


@pattern("BATCH_TO_SPACE_ND", depth=(4, 8))
def depth_to_space_by_batches(draw: Draw, depth: int) -> list[Tensor]:
    """With the channels as batches it is a DEPTH_TO_SPACE, but only if one channel is left."""
    return [layers.batch_to_space(layers.transpose(fed(draw.type, (1, 2, 3, depth)), (3, 1, 2, 0)), [2, 2])]


def _unchanged(operator: str, x: Tensor) -> Tensor:
    match operator:
        case "RESHAPE":
            return layers.reshape(x, x.shape)
        case "TRANSPOSE":
            return layers.transpose(x, range(4))
        case "PAD":
            return layers.pad(x, [[0, 0]] * 4)
        case "CONCATENATION":
            return layers.concat([x])
        case "RESIZE_BILINEAR":
            return layers.resize(operator, x, *x.shape[1:3])
        case "MAX_POOL_2D":
            return layers.pool(operator, x, size=1, stride=1)
    # A quantized sum or product with other steps is a requantization, and must stay.
    neutral = holding(x.type, [operator == "MUL"]).as_constant()
    return apply(operator, x.like(span=x.span.times(1.2)), a=x, b=neutral)


@pattern("RESHAPE TRANSPOSE PAD CONCATENATION RESIZE_BILINEAR MAX_POOL_2D ADD MUL")
def identity(draw: Draw) -> list[Tensor]:
    """An operation that changes nothing: from an input to an output, and between two outputs."""
    x = fed(draw.type)
    y = layers.curve("RELU", x)
    return [_unchanged(draw.operator, x), y, _unchanged(draw.operator, y)]
