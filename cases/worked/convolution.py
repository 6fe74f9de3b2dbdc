"""Convolutions. Most filters hold powers of ten, so that a result's digits are the cells that were read."""

from typing import Any

import numpy as np

from cases.worked._example import floats, image, ints, nchw_image, quant8, stored, worked
from reference.hal import Activation, ChannelQuantization, OperandType, Padding

DIGITS = image([[1000, 100], [10, 1]])
WIDE = [[1, 2, 3, 4], [5, 6, 7, 8]]
SQUARE = image([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
UNIT_STRIDES: dict[str, Any] = dict(stride_w=1, stride_h=1)
EVERY_CELL: dict[str, Any] = dict(padding=Padding.VALID, **UNIT_STRIDES)
UNPADDED: dict[str, Any] = dict(pad_left=0, pad_right=0, pad_top=0, pad_bottom=0)

worked(
    "CONV_2D",
    "The first window holds 1, 2, 5 and 6, so it gives 1000 * 1 + 100 * 2 + 10 * 5 + 6, plus the bias. The second "
    "lies two cells to the right.",
    input=image(WIDE),
    filter=DIGITS,
    bias=floats([0.5]),
    padding=Padding.VALID,
    stride_w=2,
    stride_h=1,
    gives=image([[1256.5, 3478.5]]),
)
worked(
    "DEPTHWISE_CONV_2D",
    "Output channels 0 and 1 read input channel 0, which holds 1 and 2, and give 12 and 21. Channels 2 and 3 read "
    "input channel 1, which holds 3 and 4, and give 304 and 403. Then each gets its bias.",
    input=image([[1, 2]], [[3, 4]]),
    filter=image([[10, 1]], [[1, 10]], [[100, 1]], [[1, 100]]),
    bias=floats([0.5, 0.25, 0, -1]),
    multiplier=2,
    **EVERY_CELL,
    gives=floats([[[[12.5, 21.25, 304, 402]]]]),
)
worked(
    "GROUPED_CONV_2D",
    "Filters 0 and 1 read the first group of channels, which holds 1, 2 and 3, and give 123 and 321. Filters 2 and 3 "
    "read 4, 5 and 6, and give 465 and 546. Then each gets its bias.",
    input=floats([[[[1, 2, 3, 4, 5, 6]]]]),
    filter=floats([[[[100, 10, 1]]], [[[1, 10, 100]]], [[[100, 1, 10]]], [[[10, 100, 1]]]]),
    bias=floats([0.5, 0.25, 0, -1]),
    groups=2,
    **EVERY_CELL,
    gives=floats([[[[123.5, 321.25, 465, 545]]]]),
)

STAMP = image([[1, 2, 3], [4, 5, 6]])
worked(
    "TRANSPOSE_CONV_2D",
    "Each input cell adds its multiple of the filter to the output, the second two cells right of the first. They "
    "overlap in the middle column, as in 1 * 3 + 10 * 1. Every cell then gets the bias.",
    input=image([[1, 10]]),
    filter=STAMP,
    bias=floats([0.5]),
    **UNPADDED,
    stride_w=2,
    stride_h=1,
    gives=image([[1.5, 2.5, 13.5, 20.5, 30.5], [4.5, 5.5, 46.5, 50.5, 60.5]]),
)
STAMPED: dict[str, Any] = dict(
    input=image([[1, 10], [100, 1000]]), filter=STAMP, bias=floats([0]), stride_w=2, stride_h=1
)
worked(
    "TRANSPOSE_CONV_2D",
    "The whole result has 3 rows and 5 columns. Padding takes cells away: two columns on the left and the bottom row.",
    **STAMPED,
    pad_left=2,
    pad_right=0,
    pad_top=0,
    pad_bottom=1,
    gives=image([[13, 20, 30], [1346, 2050, 3060]]),
)
worked(
    "TRANSPOSE_CONV_2D",
    "The whole result has a row and a column more than output_shape. As in Android's CPU code, the last ones go.",
    **STAMPED,
    output_shape=[1, 2, 4, 1],
    padding=Padding.SAME,
    gives=image([[1, 2, 13, 20], [104, 205, 1346, 2050]]),
)

# With one input channel, these three operators do the same.
ALIKE: dict[str, dict[str, Any]] = {
    "CONV_2D": {},
    "DEPTHWISE_CONV_2D": dict(multiplier=1),
    "GROUPED_CONV_2D": dict(groups=1),
}
for operator, extra in ALIKE.items():
    digits: dict[str, Any] = dict(filter=DIGITS, bias=floats([0]), **extra)
    worked(
        operator,
        "SAME needs one more row and one more column of zeros. As in Android's CPU code, an odd one goes last.",
        input=SQUARE,
        **digits,
        padding=Padding.SAME,
        stride_w=1,
        stride_h=2,
        gives=image([[1245, 2356, 3060], [7800, 8900, 9000]]),
    )
    worked(
        operator,
        "Zeros are added on the left and at the bottom, so the first window holds 0, 1, 0 and 4.",
        input=image([[1, 2, 3], [4, 5, 6]]),
        **digits,
        pad_left=1,
        pad_right=0,
        pad_top=0,
        pad_bottom=1,
        **UNIT_STRIDES,
        gives=image([[104, 1245, 2356], [400, 4500, 5600]]),
    )
    worked(
        operator,
        "The filter keeps its layout under NCHW. The windows give 1256 and 3478 before the bias and RELU.",
        input=nchw_image(WIDE),
        filter=DIGITS,
        bias=floats([-2000]),
        **extra,
        padding=Padding.VALID,
        stride_w=2,
        stride_h=1,
        activation=Activation.RELU,
        nchw=True,
        gives=nchw_image([[0, 1478]]),
    )
    if operator != "GROUPED_CONV_2D":
        worked(
            operator,
            "The filter skips a column, so the first window holds 1, 3, 4 and 6.",
            input=SQUARE,
            **digits,
            **EVERY_CELL,
            dilation_w=2,
            dilation_h=1,
            gives=image([[1346], [4679]]),
        )
        worked(
            operator,
            "The filter skips a row and so spans three. SAME adds zeros above, below and on the right.",
            input=SQUARE,
            **digits,
            padding=Padding.SAME,
            **UNIT_STRIDES,
            dilation_w=1,
            dilation_h=2,
            gives=image([[45, 56, 60], [1278, 2389, 3090], [4500, 5600, 6000]]),
        )

for operator, extra in [("CONV_2D", {}), ("TRANSPOSE_CONV_2D", dict(output_shape=[1, 3, 1, 2]))]:
    worked(
        operator,
        "The pixels are (1, 3) and (2, -4). With their biases the three filters give 7 and -6, 1 and 11, and 5 and "
        "-2, which RELU6 keeps between 0 and 6.",
        input=nchw_image([[1, 2]], [[3, -4]]),
        filter=floats([[[[1, 2]]], [[[3, -1]]], [[[0, 1]]]]),
        bias=floats([0, 1, 2]),
        **extra,
        **EVERY_CELL,
        activation=Activation.RELU6,
        nchw=True,
        gives=nchw_image([[6, 0]], [[1, 6]], [[5, 0]]),
    )

# A filter of one cell is its own transpose, so here all four operators do the same.
ONE_CELL: list[tuple[str, int, dict[str, Any]]] = [
    ("CONV_2D", 0, {}),
    ("DEPTHWISE_CONV_2D", 3, dict(multiplier=2)),
    ("GROUPED_CONV_2D", 0, dict(groups=1)),
    ("TRANSPOSE_CONV_2D", 0, {}),
]
for operator, channel_axis, extra in ONE_CELL:
    shape = (2, 1, 1, 1) if channel_axis == 0 else (1, 1, 1, 2)
    common: dict[str, Any] = dict(input=quant8(image([[3, 5]]), 0.5, 1), **UNPADDED, **UNIT_STRIDES, **extra)
    worked(
        operator,
        "The input stands for 1 and 2, the filters for 1 and -1.5, and the biases for 0.5 and 2. The results are 1.5 "
        "and 2.5, and 0.5 and -1, which RELU makes 0. They are stored in steps of 0.25 from 20.",
        **common,
        filter=quant8(np.reshape([12, 2], shape), 0.25, 8),
        bias=stored(OperandType.TENSOR_INT32, [4, 16], 0.125),
        activation=Activation.RELU,
        gives=quant8(image([[26, 30]], [[22, 20]]), 0.25, 20),
    )
    worked(
        operator,
        "Each filter has its own scale, so they stand for 1 and -1.5, and both biases for 0.5. The results are 1.5 "
        "and 2.5, and -1 and -2.5, stored in steps of 0.25 from 20.",
        **common,
        filter=stored(OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL, np.reshape([4, -3], shape)).replace(
            channel_quant=ChannelQuantization(channel_axis, (0.25, 0.5))
        ),
        bias=ints([4, 2]),
        gives=quant8(image([[26, 30]], [[16, 10]]), 0.25, 20),
    )
