"""Scaling each element by a statistic of its neighbours."""

from cases.worked._example import LN2, LN3, floats, image, quant8, worked

COLUMNS = floats([[0, LN2], [LN3, LN2]])

worked(
    "SOFTMAX",
    "The inputs are 0 and ln 2, so exp(beta * x) is 1 and 4. Each is divided by their sum, 5.",
    input=floats([[0, LN2]]),
    beta=2.0,
    gives=floats([[0.2, 0.8]]),
)
worked(
    "SOFTMAX",
    "Along axis 0 each column is on its own. The exponentials are 1 and 3 in the first, and 2 and 2 in the second.",
    input=COLUMNS,
    beta=1.0,
    axis=0,
    gives=floats([[0.25, 0.5], [0.75, 0.5]]),
)
worked(
    "SOFTMAX",
    "The input stands for 0 and ln 3 / 2. The results, 1/4 and 3/4, are stored in steps of 1/256.",
    input=quant8([[5, 9]], LN3 / 8, 5),
    beta=2.0,
    gives=quant8([[64, 192]], 1 / 256),
)
worked(
    "LOG_SOFTMAX",
    "The inputs are 0 and ln 2, so exp(beta * x) is 1 and 4. The results are ln(1/5) and ln(4/5).",
    input=floats([[0, LN2]]),
    beta=2.0,
    axis=-1,
    gives=floats([[-1.6094379, -0.2231436]]),
)
worked(
    "LOG_SOFTMAX",
    "Along axis 0 each column is on its own. The first gives ln(1/4) and ln(3/4), and the second ln(1/2) twice.",
    input=COLUMNS,
    beta=1.0,
    axis=0,
    gives=floats([[-1.3862944, -0.6931472], [-0.2876821, -0.6931472]]),
)

worked(
    "L2_NORMALIZATION",
    "Each pixel is divided by its length, which is 5 for (3, 4) and 10 for (-8, 6).",
    input=floats([[[[3, 4], [-8, 6]]]]),
    gives=floats([[[[0.6, 0.8], [-0.8, 0.6]]]]),
)
worked(
    "L2_NORMALIZATION",
    "Along axis 0 each column is divided by its length, which is 5 for (3, 4) and 25 for (7, -24).",
    input=floats([[3, 7], [4, -24]]),
    axis=0,
    gives=floats([[0.6, 0.28], [0.8, -0.96]]),
)
worked(
    "L2_NORMALIZATION",
    "The input stands for 1.5 and -2. The results, 0.6 and -0.8, are 76.8 and -102.4 steps from 128.",
    input=quant8([[13, 6]], 0.5, 10),
    gives=quant8([[205, 26]], 1 / 128, 128),
)

worked(
    "LOCAL_RESPONSE_NORMALIZATION",
    "The squares within one channel of each element add up to 5, 14 and 13. So bias + alpha * sum is 5.5, 10 and 9.5, "
    "and each element is divided by the square of that.",
    input=floats([[[[1, 2, 3]]]]),
    radius=1,
    bias=3.0,
    alpha=0.5,
    beta=2.0,
    gives=floats([[[[0.03305785, 0.02, 0.033241]]]]),
)
worked(
    "LOCAL_RESPONSE_NORMALIZATION",
    "Along axis 0 the window takes in the whole column, whose squares add up to 25. The divisor is the square root of "
    "14 + 2 * 25.",
    input=floats([[3], [0], [-4]]),
    radius=2,
    bias=14.0,
    alpha=2.0,
    beta=0.5,
    axis=0,
    gives=floats([[0.375], [0], [-0.5]]),
)

SPREAD, CHEQUERED = [[-1, 3], [5, 9]], [[0, 2], [2, 0]]
worked(
    "INSTANCE_NORMALIZATION",
    "The mean is 4 and the variance 13, so the divisor is the square root of 13 + 3. The first element is (-1 - 4) * "
    "2 / 4 + 10.",
    input=image(SPREAD),
    gamma=2.0,
    beta=10.0,
    epsilon=3.0,
    gives=image([[7.5, 9.5], [10.5, 12.5]]),
)
worked(
    "INSTANCE_NORMALIZATION",
    "Each channel of each batch is on its own. Two have mean 4 and variance 13, and two have mean 1 and variance 1.",
    input=floats([[SPREAD, CHEQUERED], [CHEQUERED, SPREAD]]),
    gamma=2.0,
    beta=10.0,
    epsilon=3.0,
    nchw=True,
    gives=floats([[[[7.5, 9.5], [10.5, 12.5]], [[9, 11], [11, 9]]], [[[9, 11], [11, 9]], [[7.5, 9.5], [10.5, 12.5]]]]),
)
