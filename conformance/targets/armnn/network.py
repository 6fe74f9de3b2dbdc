"""A network under construction in the worker. Every shape here is the model's own, or one that Arm NN inferred."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cases.case import Output
from conformance.converter import Graph, Node, Tensor, Unsupported
from conformance.targets.armnn.worker import Worker, command, parse_shape, tensor_text
from reference.hal import Lifetime, Operand, OperandType, format_shape, is_complete, limits


class Slot(NamedTuple):
    """An output of one of Arm NN's layers."""

    number: int
    type: OperandType
    shape: tuple[int, ...]


class Network:
    """Our side of the network that the worker builds for one graph.

    Slots are numbered in the order in which they are made, here and in the worker. Inputs and constants need no reply,
    so their commands wait and go with the next layer's.
    """

    def __init__(self, worker: Worker, graph: Graph) -> None:
        self.worker = worker
        self.graph = graph
        self.by_tensor: dict[int, Slot] = {}
        """The slot that holds each of the graph's tensors, by the tensor's id."""
        self.is_begun = False
        self._slots: list[Slot] = []
        self._unsent: list[str] = []

    def slot_of(self, tensor: Tensor) -> Slot:
        """The slot that holds a tensor. An input or a constant is added on first use."""
        if tensor.id not in self.by_tensor:
            self.by_tensor[tensor.id] = self.source(tensor)
        return self.by_tensor[tensor.id]

    def source(self, tensor: Operand) -> Slot:
        """Add an input or a constant."""
        if not is_complete(tensor.shape):
            raise Unsupported(f"Arm NN needs an input's whole shape, not {format_shape(tensor.shape)}")
        layer = "Constant" if tensor.lifetime is Lifetime.CONSTANT else "Input"
        self._unsent.append(command(layer, tensor=tensor))
        return self._new_slot(tensor.type, tensor.shape)

    def add(self, layer: str, inputs: Sequence[Slot], outputs: Sequence[Operand], /, **fields: object) -> list[Slot]:
        """Add a layer, whose `outputs` are as declared, and have Arm NN infer the rest."""
        sources = [slot.number for slot in inputs]
        declared = "/".join(map(tensor_text, outputs))
        reply = self._ask(command(layer, inputs=sources, outputs=declared, **fields))
        shapes = map(parse_shape, reply)
        slots = []
        for output, shape in zip(outputs, shapes, strict=True):
            if not is_complete(shape):
                raise Unsupported(f"Arm NN does not infer the output of {layer}")
            slots.append(self._new_slot(output.type, shape))
        return slots

    def run(self, wants_values: bool) -> tuple[Output, ...]:
        """Finish the network, and give its outputs' shapes, with their values if those are wanted.

        A wrongly inferred shape can be vast. It is then the whole answer, and nothing is allocated for it.
        """
        results = [self.slot_of(tensor) for tensor in self.graph.outputs]
        sizes = (math.prod(extent for extent in slot.shape if extent) for slot in self._slots)
        fits = all(size <= limits.TENSOR_ELEMENTS for size in sizes)
        executes = fits and wants_values
        data = self._ask(command("Run", outputs=[slot.number for slot in results], load=fits, execute=executes))
        if not executes:
            return tuple(Output(slot.shape) for slot in results)
        outputs = []
        for tensor, slot, digits in zip(self.graph.outputs, results, data, strict=True):
            values = np.frombuffer(bytes.fromhex(digits), slot.type.dtype)
            outputs.append(Output(slot.shape, values.astype(tensor.type.dtype)))
        return tuple(outputs)

    def drop(self) -> None:
        """Have the worker discard the unfinished network, if it has been sent any of it."""
        if self.is_begun:
            self.worker.send("Drop")

    def _new_slot(self, type: OperandType, shape: tuple[int, ...]) -> Slot:
        self._slots.append(Slot(len(self._slots), type, shape))
        return self._slots[-1]

    def _ask(self, last: str) -> list[str]:
        commands = [*self._unsent, last]
        self._unsent = []
        self.is_begun = True
        return self.worker.send(*commands)


class NodeBuilder:
    """What a translation works with: the operands of one node of our graph, and the network to add layers to."""

    def __init__(self, network: Network, node: Node) -> None:
        self.network = network
        self.node = node
        self.outputs = [tensor.replace(shape=network.graph.declared.get(tensor.id)) for tensor in node.outputs]
        """With the shapes that the model declares, so that Arm NN is told nothing that our converter inferred."""

    def tensor(self, at: int) -> Tensor:
        """The node's input at this position, as our graph has it."""
        tensor = self.node.inputs[at]
        assert tensor
        return tensor

    def input(self, at: int = 0) -> Slot:
        """The slot that holds the node's input at this position."""
        slot = self.network.slot_of(self.tensor(at))
        if slot.type is not self.tensor(at).type:
            raise Unsupported(f"Arm NN computes input {at} as {slot.type}, which is not its type in the model")
        return slot

    def inputs(self) -> list[Slot]:
        return [self.input(at) for at in range(len(self.node.inputs))]

    def constant(self, at: int) -> Tensor:
        """An input that Arm NN keeps inside the layer. A model input will do, once its values are given."""
        if self.tensor(at).data is None:
            raise Unsupported(f"Arm NN needs the values of input {at} to build the layer")
        return self.tensor(at)

    def prepare(self, layer: str, like: Operand, *inputs: Slot, **fields: object) -> Slot:
        """Add a layer on the way to the node's result, whose output is encoded `like` another tensor."""
        return self.network.add(layer, inputs, [like.replace(shape=None, data=None)], **fields)[0]

    def finish(self, layer: str, *inputs: Slot, **fields: object) -> list[Slot]:
        """Add the layer that gives the node's outputs."""
        return self.network.add(layer, inputs, self.outputs, **fields)
