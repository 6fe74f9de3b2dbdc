"""Pieces of lowering that several families share."""

from typing import Any, TypeVar

from conformance.converter.dims import agreed
from conformance.converter.emitter import Emitter, rank_of
from conformance.converter.graph import Tensor
from conformance.converter.layers.base import Layer
from conformance.converter.layers.reshaping import ExpandDims
from conformance.converter.layers.window import Slide
from reference.hal import Call, Constraint, Extent, Padding, require

Made = TypeVar("Made", bound=Layer)


def with_rank(emit: Emitter, tensor: Tensor, rank: int) -> Tensor:
    missing = rank - rank_of(tensor)
    return emit.one(ExpandDims(0, missing), tensor) if missing > 0 else tensor


def slides(op: Call) -> tuple[Slide, Slide]:
    """How a window moves down the rows, and along the columns."""
    rows, columns = (op.pad_top, op.pad_bottom), (op.pad_left, op.pad_right)
    dilations = getattr(op, "dilation_h", 1), getattr(op, "dilation_w", 1)
    if op.padding is not None:
        implicit = None if op.padding == Padding.SAME else (0, 0)
        return Slide(op.stride_h, implicit, dilations[0]), Slide(op.stride_w, implicit, dilations[1])
    return Slide(op.stride_h, rows, dilations[0]), Slide(op.stride_w, columns, dilations[1])


def with_length(op: Call, name: str, length: int) -> Any:
    agreed(f"the length of {name} and what it must be", len(op[name]), length)
    return op[name]


def paddings_for(op: Call, rank: int) -> Any:
    agreed("the length of a row of paddings and 2", len(op.paddings[0]), 2)
    return with_length(op, "paddings", rank)


def from_attributes(layer: type[Made], op: Call) -> Made:
    """A layer whose fields are named as the operator's attributes are."""
    return layer(**{name: op[name] for name in layer.__struct_fields__})


def check_indices(indices: Tensor, extent: Extent) -> None:
    if indices.data is not None and indices.data.size and extent is not None:
        low, high = int(indices.data.min()), int(indices.data.max())
        require(low >= 0 and high < extent, Constraint.INDEX_IN_RANGE, f"indices from {low} to {high}, of {extent}")


def check_boxes(boxes: Tensor) -> None:
    if boxes.data is not None and boxes.data.size % 4 == 0:
        x1, y1, x2, y2 = boxes.data.reshape(-1, 4).T
        require(((x1 <= x2) & (y1 <= y2)).all(), Constraint.BOX_ORDER, f"a box of operand {boxes.id} is inside out")
