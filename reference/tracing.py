"""Shapes, by tracing kernels. An unknown extent is traced as a symbol, so the answer holds for every size."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import jax
from jax.errors import InconclusiveDimensionOperation
from jax.extend.core import Jaxpr, subjaxprs

from reference.encoding import working_dtype
from reference.hal import Call, Constraint, InvalidModel, LimitExceeded, Shape, is_complete, limits
from reference.kernel import Notes, Setup, Tied, arrange
from reference.kernels import KERNELS

SIZES_TO_TRY = (*range(1, 37), 5040)
NOT_SYMBOLIC = (InconclusiveDimensionOperation, TypeError, ValueError)


class Slot(NamedTuple):
    shape: Any
    dtype: Any


class Computation(NamedTuple):
    """A kernel with its settings and its operands' shapes: one thing to trace, and one to compile."""

    setup: Setup
    slots: tuple[tuple[str, Slot | tuple[Slot, ...]], ...]

    @classmethod
    def of(cls, op: Call) -> "Computation":
        slots = arrange(op, lambda operand: Slot(operand.shape, working_dtype(operand)))
        return cls(KERNELS[op.operator].setup(op), tuple(slots.items()))

    def tensors(self, make: Callable[[Slot], Any]) -> dict[str, Any]:
        return {name: make(slot) if isinstance(slot, Slot) else tuple(map(make, slot)) for name, slot in self.slots}

    def flat_slots(self) -> list[Slot]:
        return [one for _, slot in self.slots for one in ([slot] if isinstance(slot, Slot) else slot)]


class Trace(NamedTuple):
    shapes: tuple[Shape, ...]
    notes: Notes = Notes()
    needs_values: bool = False
    """Its shapes or its validity depend on its operands' values."""
    elements: int = 0
    """The size of the largest array that it makes."""
    equations: int = 0
    """A measure of what it costs to compile."""
    is_conclusive: bool = True
    """An extent that it leaves unknown can really differ from run to run."""


@lru_cache(maxsize=4096)
def trace(computation: Computation) -> Trace:
    if all(is_complete(slot.shape) for slot in computation.flat_slots()):
        return _trace_with(computation, [])
    unknowns = sum(slot.shape.count(None) for slot in computation.flat_slots())
    extents = list(jax.export.symbolic_shape(", ".join(f"d{number}" for number in range(unknowns))))
    while True:
        try:
            return _trace_with(computation, extents)
        except Tied as tie:
            extents = [tie.value if extent == tie.symbol else extent for extent in extents]
        except NOT_SYMBOLIC:
            return _trace_with_bindings(computation, extents)


def _trace_with(computation: Computation, extents: Sequence[Any]) -> Trace:
    remaining = iter(extents)

    def abstract(slot: Slot) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(
            [next(remaining) if extent is None else extent for extent in slot.shape], slot.dtype
        )

    jitted: Any = KERNELS[computation.setup.operator].jitted
    traced = jitted.trace(computation.setup, computation.tensors(abstract))
    results = traced.out_info
    if results.notes.objection:
        raise copy(results.notes.objection)  # JAX keeps the original, which must not hold on to a traceback
    if len(results.outputs) != computation.setup.output_count:
        detail = f"these parameters give {len(results.outputs)} outputs, not {computation.setup.output_count}"
        raise InvalidModel(Constraint.OPERAND_COUNT, detail)
    shapes = [tuple(extent if isinstance(extent, int) else None for extent in out.shape) for out in results.outputs]
    if is_counted := results.count is not None:
        shapes = [(None, *shape[1:]) for shape in shapes]
    made = [*traced.jaxpr.jaxpr.invars, *(variable for equation in traced.jaxpr.eqns for variable in equation.outvars)]
    elements = 0 if extents else max(math.prod(variable.aval.shape) for variable in made)
    return Trace(
        tuple(shapes), results.notes, is_counted or bool(results.checks), elements, _equations(traced.jaxpr.jaxpr)
    )


def _equations(jaxpr: Jaxpr) -> int:
    return len(jaxpr.eqns) + sum(map(_equations, subjaxprs(jaxpr)))


def _trace_with_bindings(computation: Computation, extents: Sequence[Any]) -> Trace:
    """For a kernel that cannot be traced symbolically: what several sizes agree on."""
    symbols = list(dict.fromkeys(extent for extent in extents if not isinstance(extent, int)))
    if not symbols:
        return _trace_with(computation, extents)
    refusals: list[InvalidModel] = []

    def valid(bindings: Iterator[dict[Any, int]]) -> Iterator[tuple[dict[Any, int], Trace]]:
        for sizes in bindings:
            with suppress(LimitExceeded):
                try:
                    yield sizes, _trace_with(computation, [sizes.get(extent, extent) for extent in extents])
                except InvalidModel as refusal:
                    refusals.append(refusal)

    found = list(islice(valid(dict.fromkeys(symbols, size) for size in SIZES_TO_TRY), 2))
    if not found:
        if len({refusal.detail for refusal in refusals}) == 1:  # the sizes have nothing to do with it
            raise refusals[0]
        return Trace((None,) * computation.setup.output_count, needs_values=True, is_conclusive=False)
    sizes = found[-1][0]
    # A multiple keeps what divides the size, and so does a step of 60 for a padded one. The smallest sizes come
    # again for each symbol alone, since another may be what ruled them out.
    size = sizes[symbols[0]]
    others = [size * 7, size + 60, *range(1, min(size, 3) if len(symbols) > 1 else 0)]
    found += valid(sizes | {symbol: other} for symbol in symbols for other in others)
    traces = [trace for _, trace in found]
    return traces[0]._replace(
        shapes=tuple(map(common_shape, *(trace.shapes for trace in traces))),
        notes=Notes(optional=all(trace.notes.optional for trace in traces)),
    )


def common_shape(*shapes: Shape) -> Shape:
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or len(set(map(len, known))) > 1:
        return None
    return tuple(extents[0] if len(set(extents)) == 1 else None for extents in zip(*known, strict=True))


def check_size(trace: Trace) -> None:
    limits.check(trace.elements, limits.TENSOR_ELEMENTS, "elements in one tensor")
