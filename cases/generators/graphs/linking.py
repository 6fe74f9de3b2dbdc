"""Finding the input, the types and the steps with which one operator can read another's result."""

import itertools
from collections.abc import Iterator
from functools import cache

from cases.generators.graphs.assembly import DISCONTINUOUS
from cases.generators.graphs.recurrent import UNIT_RANGE
from cases.generators.graphs.steps import STARTS, results_of
from cases.generators.graphs.tensors import (
    BOOL8,
    FLOAT32,
    IMAGE,
    INT32,
    POSITIVE,
    SIGNED,
    UNSIGNED,
    USUAL,
    Span,
    Tensor,
    apply,
    fed,
)
from reference.hal import SIGNATURES, OperandType

SHAPES = (IMAGE, (2, 3, 4), (3, 4), (4, 8), (4,))
SPANS = (USUAL, Span(0.4, 0.95), POSITIVE, Span(-POSITIVE.high, -POSITIVE.low), UNIT_RANGE)

# Both are cached, so that the layers of one graph read the same input, and the same producer, where they can.
_input = cache(fed)


@cache
def _results(producer: str, x: Tensor) -> list[Tensor]:
    return list(results_of(producer, x))


def linked(producer: str, consumer: str, type: OperandType) -> Tensor | None:
    """The consumer's result on the producer's, through this type if they allow it, or else through one like it."""
    for link in _links(consumer, type):
        if link in _types_of(producer, "outputs") and link in _types_of(consumer, "inputs"):
            for x in itertools.chain(products(producer, link), _in_unit_range(producer, consumer, link)):
                if result := reading(consumer, x):
                    return result
    return None


def reading(consumer: str, x: Tensor) -> Tensor | None:
    """The consumer's result on x, if it can read x."""
    return next((y for y in results_of(consumer, x) if y.layer and x in y.layer.inputs), None)


def products(producer: str, type: OperandType) -> Iterator[Tensor]:
    """The tensors of this type that a producer makes of a model input, the most usual first."""
    shapes = (STARTS[producer], *SHAPES) if producer in STARTS else SHAPES
    sources = (FLOAT32, type) if type in (INT32, BOOL8) else (type, FLOAT32, UNSIGNED)
    for source in dict.fromkeys(sources):
        if source in _types_of(producer, "inputs") or source is type:
            inputs = (_input(source, shape, span) for span in SPANS for shape in shapes)
            yield from (y for x in inputs for y in _results(producer, x) if y.type is type)


def _in_unit_range(producer: str, consumer: str, type: OperandType) -> Iterator[Tensor]:
    """The products again, in the steps that the HAL demands of one operator's input."""
    for x in products(producer, type) if consumer == "QUANTIZED_16BIT_LSTM" else ():
        if x.layer and len(x.layer.results) == 1:
            yield apply(producer, x.like(span=UNIT_RANGE), **x.layer.arguments)


def _links(consumer: str, type: OperandType) -> list[OperandType]:
    if type.is_quantized:
        return [type, SIGNED if type is UNSIGNED else UNSIGNED, OperandType.TENSOR_QUANT16_ASYMM]
    # In float16 some element nearly always lies close enough to a jump to leave the result open.
    return list(dict.fromkeys([FLOAT32 if consumer in DISCONTINUOUS else type, FLOAT32, INT32, BOOL8]))


@cache
def _types_of(operator: str, side: str) -> set[OperandType]:
    """The types of an operator's "inputs" or "outputs"."""
    signature = SIGNATURES[operator]
    parameters = [parameter for parameter in getattr(signature.forms[0], side) if not parameter.is_attribute]
    return {typing.type_of(parameter.type) for typing in signature.typings for parameter in parameters}
