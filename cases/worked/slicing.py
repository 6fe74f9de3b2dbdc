"""A regular part of a tensor."""

from cases.worked._example import floats, worked

GRID = floats([[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]])

worked(
    "SLICE",
    "The slice starts at row 1 and column 2. It takes one row, and -1 takes all the remaining columns.",
    input=GRID,
    begin=[1, 2],
    size=[1, -1],
    gives=floats([[7, 8]]),
)
worked(
    "SLICE",
    "The slice takes three rows from row 0, and two columns from column 1.",
    input=GRID,
    begin=[0, 1],
    size=[3, 2],
    gives=floats([[2, 3], [6, 7], [10, 11]]),
)

worked(
    "STRIDED_SLICE",
    "An end is not included, so the rows are 0 and 1. Every second column from 1 makes columns 1 and 3.",
    input=GRID,
    begin=[0, 1],
    end=[2, 4],
    strides=[1, 2],
    begin_mask=0,
    end_mask=0,
    shrink_mask=0,
    gives=floats([[2, 4], [6, 8]]),
)
worked(
    "STRIDED_SLICE",
    "Bit 0 of begin_mask starts the rows at 0, and bit 1 of end_mask runs the columns to the last.",
    input=GRID,
    begin=[1, 1],
    end=[2, 2],
    strides=[1, 1],
    begin_mask=0b01,
    end_mask=0b10,
    shrink_mask=0,
    gives=floats([[2, 3, 4], [6, 7, 8]]),
)
worked(
    "STRIDED_SLICE",
    "Bit 0 of shrink_mask takes row 1 and drops that axis. As in Android's CPU code, -1 is the last column, from "
    "where the slice runs backward and stops before column 0.",
    input=GRID,
    begin=[1, -1],
    end=[2, 0],
    strides=[1, -1],
    begin_mask=0,
    end_mask=0,
    shrink_mask=0b01,
    gives=floats([8, 7, 6]),
)
worked(
    "STRIDED_SLICE",
    "With a negative stride, the fullest range runs from the last element through the first.",
    input=floats([1, 2, 3, 4, 5]),
    begin=[1],
    end=[2],
    strides=[-2],
    begin_mask=1,
    end_mask=1,
    shrink_mask=0,
    gives=floats([5, 3, 1]),
)
