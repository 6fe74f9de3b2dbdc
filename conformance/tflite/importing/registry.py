"""Which function imports which builtin."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import Operand

Importer: TypeAlias = Callable[[SourceOperator], Operand | Sequence[Operand | None]]
"""Adds the operations that stand for one operator, and gives its results. None stands for a scratch tensor."""

IMPORTERS: dict[str, Importer] = {}

SCALE_BLIND = (
    *("RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "REVERSE_V2", "TILE", "PAD", "PADV2", "MIRROR_PAD"),
    *("DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND"),
    *("PACK", "UNPACK", "SPLIT", "SPLIT_V", "SLICE", "STRIDED_SLICE", "GATHER", "EMBEDDING_LOOKUP", "HASHTABLE_LOOKUP"),
    *("SELECT", "SELECT_V2", "MAXIMUM", "MINIMUM", "REDUCE_MAX", "REDUCE_MIN", "TOPK_V2"),
    *("AVERAGE_POOL_2D", "MAX_POOL_2D", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"),
)
"""LiteRT's kernels for these work on the stored integers, whatever scales the tensors have."""


def importer(builtins: str) -> Callable[[Importer], Importer]:
    """Registers a function as the importer of these builtins, whose names are separated by spaces."""

    def register(function: Importer) -> Importer:
        IMPORTERS.update(dict.fromkeys(builtins.split(), function))
        return function

    return register
