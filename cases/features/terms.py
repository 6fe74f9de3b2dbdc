"""The features of an operation: all that a fault may turn on, derived from its signature.

Each is an expression of `when`. In them `input` is the first tensor, whatever its name, so operators can share them.
"""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import TypeAlias

from cases.features.views import FUNCTIONS, View
from reference.hal import SIGNATURES

Features: TypeAlias = dict[str, bool | int | float | str]
"""A feature that does not apply to an operation is left out."""

TENSORS_DESCRIBED = 3
LANES = (2, 4, 8, 16, 32)
COMPARED = ("rank", "shape", "shape[-1]", "shape[0]", "scale", "zero_point")


def features_of(view: View) -> Features:
    """Those that say more about a cause come first."""
    features: Features = {}
    names = {"__builtins__": FUNCTIONS} | view
    for term, code in _compiled(view["operator"]):
        try:
            value = eval(code, names)  # our own terms, too many for the interpreter that runs a user's
        except (NameError, AttributeError, LookupError, TypeError, ValueError):
            continue
        if isinstance(value, int | float | str) and value == value:
            features[term] = value
    return features


def spelled_for(operator: str, term: str) -> str:
    """A term with the name that this operator has for its first tensor."""
    return re.sub(r"\binput\b", (tensors_of(operator) or ["input"])[0], term)


@cache
def _compiled(operator: str) -> list[tuple[str, CodeType]]:
    return [(term, compile(spelled_for(operator, term), term, "eval")) for term in dict.fromkeys(_terms(operator))]


def tensors_of(operator: str) -> list[str]:
    """The names of its tensor parameters, `input` first."""
    parameters = SIGNATURES[operator].parameters.values() if operator in SIGNATURES else ()
    tensors = [f"{each.name}[0]" if each.repeated else each.name for each in parameters if not each.is_attribute]
    return sorted(tensors, key=lambda name: name != "input")


def _terms(operator: str) -> Iterator[str]:
    parameters = SIGNATURES[operator].parameters.values() if operator in SIGNATURES else ()
    attributes = [each for each in parameters if each.is_attribute]
    yield "constraint"
    for one, other in itertools.combinations([each.name for each in attributes], 2):
        if one.rpartition("_")[0] == other.rpartition("_")[0] not in ("", "pad"):  # such as stride_w and stride_h
            yield f"{one} != {other}"
    if any(each.name == "pad_left" for each in attributes):
        yield from ("max(pads)", "min(pads)", "pads[0] != pads[1]", "pads[2] != pads[3]")
    for name in (each.name for each in attributes):
        yield from (name, f"{name} is None", f"len({name})", f"min({name})", f"max({name})")
        yield from (f"{name} == sorted({name})", f"len(set({name})) < len({name})")
    yield from (f"len({each.name})" for each in parameters if each.repeated)
    yield from (f"{each.name} is None" for each in parameters if each.optional and not each.is_attribute)
    yield from ("kind", "relaxed", "has_inputs", "executions", "len(runtime_parameters)")
    yield from _of_tensors(["input", *tensors_of(operator)[1:TENSORS_DESCRIBED], "output"])
    if "b" in tensors_of(operator):
        yield from _of_tensors(["constant", "other", "output"])


def _of_tensors(names: list[str]) -> Iterator[str]:
    for field in ("is_quantized", "type", "rank", "lifetime", "producer", "zero_point"):
        yield from (f"{name}.{field}" for name in names)
    for name in names:
        yield from (f"0 in {name}.shape", f"{name}.declared != {name}.shape", f"{name}.declared is None")
    yield from ("len(input.readers)", "len(output.readers)")
    for one, other in itertools.combinations(names, 2):
        yield from (f"{one}.{field} != {other}.{field}" for field in COMPARED)
    for name in names:
        yield from (f"{name}.shape[{axis}]" for axis in (-1, 0, 1, 2))
        yield from (f"{name}.shape[-1] % {lanes}" for lanes in LANES)
        yield from (f"{name}.shape[1] != {name}.shape[2]", f"prod({name}.shape)", f"max({name}.shape)")
    yield from ("min(input.values)", "max(input.values)", "input.scale", "output.scale")
