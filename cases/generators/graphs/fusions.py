"""Two operations that an optimizer makes one, and their near misses, which it must leave apart.

Each comes with an intermediate that only the second reads, that has another reader, and that is a model output.
"""

from dataclasses import replace

from cases.authoring.generator import EITHER, Draw
from cases.generators.graphs import layers
from cases.generators.graphs.layers import WEIGHTED
from cases.generators.graphs.registry import FLOAT, QUANTIZED, pattern
from cases.generators.graphs.tensors import (
    FLOAT16,
    FLOAT32,
    IMAGE,
    INT32,
    SIGNED,
    UNSIGNED,
    USUAL,
    WIDE,
    Span,
    Tensor,
    apply,
    fed,
    holding,
)
from reference.hal import Activation, Padding

EXPOSURES = ("private", "second reader", "output")
POOLS = ("AVERAGE_POOL_2D", "MAX_POOL_2D")


def exposed(exposure: str, intermediate: Tensor, result: Tensor) -> list[Tensor]:
    """The outputs of a graph whose intermediate has this exposure. A second reader copies it, so any change shows."""
    if exposure == "second reader":
        return [layers.reshape(intermediate, [-1]), result]
    return [intermediate, result] if exposure == "output" else [result]


def _with_activation(operator: str, x: Tensor, activation: int) -> Tensor:
    if operator in WEIGHTED:
        small = x.like((2, 2, 3, 4)) if operator == "TRANSPOSE_CONV_2D" else x
        return WEIGHTED[operator](small, activation=activation)
    if operator in POOLS:
        return layers.pool(operator, x.like((2, 8, 12, 4)), activation=activation)
    return layers.arithmetic(operator, x, layers.partner(operator, x), activation=activation)


def _input_for(draw: Draw, *activations: str) -> Tensor:
    """Values that a layer takes past the narrowest of these activations' bounds, and no further."""
    has_only_wide_bounds = "RELU6" in activations and "RELU1" not in activations
    return fed(draw.type, IMAGE, WIDE if has_only_wide_bounds else USUAL.times(2))


@pattern("RELU RELU1 RELU6", first=(*WEIGHTED, *POOLS, "ADD", "SUB", "MUL"), exposure=EXPOSURES)
def fused_activation(draw: Draw, first: str, exposure: str) -> list[Tensor]:
    x = _with_activation(first, _input_for(draw, draw.operator), Activation.NONE)
    return exposed(exposure, x, layers.curve(draw.operator, x))


@pattern("RELU RELU1 RELU6", activation=(Activation.RELU1, Activation.RELU6))
def second_activation(draw: Draw, activation: Activation) -> list[Tensor]:
    """The first operation has an activation already, which the second must not replace."""
    first, x = draw.choice(["CONV_2D", "FULLY_CONNECTED", "ADD"]), _input_for(draw, draw.operator, activation.name)
    return [layers.curve(draw.operator, _with_activation(first, x, activation))]


def _windowed(operator: str, x: Tensor, padding: Padding | int, nchw: bool | None = None) -> Tensor:
    if operator in POOLS:
        return layers.pool(operator, x, size=3, stride=1, padding=padding, nchw=nchw)
    return WEIGHTED[operator](x, padding=padding, nchw=nchw)


WINDOWS = "CONV_2D DEPTHWISE_CONV_2D AVERAGE_POOL_2D MAX_POOL_2D"


@pattern(WINDOWS, first=("PAD", "PAD_V2"), padding=(Padding.VALID, Padding.SAME, 1), exposure=EXPOSURES)
def padded_window(draw: Draw, first: str, padding: Padding | int, exposure: str) -> list[Tensor]:
    """A pool counts the cells of a PAD but not its own padding. Most values are negative, so a maximum shows them."""
    x = layers.pad(fed(draw.type, (2, 3, 4, 4), Span(-2.4, 0.6)), [[0, 0], [0, 1], [1, 1], [0, 0]], first)
    return exposed(exposure, x, _windowed(draw.operator, x, padding))


@pattern(WINDOWS, axes=("batch and channels", "NCHW"))
def padded_otherwise(draw: Draw, axes: str) -> list[Tensor]:
    """The PAD is not on the second and third axes, where an NHWC window would take it over."""
    if axes == "NCHW":
        x = layers.pad(fed(draw.type, (2, 4, 4, 3)), [[0, 0], [0, 0], [1, 1], [0, 1]])
    else:
        x = layers.pad(fed(draw.type, (1, 4, 6, 3)), [[0, 1], [0, 0], [0, 0], [1, 0]])
    return [_windowed(draw.operator, x, Padding.VALID, nchw=axes == "NCHW" or None)]


@pattern("ADD MUL", first=tuple(WEIGHTED), exposure=EXPOSURES)
def folded_constant(draw: Draw, first: str, exposure: str) -> list[Tensor]:
    """A constant for each channel, which could go into the weights or the bias."""
    x = _with_activation(first, fed(draw.type), Activation.NONE)
    a, b = draw.sample([x, layers.partner(draw.operator, x, x.shape[-1:]).as_constant()], 2)
    return exposed(exposure, x, layers.arithmetic(draw.operator, a, b))


@pattern("ADD SUB MUL", twist=("one value", "for each row", "after an activation", "from the constant"))
def nearly_folded_constant(draw: Draw, twist: str) -> list[Tensor]:
    """The image has as many rows as channels, so a constant for each row has the length of a bias."""
    activation = Activation.RELU if twist == "after an activation" else Activation.NONE
    x = _with_activation(draw.choice(["CONV_2D", "DEPTHWISE_CONV_2D"]), fed(draw.type), activation)
    shape = {"one value": (1,), "for each row": (4, 1, 1)}.get(twist, (1, 1, 1, 4))
    constant = layers.partner(draw.operator, x, shape).as_constant()
    return [layers.arithmetic(draw.operator, *((constant, x) if twist == "from the constant" else (x, constant)))]


@pattern("ADD", exposure=EXPOSURES, has_conv=EITHER)
def batch_normalization(draw: Draw, exposure: str, has_conv: bool) -> list[Tensor]:
    x = layers.conv(fed(draw.type)) if has_conv else fed(draw.type)
    scaled = layers.arithmetic("MUL", x, layers.partner("MUL", x, [4]).as_constant())
    shift = layers.partner("ADD", scaled, [4]).as_constant()
    return exposed(exposure, scaled, layers.arithmetic("ADD", scaled, shift, activation=Activation.RELU))


@pattern("DEQUANTIZE", numbers=QUANTIZED, exposure=EXPOSURES)
def fake_quantization(draw: Draw, exposure: str) -> list[Tensor]:
    """Half the values saturate, so the two do not cancel."""
    x = layers.convert("QUANTIZE", fed(FLOAT32, IMAGE, USUAL.times(2)), draw.type, USUAL)
    return exposed(exposure, x, layers.convert("DEQUANTIZE", x, FLOAT32))


@pattern("QUANTIZE", numbers=QUANTIZED, to=("the same", "other steps", "the other sign"), exposure=EXPOSURES)
def requantization(draw: Draw, to: str, exposure: str) -> list[Tensor]:
    x = layers.convert("DEQUANTIZE", fed(draw.type), FLOAT32)
    type = {UNSIGNED: SIGNED, SIGNED: UNSIGNED}[draw.type] if to == "the other sign" else draw.type
    return exposed(exposure, x, layers.convert("QUANTIZE", x, type, Span(-2.4, 1.2) if to == "other steps" else None))


@pattern("QUANTIZE", numbers=QUANTIZED, between=("CONV_2D", "AVERAGE_POOL_2D", "ADD"))
def float_island(draw: Draw, between: str) -> list[Tensor]:
    x = layers.convert("DEQUANTIZE", fed(draw.type), FLOAT32)
    y = layers.pool(between, x) if between in POOLS else _with_activation(between, x, Activation.NONE)
    return [layers.convert("QUANTIZE", y, draw.type)]


@pattern("CONCATENATION", numbers=QUANTIZED, source=("QUANTIZE", "CONV_2D", "LOGISTIC"))
def joined_scales(draw: Draw, source: str) -> list[Tensor]:
    """A target may have the producers write straight into the joined tensor, whose steps are not all theirs."""
    x = fed(FLOAT32 if source == "QUANTIZE" else draw.type)
    if source == "QUANTIZE":
        return [layers.concat([layers.convert(source, x.like(), draw.type, span) for span in (USUAL, Span(-2, 1.5))])]
    return [layers.concat([layers.conv(x) if source == "CONV_2D" else layers.curve(source, x), x])]


@pattern("CAST", numbers=FLOAT, exposure=EXPOSURES)
def cast_and_back(draw: Draw, exposure: str) -> list[Tensor]:
    """Through the other float type, or through whole numbers, which lose the fractions."""
    between = draw.choice([FLOAT32 if draw.type is FLOAT16 else FLOAT16, INT32])
    x = layers.convert("CAST", fed(draw.type, IMAGE, WIDE), between)
    return exposed(exposure, x, layers.convert("CAST", x, draw.type))


@pattern("MUL", gate=("LOGISTIC", "RELU6"), exposure=EXPOSURES)
def swish(draw: Draw, gate: str, exposure: str) -> list[Tensor]:
    """x * LOGISTIC(x), and the x * RELU6(x + 3) of a HARD_SWISH that is spelt out."""
    x = fed(draw.type, IMAGE, USUAL.times(2.5))
    shifted = layers.arithmetic("ADD", x, holding(x.type, [3]).as_constant()) if gate == "RELU6" else x
    y = layers.curve(gate, shifted)
    return exposed(exposure, y, layers.arithmetic("MUL", x, y))


@pattern("MAXIMUM", first=("MUL", "MINIMUM"), exposure=EXPOSURES)
def spelt_out_activation(draw: Draw, first: str, exposure: str) -> list[Tensor]:
    """A leaky ReLU as MAXIMUM(x / 4, x), and a clamp as MAXIMUM(MINIMUM(x, 1), -0.5)."""
    x = fed(draw.type)

    def number(value: float) -> Tensor:
        return replace(x.like([1]), given=[value]).as_constant()

    y = apply(first, x.like(), a=x, b=number(0.25 if first == "MUL" else 1))
    return exposed(exposure, y, apply("MAXIMUM", x.like(), a=y, b=x if first == "MUL" else number(-0.5)))
