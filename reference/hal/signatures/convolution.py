"""Convolutions. A filter is [out, height, width, in] in either layout; a depthwise one is [1, height, width, out]."""

from reference.hal.constraints import Constraint
from reference.hal.enums import Hal
from reference.hal.signature import Arithmetic, Feature, Form, Parameter, Product, Role, Typing
from reference.hal.signatures._terms import (
    ACTIVATION,
    BATCH,
    EXPLICIT_PADDING,
    FLOATS_AND_QUANT8,
    IMPLICIT_PADDING,
    NCHW,
    NON_NEGATIVE,
    OPTIONAL_NCHW,
    PER_CHANNEL,
    POSITIVE,
    Q8,
    Q8_SIGNED,
    SMALL_OUTPUT_SCALE,
    STRIDES,
    define,
    extended,
    form,
    integer,
    integers,
    output,
    tensor,
)

TYPINGS = [*FLOATS_AND_QUANT8, Typing(Q8, filter=PER_CHANNEL), Typing(Q8_SIGNED, filter=PER_CHANNEL)]
DILATIONS = [integer(name, POSITIVE, default=1, optional_in_the_text=True) for name in ("dilation_w", "dilation_h")]
LONE_DILATION = Feature(
    "one dilation without the other",
    None,
    lambda op: op.is_given("dilation_w") != op.is_given("dilation_h"),
    breaks=Constraint.OPTIONAL_GROUP,
)
# Android lets a transposed convolution's tail padding be negative.
CROPPING = [
    integer("pad_left", NON_NEGATIVE),
    integer("pad_right"),
    integer("pad_top", NON_NEGATIVE),
    integer("pad_bottom"),
]


def operands(channel_axis: int = 0, empty_axes: tuple[int, ...] = BATCH) -> list[Parameter]:
    """The three tensors with which every convolution starts."""
    return [
        tensor("input", 4, empty_axes=empty_axes),
        tensor("filter", 4, Role.FILTER, channel_axis=channel_axis),
        tensor("bias", 1, Role.BIAS, quantization=Product("input", "filter")),
    ]


def padded_either_way(head: list[Parameter], *tail: Parameter) -> list[Form]:
    """The form with explicit padding and the one with implicit padding, each with the strides after it."""
    explicit, implicit = ([*head, *padding, *STRIDES, *tail] for padding in (EXPLICIT_PADDING, IMPLICIT_PADDING))
    return form(explicit, output(4)) + form(implicit, output(4))


define(
    "CONV_2D",
    Hal.V1_0,
    TYPINGS,
    extended(padded_either_way(operands(), ACTIVATION), [OPTIONAL_NCHW], DILATIONS),
    SMALL_OUTPUT_SCALE,
    LONE_DILATION,
    arithmetic=Arithmetic.CONVOLVED,
)
define(
    "DEPTHWISE_CONV_2D",
    Hal.V1_0,
    TYPINGS,
    extended(padded_either_way(operands(3), integer("multiplier", POSITIVE), ACTIVATION), [OPTIONAL_NCHW], DILATIONS),
    SMALL_OUTPUT_SCALE,
    LONE_DILATION,
    arithmetic=Arithmetic.CONVOLVED,
)
define(
    "GROUPED_CONV_2D",
    Hal.V1_2,
    TYPINGS,
    padded_either_way(operands(empty_axes=()), integer("groups", POSITIVE), ACTIVATION, NCHW),
    arithmetic=Arithmetic.CONVOLVED,
)
define(
    "TRANSPOSE_CONV_2D",
    Hal.V1_2,
    TYPINGS,
    form([*operands(), *CROPPING, *STRIDES, ACTIVATION, NCHW], output(4))
    + form(
        [*operands(), integers("output_shape", NON_NEGATIVE), *IMPLICIT_PADDING, *STRIDES, ACTIVATION, NCHW], output(4)
    ),
    arithmetic=Arithmetic.CONVOLVED,
)
