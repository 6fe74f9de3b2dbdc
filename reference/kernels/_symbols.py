"""Unknown extents, traced as JAX's symbolic dimensions.

A symbol such as `d0` stands for every size from 1 up, and a kernel computes formulas such as `2*d0 + 1` from it. JAX
can tell that two formulas are equal only if they are written alike, and cannot be told to assume anything. So where an
operator takes only some sizes, its kernel ties the symbol to a formula that gives just those, and is traced again:

| The kernel requires | It is traced again with |
|---|---|
| `d0 == 3` | `3` for `d0`. That is how ADD of `[?]` and `[3]` comes to have the shape `[3]` |
| `d0 == d1` | `d1` for `d0` |
| `d0 >= 4` | `d0 + 3` for `d0` |
| `d0` divisible by 4 | `4*d0` for `d0` |
"""

import ast
import re
from operator import add, floordiv, mod, mul, neg, sub
from typing import Any

import jax
import simpleeval

# JAX has no public way to look into a formula, so we read what it prints. This is that text's vocabulary.
OPERATORS = {ast.Add: add, ast.Sub: sub, ast.USub: neg, ast.Mult: mul, ast.Pow: pow}
FUNCTIONS = {"floordiv": floordiv, "mod": mod, "max": jax.core.max_dim, "min": jax.core.min_dim}


class Tied(Exception):
    """Raised by a kernel that must be traced again, with `value` in place of `symbol`."""

    def __init__(self, symbol: Any, value: Any) -> None:
        self.symbol = symbol
        self.value = value


def new_symbols(count: int) -> list[Any]:
    """This many unknowns, of which nothing is assumed."""
    return list(jax.export.symbolic_shape(", ".join(f"d{number}" for number in range(count))))


def symbols_in(extent: Any) -> list[Any]:
    """The unknowns on which an extent depends. A number has none."""
    if isinstance(extent, int):
        return []
    names = sorted(set(re.findall(r"d\d+", str(extent))))
    return list(jax.export.symbolic_shape(", ".join(names), scope=extent.scope))


def substituted(extent: Any, symbol: Any, value: Any) -> Any:
    """The extent with a number, or another formula, in place of one unknown."""
    if isinstance(extent, int):
        return extent
    if extent == symbol:
        return value
    names = {str(each): each for each in symbols_in(extent)} | {str(symbol): value}
    return simpleeval.simple_eval(str(extent).replace("^", "**"), OPERATORS, FUNCTIONS, names)


def as_line(extent: Any) -> tuple[Any, int, int] | None:
    """`(symbol, slope, offset)` if the extent is `slope * symbol + offset`, and otherwise None."""
    symbols = symbols_in(extent)
    if len(symbols) != 1:
        return None
    (symbol,) = symbols
    at_one, at_two = (substituted(extent, symbol, size) for size in (1, 2))
    slope = at_two - at_one
    offset = at_one - slope
    return (symbol, slope, offset) if slope * symbol + offset == extent else None
