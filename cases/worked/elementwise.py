"""Functions of one tensor, element by element."""

import numpy as np

from cases.worked._example import LN2, LN3, bools, floats, quant8, worked

SPREAD = floats([-3, -0.5, 0.5, 3, 8])

worked("RELU", "Negative elements become 0.", input=SPREAD, gives=floats([0, 0, 0.5, 3, 8]))
worked("RELU1", "Elements are kept between -1 and 1.", input=SPREAD, gives=floats([-1, -0.5, 0.5, 1, 1]))
worked("RELU6", "Elements are kept between 0 and 6.", input=SPREAD, gives=floats([0, 0, 0.5, 3, 6]))
for operator, bounds, steps in [
    ("RELU", "0 is stored as 10", [10, 11, 26]),
    ("RELU1", "-1 and 1 are stored as 8 and 12", [8, 11, 12]),
    ("RELU6", "0 and 6 are stored as 10 and 22", [10, 11, 22]),
]:
    worked(
        operator,
        f"The input stands for -3, 0.5 and 8, and {bounds}.",
        input=quant8([4, 11, 26], 0.5, 10),
        gives=quant8(steps, 0.5, 10),
    )

worked(
    "LOGISTIC",
    "The inputs are -ln 3, 0 and 2 ln 2. So exp(-x) is 3, 1 and 1/4, and 1 / (1 + exp(-x)) is 1/4, 1/2 and 4/5.",
    input=floats([-LN3, 0, 2 * LN2]),
    gives=floats([0.25, 0.5, 0.8]),
)
worked(
    "LOGISTIC",
    "The input stands for -ln 3, 0 and ln 3. The results, 1/4, 1/2 and 3/4, are stored in steps of 1/256.",
    input=quant8([84, 100, 116], LN3 / 16, 100),
    gives=quant8([64, 128, 192], 1 / 256),
)
worked(
    "TANH",
    "The inputs are -ln 3, 0 and ln 2. The last gives (2 - 1/2) / (2 + 1/2), and the first (1/3 - 3) / (1/3 + 3).",
    input=floats([-LN3, 0, LN2]),
    gives=floats([-0.8, 0, 0.6]),
)
worked(
    "TANH",
    "The input stands for -ln 2, 0 and ln 2. The results, -0.6, 0 and 0.6, are -76.8, 0 and 76.8 steps from 128.",
    input=quant8([84, 100, 116], LN2 / 16, 100),
    gives=quant8([51, 128, 205], 1 / 128, 128),
)
worked(
    "FLOOR",
    "Each element is rounded down, which for a negative one is away from zero.",
    input=floats([-1.25, 0.75, 2, 3.5]),
    gives=floats([-2, 0, 2, 3]),
)
worked("ABS", "Each element loses its sign.", input=floats([-2.5, 0, 3]), gives=floats([2.5, 0, 3]))
worked("NEG", "Each element changes its sign.", input=floats([-2.5, 0, 3]), gives=floats([2.5, 0, -3]))
worked(
    "EXP",
    "The inputs are -ln 2, 0 and ln 3, and exp undoes the logarithm.",
    input=floats([-LN2, 0, LN3]),
    gives=floats([0.5, 1, 3]),
)
worked(
    "LOG",
    "The logarithm is the natural one: ln 2 is 0.6931472 and ln 10 is 2.3025851.",
    input=floats([0.5, 1, 10]),
    gives=floats([-0.6931472, 0, 2.3025851]),
)
worked(
    "SIN",
    "The inputs are in radians: -pi/2, 0, pi/6 and 5 pi/6.",
    input=floats([-np.pi / 2, 0, np.pi / 6, 5 * np.pi / 6]),
    gives=floats([-1, 0, 0.5, 0.5]),
)
worked("SQRT", "The inputs are the squares of 0, 0.5 and 3.", input=floats([0, 0.25, 9]), gives=floats([0, 0.5, 3]))
worked(
    "RSQRT",
    "The square roots are 0.5, 1 and 4, and the output is 1 divided by each.",
    input=floats([0.25, 1, 16]),
    gives=floats([2, 1, 0.25]),
)
worked(
    "RSQRT",
    "The input stands for 0.25, 1 and 16. The results, 2, 1 and 0.25, are stored in steps of 0.125 from 5.",
    input=quant8([4, 7, 67], 0.25, 3),
    gives=quant8([21, 13, 7], 0.125, 5),
)
worked(
    "LOGICAL_NOT", "True and false change places.", input=bools([True, False, False]), gives=bools([False, True, True])
)
worked(
    "ELU",
    "A negative x gives alpha * (exp(x) - 1), so -ln 2 gives 3 * (1/2 - 1). The others stay as they are.",
    input=floats([-LN2, 0, 2]),
    alpha=3.0,
    gives=floats([-1.5, 0, 2]),
)
worked(
    "HARD_SWISH",
    "Keeping x + 3 between 0 and 6 gives 0, 1.5, 4.5 and 6. Each x is multiplied by that and divided by 6.",
    input=floats([-4, -1.5, 1.5, 5]),
    gives=floats([0, -0.375, 1.125, 5]),
)
worked(
    "HARD_SWISH",
    "The input stands for -4, -1.5, 1.5 and 5. The results, 0, -0.375, 1.125 and 5, are stored in steps of 0.125 from "
    "20.",
    input=quant8([2, 7, 13, 20], 0.5, 10),
    gives=quant8([20, 17, 29, 60], 0.125, 20),
)
