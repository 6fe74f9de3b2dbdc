"""The layer graph."""

from dataclasses import dataclass, field
from typing import NamedTuple

from conformance.converter.layers.base import Layer
from reference.hal import Operand, Shape, format_shape


class Tensor(Operand, frozen=True):
    """An edge of the graph. Its `data` is set if it is a constant, or an input whose values were given."""

    id: int = 0

    def __str__(self) -> str:
        return f"%{self.id}{format_shape(self.shape)}"


class Node(NamedTuple):
    """A layer with the tensors that it reads and writes. An omitted input is None."""

    layer: Layer
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]

    def __str__(self) -> str:
        inputs = ", ".join(str(tensor or "-") for tensor in self.inputs)
        return f"{', '.join(map(str, self.outputs))} = {self.layer} <- {inputs}"


@dataclass
class Graph:
    """Nodes in execution order. A tensor that is neither an input nor a node's output is a constant."""

    inputs: list[Tensor] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    declared: dict[int, Shape] = field(default_factory=dict)
    """What the model itself says of each operation's outputs, by tensor id, for a backend that infers shapes."""

    def __str__(self) -> str:
        def listed(tensors: list[Tensor]) -> str:
            return ", ".join(f"{tensor} {tensor.type.removeprefix('TENSOR_').lower()}" for tensor in tensors)

        return "\n".join([f"inputs {listed(self.inputs)}", *map(str, self.nodes), f"outputs {listed(self.outputs)}"])
