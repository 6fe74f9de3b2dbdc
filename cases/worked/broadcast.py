"""Functions of several tensors, element by element."""

from typing import Any

from cases.worked._example import bools, floats, ints, quant8, signed8, worked
from reference.hal import Activation

worked(
    "ADD",
    "The row b is added to each row of a, so the first element is 1 + 10.",
    a=floats([[1, 2, 3], [4, 5, 6]]),
    b=floats([10, 20, 30]),
    gives=floats([[11, 22, 33], [14, 25, 36]]),
)
for activation, bounds, sums in [
    (Activation.RELU, "at 0 or more", [0, 0.5, 9]),
    (Activation.RELU1, "between -1 and 1", [-1, 0.5, 1]),
    (Activation.RELU6, "between 0 and 6", [0, 0.5, 6]),
]:
    worked(
        "ADD",
        f"The sums are -3, 0.5 and 9, and {activation.name} keeps them {bounds}.",
        a=floats([-5, -1.5, 7]),
        b=floats([2]),
        activation=activation,
        gives=floats(sums),
    )
worked(
    "SUB",
    "The column b is taken from each column of a, so the first element is 10 - 1.",
    a=floats([[10, 20, 30], [40, 50, 60]]),
    b=floats([[1], [2]]),
    gives=floats([[9, 19, 29], [38, 48, 58]]),
)
worked(
    "MUL",
    "Broadcasting pairs each element of the column a with each element of the row b, so the first is 2 * 5.",
    a=floats([[2], [-3]]),
    b=floats([5, 7, 0.5]),
    gives=floats([[10, 14, 1], [-15, -21, -1.5]]),
)
worked(
    "DIV",
    "Each element of a is divided by the one of b: 6 / 3, -1 / 4 and 7 / 2.",
    a=floats([6, -1, 7]),
    b=floats([3, 4, 2]),
    gives=floats([2, -0.25, 3.5]),
)
worked(
    "DIV",
    "Integer division rounds down, so 3.5 becomes 3 and -3.5 becomes -4.",
    a=ints([7, -7, 7, -7]),
    b=ints([2, 2, -2, -2]),
    gives=ints([3, -4, -4, 3]),
)
for operator, before, after in [
    ("SUB", "-6, 1 and 14", [0, 1, 6]),
    ("MUL", "-8, 6 and 32", [0, 6, 6]),
    ("DIV", "-2, 1.5 and 8", [0, 1.5, 6]),
]:
    worked(
        operator,
        f"The results are {before}, and RELU6 keeps them between 0 and 6.",
        a=floats([-4, 3, 16]),
        b=floats([2]),
        activation=Activation.RELU6,
        gives=floats(after),
    )

worked(
    "MAXIMUM",
    "Each element of a is compared with 2, and the greater is kept.",
    a=floats([-5, 2, 3]),
    b=floats([2]),
    gives=floats([2, 2, 3]),
)
worked(
    "MINIMUM",
    "Each element of a is compared with 2, and the lesser is kept.",
    a=floats([-5, 2, 3]),
    b=floats([2]),
    gives=floats([-5, 2, 2]),
)
worked(
    "POW",
    "The base is a and the exponent is b: 2 cubed, the square root of 9, 1 / 4, and -2 cubed.",
    a=floats([2, 9, 4, -2]),
    b=floats([3, 0.5, -1, 3]),
    gives=floats([8, 3, 0.25, -8]),
)
worked(
    "PRELU",
    "A negative element is multiplied by its column's alpha, as in -4 * 0.5. The others stay as they are.",
    input=floats([[-4, 0.5], [2, -0.5]]),
    alpha=floats([0.5, 3]),
    gives=floats([[-2, 0.5], [2, -1.5]]),
)

for operator, real, steps in [
    ("ADD", "2 and 3", [28, 32]),
    ("SUB", "0 and 5", [20, 40]),
    ("MUL", "1 and -4", [24, 4]),
    ("MAXIMUM", "1 and 4", [24, 36]),
    ("MINIMUM", "1 and -1", [24, 16]),
]:
    worked(
        operator,
        f"The inputs stand for [1, 4] and [1, -1]. The results, {real}, are stored in steps of 0.25 from 20.",
        a=quant8([4, 10], 0.5, 2),
        b=quant8([9, 1], 0.25, 5),
        gives=quant8(steps, 0.25, 20),
    )
worked(
    "ADD",
    "The sums stand for -2, 2 and 9. RELU6 makes them 0, 2 and 6, which are stored in steps of 0.25 from -20.",
    a=signed8([-8, 0, 14], 0.5, -2),
    b=signed8([9], 0.25, 5),
    activation=Activation.RELU6,
    gives=signed8([-20, -12, 4], 0.25, -20),
)
worked(
    "PRELU",
    "The input stands for [-4, 3] and alpha for 0.5. The results, -2 and 3, are stored in steps of 0.25 from 20.",
    input=quant8([2, 16], 0.5, 10),
    alpha=quant8([7], 0.125, 3),
    gives=quant8([12, 32], 0.25, 20),
)

PAIRS: dict[str, Any] = dict(a=bools([False, False, True, True]), b=bools([False, True, False, True]))
worked("LOGICAL_AND", "Only the last pair has both elements true.", **PAIRS, gives=bools([False, False, False, True]))
worked("LOGICAL_OR", "Every pair but the first has a true element.", **PAIRS, gives=bools([False, True, True, True]))

for operator, relation, answers in [
    ("EQUAL", "equal to", [False, True, False]),
    ("NOT_EQUAL", "different from", [True, False, True]),
    ("LESS", "less than", [True, False, False]),
    ("LESS_EQUAL", "less than or equal to", [True, True, False]),
    ("GREATER", "greater than", [False, False, True]),
    ("GREATER_EQUAL", "greater than or equal to", [False, True, True]),
]:
    worked(
        operator,
        f"The output says of each of 1, 2 and 3 whether it is {relation} 2.",
        a=floats([1, 2, 3]),
        b=floats([2]),
        gives=bools(answers),
    )
    worked(
        operator,
        "What is compared is what the stored values stand for, which is 1, 2 and 3 against 2.",
        a=quant8([4, 6, 8], 0.5, 2),
        b=quant8([13], 0.25, 5),
        gives=bools(answers),
    )

worked(
    "SELECT",
    "An element comes from a where the condition is true, and from b where it is false.",
    condition=bools([True, False, False]),
    a=floats([1, 2, 3]),
    b=floats([10, 20, 30]),
    gives=floats([1, 20, 30]),
)
worked(
    "SELECT",
    "The chosen elements stand for 1 and -1, which are stored in steps of 0.125 from 20.",
    condition=bools([True, False]),
    a=quant8([4, 10], 0.5, 2),
    b=quant8([17, 1], 0.25, 5),
    gives=quant8([28, 12], 0.125, 20),
)
