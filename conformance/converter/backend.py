"""What the converter asks of the device that will run its graph."""

from conformance.converter.graph import Node
from conformance.converter.layers.joining import Concat

CONCAT_AXES = {3: (0, 2), 4: (0, 1, 3)}
"""For each rank that a backend can concatenate, the axes on which it can."""


class Unsupported(Exception):
    """The model may be valid, but the backend declines it."""


class Backend:
    """Takes every layer that the lowerings make. Subclass it to describe a narrower device."""

    holds_empty_tensors = True
    """If not, an input with no elements is declined, be it empty or dynamic, as Arm's driver does."""
    infers_shapes = False
    """If so, a layer whose shapes the converter finds invalid is passed on, for the backend to judge."""

    def objection(self, node: Node) -> str | None:
        """Why a node, with its shapes inferred, cannot run here. None if it can."""
        if not isinstance(node.layer, Concat):
            return None
        first = node.inputs[0]
        if first is None or first.shape is None:
            return None
        rank = len(first.shape)
        if node.layer.axis in CONCAT_AXES.get(rank, ()):
            return None
        return f"the backend cannot concatenate tensors of rank {rank} on axis {node.layer.axis}"
