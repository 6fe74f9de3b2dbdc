"""A TFLite subgraph while it is being written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reference.hal import Array, Lifetime, Operand, OperandType, is_complete

INT32, BOOL = Operand(OperandType.TENSOR_INT32), Operand(OperandType.TENSOR_BOOL8)


class Inexpressible(Exception):
    """TFLite has no way to say what the model says."""


class Tensor(Operand, frozen=True):
    """Its shape and data are what is known so far. Only a constant's data goes into the file."""

    index: int = -1
    is_variable: bool = False


@dataclass(frozen=True)
class BuiltinCall:
    """One operator of the file. An omitted input is None, and `options` has the schema's fields in snake case."""

    builtin: str
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    options: dict[str, Any]
    intermediates: tuple[Tensor, ...] = ()


@dataclass
class Subgraph:
    """The tensors and the nodes that exporters add to."""

    subgraph: "Callable[[int, Sequence[Tensor], bool], Subgraph] | None" = None
    """Writes a referenced subgraph, given its arguments and whether it is part of a loop."""
    in_loop: bool = False
    """It runs within a WHILE, so only a constant's values hold for every iteration."""
    shapes_vary: bool = False
    """It runs within a WHILE that may change its inputs' shapes."""
    tensors: list[Tensor] = field(default_factory=list)
    nodes: list[BuiltinCall] = field(default_factory=list)
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

    def tensor(self, like: Operand, **fields: Any) -> Tensor:
        """A new tensor with an operand's type and quantization."""
        encoded = Tensor(like.type, scale=like.scale, zero_point=like.zero_point, channel_quant=like.channel_quant)
        self.tensors.append(encoded.replace(index=len(self.tensors), **fields))
        return self.tensors[-1]

    def revise(self, tensor: Tensor, **fields: Any) -> Tensor:
        """Change some fields of a tensor that is already in the graph, and give it as it now is."""
        self.tensors[tensor.index] = self.tensors[tensor.index].replace(**fields)
        return self.tensors[tensor.index]

    def constant(self, values: Any, like: Operand = INT32) -> Tensor:
        """A new constant that stores these values, in the type and quantization of `like`."""
        data = np.asarray(values, like.type.dtype)
        return self.tensor(like, shape=data.shape, lifetime=Lifetime.CONSTANT, data=data)

    def add(self, builtin: str, *inputs: Tensor | None, like: Operand | None = None, **options: Any) -> Tensor:
        """A node with one output, which is encoded like the first input unless `like` is given."""
        like = like or inputs[0]
        assert like
        return self.add_several(builtin, inputs, [like], **options)[0]

    def add_several(
        self, builtin: str, inputs: Sequence[Tensor | None], likes: Sequence[Operand], **options: Any
    ) -> list[Tensor]:
        """A node with an output for each of `likes`, whose type and quantization it takes."""
        outputs = [self.tensor(like) for like in likes]
        self.nodes.append(BuiltinCall(builtin, tuple(inputs), tuple(outputs), options))
        return outputs

    def variable(self, initial: Tensor, like: Tensor | None = None) -> Tensor:
        """A copy that a recurrent node may update in place. `like` has its shape, if `initial` has none yet."""
        state = self.tensor(initial, shape=self.extents(like or initial), is_variable=True)
        initial = self._once_updated(initial) if initial.is_variable else initial
        # Other ways to copy are folded when the source is a constant, which leaves the variable read-only.
        self.nodes.append(BuiltinCall("SPLIT", (self.constant(0), initial), (state,), dict(num_splits=1)))
        return state

    def _once_updated(self, state: Tensor) -> Tensor:
        """No edge says that a node updates its variable, so a delegate's partitions may read that too early."""
        result = next(node for node in self.nodes if any(at and at.index == state.index for at in node.inputs)).outputs[
            0
        ]
        flags = self.add("CAST", self.add("RESHAPE", result, self.constant([-1])), like=BOOL)
        return self.add("SELECT_V2", self.add("REDUCE_ANY", flags, self.constant([0])), state, state, like=state)

    def places(self) -> dict[int, int]:
        """Where each tensor is in the file, by its index. One that nothing uses is left out."""
        of_nodes = (tensor for node in self.nodes for tensor in node.inputs + node.outputs + node.intermediates)
        used = {tensor.index for tensor in (*self.inputs, *self.outputs, *of_nodes) if tensor}
        return {index: place for place, index in enumerate(sorted(used))}

    def extents(self, tensor: Tensor) -> tuple[int, ...]:
        """An operand's shape, for building into the file."""
        if self.shapes_vary and tensor.lifetime is not Lifetime.CONSTANT:
            raise Inexpressible(
                "TFLite needs a fixed shape here, but this one may change from one iteration to the next"
            )
        return shape_of(tensor)

    def values(self, tensor: Tensor) -> Array:
        """An operand's values, for building into the file."""
        if tensor.data is None or (self.in_loop and tensor.lifetime is not Lifetime.CONSTANT):
            raise Inexpressible("TFLite needs a constant here, but the value is only known when the model runs")
        return tensor.data


def shape_of(tensor: Tensor) -> tuple[int, ...]:
    """The shape of a tensor whose extents are all known."""
    assert is_complete(tensor.shape)
    return tensor.shape


def rank_of(tensor: Tensor) -> int:
    """The rank of a tensor whose extents are all known."""
    return len(shape_of(tensor))
