"""From each of our layers to Arm NN's.

A layer is prepared as Arm's driver prepares it. What a descriptor cannot hold is checked here; whatever it can is left
for Arm NN to judge.
"""

from conformance.converter import Backend, Node
from conformance.targets.armnn.layers import arithmetic, arranging, detection, lstm, windows
from conformance.targets.armnn.layers.registry import TRANSLATIONS
from conformance.targets.armnn.network import Network, NodeBuilder
from conformance.targets.armnn.worker import MAX_RANK

__all__ = ["ArmnnBackend", "arithmetic", "arranging", "build", "detection", "lstm", "windows"]


class ArmnnBackend(Backend):
    """Accepts the layers that have a translation, and leaves their shapes for Arm NN to judge."""

    infers_shapes = True

    def objection(self, node: Node) -> str | None:
        if type(node.layer) not in TRANSLATIONS:
            return "Arm NN has no such layer"
        if any(len(tensor.shape or ()) > MAX_RANK for tensor in node.outputs):
            return f"Arm NN has no tensors of rank above {MAX_RANK}"
        return super().objection(node)


def build(network: Network) -> None:
    """Add each node of the network's graph to it, as one or more of Arm NN's layers."""
    for node in network.graph.nodes:
        translate = TRANSLATIONS[type(node.layer)]
        slots = translate(node.layer, NodeBuilder(network, node))
        network.by_tensor.update(zip((tensor.id for tensor in node.outputs), slots, strict=True))
