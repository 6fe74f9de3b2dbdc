"""Pooling over a sliding window."""

from typing import Any

from cases.worked._example import image, nchw_image, quant8, worked
from reference.hal import Activation, Padding

THREE_BY_TWO: dict[str, Any] = dict(padding=Padding.VALID, stride_w=2, stride_h=1, filter_w=3, filter_h=2)
PAIRS: dict[str, Any] = dict(stride_w=2, stride_h=1, filter_w=2, filter_h=1)
PADDED: dict[str, Any] = dict(
    pad_left=1, pad_right=0, pad_top=0, pad_bottom=1, stride_w=2, stride_h=2, filter_w=2, filter_h=2
)

worked(
    "AVERAGE_POOL_2D",
    "The first window covers columns 0 to 2 and gives 27 / 6. The second covers columns 2 to 4 and gives 39 / 6.",
    input=image([[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]),
    **THREE_BY_TWO,
    gives=image([[4.5, 6.5]]),
)
worked(
    "MAX_POOL_2D",
    "The first window covers columns 0 to 2, where 9 is the greatest. The second covers columns 2 to 4, where 8 is.",
    input=image([[1, 9, 3, 4, 2], [6, 2, 5, 7, 8]]),
    **THREE_BY_TWO,
    gives=image([[9, 8]]),
)
worked(
    "L2_POOL_2D",
    "Each pair gives the square root of the mean of its squares. For the first that mean is (1 + 49) / 2.",
    input=image([[1, 7, 7, 17], [2, -14, 3, 3]]),
    padding=Padding.VALID,
    **PAIRS,
    gives=image([[5, 13], [10, 3]]),
)

worked(
    "AVERAGE_POOL_2D",
    "Android's CPU code does not count padding, so the windows give 4 / 2, 20 / 4, 5 / 1 and 16 / 2.",
    input=image([[1, 2, 4], [3, 6, 8], [5, 7, 9]]),
    **PADDED,
    gives=image([[2, 5], [5, 8]]),
)
worked(
    "MAX_POOL_2D",
    "Android's CPU code skips padding, so a window of negative cells does not give 0.",
    input=image([[-1, -2, -4], [-3, -6, -8], [-5, -9, -7]]),
    **PADDED,
    gives=image([[-1, -2], [-5, -7]]),
)
worked(
    "L2_POOL_2D",
    "Android's CPU code does not count padding, so the mean squares are 50 / 2, 36 / 4, 4 / 1 and 338 / 2.",
    input=image([[1, 1, 1], [7, 3, 5], [2, 7, 17]]),
    **PADDED,
    gives=image([[5, 3], [2, 13]]),
)

for operator, first, second in [("AVERAGE_POOL_2D", 2, 12), ("MAX_POOL_2D", 3.5, 17), ("L2_POOL_2D", 2.5, 13)]:
    worked(
        operator,
        f"The pairs give {first} and {second}. As in Android's CPU code, SAME puts its one column of padding last, so "
        "the last column is alone in its window.",
        input=image([[0.5, 3.5, 4], [7, 17, 9]]),
        padding=Padding.SAME,
        **PAIRS,
        gives=image([[first, 4], [second, 9]]),
    )
    worked(
        operator,
        f"The two channels give {first} and {second}, and RELU6 turns the second into 6.",
        input=nchw_image([[0.5, 3.5]], [[7, 17]]),
        padding=Padding.VALID,
        **PAIRS,
        activation=Activation.RELU6,
        nchw=True,
        gives=nchw_image([[first]], [[6]]),
    )

worked(
    "AVERAGE_POOL_2D",
    "The stored values average 2.5 and 8, and Android's CPU code rounds a half up.",
    input=quant8(image([[2, 3, 7, 9]]), 0.5, 5),
    padding=Padding.VALID,
    **PAIRS,
    gives=quant8(image([[3, 8]]), 0.5, 5),
)
worked(
    "MAX_POOL_2D",
    "The greatest stored values are 3 and 9. The first stands for -1, so RELU raises it to the zero point.",
    input=quant8(image([[2, 3, 7, 9]]), 0.5, 5),
    padding=Padding.VALID,
    **PAIRS,
    activation=Activation.RELU,
    gives=quant8(image([[5, 9]]), 0.5, 5),
)
