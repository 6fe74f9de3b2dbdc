"""Matrix products."""

from cases.worked._example import floats, quant8, signed8, stored, worked
from reference.hal import Activation, OperandType

UNITS = floats([[100, 10, 1], [1, 10, 100]])

worked(
    "FULLY_CONNECTED",
    "Each row of the filter is one unit. The first gives 100 * 1 + 10 * 2 + 3 and the second 321, before their biases.",
    input=floats([[1, 2, 3]]),
    filter=UNITS,
    bias=floats([0.5, -1]),
    gives=floats([[123.5, 320]]),
)
worked(
    "FULLY_CONNECTED",
    "The input is read as the two rows [1, 2, 3] and [4, 5, 6]. RELU turns 123 - 200 into 0.",
    input=floats([[[1, 2], [3, 4], [5, 6]]]),
    filter=UNITS,
    bias=floats([-200, 0]),
    activation=Activation.RELU,
    gives=floats([[0, 321], [256, 654]]),
)
worked(
    "FULLY_CONNECTED",
    "The stored values stand for 1 * 2 + 2 * -0.5 + 0.5. That is 1.5, or 6 steps of 0.25 from 10.",
    input=quant8([[3, 5]], 0.5, 1),
    filter=quant8([[10, 0]], 0.25, 2),
    bias=stored(OperandType.TENSOR_INT32, [4], 0.125),
    gives=quant8([[16]], 0.25, 10),
)

worked(
    "BATCH_MATMUL",
    "Each row of a meets each column of b, so the first element is 1 * 100 + 2 * 10 + 3 * 1.",
    a=floats([[1, 2, 3], [4, 5, 6]]),
    b=floats([[100, 1], [10, 10], [1, 100]]),
    gives=floats([[123, 321], [456, 654]]),
)
worked(
    "BATCH_MATMUL",
    "With adjoint_a the columns of a take the place of its rows, so the first element is 1 * 10 + 3 * 1.",
    a=floats([[1, 2], [3, 4]]),
    b=floats([[10, 100], [1, 1]]),
    adjoint_a=True,
    gives=floats([[13, 103], [24, 204]]),
)
worked(
    "BATCH_MATMUL",
    "Each of the two batches has its own b. With adjoint_b its rows take the place of its columns.",
    a=floats([[[1, 2]], [[3, 4]]]),
    b=floats([[[10, 1], [100, 1]], [[1, 10], [1, 100]]]),
    adjoint_b=True,
    gives=floats([[[12, 102]], [[43, 403]]]),
)
worked(
    "BATCH_MATMUL",
    "The stored values stand for 1 * 2 + 2 * -0.5. That is 1, or 4 steps of 0.25 from -10.",
    a=signed8([[3, 5]], 0.5, 1),
    b=signed8([[6], [-4]], 0.25, -2),
    gives=signed8([[-6]], 0.25, -10),
)
