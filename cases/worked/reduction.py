"""Summaries along axes."""

from cases.worked._example import bools, floats, ints, quant8, worked

NUMBERS = floats([[1, 8, 3], [-4, -2, -9]])
TRUTHS = bools([[True, True], [True, False], [False, False]])

for operator, summary, of_rows, of_columns in [
    ("MEAN", "mean", [4, -5], [-1.5, 3, -3]),
    ("REDUCE_SUM", "sum", [12, -15], [-3, 6, -6]),
    ("REDUCE_PROD", "product", [24, -72], [-4, -16, -27]),
    ("REDUCE_MAX", "greatest element", [8, -2], [1, 8, 3]),
    ("REDUCE_MIN", "least element", [1, -9], [-4, -2, -9]),
]:
    worked(
        operator,
        f"Axis 1 goes, and each row leaves its {summary}. For 1, 8 and 3 that is {of_rows[0]}.",
        input=NUMBERS,
        axes=[1],
        keep_dims=0,
        gives=floats(of_rows),
    )
    worked(
        operator,
        f"Axis -2 is axis 0, so each column leaves its {summary}. With keep_dims the axis stays, with length 1.",
        input=NUMBERS,
        axes=[-2],
        keep_dims=1,
        gives=floats([of_columns]),
    )
worked(
    "REDUCE_SUM",
    "Both axes go, and the sum of everything is 12 - 15. It has the shape [1], since a tensor is never a scalar.",
    input=NUMBERS,
    axes=[0, 1],
    gives=floats([-3]),
)
worked(
    "MEAN",
    "The stored values average 14 / 3 and 13 / 3, and the nearest steps are 5 and 4.",
    input=quant8([[1, 4, 9], [1, 3, 9]], 0.5, 3),
    axes=[1],
    keep_dims=0,
    gives=quant8([5, 4], 0.5, 3),
)

worked(
    "REDUCE_ALL",
    "Axis 1 goes. Only the first row is true throughout.",
    input=TRUTHS,
    axes=[1],
    gives=bools([True, False, False]),
)
worked(
    "REDUCE_ALL",
    "Only the first column is true throughout. With keep_dims axis 0 stays, with length 1.",
    input=TRUTHS[:2],
    axes=[0],
    keep_dims=True,
    gives=bools([[True, False]]),
)
worked(
    "REDUCE_ANY",
    "Axis 1 goes. Only the last row has nothing true in it.",
    input=TRUTHS,
    axes=[1],
    gives=bools([True, True, False]),
)
worked(
    "REDUCE_ANY",
    "Only the first column has something true in it. With keep_dims axis 0 stays, with length 1.",
    input=TRUTHS[1:],
    axes=[0],
    keep_dims=True,
    gives=bools([[True, False]]),
)

TIED = floats([[5, 1], [5, 7], [2, 1]])
worked(
    "ARGMAX",
    "The rows' greatest elements are 8 and 6, at indices 1 and 0.",
    input=floats([[1, 8, 3], [6, 2, -9]]),
    axis=1,
    gives=ints([1, 0]),
)
worked(
    "ARGMAX",
    "The first column has its greatest element twice, and Android's CPU code takes the first.",
    input=TIED,
    axis=0,
    gives=ints([0, 1]),
)
worked(
    "ARGMIN",
    "The rows' least elements are 1 and -9, at indices 0 and 2.",
    input=floats([[1, 8, 3], [6, 2, -9]]),
    axis=1,
    gives=ints([0, 2]),
)
worked(
    "ARGMIN",
    "The second column has its least element twice, and Android's CPU code takes the first.",
    input=TIED,
    axis=0,
    gives=ints([2, 0]),
)
worked(
    "TOPK_V2",
    "The three greatest elements come out in descending order, with their indices. Of the two 5s, the one with the "
    "larger index is first.",
    input=floats([[5, -9, 8, 5, 1]]),
    k=3,
    gives=[floats([[8, 5, 5]]), ints([[2, 3, 0]])],
)
