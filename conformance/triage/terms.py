"""The things about an operation on which a fault may turn, as expressions of a known-failures file."""

import itertools
from collections.abc import Iterator

from reference.hal import SIGNATURES

MOST_TENSORS_COMPARED = 3
IS_PADDED = "(padding == 1 or any([pad_left, pad_right, pad_top, pad_bottom]))"


def terms_for(operator: str) -> list[str]:
    """Those that say more about a cause come first, and so win a tie."""
    parameters = SIGNATURES[operator].parameters.values()
    attributes = [each.name for each in parameters if each.is_attribute]
    tensors = [f"{each.name}[0]" if each.repeated else each.name for each in parameters if not each.is_attribute]
    return [
        "constraint",
        *([IS_PADDED] if "pad_left" in attributes else []),
        *_of_attributes(attributes),
        *(f"len({each.name})" for each in parameters if each.repeated),
        *(f"{each.name} is None" for each in parameters if each.optional and not each.is_attribute),
        *("kind", "relaxed", "optional", "executions"),
        *_of_tensors([*tensors[:MOST_TENSORS_COMPARED], "output"]),
    ]


def _of_attributes(names: list[str]) -> Iterator[str]:
    for one, other in itertools.combinations(names, 2):
        if one.rpartition("_")[0] == other.rpartition("_")[0] != "":  # such as stride_w and stride_h
            yield f"{one} != {other}"
    for name in names:
        yield from (name, f"{name} is None", f"len({name})", f"min({name})", f"max({name})")
        yield f"{name} == sorted({name})"


def _of_tensors(names: list[str]) -> Iterator[str]:
    for name in names:
        fields = ("is_quantized", "type", "rank", "lifetime", "producer")
        yield from (f"{name}.{field}" for field in fields)
        yield from (f"0 in {name}.shape", f"{name}.declared != {name}.shape", f"{name}.zero_point != 0")
    for one, other in itertools.combinations(names, 2):
        yield from (f"{one}.{field} != {other}.{field}" for field in ("rank", "shape", "scale", "zero_point"))
    for name in names:
        yield from (f"{name}.shape[{axis}]" for axis in (-1, 0, 1, 2))
        yield from (f"{name}.shape[-1] % {lanes} != 0" for lanes in (2, 4, 8, 16, 32))
        yield from (f"{name}.shape[1] != {name}.shape[2]", f"prod({name}.shape)")
