"""Tensors put together, taken apart or repeated."""

from cases.worked._example import floats, quant8, worked

worked(
    "CONCATENATION",
    "Along axis 1, each row of the first input is followed by the same row of the second.",
    inputs=[floats([[1, 2], [3, 4]]), floats([[5], [6]])],
    axis=1,
    gives=floats([[1, 2, 5], [3, 4, 6]]),
)
worked(
    "CONCATENATION",
    "The inputs stand for the rows [1, 4] and [1, -1], which are stored anew in steps of 0.125 from 20.",
    inputs=[quant8([[4, 10]], 0.5, 2), quant8([[9, 1]], 0.25, 5)],
    axis=0,
    gives=quant8([[28, 52], [28, 12]], 0.125, 20),
)
worked(
    "PACK",
    "The new axis is axis 1, so each input becomes a column.",
    axis=1,
    inputs=[floats([1, 2, 3]), floats([4, 5, 6])],
    gives=floats([[1, 4], [2, 5], [3, 6]]),
)
worked(
    "PACK",
    "The new axis is axis 0, so each input becomes a row.",
    axis=0,
    inputs=[floats([1, 2, 3]), floats([4, 5, 6])],
    gives=floats([[1, 2, 3], [4, 5, 6]]),
)
worked(
    "SPLIT",
    "Axis 1 is cut in two, so the first output has the first two columns and the second has the rest.",
    input=floats([[1, 2, 3, 4], [5, 6, 7, 8]]),
    axis=1,
    count=2,
    gives=[floats([[1, 2], [5, 6]]), floats([[3, 4], [7, 8]])],
)
worked(
    "SPLIT",
    "Axis 0 is cut in three, so each output has one row.",
    input=floats([[1, 2], [3, 4], [5, 6]]),
    axis=0,
    count=3,
    gives=[floats([[1, 2]]), floats([[3, 4]]), floats([[5, 6]])],
)
worked(
    "TILE",
    "The whole input appears twice down and three times across.",
    input=floats([[1, 2], [3, 4]]),
    multiples=[2, 3],
    gives=floats([[1, 2, 1, 2, 1, 2], [3, 4, 3, 4, 3, 4], [1, 2, 1, 2, 1, 2], [3, 4, 3, 4, 3, 4]]),
)
worked(
    "FILL",
    "The output has 2 rows and 3 columns, and the value is in every cell.",
    shape=[2, 3],
    value=1.5,
    gives=floats([[1.5, 1.5, 1.5], [1.5, 1.5, 1.5]]),
)
