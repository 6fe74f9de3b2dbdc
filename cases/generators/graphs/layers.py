"""The layers that networks are made of, scaled so that one step of error in an input stays about one in the output."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cases.generators.graphs.tensors import (
    INT32,
    PER_CHANNEL,
    SIGNED,
    Span,
    Tensor,
    apply,
    apply_several,
    fed,
    fit_if,
)
from reference.encoding import encode
from reference.hal import Activation, ChannelQuantization, OperandType, Padding

# The length of a filter, as a vector. Errors in its inputs add up to two steps only at four standard deviations.
GAIN = 0.5
CHANNEL_SCALES = (1.0, 0.75, 1.125, 0.875, 0.625)
CURVES: dict[str, Callable[[Any], Any]] = {
    "RELU": lambda x: np.maximum(x, 0),
    "RELU1": lambda x: np.clip(x, -1, 1),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "LOGISTIC": lambda x: (1 + np.tanh(x / 2)) / 2,
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "RSQRT": lambda x: x**-0.5,
    "TANH": np.tanh,
    "ABS": np.abs,
    "NEG": np.negative,
    "FLOOR": np.floor,
    "EXP": np.exp,
    "LOG": np.log,
    "SIN": np.sin,
    "SQRT": np.sqrt,
}


def curve(operator: str, x: Tensor) -> Tensor:
    """One of CURVES, of each element."""
    fit_if(x.span.low > 0 or operator not in ("LOG", "SQRT", "RSQRT"))
    fit_if(x.span.low > x.span.high / 4 or operator != "RSQRT" or x.type.is_float)  # it is steep near 0
    fit_if(x.span.high < 8 or operator != "EXP")
    values = CURVES[operator](np.linspace(*x.span, 33))
    span = Span(float(values.min()), float(values.max()) or 1)
    # HARD_SWISH is nowhere much steeper than 1, so the steps of x suit its results.
    return apply(operator, replace(x.like(), span=span) if operator == "HARD_SWISH" else x.like(span=span), input=x)


def softmax(x: Tensor) -> Tensor:
    odds, count = math.exp(x.span.high - x.span.low), x.shape[-1]
    return apply("SOFTMAX", x.like(span=Span(1 / odds / count, min(odds / count, 1))), input=x, beta=1)


def stays_positive(x: Tensor) -> bool:
    """A layer keeps values of 1 or more positive, so that a LOG may follow it."""
    return x.span.low >= 1


def weights(x: Tensor, shape: Sequence[int], terms: int, type: OperandType | None = None) -> Tensor:
    """Constant factors for sums of this many elements of x."""
    reach = GAIN * math.sqrt(3 / terms)
    span = Span(0, 2 / terms) if stays_positive(x) else Span(-reach, reach * 1.05)
    factors = fed(type or x.type, shape, span).as_constant()
    if factors.type is not SIGNED:
        return factors
    symmetric = factors.operand.replace(scale=float(np.float32(span.reach / 127)), zero_point=0)
    return replace(factors, operand=symmetric)  # as converters make signed weights


def per_channel(filter: Tensor, axis: int) -> Tensor:
    """Such a filter with a scale for each channel."""
    shares = np.resize(CHANNEL_SCALES, filter.shape[axis])
    scales = ChannelQuantization(axis, tuple((shares * filter.span.reach / 127).astype(np.float32).tolist()))
    return replace(
        filter, operand=filter.operand.replace(type=PER_CHANNEL, scale=0.0, zero_point=0, channel_quant=scales)
    )


def bias_for(x: Tensor, filter: Tensor, channels: int) -> Tensor:
    span = Span(0.25, 0.5) if stays_positive(x) else Span(-x.span.reach / 4, x.span.reach / 4)
    if not x.type.is_quantized:
        return x.like([channels], span).as_constant()
    if filter.type is PER_CHANNEL:  # the bias then has no scale of its own, and holds steps
        return fed(INT32, [channels], span.times(127 / filter.span.reach / x.operand.scale)).as_constant()
    bias = fed(INT32, [channels], span).as_constant()
    return replace(bias, operand=bias.operand.replace(scale=float(np.float32(x.operand.scale * filter.operand.scale))))


def weighted_sums(x: Tensor, shape: Sequence[int]) -> Tensor:
    """What a layer with `weights` and a bias makes of x. Its steps are no finer than those of x."""
    if stays_positive(x):
        return x.like(shape, Span(0.25, x.span.high * 1.25))
    half = max((x.span.high - x.span.low) / 2, x.operand.scale * 127.5, x.span.reach * 0.75)
    return x.like(shape, Span(-half * 1.08, half * 0.96))


def _weighted(operator: str, x: Tensor, shape: Sequence[int], filter: Tensor, **arguments: Any) -> Tensor:
    channels = shape[1 if arguments.get("nchw") else -1]
    arguments.setdefault("bias", bias_for(x, filter, channels))
    return apply(operator, weighted_sums(x, shape), input=x, filter=filter, **arguments)


def _filter(x: Tensor, shape: Sequence[int], terms: int, channel_axis: int = 0) -> Tensor:
    """A signed network's filters have a scale for each channel, as TFLite's converter writes them."""
    filter = weights(x, shape, terms)
    return per_channel(filter, channel_axis) if x.type is SIGNED else filter


def _nhwc(x: Tensor, nchw: bool | None = None) -> tuple[int, ...]:
    fit_if(x.rank == 4)
    return tuple(x.shape[axis] for axis in (0, 2, 3, 1)) if nchw else x.shape


def _window(
    x: Tensor, size: int, stride: int, padding: Padding | int, channels: int, nchw: bool | None
) -> tuple[list[int], dict[str, Any]]:
    """The output's shape and the window's arguments. A plain number is explicit padding on every side."""
    batches, *extents, _ = _nhwc(x, nchw)
    arguments: dict[str, Any] = dict(stride_h=stride, stride_w=stride, nchw=nchw)
    if isinstance(padding, Padding):
        added = size - 1 if padding is Padding.SAME else 0
        arguments["padding"] = padding
    else:
        added = 2 * padding
        arguments |= {f"pad_{side}": padding for side in ("left", "right", "top", "bottom")}
    extents = [(extent + added - size) // stride + 1 for extent in extents]
    return [batches, channels, *extents] if nchw else [batches, *extents, channels], arguments


def conv(
    x: Tensor,
    channels: int = 4,
    size: int = 3,
    stride: int = 1,
    padding: Padding | int = Padding.SAME,
    nchw: bool | None = None,
    **arguments: Any,
) -> Tensor:
    """A CONV_2D. Here and below, `arguments` may give an activation, or a filter or a bias of the caller's."""
    depth = _nhwc(x, nchw)[3]
    arguments.setdefault("filter", _filter(x, [channels, size, size, depth], size * size * depth))
    shape, window = _window(x, size, stride, padding, channels, nchw)
    return _weighted("CONV_2D", x, shape, **window, **arguments)


def depthwise(
    x: Tensor, stride: int = 1, padding: Padding | int = Padding.SAME, nchw: bool | None = None, **arguments: Any
) -> Tensor:
    depth = _nhwc(x, nchw)[3]
    arguments.setdefault("filter", _filter(x, [1, 3, 3, depth], 12, channel_axis=3))  # so few terms vary more
    shape, window = _window(x, 3, stride, padding, depth, nchw)
    return _weighted("DEPTHWISE_CONV_2D", x, shape, multiplier=1, **window, **arguments)


def grouped_conv(x: Tensor, **arguments: Any) -> Tensor:
    depth = _nhwc(x)[3]
    groups = math.gcd(2, depth)
    arguments.setdefault("filter", _filter(x, [4, 3, 3, depth // groups], 9 * depth // groups))
    shape, window = _window(x, 3, 1, Padding.SAME, 4, False)
    return _weighted("GROUPED_CONV_2D", x, shape, groups=groups, **window, **arguments)


def transposed_conv(x: Tensor, **arguments: Any) -> Tensor:
    """It doubles the height and the width, so at most four of its 3x3 taps meet in one result."""
    batches, height, width, depth = _nhwc(x)
    arguments.setdefault("filter", _filter(x, [4, 3, 3, depth], 4 * depth))
    shape = [batches, 2 * height, 2 * width, arguments["filter"].shape[0]]
    window: dict[str, Any] = dict(output_shape=shape, padding=Padding.SAME, stride_h=2, stride_w=2)
    return _weighted("TRANSPOSE_CONV_2D", x, shape, **window, **arguments)


def dense(x: Tensor, units: int = 4, **arguments: Any) -> Tensor:
    arguments.setdefault("filter", weights(x, [units, x.shape[-1]], x.shape[-1] + 1))
    units, size = arguments["filter"].shape
    return _weighted("FULLY_CONNECTED", x, [math.prod(x.shape) // size, units], **arguments)


WEIGHTED: dict[str, Callable[..., Tensor]] = {
    "CONV_2D": conv,
    "DEPTHWISE_CONV_2D": depthwise,
    "TRANSPOSE_CONV_2D": transposed_conv,
    "FULLY_CONNECTED": dense,
}


def matmul(a: Tensor, b: Tensor, adjoint_b: bool = False) -> Tensor:
    shape = [*a.shape[:-1], b.shape[-2 if adjoint_b else -1]]
    return apply("BATCH_MATMUL", weighted_sums(a, shape), a=a, b=b, adjoint_b=adjoint_b)


def pool(
    operator: str,
    x: Tensor,
    size: int = 2,
    stride: int = 2,
    padding: Padding | int = Padding.SAME,
    nchw: bool | None = None,
    activation: int = Activation.NONE,
) -> Tensor:
    shape, window = _window(x, size, stride, padding, _nhwc(x, nchw)[3], nchw)
    return apply(operator, x.like(shape), input=x, filter_h=size, filter_w=size, activation=activation, **window)


def mean(x: Tensor, axes: Sequence[int] = (1, 2), keep_dims: bool = True) -> Tensor:
    shape = [1 if at in axes else extent for at, extent in enumerate(x.shape) if keep_dims or at not in axes]
    return apply("MEAN", x.like(shape), input=x, axes=axes, keep_dims=int(keep_dims))


def resize(operator: str, x: Tensor, height: int, width: int) -> Tensor:
    batches, _, _, channels = _nhwc(x)
    return apply(operator, x.like([batches, height, width, channels]), input=x, height=height, width=width)


def arithmetic(operator: str, a: Tensor, b: Tensor, **arguments: Any) -> Tensor:
    """ADD, SUB, MUL, DIV, MAXIMUM or MINIMUM, with an output that holds every result."""
    functions: dict[str, np.ufunc] = dict(
        ADD=np.add, SUB=np.subtract, MUL=np.multiply, DIV=np.divide, MAXIMUM=np.maximum, MINIMUM=np.minimum
    )
    fit_if(b.span.low > 0 or operator != "DIV")
    corners = functions[operator].outer(a.span, b.span)
    result = a.like(np.broadcast_shapes(a.shape, b.shape), Span(float(corners.min()), float(corners.max())))
    if operator in ("MAXIMUM", "MINIMUM") and a.operand.quantization == b.operand.quantization:
        result = replace(a.like(result.shape), span=result.span)
    return apply(operator, result, a=a, b=b, **arguments)


def partner(operator: str, x: Tensor, shape: Sequence[int] | None = None) -> Tensor:
    """A model input for `arithmetic` with x, such that the results span little more than x does."""
    if operator in ("ADD", "SUB"):
        offset = (x.span.high - x.span.low) / 8
        return x.like(shape, Span(-offset, offset) if x.type is not INT32 else Span(-9, 9))
    if operator in ("MUL", "DIV"):
        return x.like(shape, Span(0.6, 1.25) if x.type is not INT32 else Span(1, 4))
    return x.like(shape)


def concat(pieces: Sequence[Tensor], axis: int = -1) -> Tensor:
    """The output is quantized like the piece with the coarsest steps."""
    axis %= pieces[0].rank
    shape = [sum(piece.shape[at] for piece in pieces) if at == axis else n for at, n in enumerate(pieces[0].shape)]
    coarsest = max(pieces, key=lambda piece: piece.operand.scale)
    span = Span(min(piece.span.low for piece in pieces), max(piece.span.high for piece in pieces))
    return apply("CONCATENATION", replace(coarsest.like(shape), span=span), inputs=list(pieces), axis=axis)


def split(x: Tensor, count: int = 2, axis: int = -1) -> list[Tensor]:
    axis %= x.rank
    piece = x.like([extent // count if at == axis else extent for at, extent in enumerate(x.shape)])
    return apply_several("SPLIT", [piece] * count, input=x, axis=axis, count=count)


def pad(x: Tensor, paddings: Sequence[Sequence[int]], operator: str = "PAD") -> Tensor:
    """PAD_V2 fills with the largest value that x could hold, and MIRROR_PAD repeats the edge."""
    result = x.like([extent + sum(added) for extent, added in zip(x.shape, paddings, strict=True)])
    arguments: dict[str, Any] = {}
    if operator == "PAD_V2":
        arguments["value"] = encode(np.asarray(x.span.high), x.operand).item()
    elif operator == "MIRROR_PAD":
        arguments["symmetric"] = 1
    elif result.shape != x.shape:
        result = replace(result, span=Span(min(x.span.low, 0), max(x.span.high, 0)))
    return apply(operator, result, input=x, paddings=paddings, **arguments)


def crop(x: Tensor, begin: Sequence[int], size: Sequence[int]) -> Tensor:
    return apply("SLICE", x.like(size), input=x, begin=begin, size=size)


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    rest = math.prod(x.shape) // abs(math.prod(shape))
    return apply("RESHAPE", x.like([rest if extent == -1 else extent for extent in shape]), input=x, shape=shape)


def transpose(x: Tensor, permutation: Sequence[int]) -> Tensor:
    return apply("TRANSPOSE", x.like([x.shape[axis] for axis in permutation]), input=x, permutation=permutation)


def space_to_batch(x: Tensor, block: Sequence[int]) -> Tensor:
    batches, height, width, channels = _nhwc(x)
    result = x.like([batches * math.prod(block), height // block[0], width // block[1], channels])
    return apply("SPACE_TO_BATCH_ND", result, input=x, block=block, paddings=[[0, 0], [0, 0]])


def batch_to_space(x: Tensor, block: Sequence[int]) -> Tensor:
    batches, height, width, channels = _nhwc(x)
    result = x.like([batches // math.prod(block), height * block[0], width * block[1], channels])
    return apply("BATCH_TO_SPACE_ND", result, input=x, block=block)


def convert(operator: str, x: Tensor, type: OperandType, span: Span | None = None) -> Tensor:
    """QUANTIZE, DEQUANTIZE or CAST."""
    return apply(operator, fed(type, x.shape, span or x.span), input=x)
