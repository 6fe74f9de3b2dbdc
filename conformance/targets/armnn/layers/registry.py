"""Which function translates which of our layers."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from conformance.converter import Unsupported
from conformance.converter.layers.base import Layer
from conformance.targets.armnn.network import NodeBuilder, Slot

Translation: TypeAlias = Callable[[Any, NodeBuilder], list[Slot]]
Defined = TypeVar("Defined", bound=Translation)
Found = TypeVar("Found")

TRANSLATIONS: dict[type[Layer], Translation] = {}


def translates(*layers: type[Layer]) -> Callable[[Defined], Defined]:
    """Registers a function that adds Arm NN's layers for a node of these classes, and gives its output slots."""

    def register(function: Defined) -> Defined:
        TRANSLATIONS.update(dict.fromkeys(layers, function))
        return function

    return register


def counterpart(table: Mapping[str, Found], function: str) -> Found:
    """What the table has for one of our functions. Raises Unsupported if Arm NN lacks it."""
    if function not in table:
        raise Unsupported(f"Arm NN has no layer for {function}")
    return table[function]
