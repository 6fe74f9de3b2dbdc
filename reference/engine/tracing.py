"""An operation's shapes, from tracing its kernel. Nothing is compiled or computed.

An unknown extent is traced as a symbol, so the answer holds for every size. Where JAX cannot decide a kernel's
question about a symbol, several sizes are traced instead, and the answer is what they agree on.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jax.errors import InconclusiveDimensionOperation
from jax.extend.core import set_current_trace

from reference.encoding import working_dtype
from reference.engine.shape_trace import ShapeTrace, ShapeTracer
from reference.hal import Call, Constraint, InvalidModel, LimitExceeded, Shape, limits
from reference.kernels import KERNELS
from reference.kernels._symbols import Tied, new_symbols, substituted, symbols_in
from reference.kernels.base import Notes, Setup, arrange

# The last has every divisor up to 10.
SIZES_TO_TRY = (*range(1, 37), 5040)

Sizes: TypeAlias = dict[Any, int]
"""A size for each symbol."""


class Slot(NamedTuple):
    """The shape and the type of one of a kernel's arguments."""

    shape: Any
    dtype: Any


class Computation(NamedTuple):
    """A kernel with its attributes and its operands' shapes: one thing to trace, and one to compile."""

    setup: Setup
    slots: tuple[tuple[str, Slot | tuple[Slot, ...]], ...]

    @classmethod
    def of(cls, op: Call) -> "Computation":
        """The computation that an operation needs. Its attributes and its operands' ranks must be known."""
        slots = arrange(op, lambda operand: Slot(operand.shape, working_dtype(operand)))
        return cls(KERNELS[op.operator].setup(op), tuple(slots.items()))

    def tensors(self, make: Callable[[Slot], Any]) -> dict[str, Any]:
        """The kernel's arguments by name, each made from its slot."""
        return {name: make(slot) if isinstance(slot, Slot) else tuple(map(make, slot)) for name, slot in self.slots}

    def as_far_as(self, checks: int) -> "Computation":
        """The part that makes so many checks."""
        return self._replace(setup=self.setup._replace(stops_after=checks))

    def count_unknowns(self) -> int:
        """How many extents of its arguments are unknown."""
        count = 0
        for _, slots in self.slots:
            for slot in [slots] if isinstance(slots, Slot) else slots:
                count += slot.shape.count(None)
        return count


class Trace(NamedTuple):
    """What tracing tells of a computation."""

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
    is_sampled: bool = False
    """It rests on several sizes of the unknown extents, and not on symbols."""


@lru_cache(maxsize=4096)
def trace(computation: Computation) -> Trace:
    """The shapes of a computation's outputs, and its cost. Raises InvalidModel if no size makes it valid."""
    unknowns = computation.count_unknowns()
    extents = new_symbols(unknowns) if unknowns else []
    while True:
        try:
            return _trace_with(computation, extents)
        except Tied as tie:
            extents = [substituted(extent, tie.symbol, tie.value) for extent in extents]
        except InconclusiveDimensionOperation:
            return _trace_several_sizes(computation, extents)


def _trace_with(computation: Computation, extents: Sequence[Any]) -> Trace:
    """`extents` are numbers or formulas, which take the places of the unknown extents in order."""
    remaining, tracing = iter(extents), ShapeTrace()

    def abstract(slot: Slot) -> ShapeTracer:
        shape = tuple(next(remaining) if extent is None else extent for extent in slot.shape)
        return tracing.array(jax.core.ShapedArray(shape, slot.dtype))

    with set_current_trace(tracing):
        results = KERNELS[computation.setup.operator].compute(computation.setup, computation.tensors(abstract))
    if len(results.outputs) != computation.setup.output_count and not computation.setup.stops_after:
        detail = f"these parameters give {len(results.outputs)} outputs, not {computation.setup.output_count}"
        raise InvalidModel(Constraint.OPERAND_COUNT, detail)
    shapes = [_known_part(np.shape(output)) for output in results.outputs]
    is_counted = results.count is not None
    if is_counted:
        shapes = [(None, *shape[1:]) for shape in shapes]
    return Trace(
        tuple(shapes),
        results.notes,
        needs_values=is_counted or bool(results.checks),
        elements=0 if extents else tracing.largest_array,
        equations=tracing.equations,
    )


def _known_part(shape: Sequence[Any]) -> tuple[int | None, ...]:
    return tuple(extent if isinstance(extent, int) else None for extent in shape)


def _trace_several_sizes(computation: Computation, extents: Sequence[Any]) -> Trace:
    """Find sizes that are valid, vary each symbol's in turn, and keep what all the traces agree on."""
    symbols = list(dict.fromkeys(symbol for extent in extents for symbol in symbols_in(extent)))
    refusals: list[InvalidModel] = []

    def valid_ones(candidates: Iterable[Sizes]) -> Iterator[tuple[Sizes, Trace]]:
        for sizes in candidates:
            try:
                yield sizes, _trace_with(computation, [_evaluated(extent, sizes) for extent in extents])
            except InvalidModel as refusal:
                refusals.append(refusal)
            except LimitExceeded:
                continue

    all_alike = (dict.fromkeys(symbols, size) for size in SIZES_TO_TRY)
    found = list(islice(valid_ones(all_alike), 2))
    if not found:
        if len({refusal.detail for refusal in refusals}) == 1:  # the sizes have nothing to do with it
            raise refusals[0]
        return Trace((None,) * computation.setup.output_count, needs_values=True, is_conclusive=False, is_sampled=True)
    valid_sizes, _ = found[-1]
    found += valid_ones(_one_changed(valid_sizes))
    traces = [trace for _, trace in found]
    each_output = zip(*(trace.shapes for trace in traces), strict=True)
    return traces[0]._replace(
        shapes=tuple(map(_common_shape, each_output)),
        notes=Notes(optional=all(trace.notes.optional for trace in traces)),
        is_sampled=True,
    )


def _one_changed(sizes: Sizes) -> Iterator[Sizes]:
    """The sizes again, with one symbol's replaced by others that are likely to be valid too."""
    for symbol, size in sizes.items():
        # A multiple keeps what divides the size, and so does a step of 60 for a padded one.
        others = [size * 7, size + 60]
        if len(sizes) > 1:  # the smallest sizes may have been ruled out by another symbol
            others += range(1, min(size, 3))
        yield from (sizes | {symbol: other} for other in others)


def _evaluated(extent: Any, sizes: Sizes) -> Any:
    for symbol, size in sizes.items():
        extent = substituted(extent, symbol, size)
    return extent


def _common_shape(shapes: Sequence[Shape]) -> Shape:
    known = [shape for shape in shapes if shape is not None]
    ranks = {len(shape) for shape in known}
    if len(known) < len(shapes) or len(ranks) > 1:
        return None
    return tuple(extents[0] if len(set(extents)) == 1 else None for extents in zip(*known, strict=True))


def check_size(trace: Trace) -> None:
    """Raises LimitExceeded if running the traced computation would make too large an array."""
    limits.check(trace.elements, limits.TENSOR_ELEMENTS, "elements in one tensor")
