"""Random graphs of several operations, in which shapes must be inferred from inferred shapes."""

import math
from collections.abc import Callable
from typing import NamedTuple

from cases.authoring.examples import Example, constant, tensor
from cases.authoring.generator import Arguments, Draw, corner
from reference.hal import OperandType, Padding, Ref
from reference.hal.signature import Typing


class Image(NamedTuple):
    ref: Ref
    shape: list[int]


Link = Callable[[Draw, Image, list[Image]], tuple[Arguments, list[int]]]
"""From the latest image, and any of the earlier ones, to an operation's arguments and its output's shape."""


def alone(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    return dict(input=x.ref), x.shape


def softmax(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    return dict(input=x.ref, beta=1), x.shape


def combined(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    partners = [other.ref for other in earlier if other.shape == x.shape]
    a, b = draw.sample([x.ref, draw.choice([*partners, constant(x.shape[3], low=-1, high=1, scale=2**-6)])], 2)
    return dict(a=a, b=b, output=tensor(scale=0.07)), x.shape


def concatenated(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    axis, partner = draw.randrange(4), draw.choice([other for other in earlier if other.shape == x.shape])
    return dict(inputs=[x.ref, partner.ref], axis=axis), [n * 2 if at == axis else n for at, n in enumerate(x.shape)]


def strided(draw: Draw, x: Image, channels: int) -> tuple[Arguments, list[int]]:
    stride_h, stride_w = draw.pair(1, 2)
    shape = [x.shape[0], math.ceil(x.shape[1] / stride_h), math.ceil(x.shape[2] / stride_w), channels]
    return dict(input=x.ref, padding=Padding.SAME, stride_h=stride_h, stride_w=stride_w), shape


def pooled(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    arguments, shape = strided(draw, x, x.shape[3])
    return arguments | dict(filter_h=2, filter_w=3), shape


def convolved(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    arguments, shape = strided(draw, x, draw.randint(1, 3))
    filter = constant(shape[3], 2, 1, x.shape[3], low=-0.5, high=0.5, scale=2**-8)
    return arguments | dict(filter=filter, bias=constant(shape[3], low=-1, high=1), output=tensor(scale=0.05)), shape


def padded(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    paddings = [[0, 0], draw.pair(0, 1), draw.pair(0, 2), [0, 0]]
    return dict(input=x.ref, paddings=paddings), [n + sum(pad) for n, pad in zip(x.shape, paddings, strict=True)]


def transposed(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    permutation = draw.sample(range(4), 4)
    return dict(input=x.ref, permutation=permutation), [x.shape[axis] for axis in permutation]


def reshaped(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    batches, height, width, channels = x.shape
    return dict(input=x.ref, shape=[1, -1, width, channels]), [1, batches * height, width, channels]


def averaged(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    axis = draw.randrange(4)
    return dict(input=x.ref, axes=[axis], keep_dims=1), [1 if at == axis else n for at, n in enumerate(x.shape)]


def resized(draw: Draw, x: Image, earlier: list[Image]) -> tuple[Arguments, list[int]]:
    height, width = draw.pair(2, 5)
    return dict(input=x.ref, height=height, width=width), [x.shape[0], height, width, x.shape[3]]


LINKS: dict[str, Link] = {
    **dict.fromkeys(["RELU", "RELU1", "RELU6", "LOGISTIC", "TANH"], alone),
    **dict.fromkeys(["ADD", "SUB", "MUL"], combined),
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], pooled),
    "SOFTMAX": softmax,
    "CONCATENATION": concatenated,
    "CONV_2D": convolved,
    "PAD": padded,
    "TRANSPOSE": transposed,
    "RESHAPE": reshaped,
    "MEAN": averaged,
    "RESIZE_BILINEAR": resized,
}


@corner(" ".join(LINKS), length=(2, 3, 5))
def graph(draw: Draw, length: int) -> Example | None:
    """It ends in the operator under test. One intermediate may be a model output too."""
    if draw.type is OperandType.TENSOR_INT32:
        return None
    builder, shape = draw.builder, draw.shape(4, largest=4)
    images = [Image(builder.graph.operand(builder.operand(tensor(*shape), draw.type)), shape)]
    for operator in [*draw.choices(list(LINKS), k=length - 1), draw.operator]:
        arguments, shape = LINKS[operator](draw, images[-1], images)
        images.append(Image(builder.add(operator, Typing(draw.type), **arguments)[0], shape))
    also = [draw.choice(images[1:-1]).ref] if draw.random() < 0.3 else []
    return builder.finish([*also, images[-1].ref])
