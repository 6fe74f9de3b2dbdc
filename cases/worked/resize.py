"""Resizing an image. The HAL does not say where an output cell reads the input, so these follow Android's CPU code."""

from cases.worked._example import image, nchw_image, quant8, worked

SLOPE, BLENDED = [[0, 4, 12], [20, 40, 60]], [[0, 8], [10, 29], [20, 50], [20, 50]]

worked(
    "RESIZE_BILINEAR",
    "As in Android's CPU code, cell i reads the input at i * old size / new size. That is columns 0 and 1.5, and rows "
    "0, 0.5, 1 and 1.5, where the last row stands in for what lies beyond it. Column 1.5 of row 0 is halfway from 4 "
    "to 12.",
    input=image(SLOPE),
    width=2,
    height=4,
    gives=image(BLENDED),
)
worked(
    "RESIZE_BILINEAR",
    "The corners keep their values and the other cells are spread evenly between them, half a cell apart.",
    input=image(SLOPE),
    width=5,
    height=3,
    align_corners=True,
    gives=image([[0, 2, 4, 8, 12], [10, 16, 22, 29, 36], [20, 30, 40, 50, 60]]),
)
worked(
    "RESIZE_BILINEAR",
    "Cell i reads the input at (i + 0.5) * old size / new size - 0.5. That is columns 0.25 and 1.75, and rows -0.25, "
    "0.25, 0.75 and 1.25, of which the outer two read the edge.",
    input=image(SLOPE),
    width=2,
    height=4,
    half_pixel_centers=True,
    gives=image([[1, 10], [7, 21.25], [19, 43.75], [25, 55]]),
)
worked(
    "RESIZE_BILINEAR",
    "The new width is 3 * 0.9 rounded down, and the new height is 2 * 2. Android's CPU code then uses the sizes, not "
    "the scales, so it reads columns 0 and 1.5.",
    input=nchw_image(SLOPE),
    scale_w=0.9,
    scale_h=2.0,
    nchw=True,
    gives=nchw_image(BLENDED),
)
worked(
    "RESIZE_BILINEAR",
    "The output is quantized like the input, so the stored values are blended as real ones would be.",
    input=quant8(image(SLOPE), 0.5, 7),
    width=2,
    height=4,
    gives=quant8(image(BLENDED), 0.5, 7),
)

CELLS, PICKED = [[1, 2, 3], [4, 5, 6]], [[1, 2], [1, 2], [4, 5], [4, 5]]

worked(
    "RESIZE_NEAREST_NEIGHBOR",
    "As in Android's CPU code, cell i copies the input at i * old size / new size, rounded down. That is columns 0 "
    "and 1, and rows 0, 0, 1 and 1.",
    input=image(CELLS),
    width=2,
    height=4,
    gives=image(PICKED),
)
worked(
    "RESIZE_NEAREST_NEIGHBOR",
    "With the corners aligned the cells lie at columns 0 and 2, and rows 0, 0.5 and 1. Android's CPU code rounds the "
    "half up.",
    input=image(CELLS),
    width=2,
    height=3,
    align_corners=True,
    gives=image([[1, 3], [4, 6], [4, 6]]),
)
worked(
    "RESIZE_NEAREST_NEIGHBOR",
    "Cell i copies the input at (i + 0.5) * old size / new size, rounded down. That is columns 0 and 2 of row 1.",
    input=image(CELLS),
    width=2,
    height=1,
    half_pixel_centers=True,
    gives=image([[4, 6]]),
)
worked(
    "RESIZE_NEAREST_NEIGHBOR",
    "The new width is 3 * 0.9 rounded down, and the new height is 2 * 2.",
    input=nchw_image(CELLS),
    scale_w=0.9,
    scale_h=2.0,
    nchw=True,
    gives=nchw_image(PICKED),
)
