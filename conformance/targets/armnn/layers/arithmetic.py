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
from conformance.targets.armnn.network import Site, Slot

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
def clamp(layer: Clamp, site: Site) -> list[Slot]:
    function = "ReLu" if layer.high == math.inf else "BoundedReLu"
    return site.finish("Activation", site.input(), function=function, a=layer.high, b=layer.low)


@translates(Unary)
def unary(layer: Unary, site: Site) -> list[Slot]:
    """Arm NN's TanH is a * tanh(b * x), and its Elu takes alpha as a."""
    name, function = counterpart(UNARY, layer.function)
    return site.finish(name, site.input(), function=function, a=1 if layer.alpha is None else layer.alpha, b=1)


@translates(Binary)
def binary(layer: Binary, site: Site) -> list[Slot]:
    name, function = counterpart(BINARY, layer.function)
    return site.finish(name, *site.inputs(), function=function)


@translates(Reduce)
def reduce(layer: Reduce, site: Site) -> list[Slot]:
    if layer.function == "mean":
        return site.finish("Mean", site.input(), axes=layer.axes, keep_dims=layer.keep_dims)
    return site.finish("ArgMinMax", site.input(), function=counterpart(EXTREMES, layer.function), axis=layer.axes[0])


@translates(Softmax)
def softmax(layer: Softmax, site: Site) -> list[Slot]:
    return site.finish("LogSoftmax" if layer.logarithmic else "Softmax", site.input(), axis=layer.axis, beta=layer.beta)


@translates(InstanceNormalization)
def instance_normalization(layer: InstanceNormalization, site: Site) -> list[Slot]:
    attributes = dict(gamma=layer.gamma, beta=layer.beta, epsilon=layer.epsilon, nchw=layer.nchw)
    return site.finish("InstanceNormalization", site.input(), **attributes)


@translates(L2Normalization)
def l2_normalization(layer: L2Normalization, site: Site) -> list[Slot]:
    return _across_channels(site, "L2Normalization", layer.axis)


@translates(LocalResponseNormalization)
def local_response_normalization(layer: LocalResponseNormalization, site: Site) -> list[Slot]:
    attributes = dict(size=2 * layer.radius + 1, bias=layer.bias, alpha=layer.alpha, beta=layer.beta)
    return _across_channels(site, "Normalization", layer.axis, **attributes)


def _across_channels(site: Site, name: str, axis: int, **attributes: float) -> list[Slot]:
    """These layers work on an image's channels, so any other axis is made the channels of an image."""
    input = site.input()
    if len(input.shape) == 4 and axis in (1, 3):
        return site.finish(name, input, nchw=axis == 1, **attributes)
    shape = math.prod(input.shape[:axis]), input.shape[axis], math.prod(input.shape[axis + 1 :]), 1
    image = site.prepare("Reshape", site.tensor(0), input, shape=shape)
    return site.finish(
        "Reshape", site.prepare(name, site.outputs[0], image, nchw=True, **attributes), shape=input.shape
    )
