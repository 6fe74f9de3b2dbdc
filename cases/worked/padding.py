"""Borders added to a tensor."""

from cases.worked._example import floats, quant8, worked

worked(
    "PAD",
    "One row of zeros goes before axis 0, and two columns go after axis 1.",
    input=floats([[1, 2], [3, 4]]),
    paddings=[[1, 0], [0, 2]],
    gives=floats([[0, 0, 0, 0], [1, 2, 0, 0], [3, 4, 0, 0]]),
)
worked(
    "PAD",
    "The new cells stand for 0, so they hold the zero point.",
    input=quant8([1, 2], 0.5, 7),
    paddings=[[2, 1]],
    gives=quant8([7, 7, 1, 2, 7], 0.5, 7),
)
worked(
    "PAD_V2",
    "One row of the value goes before axis 0, and two columns go after axis 1.",
    input=floats([[1, 2], [3, 4]]),
    paddings=[[1, 0], [0, 2]],
    value=9.0,
    gives=floats([[9, 9, 9, 9], [1, 2, 9, 9], [3, 4, 9, 9]]),
)
worked(
    "PAD_V2",
    "The value is already quantized like the input, so it is stored as it is.",
    input=quant8([1, 2], 0.5, 7),
    paddings=[[2, 1]],
    value=9,
    gives=quant8([9, 9, 1, 2, 9], 0.5, 7),
)
worked(
    "MIRROR_PAD",
    "REFLECT mirrors the input without repeating its edge: 3 and 2 go before it, and 3 goes after it.",
    input=floats([1, 2, 3, 4]),
    paddings=[[2, 1]],
    symmetric=0,
    gives=floats([3, 2, 1, 2, 3, 4, 3]),
)
worked(
    "MIRROR_PAD",
    "SYMMETRIC repeats the edge: the first row goes above, and the last two columns go on the right in reverse.",
    input=floats([[1, 2, 3], [4, 5, 6]]),
    paddings=[[1, 0], [0, 2]],
    symmetric=1,
    gives=floats([[1, 2, 3, 3, 2], [1, 2, 3, 3, 2], [4, 5, 6, 6, 5]]),
)
