"""A subgraph as a job for LiteRT, and the job's outcome as tensors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conformance.runtimes.litert import Job, Litert
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, shape_of
from reference.hal import Array, Lifetime, Operand, OperandType


def run_subgraph(
    litert: Litert, graph: Subgraph, xnnpack: bool = False, earlier: Sequence[Subgraph] = ()
) -> list[Tensor]:
    """The graph's tensors with the shapes that LiteRT gives them, and its outputs with their values too.

    An input without values is fed zeros. The interpreter is first invoked on the inputs of the `earlier` graphs, which
    must be alike. Raises LitertFailed.
    """
    outcome = litert.run(_job([*earlier, graph], xnnpack))
    places = graph.places()
    tensors = list(graph.tensors)
    for index, place in places.items():
        tensors[index] = tensors[index].replace(shape=outcome.shapes[place])
    for output in graph.outputs:
        tensor = tensors[output.index]
        if min(shape_of(tensor), default=0) >= 0:
            data = outcome.values(places[output.index], tensor.type.dtype)
            tensors[output.index] = tensor.holding(data.reshape(shape_of(tensor)))
    return tensors


def warm_up_job() -> Job:
    """A RELU of one element."""
    graph = Subgraph()
    graph.inputs = [graph.tensor(Operand(OperandType.TENSOR_FLOAT32), shape=(1,))]
    graph.outputs = [graph.revise(graph.add("RELU", *graph.inputs), shape=(1,))]
    return _job([graph], xnnpack=False)


def are_alike(first: Subgraph, other: Subgraph, resized: bool) -> bool:
    """Whether the first one's file serves for the other, as it is or once its inputs are resized."""

    def file_of(graph: Subgraph) -> bytes:
        is_free = [
            resized and each.lifetime is not Lifetime.CONSTANT and not each.is_variable for each in graph.tensors
        ]
        tensors = [each.replace(shape=None) if is_free[each.index] else each for each in graph.tensors]
        return pack(replace(graph, tensors=tensors))

    return file_of(first) == file_of(other)


def _job(graphs: Sequence[Subgraph], xnnpack: bool) -> Job:
    first, places = graphs[0], graphs[0].places()
    executions = [
        {places[each.index]: _values_of(graph.tensors[each.index]) for each in graph.inputs} for graph in graphs
    ]
    return Job(pack(first), xnnpack, executions, [places[tensor.index] for tensor in first.outputs])


def _values_of(tensor: Tensor) -> Array:
    return (
        np.zeros(shape_of(tensor), tensor.type.dtype) if tensor.data is None else tensor.data.reshape(shape_of(tensor))
    )
