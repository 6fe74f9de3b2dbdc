"""How a lowering adds layers."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

from conformance.converter.backend import Backend
from conformance.converter.graph import Graph, Node, Tensor
from conformance.converter.layers.base import Layer
from conformance.converter.layers.elementwise import Clamp
from reference.hal import Activation, Call, InvalidModel, Operand, Shape


class Emitter:
    """Collects one operation's nodes, which join the graph only once all of them are accepted."""

    def __init__(
        self, op: Call, backend: Backend, ids: Iterator[int], subgraph: Callable[[int, Sequence[Shape]], Graph]
    ) -> None:
        self.op = op
        self.backend = backend
        self.ids = ids
        self.subgraph = subgraph
        """Converts a referenced subgraph, given its inputs' shapes."""
        self.nodes: list[Node] = []

    def one(self, layer: Layer, *inputs: Tensor | None) -> Tensor:
        """Add a layer that has one output, and give that output with its shape inferred."""
        return self.several(layer, *inputs)[0]

    def several(self, layer: Layer, *inputs: Tensor | None) -> tuple[Tensor, ...]:
        """Add a layer, and give its outputs with their shapes inferred. None stands for an omitted input.

        The outputs have the types and quantization of the operation's, or of the first input if the layer
        `keeps_encoding`.
        """
        encodings: Sequence[Operand] = [inputs[0]] if layer.keeps_encoding and inputs[0] else self.op.outputs
        outputs = tuple(
            [
                Tensor(like.type, shape, scale=like.scale, zero_point=like.zero_point, id=next(self.ids))
                for like, shape in zip(encodings, self._infer(layer, inputs, len(encodings)), strict=True)
            ]
        )
        self.nodes.append(Node(layer, inputs, outputs))
        return outputs

    def activated(self, tensor: Tensor) -> Tensor:
        """The tensor after the operation's fused activation, if it has one."""
        if not self.op.activation:
            return tensor
        return self.one(Clamp(*Activation(self.op.activation).bounds), tensor)

    def _infer(self, layer: Layer, inputs: Sequence[Tensor | None], count: int) -> Sequence[Shape]:
        given = [None if tensor is None else tensor.shape for tensor in inputs]
        # None stands both for an omitted input and for an unknown rank.
        has_unknown_rank = given.count(None) > inputs.count(None)
        if has_unknown_rank and not layer.takes_any_rank:
            return [None] * count
        try:
            shapes = layer.infer(*given)
        except InvalidModel:
            if self.backend.infers_shapes:
                return [None] * count
            raise
        return shapes if isinstance(shapes, list) else [shapes]


Lowering: TypeAlias = Callable[[Call, Emitter], Tensor | Sequence[Tensor]]
Defined = TypeVar("Defined", bound=Lowering)

LOWERINGS: dict[str, Lowering] = {}
ANY_RANK_LOWERINGS: set[str] = set()


def lowering(operators: str, any_rank: bool = False) -> Callable[[Defined], Defined]:
    """Registers a function as the lowering of these operators, whose names are separated by spaces.

    Unless it takes `any_rank`, a lowering is only called when its inputs' ranks are known.
    """

    def register(function: Defined) -> Defined:
        LOWERINGS.update(dict.fromkeys(operators.split(), function))
        if any_rank:
            ANY_RANK_LOWERINGS.update(operators.split())
        return function

    return register


def rank_of(tensor: Tensor) -> int:
    """The number of dimensions of a tensor whose rank is known."""
    assert tensor.shape is not None
    return len(tensor.shape)
