"""A HAL model as a .tflite file.

Some operators can only be written for known input shapes. Where an earlier operation gives the input, LiteRT is asked
for its shape: neither a declared shape nor our converter's is ever taken for it.
"""

import contextlib
import hashlib
from collections.abc import Sequence

from conformance.runtimes.litert import Litert, LitertFailed
from conformance.tflite.exporting import EXPORTERS
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.jobs import run_subgraph, warm_up_job
from conformance.tflite.exporting.subgraph import Inexpressible, Subgraph, Tensor, shape_of
from reference.hal import (
    Call,
    Inputs,
    InvalidModel,
    Lifetime,
    LimitExceeded,
    Model,
    Operand,
    Plan,
    Step,
    feed,
    format_shape,
    is_complete,
    plan_of,
)
from reference.hal.structure import COMPUTED

__all__ = ["Export", "Inexpressible", "fingerprint", "to_tflite", "undeclared"]

GIVEN = (Lifetime.SUBGRAPH_INPUT, Lifetime.CONSTANT, Lifetime.SUBGRAPH)


def to_tflite(model: Model, inputs: Inputs | None, litert: Litert | None = None) -> bytes:
    """The file has the model's outputs, and those of its inputs that are not omitted, in their order.

    It is written for the shapes of `inputs`, and for their values where TFLite has only a constant.
    Raises Inexpressible, or TargetUnavailable if LiteRT is not installed.
    """
    with contextlib.nullcontext(litert) if litert else contextlib.closing(Litert(warm_up_job())) as litert:
        try:
            export = Export(plan_of(model), feed(model, inputs), litert)
        except (InvalidModel, LimitExceeded) as error:
            raise Inexpressible(str(error)) from None
        except LitertFailed as error:
            raise Inexpressible(f"LiteRT fails on an operation whose result a later one needs: {error}") from None
        export.fill_in_shapes()
        return pack(export.graph)


def undeclared(operands: Sequence[Operand]) -> list[Operand]:
    """The operands without the shapes of those that are computed, so that LiteRT alone decides them."""
    return [each.replace(shape=None) if each.lifetime in COMPUTED else each for each in operands]


def fingerprint(plan: Plan, operands: Sequence[Operand]) -> bytes:
    """Equal for fed models that differ only in the shapes that they declare for what they compute."""
    digest = hashlib.blake2b()
    for graph in plan.graph.graphs():
        digest.update(repr((graph.operations, graph.inputs, graph.outputs)).encode())
        for o in operands if graph is plan.graph else graph.operands:
            shape = None if o.lifetime in COMPUTED else o.shape
            digest.update(f"{o.type} {o.lifetime} {shape} {o.quantization} {o.channel_quant} {o.data is None}".encode())
            if o.data is not None:
                digest.update(o.data.tobytes())
    return digest.digest()


class Export:
    """One HAL graph as a TFLite subgraph. Raises Inexpressible, InvalidModel or LitertFailed."""

    def __init__(
        self,
        plan: Plan,
        operands: Sequence[Operand],
        litert: Litert,
        main: Plan | None = None,
        graph: Subgraph | None = None,
    ) -> None:
        self.main = main or plan
        self.litert = litert
        self.graph = graph or Subgraph()
        self.graph.subgraph = self._subgraph
        self._operands = operands
        self._nodes_run = 0
        self.indices: dict[int, int] = {}
        """For each operand that has a value, the index of its tensor."""
        for index, operand in enumerate(operands):
            if operand.lifetime in GIVEN:
                self._add_given(index, operand)
        self.graph.inputs = [self._tensor(index) for index in plan.graph.inputs if index in self.indices]
        self._has_values = all(tensor.data is not None for tensor in self.graph.inputs)
        for step in plan.steps:
            try:
                self._write(step)
            except InvalidModel as error:
                raise error.within(step) from None
            except Inexpressible as error:
                raise Inexpressible(f"{step}: {error}") from None
        self.graph.outputs = [self._tensor(index) for index in plan.graph.outputs]

    def fill_in_shapes(self) -> None:
        """Give every tensor its shape, as a converter does. Where LiteRT fails, the declared ones must do."""
        try:
            self.infer_shapes()
        except LitertFailed:
            for index in self.indices:
                if self._tensor(index).shape is None and is_complete(self._operands[index].shape):
                    self.graph.revise(self._tensor(index), shape=self._operands[index].shape)

    def infer_shapes(self) -> None:
        """Have LiteRT's reference kernels run the nodes that they have not run yet, and note what comes out."""
        graph = self.graph
        nodes = graph.nodes[self._nodes_run :]
        written = {tensor.index: tensor for node in nodes for tensor in node.outputs}
        all_inputs = (tensor for node in nodes for tensor in node.inputs if tensor)
        read = {tensor.index: tensor for tensor in all_inputs if tensor.lifetime is not Lifetime.CONSTANT}
        inputs = [tensor for index, tensor in read.items() if index not in written]
        outputs = [graph.tensors[index] for index in self.indices.values() if index in written]
        pending = Subgraph(tensors=graph.tensors, nodes=nodes, inputs=inputs, outputs=outputs)
        graph.tensors = run_subgraph(self.litert, pending)
        if not self._has_values:
            for output in outputs:  # computed from zeros that only stood in for the inputs
                graph.revise(output, data=None)
        self._nodes_run = len(graph.nodes)

    def _add_given(self, index: int, operand: Operand) -> None:
        if not is_complete(operand.shape):
            raise Inexpressible(f"operand {index} is {format_shape(operand.shape)}, and TFLite needs a whole shape")
        fields = dict(shape=operand.shape, lifetime=operand.lifetime, data=operand.data)
        self.indices[index] = self.graph.tensor(operand, **fields).index

    def _tensor(self, index: int) -> Tensor:
        return self.graph.tensors[self.indices[index]]

    def _write(self, step: Step) -> None:
        """Export one operation, after asking LiteRT for the shapes of any inputs that earlier nodes compute."""
        if step.operation.type not in EXPORTERS:
            raise Inexpressible("TFLite has no such builtin")
        read = [index for index in step.operation.inputs if index in self.indices]
        pending = {tensor.index for node in self.graph.nodes[self._nodes_run :] for tensor in node.outputs}
        if any(self.indices[index] in pending for index in read):
            self.infer_shapes()
        operands = list(self._operands)
        for index in read:
            operands[index] = self._tensor(index)
            if min(shape_of(self._tensor(index)), default=0) < 0:
                shape = format_shape(operands[index].shape)
                raise Inexpressible(f"LiteRT infers {shape} for operand {index}, which has a negative extent")
        op = Call(step, operands)
        self._check_attributes(op)
        results = EXPORTERS[op.operator](op, self.graph)
        if isinstance(results, Tensor):
            results = [results]
        for index, result in zip(step.operation.outputs, results, strict=True):
            self.indices[index] = result.index

    def _check_attributes(self, op: Call) -> None:
        if not op.has_all_attributes or (op.step.signature.runs_subgraphs and not self._has_values):
            raise Inexpressible("it depends on values that are not given")
        scalars = (operand for parameter, operand in op.given if parameter.is_attribute and not operand.type.is_tensor)
        may_vary = any(scalar.lifetime not in (Lifetime.CONSTANT, Lifetime.SUBGRAPH) for scalar in scalars)
        if self.graph.in_loop and may_vary:
            raise Inexpressible("TFLite's options are fixed, but an attribute may change between iterations")

    def _subgraph(self, number: int, arguments: Sequence[Tensor], is_loop: bool) -> Subgraph:
        plan = self.main.referenced[number]
        declared = [plan.graph.operands[index].shape for index in plan.graph.inputs]
        graph = Subgraph(
            in_loop=self.graph.in_loop or is_loop,
            shapes_vary=self.graph.shapes_vary or (is_loop and not all(map(is_complete, declared))),
        )
        operands = feed(plan.graph, [argument.data for argument in arguments])
        return Export(plan, operands, self.litert, self.main, graph).graph
