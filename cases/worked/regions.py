"""Features read from regions of an image."""

from typing import Any

import numpy as np

from cases.worked._example import eighths, floats, image, ints, nchw_image, quant8, worked

# Each cell is 10 * row + column, so an interpolated value tells where it was sampled.
POSITIONS = [[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]
# Each cell is 100 * row^2 + column^2. On such a curve the number of samples matters.
CURVED = image([[0, 1, 4, 9, 16], [100, 101, 104, 109, 116], [400, 401, 404, 409, 416]])
TWO_BINS: dict[str, Any] = dict(batch_index=ints([0]), height=1, width=2, stride_h=4.0, stride_w=2.0)
ONE_BIN: dict[str, Any] = dict(height=1, width=1, stride_h=1.0, stride_w=1.0)

worked(
    "ROI_ALIGN",
    "Divided by the strides, the box spans x from 1 to 3 and y from 1 to 2. As in Android's CPU code, a cell's value "
    "lies at whole coordinates and each bin is sampled at its centre, so at x = 1.5 and 2.5, and y = 1.5. The first "
    "sample is the mean of 11, 12, 21 and 22.",
    input=image(POSITIONS),
    boxes=floats([[2, 4, 6, 8]]),
    **TWO_BINS,
    samples_h=1,
    samples_w=1,
    gives=image([[16.5, 17.5]]),
)
worked(
    "ROI_ALIGN",
    "Android's CPU code samples the centres of equal parts of a bin. Here those are x = 1 and 3 at y = 1, which hold "
    "101 and 109.",
    input=CURVED,
    boxes=floats([[0, 0, 4, 2]]),
    batch_index=ints([0]),
    **ONE_BIN,
    samples_h=1,
    samples_w=2,
    gives=image([[105]]),
)
worked(
    "ROI_ALIGN",
    "A count of 0 means the bin's size rounded up, which is 2 samples down and 4 across. Placed as in Android's CPU "
    "code, y = 0.375 and 1.125 contribute 87.5 on average, and x = 0.5 to 3.5 contribute 5.5.",
    input=CURVED,
    boxes=floats([[0, 0, 4, 1.5]]),
    batch_index=ints([0]),
    **ONE_BIN,
    samples_h=0,
    samples_w=0,
    gives=image([[93]]),
)
worked(
    "ROI_ALIGN",
    "Android's CPU code makes a box at least one cell wide and high, so the first is sampled at (1.5, 1.5). The "
    "second lies in the second image, which is the first one negated. Its sample is past the last cell and reads that "
    "cell.",
    input=np.concatenate([nchw_image(POSITIONS), -nchw_image(POSITIONS)]),
    boxes=floats([[1, 1, 1, 1], [3, 2, 4, 3]]),
    batch_index=ints([0, 1]),
    **ONE_BIN,
    samples_h=1,
    samples_w=1,
    nchw=True,
    gives=floats([[[[16.5]]], [[[-23]]]]),
)
worked(
    "ROI_ALIGN",
    "The box stands for [2, 4, 6, 8]. Sampled as in Android's CPU code, the stored values give 16.5 and 17.5, which "
    "stand for 6.25 and 6.75 and are stored in steps of 0.25 from 10.",
    input=quant8(image(POSITIONS), 0.5, 4),
    boxes=eighths([[16, 32, 48, 64]]),
    **TWO_BINS,
    samples_h=1,
    samples_w=1,
    gives=quant8(image([[35, 37]]), 0.25, 10),
)

PEAKS = [[1, 5, 2, 0], [7, 3, 4, 9], [20, 6, 8, 30]]
worked(
    "ROI_POOLING",
    "Divided by the strides, the box covers columns 1 to 3 and rows 0 to 1, since Android's CPU code includes both "
    "ends. Both bins take the middle column. The greatest of 5, 2, 3 and 4 is 5, and of 2, 0, 4 and 9 it is 9.",
    input=image(PEAKS),
    boxes=floats([[2, 0, 6, 4]]),
    **TWO_BINS,
    gives=image([[5, 9]]),
)
worked(
    "ROI_POOLING",
    "Android's CPU code rounds the first box to columns 1 to 2 and rows 0 to 1. The second covers 1, 5 and 2, and "
    "both its bins take the 5. The third covers -20 and -6 in the second image, which is the first one negated.",
    input=np.concatenate([nchw_image(PEAKS), -nchw_image(PEAKS)]),
    boxes=floats([[0.5, 0.4, 1.6, 1.4], [0, 0, 2, 0], [0, 2, 1, 2]]),
    batch_index=ints([0, 0, 1]),
    height=1,
    width=2,
    stride_h=1.0,
    stride_w=1.0,
    nchw=True,
    gives=floats([[[[5, 4]]], [[[5, 5]]], [[[-20, -6]]]]),
)
worked(
    "ROI_POOLING",
    "The box stands for columns 1 to 2 and rows 0 to 2. As in Android's CPU code, both bins take the middle row.",
    input=quant8(image([[1, 2, 3], [9, 6, 4], [8, 5, 7]]), 0.5, 4),
    boxes=eighths([[8, 0, 16, 16]]),
    batch_index=ints([0]),
    height=2,
    width=1,
    stride_h=1.0,
    stride_w=1.0,
    gives=quant8(image([[6], [7]]), 0.5, 4),
)

worked(
    "HEATMAP_MAX_KEYPOINT",
    "As in Android's CPU code, a quadratic is fitted around the greatest cell. Through 5, 8, 7 it peaks 0.25 to the "
    "right and 0.125 higher, and through 6, 8, 0 it peaks 0.3 up and 0.45 higher. The cell's centre is (1.5, 1.5), so "
    "the keypoint is 1.75 / 3 of the way across the box and 1.2 / 3 of the way down.",
    input=image([[0, 6, 0], [5, 8, 7], [0, 0, 0]]),
    boxes=floats([[10, 20, 22, 50]]),
    gives=[floats([[8.575]]), floats([[[17, 32]]])],
)
worked(
    "HEATMAP_MAX_KEYPOINT",
    "As in Android's CPU code, the first heatmap has slopes (1, -3) and second derivatives [[-4, 2], [2, -10]], so "
    "its peak moves by (1/9, -5/18). The second is mirrored at its edges, so its peak stays in the corner cell. The "
    "third's would move by (64/31, 60/31), which is scaled down to (1.5, 1.40625).",
    input=nchw_image(
        [[4, 6, 0], [5, 8, 7], [0, 0, 4]], [[0, 3, 9], [0, 1, 2], [0, 0, 0]], [[7.5, 6, 0], [5, 8, 7], [0, 6, 7.5]]
    ),
    boxes=floats([[0, 0, 54, 108]]),
    nchw=True,
    gives=[floats([[8.472222, 9, 8.955078]]), floats([[[29, 44], [45, 18], [54, 104.625]]])],
)
