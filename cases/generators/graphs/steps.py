"""For each operator that can be composed, how it reads any tensor that it can.

An operator may have several steps, such as a CAST to each type. The first that fits is used.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from cases.generators.graphs import layers
from cases.generators.graphs.tensors import (
    BOOL8,
    FLOAT16,
    FLOAT32,
    INT32,
    SIGNED,
    UNSIGNED,
    Misfit,
    Span,
    Subgraph,
    Tensor,
    apply,
    apply_several,
    fed,
    fit_if,
    holding,
)
from reference.hal import OperandType

Step: TypeAlias = Callable[[Tensor], Tensor]
Defined = TypeVar("Defined", bound=Callable[..., Tensor])
Item = TypeVar("Item")

STEPS: dict[str, list[Step]] = defaultdict(list)
STARTS: dict[str, tuple[int, ...]] = {}
"""For an operator that changes shapes, the input from which it makes IMAGE, or else the most telling one."""


def step(operators: str, start: tuple[int, ...] = (), each: Sequence[Any] = ()) -> Callable[[Defined], Defined]:
    """Registers a function of an operator and a tensor. With `each`, it is a step for each third argument."""

    def register(function: Defined) -> Defined:
        for operator in operators.split():
            named = partial(function, operator)
            STEPS[operator] += [partial(named, way=way) for way in each] or [named]
            if start:
                STARTS[operator] = start
        return function

    return register


def results_of(operator: str, x: Tensor) -> Iterator[Tensor]:
    """The result of each of the operator's steps that fits x."""
    for function in STEPS[operator]:
        with suppress(Misfit):
            yield function(x)


def _trailing(x: Tensor, *of_an_image: Item) -> Sequence[Item]:
    """One item for each axis of x, which are taken to be the last axes of an image."""
    return (of_an_image[:1] * x.rank + of_an_image)[-x.rank :]


def _with_extent(x: Tensor, axis: int, extent: int) -> list[int]:
    return [extent if at == axis % x.rank else old for at, old in enumerate(x.shape)]


# Element by element

step(" ".join(layers.CURVES))(layers.curve)


@step("ELU")
def elu(operator: str, x: Tensor) -> Tensor:
    return apply(operator, x.like(), input=x, alpha=0.75)


@step("PRELU")
def prelu(operator: str, x: Tensor) -> Tensor:
    alpha = x.like(x.shape[-1:], Span(0.1, 0.9)).as_constant()
    return apply(operator, x.like(span=x.span), input=x, alpha=alpha)


@step("ADD SUB MUL DIV MAXIMUM MINIMUM")
def arithmetic(operator: str, x: Tensor) -> Tensor:
    return layers.arithmetic(operator, x, layers.partner(operator, x, x.shape[-1:]).as_constant())


@step("POW")
def power(operator: str, x: Tensor) -> Tensor:
    """It reads x as the exponent, which may be negative."""
    fit_if(x.span.reach < 16)
    result = x.like(span=Span(1.5**-x.span.reach, 1.5**x.span.reach))
    return apply(operator, result, a=x.like(x.shape[-1:], Span(0.75, 1.5)), b=x)


@step("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND LOGICAL_OR")
def comparison(operator: str, x: Tensor) -> Tensor:
    return apply(operator, fed(BOOL8, x.shape), a=x, b=x.like())


@step("LOGICAL_NOT")
def logical_not(operator: str, x: Tensor) -> Tensor:
    return apply(operator, x.like(), input=x)


@step("SELECT")
def select(operator: str, x: Tensor) -> Tensor:
    condition, a = (x, fed(FLOAT32, x.shape)) if x.type is BOOL8 else (fed(BOOL8, x.shape), x)
    return apply(operator, a.like(), condition=condition, a=a, b=a.like())


@step("QUANTIZE", each=(UNSIGNED, SIGNED))
@step("DEQUANTIZE", each=(FLOAT32, FLOAT16))
def convert(operator: str, x: Tensor, way: OperandType) -> Tensor:
    return layers.convert(operator, x, way)


@step("CAST", each=(FLOAT32, FLOAT16, INT32, None))
def cast(operator: str, x: Tensor, way: OperandType | None) -> Tensor:
    """None keeps the type. A quantized tensor always does, so that its tolerance stays a number of steps."""
    fit_if(way is None or not x.type.is_quantized)
    return layers.convert(operator, x, way) if way else apply(operator, x.like(), input=x)


# Weights and windows


@step("CONV_2D")
def conv(operator: str, x: Tensor) -> Tensor:
    return layers.conv(x)


@step("DEPTHWISE_CONV_2D")
def depthwise(operator: str, x: Tensor) -> Tensor:
    return layers.depthwise(x)


@step("GROUPED_CONV_2D")
def grouped_conv(operator: str, x: Tensor) -> Tensor:
    return layers.grouped_conv(x)


@step("TRANSPOSE_CONV_2D", start=(2, 2, 3, 4))
def transposed_conv(operator: str, x: Tensor) -> Tensor:
    return layers.transposed_conv(x)


@step("FULLY_CONNECTED")
def dense(operator: str, x: Tensor) -> Tensor:
    return layers.dense(x)


@step("BATCH_MATMUL")
def matmul(operator: str, x: Tensor) -> Tensor:
    b = x.like([*x.shape[:-2], x.shape[-1], 4], Span(1, 3)) if x.type is INT32 else None
    return layers.matmul(x, b or layers.weights(x, [*x.shape[:-2], x.shape[-1], 4], x.shape[-1] + 1))


step("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", start=(2, 8, 12, 4))(layers.pool)


@step("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", start=(2, 4, 3, 4))
def resize(operator: str, x: Tensor) -> Tensor:
    fit_if(x.rank == 4)
    return layers.resize(operator, x, x.shape[1], 2 * x.shape[2])


def _coordinates(x: Tensor, values: Sequence[Sequence[float]]) -> Tensor:
    if not x.type.is_quantized:
        return holding(x.type, values)
    eighths = holding(OperandType.TENSOR_QUANT16_ASYMM, values)
    return replace(eighths, operand=eighths.operand.replace(scale=0.125))


@step("ROI_ALIGN ROI_POOLING")
def regions(operator: str, x: Tensor) -> Tensor:
    """The corners are off the cells' edges, so that no rounding moves them across one."""
    fit_if(x.rank == 4)
    batches, height, width, channels = x.shape
    boxes = _coordinates(x, [[0.125, 0.125, right - 0.75, height - 0.75] for right in (width, (width + 1) // 2)])
    samples = dict(samples_h=2, samples_w=2) if operator == "ROI_ALIGN" else {}
    places = dict(boxes=boxes, batch_index=holding(INT32, [0, batches - 1]), stride_h=1, stride_w=1)
    return apply(operator, x.like([2, 2, 4, channels]), input=x, height=2, width=4, **places, **samples)


@step("AXIS_ALIGNED_BBOX_TRANSFORM")
def moved_boxes(operator: str, x: Tensor) -> Tensor:
    """It reads x as the deltas. The boxes are far enough from the origin to stay positive."""
    fit_if(x.rank == 2 and x.shape[1] % 4 == 0 and x.span.reach < 7)
    boxes = _coordinates(x, [[3, 3.5, 3.5, 4]] * x.shape[0])
    images = dict(batch_index=holding(INT32, [0] * x.shape[0]), image_sizes=_coordinates(x, [[5, 6]]))
    least = 3.25 - x.span.reach / 2 - math.exp(x.span.high) / 4
    return apply(operator, boxes.like(x.shape, Span(max(least, 0), 6)), boxes=boxes, deltas=x, **images)


# Along an axis


@step("SOFTMAX")
def softmax(operator: str, x: Tensor) -> Tensor:
    return layers.softmax(x)


@step("LOG_SOFTMAX")
def log_softmax(operator: str, x: Tensor) -> Tensor:
    least = x.span.low - x.span.high - math.log(x.shape[-1])
    return apply(operator, x.like(span=Span(least, -0.01)), input=x, beta=1, axis=-1)


@step("L2_NORMALIZATION")
def l2_normalization(operator: str, x: Tensor) -> Tensor:
    """Near a norm of 0 it magnifies any error, so it reads only values of one sign."""
    fit_if(x.span.low > 0 or x.span.high < 0)
    least = x.span.low / x.span.high / math.sqrt(x.shape[-1]) if x.span.low > 0 else -1
    return apply(operator, x.like(span=Span(least, 1)), input=x)


@step("LOCAL_RESPONSE_NORMALIZATION")
def local_response_normalization(operator: str, x: Tensor) -> Tensor:
    result = x.like(span=Span(min(x.span.low, x.span.low / 4), x.span.high))
    return apply(operator, result, input=x, radius=x.shape[-1], bias=1, alpha=0.25, beta=0.5)


@step("INSTANCE_NORMALIZATION")
def instance_normalization(operator: str, x: Tensor) -> Tensor:
    """With these parameters the results stay within the span of x, even where its variance is 0."""
    return apply(operator, x.like(), input=x, gamma=0.25, beta=round(sum(x.span) * 4) / 8, epsilon=0.25)


@step("MEAN")
def mean(operator: str, x: Tensor) -> Tensor:
    return layers.mean(x, (1, 2) if x.rank == 4 else (0,))


@step("REDUCE_SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ALL REDUCE_ANY")
def reduction(operator: str, x: Tensor) -> Tensor:
    axis = x.shape.index(min((extent for extent in x.shape if extent > 1), default=1))
    terms, (low, high), reach = x.shape[axis], x.span, x.span.reach
    spans = dict(
        REDUCE_SUM=x.span.times(terms),
        REDUCE_PROD=Span(low**terms, high**terms) if low > 0 else Span(-(reach**terms), reach**terms),
    )
    return apply(operator, x.like(_with_extent(x, axis, 1), spans.get(operator)), input=x, axes=[axis], keep_dims=True)


@step("ARGMAX ARGMIN")
def argmax(operator: str, x: Tensor) -> Tensor:
    return apply(operator, fed(INT32, x.shape[:-1] or [1], Span(0, x.shape[-1])), input=x, axis=x.rank - 1)


@step("TOPK_V2", start=(2, 4, 6, 8))
def top_k(operator: str, x: Tensor) -> Tensor:
    shape = _with_extent(x, -1, (x.shape[-1] + 1) // 2)
    return apply_several(operator, [x.like(shape), fed(INT32, shape, Span(0, x.shape[-1]))], input=x, k=shape[-1])[0]


# Moving elements


@step("RESHAPE", start=(2, 6, 4, 4), each=("swapped", "rows", "one more axis"))
def reshape(operator: str, x: Tensor, way: str) -> Tensor:
    if way == "swapped":
        fit_if(x.rank >= 3)
        return layers.reshape(x, [*x.shape[:-3], x.shape[-2], -1, x.shape[-1]])
    fit_if(x.rank < 4 or way == "rows")
    return layers.reshape(x, [-1, x.shape[-1]] if way == "rows" else [1, *x.shape])


@step("TRANSPOSE", start=(2, 6, 4, 4))
def transpose(operator: str, x: Tensor) -> Tensor:
    return layers.transpose(x, (0, 3, 1, 2) if x.rank == 4 else range(x.rank)[::-1])


@step("SQUEEZE", start=(3, 1, 2, 4))
def squeeze(operator: str, x: Tensor) -> Tensor:
    axes = [axis for axis, extent in enumerate(x.shape) if extent == 1]
    return apply(operator, x.like([extent for extent in x.shape if extent > 1] or [1]), input=x, axes=axes or None)


@step("EXPAND_DIMS", start=(2, 6, 4))
def expand_dims(operator: str, x: Tensor) -> Tensor:
    axis = min(1, x.rank - 1)
    return apply(operator, x.like([*x.shape[:axis], 1, *x.shape[axis:]]), input=x, axis=axis)


@step("REVERSE")
def reverse(operator: str, x: Tensor) -> Tensor:
    return apply(operator, x.like(), input=x, axes=[x.rank - 1])


@step("CHANNEL_SHUFFLE")
def channel_shuffle(operator: str, x: Tensor) -> Tensor:
    return apply(operator, x.like(), input=x, groups=math.gcd(2, x.shape[-1]), axis=-1)


@step("DEPTH_TO_SPACE", start=(2, 2, 3, 16))
def depth_to_space(operator: str, x: Tensor) -> Tensor:
    fit_if(x.rank == 4)
    (batches, height, width, depth), block = x.shape, 1 if x.shape[3] % 4 else 2
    return apply(operator, x.like([batches, height * block, width * block, depth // block**2]), input=x, block=block)


@step("SPACE_TO_DEPTH", start=(2, 8, 12, 1))
def space_to_depth(operator: str, x: Tensor) -> Tensor:
    fit_if(x.rank == 4)
    (batches, height, width, depth), block = x.shape, math.gcd(2, *x.shape[1:3])
    return apply(operator, x.like([batches, height // block, width // block, depth * block**2]), input=x, block=block)


@step("SPACE_TO_BATCH_ND", start=(1, 8, 6, 4))
def space_to_batch(operator: str, x: Tensor) -> Tensor:
    fit_if(x.rank == 4)
    return layers.space_to_batch(x, [math.gcd(2, x.shape[1]), 1])


@step("BATCH_TO_SPACE_ND", start=(4, 2, 6, 4))
def batch_to_space(operator: str, x: Tensor) -> Tensor:
    return layers.batch_to_space(x, [math.gcd(2, x.shape[0]), 1])


@step("PAD PAD_V2 MIRROR_PAD", start=(2, 3, 4, 4), each=(1, 0))
def pad(operator: str, x: Tensor, way: int) -> Tensor:
    """It adds no cells before an operator that cannot read a 0."""
    return layers.pad(x, _trailing(x, [0, 0], [way, 0], [way, way], [0, 0]), operator)


@step("SLICE", start=(2, 5, 7, 4))
def crop(operator: str, x: Tensor) -> Tensor:
    begin = [min(first, extent - 1) for first, extent in zip(_trailing(x, 0, 1, 1, 0), x.shape, strict=True)]
    return layers.crop(x, begin, [extent - first for extent, first in zip(x.shape, begin, strict=True)])


@step("STRIDED_SLICE", start=(2, 4, 12, 4))
def strided_slice(operator: str, x: Tensor) -> Tensor:
    strides = _trailing(x, 1, 1, 2, 1)
    result = x.like([math.ceil(extent / stride) for extent, stride in zip(x.shape, strides, strict=True)])
    masks = dict(begin_mask=0, end_mask=0, shrink_mask=0)
    return apply(operator, result, input=x, begin=[0] * x.rank, end=x.shape, strides=strides, **masks)


@step("CONCATENATION", start=(2, 4, 6, 2))
def concat(operator: str, x: Tensor) -> Tensor:
    return layers.concat([x.like(), x])


@step("PACK", start=(2, 6, 4))
def pack(operator: str, x: Tensor) -> Tensor:
    axis = min(1, x.rank - 1)
    return apply(operator, x.like([*x.shape[:axis], 2, *x.shape[axis:]]), axis=axis, inputs=[x, x.like()])


@step("SPLIT", start=(2, 4, 6, 8))
def split(operator: str, x: Tensor) -> Tensor:
    return layers.split(x, math.gcd(2, x.shape[-1]))[-1]


@step("TILE", start=(2, 4, 3, 4))
def tile(operator: str, x: Tensor) -> Tensor:
    multiples = _trailing(x, 1, 1, 2, 1)
    result = x.like([extent * times for extent, times in zip(x.shape, multiples, strict=True)])
    return apply(operator, result, input=x, multiples=multiples)


@step("GATHER")
def gather(operator: str, x: Tensor) -> Tensor:
    backwards = holding(INT32, range(x.shape[-1])[::-1]).as_constant()
    return apply(operator, x.like(), input=x, axis=x.rank - 1, indices=backwards)


@step("EMBEDDING_LOOKUP")
def embedding_lookup(operator: str, x: Tensor) -> Tensor:
    return apply(operator, x.like(), lookups=holding(INT32, range(x.shape[0])[::-1]), values=x)


@step("HASHTABLE_LOOKUP")
def hashtable_lookup(operator: str, x: Tensor) -> Tensor:
    keys = range(7, 7 + 3 * x.shape[0], 3)
    table = dict(keys=holding(INT32, keys).as_constant(), values=x)
    results = [x.like(), fed(UNSIGNED, x.shape[:1])]
    return apply_several(operator, results, lookups=holding(INT32, keys[::-1]), **table)[0]


@step("FILL")
def fill(operator: str, x: Tensor) -> Tensor:
    """It reads no tensor, and gives one like x."""
    scalars = {FLOAT32: OperandType.FLOAT32, FLOAT16: OperandType.FLOAT16}
    return apply(operator, x.like(), shape=x.shape, value=fed(scalars.get(x.type, OperandType.INT32), (), x.span))


@step("RANK")
def rank(operator: str, x: Tensor) -> Tensor:
    return apply(operator, fed(OperandType.INT32, ()), input=x)


# Control flow


def _clamp(operator: str, x: Tensor) -> Tensor:
    fit_if(x.type is not BOOL8)
    return layers.arithmetic(operator, x, x.like(x.shape[-1:]).as_constant())


@step("IF")
def branch(operator: str, x: Tensor) -> Tensor:
    inner = x.like()
    then, otherwise = (Subgraph([inner], [_clamp(each, inner)]) for each in ("MAXIMUM", "MINIMUM"))
    return apply(operator, x.like(), condition=fed(BOOL8, [1]), then_branch=then, else_branch=otherwise, inputs=[x])


@step("WHILE")
def loop(operator: str, x: Tensor) -> Tensor:
    """It runs twice."""
    inner, count = x.like(), fed(INT32, [1])
    goes_on = apply("LESS", fed(BOOL8, [1]), a=count, b=holding(INT32, [2]).as_constant())
    counted = layers.arithmetic("ADD", count, holding(INT32, [1]).as_constant())
    condition, body = (Subgraph([inner, count], each) for each in ([goes_on], [_clamp("MAXIMUM", inner), counted]))
    return apply(operator, x.like(), condition=condition, body=body, inputs=[x, holding(INT32, [0]).as_constant()])
