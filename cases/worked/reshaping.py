"""The same elements in another arrangement."""

from cases.worked._example import floats, image, nchw_image, quant8, stored, worked
from reference.hal import OperandType

MATRIX = floats([[1, 2, 3], [4, 5, 6]])

worked(
    "RESHAPE",
    "The elements keep their order. Six of them in rows of 2 make the -1 a 3.",
    input=MATRIX,
    shape=[-1, 2],
    gives=floats([[1, 2], [3, 4], [5, 6]]),
)
worked(
    "SQUEEZE",
    "Of the shape [1, 3, 1], only the listed axis 2 goes.",
    input=floats([[[1], [2], [3]]]),
    axes=[2],
    gives=floats([[1, 2, 3]]),
)
worked(
    "SQUEEZE",
    "With no axes given, every axis of length 1 goes.",
    input=floats([[[1], [2], [3]]]),
    gives=floats([1, 2, 3]),
)
worked(
    "EXPAND_DIMS",
    "A new axis 1 turns the shape [2, 3] into [2, 1, 3].",
    input=MATRIX,
    axis=1,
    gives=floats([[[1, 2, 3]], [[4, 5, 6]]]),
)
worked(
    "EXPAND_DIMS", "Axis -1 is the last axis of the output.", input=floats([1, 2]), axis=-1, gives=floats([[1], [2]])
)
worked(
    "TRANSPOSE",
    "The output's axes are the input's axes 2, 0 and 1, so the shape [1, 2, 3] becomes [3, 1, 2].",
    input=floats([[[1, 2, 3], [4, 5, 6]]]),
    permutation=[2, 0, 1],
    gives=floats([[[1, 4]], [[2, 5]], [[3, 6]]]),
)
worked(
    "TRANSPOSE",
    "With no permutation the axes are reversed, so rows become columns.",
    input=MATRIX,
    gives=floats([[1, 4], [2, 5], [3, 6]]),
)
worked(
    "REVERSE", "Along axis 1, each row is read backward.", input=MATRIX, axes=[1], gives=floats([[3, 2, 1], [6, 5, 4]])
)
worked("REVERSE", "Along axis 0, the rows change places.", input=MATRIX, axes=[0], gives=floats([[4, 5, 6], [1, 2, 3]]))
worked(
    "CHANNEL_SHUFFLE",
    "The groups are [1, 2, 3] and [4, 5, 6]. The output takes the first of each, then the second, then the third.",
    input=floats([[1, 2, 3, 4, 5, 6]]),
    groups=2,
    axis=-1,
    gives=floats([[1, 4, 2, 5, 3, 6]]),
)
worked(
    "CHANNEL_SHUFFLE",
    "Along axis 0 the groups are [1, 2], [3, 4] and [5, 6].",
    input=floats([[1], [2], [3], [4], [5], [6]]),
    groups=3,
    axis=0,
    gives=floats([[1], [3], [5], [2], [4], [6]]),
)

DEEP, FLAT = floats([[[[1, 2, 3, 4], [5, 6, 7, 8]]]]), image([[1, 2, 5, 6], [3, 4, 7, 8]])
worked(
    "DEPTH_TO_SPACE",
    "The four channels of each pixel fill a block of 2 by 2, row by row.",
    input=DEEP,
    block=2,
    gives=FLAT,
)
worked(
    "SPACE_TO_DEPTH",
    "Each block of 2 by 2 is read row by row into the four channels of one pixel.",
    input=FLAT,
    block=2,
    gives=DEEP,
)
DEEP_NCHW = nchw_image([[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]])
FLAT_NCHW = nchw_image([[1, 3], [5, 7]], [[2, 4], [6, 8]])
worked(
    "DEPTH_TO_SPACE",
    "As in Android's CPU code, each cell of the block takes a run of neighbouring channels: 1 and 2, then 3 and 4.",
    input=DEEP_NCHW,
    block=2,
    nchw=True,
    gives=FLAT_NCHW,
)
worked(
    "SPACE_TO_DEPTH",
    "As in Android's CPU code, the channels of each cell of the block stay together: 1 and 2, then 3 and 4.",
    input=FLAT_NCHW,
    block=2,
    nchw=True,
    gives=DEEP_NCHW,
)

worked(
    "BATCH_TO_SPACE_ND",
    "The block is 1 high and 2 wide, so the columns of the two batches take turns.",
    input=floats([[[[1], [2]]], [[[3], [4]]]]),
    block=[1, 2],
    gives=image([[1, 3, 2, 4]]),
)
worked(
    "SPACE_TO_BATCH_ND",
    "A zero on the left makes the row [0, 1, 2, 3]. The block is 1 high and 2 wide, so the even columns go to the "
    "first batch and the odd ones to the second.",
    input=image([[1, 2, 3]]),
    block=[1, 2],
    paddings=[[0, 0], [1, 0]],
    gives=floats([[[[0], [2]]], [[[1], [3]]]]),
)
TWELVE_BATCHES = floats([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]).reshape(12, 1, 1, 1)
TWO_BATCHES = floats([[[[1, 3, 5], [7, 9, 11]]], [[[2, 4, 6], [8, 10, 12]]]])
worked(
    "BATCH_TO_SPACE_ND",
    "The 12 batches are read as [2, 3, 2]: the row in the block, the column in the block, and the output's batch.",
    input=TWELVE_BATCHES,
    block=[2, 3],
    nchw=True,
    gives=TWO_BATCHES,
)
worked(
    "SPACE_TO_BATCH_ND",
    "The 12 batches are written as [2, 3, 2]: the row in the block, the column in the block, and the input's batch.",
    input=TWO_BATCHES,
    block=[2, 3],
    paddings=[[0, 0], [0, 0]],
    nchw=True,
    gives=TWELVE_BATCHES,
)
worked(
    "SPACE_TO_BATCH_ND",
    "The row added below stands for 0, so it holds the zero point. It becomes the second batch.",
    input=quant8(image([[1, 2]]), 0.5, 7),
    block=[2, 1],
    paddings=[[0, 1], [0, 0]],
    gives=quant8([[[[1], [2]]], [[[7], [7]]]], 0.5, 7),
)

worked(
    "RANK",
    "The shape [1, 4, 2] has three axes.",
    input=floats([[[1, 2], [3, 4], [5, 6], [7, 8]]]),
    gives=stored(OperandType.INT32, 3),
)
