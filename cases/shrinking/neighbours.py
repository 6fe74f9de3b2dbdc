"""The cases that differ from a minimal one in one thing. Asking them tells which things a fault needs."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cases.authoring.examples import Example
from cases.case import Case
from cases.derive.mutations import with_operand
from cases.shrinking.candidates import changed
from cases.shrinking.cuts import Change, Place, applied, with_cell
from reference.hal import (
    Content,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Operand,
    OperandType,
    Operation,
    Parameter,
    Step,
    declarable,
    feed,
    is_complete,
    plan_of,
)

UNSIGNED, SIGNED = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED
HALF, FLOAT = OperandType.TENSOR_FLOAT16, OperandType.TENSOR_FLOAT32
CELLS_CHANGED, MOST_AXES_PAIRED = 4, 12


def neighbours_of(case: Case) -> Iterator[Case]:
    """Without answers. Many are invalid, which the reference finds out."""
    try:
        steps, operands = plan_of(case.model).steps, feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return
    if case.then:
        return
    uses = {at: p for step in steps for p, at in step.named_inputs() if operands[at].data is not None}
    tensors = {at: operands[at] for at, parameter in uses.items() if not parameter.is_attribute}
    numbers = {at: operand for at, operand in tensors.items() if uses[at].content is Content.NUMBERS}
    changes = itertools.chain(
        _other_attributes({at: operands[at] for at in uses if at not in tensors}, uses, tensors),
        _other_types(operands),
        _other_quantization(operands),
        _other_data(numbers),
        _other_extents(tensors, operands),
    )
    bare = case.replace(expected=None)
    yield from _declared_otherwise(bare, case)
    yield from _with_sides_swapped(bare, steps)
    yield from (changed(bare, change) for change in changes if change)


def _other_attributes(
    attributes: Mapping[int, Operand], uses: Mapping[int, Parameter], tensors: Mapping[int, Operand]
) -> Iterator[Change]:
    for at, operand in attributes.items():
        assert operand.data is not None
        for cell, value in enumerate(operand.data.ravel().tolist()[:CELLS_CHANGED]):
            if uses[at].name == "nchw":
                order, (first, image) = (0, 2, 3, 1) if value else (0, 3, 1, 2), next(iter(tensors.items()))
                if image.data is not None and image.data.ndim == 4:
                    yield {
                        at: with_cell(operand, 0, not value),
                        first: image.holding(image.data.transpose(order).copy()),
                    }
            elif isinstance(value, bool):
                yield {at: with_cell(operand, cell, not value)}
            elif operand.type is not OperandType.SUBGRAPH and abs(value) < 2**14:
                ranks = {len(each.shape or ()) for each in tensors.values()} if uses[at].content is Content.AXES else ()
                others = {value + 1, value - 1, 0, *(value + rank if value < 0 else value - rank for rank in ranks)}
                yield from ({at: with_cell(operand, cell, other)} for other in sorted(others - {value}))


def _other_types(operands: list[Operand]) -> Iterator[Change]:
    def recoded(operand: Operand, type: OperandType, shift: int = 0) -> Operand:
        data = None if operand.data is None else (operand.data.astype(np.float64) + shift).astype(type.dtype)
        return operand.replace(type=type, data=data, zero_point=operand.zero_point + shift)

    def real(operand: Operand) -> Operand:
        data = (
            None if operand.data is None else ((operand.data - float(operand.zero_point)) * operand.scale).astype("f4")
        )
        return operand.replace(type=FLOAT, data=data, scale=0.0, zero_point=0)

    for old, new, shift in (UNSIGNED, SIGNED, -128), (SIGNED, UNSIGNED, 128), (HALF, FLOAT, 0), (FLOAT, HALF, 0):
        scalars = {old.removeprefix("TENSOR_"): OperandType[new.removeprefix("TENSOR_")]} if old.is_float else {}
        types = {old.value: new} | scalars
        with np.errstate(over="ignore"):
            yield {at: recoded(each, types[each.type], shift) for at, each in enumerate(operands) if each.type in types}
    yield {at: real(each) for at, each in enumerate(operands) if each.scale}


def _other_quantization(operands: list[Operand]) -> Iterator[Change]:
    """The stored values stay, since a table is looked up by them."""
    asymmetric = {at: each for at, each in enumerate(operands) if each.type in (UNSIGNED, SIGNED)}
    for some in [asymmetric, *({at: each} for at, each in asymmetric.items() if len(asymmetric) > 1)]:
        for kept, flipped in (0, 0), (-1, 0), (1, 3):
            moved = {at: each.replace(zero_point=kept * each.zero_point ^ flipped) for at, each in some.items()}
            yield {at: each for at, each in moved.items() if each.zero_point != some[at].zero_point}
        for factor in (0.5, 2):
            yield {at: each.replace(scale=each.scale * factor) for at, each in some.items()}


def _other_data(numbers: Mapping[int, Operand]) -> Iterator[Change]:
    for at, operand in numbers.items():
        assert operand.data is not None
        if operand.data.size and operand.data.dtype != bool:
            values, zero, dtype = operand.data.astype(np.float64), operand.zero_point, operand.type.dtype
            low, high = (-np.inf, np.inf) if operand.type.is_float else operand.type.bounds
            for other in (2 * zero - values, values + 1, (values + zero) / 2):
                yield {at: operand.holding(np.asarray(other.clip(low, high), dtype))}


def _other_extents(tensors: Mapping[int, Operand], operands: list[Operand]) -> Iterator[Change]:
    """An extent grows alone, with one other, or with all that equal it. The data that was there stays."""
    equal: dict[int, list[Place]] = defaultdict(list)
    for at, operand in tensors.items():
        for axis, extent in enumerate(operand.shape or ()):
            equal[extent or 0].append(Place(at, axis))
    for size, places in equal.items():
        pairs = itertools.combinations(places[:MOST_AXES_PAIRED], 2)
        groups = [*((place,) for place in places), *(pair for pair in pairs if pair[0].operand != pair[1].operand)]
        for group in dict.fromkeys([*groups, tuple(places)]):
            for other in {size + 1, 2 * size - 1, size - 1} - {size, 0, -1} if size > 4 else [size + 1]:
                yield applied(frozenset((place, other) for place in group), operands)
    higher = {at: o.holding(o.data[None]) for at, o in tensors.items() if o.data is not None and not o.channel_quant}
    yield from ({at: operand} for at, operand in higher.items())
    yield higher if len(higher) > 1 else {}


def _with_sides_swapped(case: Case, steps: Sequence[Step]) -> Iterator[Case]:
    for step in steps:
        places = {parameter.name: at for parameter, at in step.named_inputs()}
        if "a" in places and "b" in places:
            swap = {places["a"]: places["b"], places["b"]: places["a"]}
            inputs = tuple(swap.get(at, at) for at in step.operation.inputs)
            swapped = Operation(step.operation.type, inputs, step.operation.outputs)
            operations = tuple(swapped if each is step.operation else each for each in case.model.operations)
            yield case.replace(model=case.model.replace(operations=operations))


def _declared_otherwise(bare: Case, case: Case) -> Iterator[Case]:
    model, inputs = bare.model, bare.inputs
    assert case.expected is not None
    results = dict(zip(model.outputs, (declarable(each.shape) for each in case.expected.outputs), strict=False))
    is_static = all(is_complete(model.operands[index].shape) for index in model.outputs)
    yield bare.replace(model=model.declaring(dict.fromkeys(results) if is_static else results))
    yield bare.replace(model=model.replace(relaxed=not model.relaxed))
    if inputs is None:
        return
    fed = {at: declarable(array.shape) for at, array in zip(model.inputs, inputs, strict=True) if array is not None}
    if any(model.operands[at].shape != shape for at, shape in fed.items()):
        yield bare.replace(model=model.declaring(fed))
    for at, operand in enumerate(feed(model, inputs)):
        if operand.data is not None and operand.data.size and operand.type.is_tensor:
            other = Lifetime.CONSTANT if at in fed else Lifetime.SUBGRAPH_INPUT
            moved = with_operand(Example(model, inputs), at, operand.replace(lifetime=other))
            yield bare.replace(model=moved.model, inputs=moved.inputs)
