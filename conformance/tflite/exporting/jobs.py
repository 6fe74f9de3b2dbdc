"""A subgraph as a job for LiteRT, and the job's outcome as tensors."""

from collections.abc import Sequence

import numpy as np

from conformance.runtimes.litert import Job, Litert
from conformance.tflite.exporting.flatbuffer import pack
from conformance.tflite.exporting.subgraph import Subgraph, Tensor, shape_of
from reference.hal import Operand, OperandType


def run_subgraph(
    litert: Litert, graph: Subgraph, xnnpack: bool = False, earlier: Sequence[Subgraph] = ()
) -> list[Tensor]:
    """The graph's tensors with the shapes that LiteRT gives them, and its outputs with their values too.

    An input without values is fed zeros. The interpreter is first invoked on the inputs of the `earlier` graphs, which
    must be the same file. Raises LitertFailed.
    """
    job = _job(graph, xnnpack)
    job.earlier = [_job(each, xnnpack).inputs for each in earlier]
    outcome = litert.run(job)
    places = graph.places()
    tensors = list(graph.tensors)
    for index, place in places.items():
        tensors[index] = tensors[index].replace(shape=outcome.shapes[place])
    for output in graph.outputs:
        tensor = tensors[output.index]
        if min(shape_of(tensor), default=0) >= 0:
            data = np.frombuffer(outcome.data.get(places[output.index], b""), tensor.type.dtype)
            tensors[output.index] = tensor.holding(data.reshape(shape_of(tensor)))
    return tensors


def warm_up_job() -> Job:
    """A RELU of one element."""
    graph = Subgraph()
    graph.inputs = [graph.tensor(Operand(OperandType.TENSOR_FLOAT32), shape=(1,))]
    graph.outputs = [graph.add("RELU", *graph.inputs)]
    return _job(graph, xnnpack=False)


def _job(graph: Subgraph, xnnpack: bool) -> Job:
    places = graph.places()
    inputs = {places[tensor.index]: _bytes_of(graph.tensors[tensor.index]) for tensor in graph.inputs}
    return Job(pack(graph), xnnpack, inputs, [places[tensor.index] for tensor in graph.outputs])


def _bytes_of(tensor: Tensor) -> bytes:
    data = np.zeros(shape_of(tensor), tensor.type.dtype) if tensor.data is None else tensor.data
    return data.tobytes()
