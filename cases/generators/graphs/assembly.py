"""From a graph's output tensors to an example: its operations in order, its operands numbered, and its data drawn."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from cases.authoring.examples import Example
from cases.authoring.generator import Draw
from cases.generators.graphs.tensors import BOOL8, Layer, Subgraph, Tensor
from reference.encoding import steps_of
from reference.hal import SIGNATURES, Array, Builder, Lifetime, Model, Operand, Operation, Ref

DISCONTINUOUS = frozenset(
    {"FLOOR", "ARGMAX", "ARGMIN", "TOPK_V2", "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"}
)
"""The operators whose result can jump when a rounding before them goes the other way."""
SHARE_OUT_OF_ORDER = 0.7


def assemble(draw: Draw, outputs: Sequence[Tensor]) -> Example:
    """The example that computes these tensors. The layer that writes the last of them is its last operation."""
    layers = layers_behind(outputs)
    if draw.random() < 0.5:  # level by level, which keeps more tensors alive at once than branch by branch
        layers[:-1] = sorted(layers[:-1], key=_depth)
    relaxed = draw.builder.relaxed and not any(layer.operator in DISCONTINUOUS for layer in layers)
    assembly = Assembly(draw.builder.random, relaxed)
    for layer in layers:
        assembly.add(layer)
    refs = [assembly.refs[tensor] for tensor in outputs]
    example = Example(*assembly.builder.finish(refs, relaxed=relaxed, referenced=tuple(assembly.subgraphs)))
    return out_of_order(example, draw) if draw.random() < SHARE_OUT_OF_ORDER else example


def layers_behind(outputs: Sequence[Tensor]) -> list[Layer]:
    """Every layer that these tensors need, each after those that it reads."""
    found: dict[Layer, None] = {}

    def visit(tensors: Sequence[Tensor]) -> None:
        for layer in (tensor.layer for tensor in tensors):
            if layer and layer not in found:
                visit(layer.inputs)
                found[layer] = None

    visit(outputs)
    return list(found)


def _depth(layer: Layer) -> int:
    return 1 + max((_depth(tensor.layer) for tensor in layer.inputs if tensor.layer), default=0)


class Assembly:
    """Adds layers to one model, and gives each tensor an operand when it is first met."""

    def __init__(self, random: np.random.RandomState, relaxed: bool) -> None:
        self.random, self.relaxed = random, relaxed
        self.builder = Builder()
        self.refs: dict[Tensor, Ref] = {}
        self.subgraphs: list[Model] = []
        self._shapes_need_values = False

    def add(self, layer: Layer) -> None:
        """Its results declare their shapes, so the reference checks each one that a generator worked out."""
        parameters = SIGNATURES[layer.operator].parameters
        arguments = {name: self._placed(value) for name, value in layer.arguments.items()}
        # An example may declare no more than can be inferred, or its variations would expect too much of a target.
        attributes = [value for name, value in layer.arguments.items() if parameters[name].is_attribute]
        self._shapes_need_values |= any(isinstance(value, Tensor) and value.layer for value in attributes)
        results = [result.operand for result in layer.results]
        if self._shapes_need_values:
            results = [operand.replace(shape=None) for operand in results]
        self.refs.update(zip(layer.results, self.builder.add(layer.operator, results, **arguments), strict=True))

    def _placed(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            if value not in self.refs:
                self.refs[value] = self.builder.operand(self._with_data(value))
            return self.refs[value]
        if isinstance(value, Subgraph):
            self.subgraphs.append(self._subgraph(value))
            return len(self.subgraphs) - 1
        return [self._placed(each) for each in value] if isinstance(value, list) else value

    def _subgraph(self, subgraph: Subgraph) -> Model:
        inner = Assembly(self.random, self.relaxed)
        inner.refs = {tensor: inner.builder.operand(tensor.operand) for tensor in subgraph.inputs}
        for layer in layers_behind(subgraph.outputs):
            inner.add(layer)
        return inner.builder.finish([inner.refs[tensor] for tensor in subgraph.outputs])[0]

    def _with_data(self, tensor: Tensor) -> Operand:
        assert tensor.operand.lifetime in (Lifetime.CONSTANT, Lifetime.SUBGRAPH_INPUT)
        if tensor.given is not None:
            real = np.asarray(tensor.given)
        elif tensor.type is BOOL8:
            real = self.random.randint(2, size=tensor.shape)
        else:
            real = self.random.uniform(*tensor.span, size=tensor.shape)
        return tensor.operand.holding(self._stored(real, tensor))

    def _stored(self, real: Array, tensor: Tensor) -> Array:
        operand, type = tensor.operand, tensor.type
        if type.is_float:
            # A relaxed model is fed what float16 holds exactly, so that a target loses nothing by narrowing it.
            return np.asarray(real.astype(np.float16) if self.relaxed else real, type.dtype)
        if operand.channel_quant:
            real = real / tensor.span.reach * type.bounds[1]
        elif operand.scale:
            real = steps_of(real, operand)
        return np.asarray(np.clip(np.round(real), *type.bounds), type.dtype)


def out_of_order(example: Example, rng: random.Random) -> Example:
    """The same example with its operands numbered, and its inputs and outputs listed, in other orders."""
    model = example.model
    order = rng.sample(range(len(model.operands)), len(model.operands))
    number = {old: new for new, old in enumerate(order)}

    def renumbered(indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(number[index] for index in indices)

    fed = rng.sample(list(zip(model.inputs, example.inputs, strict=True)), len(model.inputs))
    shuffled = model.replace(
        operands=tuple(model.operands[old] for old in order),
        operations=tuple(Operation(o.type, renumbered(o.inputs), renumbered(o.outputs)) for o in model.operations),
        inputs=renumbered([index for index, _ in fed]),
        outputs=renumbered(rng.sample(model.outputs, len(model.outputs))),
    )
    return Example(shuffled, tuple(data for _, data in fed))
