"""What the converter asks of the device that will run its graph."""

from conformance.converter.graph import Node
from conformance.converter.layers.joining import Concat

CONCAT_AXES = {3: (0, 2), 4: (0, 1, 3)}


class Unsupported(Exception):
    """The model may be valid, but the backend declines it."""


class Backend:
    """Takes every layer that the lowerings make. Subclass it to describe a narrower device."""

    holds_empty_tensors = True
    """If not, an input with no elements is declined, be it empty or dynamic, as Arm's driver does."""
    infers_shapes = False
    """If so, a layer whose shapes the converter finds invalid is passed on, for the backend to judge."""

    def objection(self, node: Node) -> str | None:
        """Why a node, with its shapes inferred, cannot run here."""
        if isinstance(node.layer, Concat) and node.inputs[0] and (shape := node.inputs[0].shape) is not None:
            is_native = node.layer.axis in CONCAT_AXES.get(len(shape), ())
            return None if is_native else f"rank {len(shape)} cannot be joined on axis {node.layer.axis}"
        return None
