"""Element-wise functions, normalizations and reductions."""

import math

from conformance.converter.layers.broadcast import Binary
from conformance.converter.layers.elementwise import Clamp, Unary
from conformance.converter.layers.normalization import (
    InstanceNormalization,
    L2Normalization,
    LocalResponseNormalization,
    Softmax,
)
from conformance.converter.layers.reduction import Reduce
from conformance.targets.armnn.layers.registry import counterpart, translates
from conformance.targets.armnn.network import NodeBuilder, Slot

# For each of our functions: Arm NN's layer, and the function that its descriptor names, if it has one.
UNARY = {
    "abs": ("ElementwiseUnary", "Abs"),
    "exp": ("ElementwiseUnary", "Exp"),
    "neg": ("ElementwiseUnary", "Neg"),
    "rsqrt": ("ElementwiseUnary", "Rsqrt"),
    "sqrt": ("ElementwiseUnary", "Sqrt"),
    "elu": ("Activation", "Elu"),
    "hard_swish": ("Activation", "HardSwish"),
    "logistic": ("Activation", "Sigmoid"),
    "tanh": ("Activation", "TanH"),
    "dequantize": ("Dequantize", None),
    "floor": ("Floor", None),
    "quantize": ("Quantize", None),
}
BINARY = {
    "add": ("Addition", None),
    "div": ("Division", None),
    "maximum": ("Maximum", None),
    "minimum": ("Minimum", None),
    "mul": ("Multiplication", None),
    "prelu": ("Prelu", None),
    "sub": ("Subtraction", None),
    "equal": ("Comparison", "Equal"),
    "greater": ("Comparison", "Greater"),
    "greater_equal": ("Comparison", "GreaterOrEqual"),
    "less": ("Comparison", "Less"),
    "less_equal": ("Comparison", "LessOrEqual"),
    "not_equal": ("Comparison", "NotEqual"),
}
EXTREMES = {"argmax": "Max", "argmin": "Min"}


@translates(Clamp)
def clamp(layer: Clamp, builder: NodeBuilder) -> list[Slot]:
    function = "ReLu" if layer.high == math.inf else "BoundedReLu"
    return builder.finish("Activation", builder.input(), function=function, a=layer.high, b=layer.low)


@translates(Unary)
def unary(layer: Unary, builder: NodeBuilder) -> list[Slot]:
    """Arm NN's TanH is a * tanh(b * x), and its Elu takes alpha as a."""
    name, function = counterpart(UNARY, layer.function)
    return builder.finish(name, builder.input(), function=function, a=1 if layer.alpha is None else layer.alpha, b=1)


@translates(Binary)
def binary(layer: Binary, builder: NodeBuilder) -> list[Slot]:
    name, function = counterpart(BINARY, layer.function)
    return builder.finish(name, *builder.inputs(), function=function)


@translates(Reduce)
def reduce(layer: Reduce, builder: NodeBuilder) -> list[Slot]:
    if layer.function == "mean":
        return builder.finish("Mean", builder.input(), axes=layer.axes, keep_dims=layer.keep_dims)
    return builder.finish(
        "ArgMinMax", builder.input(), function=counterpart(EXTREMES, layer.function), axis=layer.axes[0]
    )


@translates(Softmax)
def softmax(layer: Softmax, builder: NodeBuilder) -> list[Slot]:
    return builder.finish(
        "LogSoftmax" if layer.logarithmic else "Softmax", builder.input(), axis=layer.axis, beta=layer.beta
    )


@translates(InstanceNormalization)
def instance_normalization(layer: InstanceNormalization, builder: NodeBuilder) -> list[Slot]:
    attributes = dict(gamma=layer.gamma, beta=layer.beta, epsilon=layer.epsilon, nchw=layer.nchw)
    return builder.finish("InstanceNormalization", builder.input(), **attributes)


@translates(L2Normalization)
def l2_normalization(layer: L2Normalization, builder: NodeBuilder) -> list[Slot]:
    return _across_channels(builder, "L2Normalization", layer.axis)


@translates(LocalResponseNormalization)
def local_response_normalization(layer: LocalResponseNormalization, builder: NodeBuilder) -> list[Slot]:
    attributes = dict(size=2 * layer.radius + 1, bias=layer.bias, alpha=layer.alpha, beta=layer.beta)
    return _across_channels(builder, "Normalization", layer.axis, **attributes)


def _across_channels(builder: NodeBuilder, name: str, axis: int, **attributes: float) -> list[Slot]:
    """These layers work on an image's channels, so any other axis is made the channels of an image."""
    input = builder.input()
    if len(input.shape) == 4 and axis in (1, 3):
        return builder.finish(name, input, nchw=axis == 1, **attributes)
    before = math.prod(input.shape[:axis])
    after = math.prod(input.shape[axis + 1 :])
    image = builder.prepare("Reshape", builder.tensor(0), input, shape=(before, input.shape[axis], after, 1))
    normalized = builder.prepare(name, builder.outputs[0], image, nchw=True, **attributes)
    return builder.finish("Reshape", normalized, shape=input.shape)
