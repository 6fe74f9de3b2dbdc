"""Which function imports which builtin."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import (
    Operand,
)

Importer: TypeAlias = Callable[[SourceOperator], Operand | Sequence[Operand]]
"""Adds the operations that stand for one operator, and gives its results."""

IMPORTERS: dict[str, Importer] = {}

HAL_NAMES = {
    "ARG_MAX": "ARGMAX",
    "ARG_MIN": "ARGMIN",
    "RELU_N1_TO_1": "RELU1",
    "SELECT_V2": "SELECT",
    "SUM": "REDUCE_SUM",
}


def hal_name(node: SourceOperator) -> str:
    """The HAL's name for the operator's builtin."""
    return HAL_NAMES.get(node.builtin, node.builtin)


def importer(builtins: str) -> Callable[[Importer], Importer]:
    """Registers a function as the importer of these builtins, whose names are separated by spaces."""

    def register(function: Importer) -> Importer:
        IMPORTERS.update(dict.fromkeys(builtins.split(), function))
        return function

    return register
