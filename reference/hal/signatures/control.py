"""Operators that run a subgraph. Their operands may have any type, so the typings are only what cases use."""

from reference.hal.enums import Hal, OperandType
from reference.hal.signature import Parameter, Role
from reference.hal.signatures._terms import (
    BOOL8,
    NUMBERS,
    define,
    form,
    tensor,
)

RESULTS = tensor("outputs", type=Role.ANY, repeated=True)


def subgraph(name: str) -> Parameter:
    """An attribute that names one of the model's referenced subgraphs."""
    return Parameter(name, OperandType.SUBGRAPH, is_attribute=True)


ARGUMENTS = tensor("inputs", type=Role.ANY, repeated=True)

define(
    "IF",
    Hal.V1_3,
    NUMBERS,
    form([tensor("condition", 1, BOOL8), subgraph("then_branch"), subgraph("else_branch"), ARGUMENTS], RESULTS),
    shaped_by_values=True,
)
define(
    "WHILE",
    Hal.V1_3,
    NUMBERS,
    form([subgraph("condition"), subgraph("body"), ARGUMENTS], RESULTS),
    shaped_by_values=True,
)
