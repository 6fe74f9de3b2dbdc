"""The padding on each side of a window, also where an operation only names a scheme."""

from collections.abc import Mapping, Sequence
from typing import Any

from reference.hal import Padding

SIDES = ("pad_top", "pad_bottom", "pad_left", "pad_right")


def sides_of(attributes: Mapping[str, Any], image: Any, filter: Any) -> tuple[int | None, ...]:
    """In the order of SIDES, given the two shapes. A side is unknown where an extent is, or a stride is invalid."""
    if attributes.get("padding") is None:
        return tuple(attributes.get(side) for side in SIDES)
    return *_along("h", attributes, image, filter), *_along("w", attributes, image, filter)


def _along(axis: str, attributes: Mapping[str, Any], image: Any, filter: Any) -> tuple[int | None, int | None]:
    in_filter = 1 + (axis == "w")
    in_image = in_filter + bool(attributes["nchw"])
    extent, stride = _extent(image, in_image), attributes[f"stride_{axis}"]
    taps = attributes.get(f"filter_{axis}") or _extent(filter, in_filter)
    dilation, is_transposed = attributes.get(f"dilation_{axis}", 1), "output_shape" in attributes
    wide = _extent(attributes["output_shape"], in_image) if is_transposed else extent
    if extent is None or wide is None or not (taps and stride and dilation):
        return None, None
    window = (taps - 1) * dilation + 1
    total = max(0, (wide - 1) // stride * stride + window - wide) if attributes["padding"] == Padding.SAME else 0
    head = total // 2
    return head, (extent - 1) * stride + window - head - wide if is_transposed else total - head


def _extent(shape: Sequence[int | None] | None, axis: int) -> int | None:
    return shape[axis] if shape and len(shape) == 4 else None
