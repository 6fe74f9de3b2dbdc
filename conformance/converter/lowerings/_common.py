"""Pieces of lowering that several families share."""

from typing import Any, TypeVar

from conformance.converter.dims import exactly
from conformance.converter.emitter import Emitter, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.base import Layer
from conformance.converter.layers.reshaping import ExpandDims
from conformance.converter.layers.window import WindowAxis
from reference.hal import Call, Constraint, Extent, InvalidModel, Padding

Made = TypeVar("Made", bound=Layer)


def with_rank(emit: Emitter, tensor: Tensor, rank: int) -> Tensor:
    """The tensor with leading axes of extent 1 added, until it has at least this rank."""
    missing = rank - rank_of(tensor)
    return emit.one(ExpandDims(0, missing), tensor) if missing > 0 else tensor


def window_axes(op: Call) -> tuple[WindowAxis, WindowAxis]:
    """How a window moves down the rows, and along the columns."""
    rows: tuple[int, int] | None
    columns: tuple[int, int] | None
    if op.padding is None:
        rows, columns = (op.pad_top, op.pad_bottom), (op.pad_left, op.pad_right)
    elif op.padding == Padding.SAME:
        rows = columns = None
    else:
        rows = columns = (0, 0)
    return (
        WindowAxis(op.stride_h, rows, getattr(op, "dilation_h", 1)),
        WindowAxis(op.stride_w, columns, getattr(op, "dilation_w", 1)),
    )


def with_length(op: Call, name: str, length: int) -> Any:
    """The values of the attribute called `name`, which must have this many."""
    exactly(len(op[name]), length, f"the length of {name}")
    return op[name]


def paddings_for(op: Call, rank: int) -> Any:
    """The `paddings` attribute, which must have a (before, after) pair for each of `rank` axes."""
    exactly(len(op.paddings[0]), 2, "the length of a row of paddings")
    return with_length(op, "paddings", rank)


def from_attributes(layer: type[Made], op: Call) -> Made:
    """A layer whose fields are named as the operator's attributes are."""
    return layer(**{name: op[name] for name in layer.__struct_fields__})


def check_indices(indices: Tensor, extent: Extent) -> None:
    """Refuse indices that fall outside an axis, where their values and its extent are known."""
    if indices.data is not None and indices.data.size and extent is not None:
        low, high = int(indices.data.min()), int(indices.data.max())
        if low < 0 or high >= extent:
            detail = f"the indices run from {low} to {high}, but the axis has extent {extent}"
            raise InvalidModel(Constraint.INDEX_IN_RANGE, detail)


def check_boxes(boxes: Tensor) -> None:
    """Refuse a box that ends before it starts, where the coordinates are known."""
    if boxes.data is not None and boxes.data.size % 4 == 0:
        x1, y1, x2, y2 = boxes.data.reshape(-1, 4).T
        if not ((x1 <= x2) & (y1 <= y2)).all():
            raise InvalidModel(Constraint.BOX_ORDER, f"operand {boxes.id} has a box with x2 < x1 or y2 < y1")
