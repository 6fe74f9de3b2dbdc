"""Which function translates which of our layers."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from conformance.converter import Unsupported
from conformance.converter.layers.base import Layer
from conformance.targets.armnn.network import Site, Slot

Translation: TypeAlias = Callable[[Any, Site], list[Slot]]
Defined = TypeVar("Defined", bound=Translation)
Found = TypeVar("Found")

TRANSLATIONS: dict[type[Layer], Translation] = {}


def translates(*layers: type[Layer]) -> Callable[[Defined], Defined]:
    def register(function: Defined) -> Defined:
        TRANSLATIONS.update(dict.fromkeys(layers, function))
        return function

    return register


def counterpart(table: Mapping[str, Found], function: str) -> Found:
    if function not in table:
        raise Unsupported(f"Arm NN has no layer for {function}")
    return table[function]
