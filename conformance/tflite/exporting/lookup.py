"""Selection by index, by key, by hash or by chance."""

import numpy as np

from conformance.tflite.exporting._common import as_float, attribute, exporter
from conformance.tflite.exporting.subgraph import Subgraph, Tensor
from reference.hal import Call, Constraint, require

DENSE, SPARSE = 2, 3
TFLITE_SPARSE, TFLITE_DENSE = 1, 2


@exporter("GATHER")
def gather(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("GATHER", op.input, op.indices, axis=op.axis)


@exporter("EMBEDDING_LOOKUP")
def embedding_lookup(op: Call, graph: Subgraph) -> Tensor:
    return graph.add("EMBEDDING_LOOKUP", op.lookups, op.values, like=op.outputs[0])


@exporter("HASHTABLE_LOOKUP")
def hashtable_lookup(op: Call, graph: Subgraph) -> list[Tensor]:
    return graph.add_several("HASHTABLE_LOOKUP", [op.lookups, op.keys, op.values], op.outputs)


@exporter("LSH_PROJECTION")
def lsh_projection(op: Call, graph: Subgraph) -> Tensor:
    """TFLite's sparse projection is the HAL's later one, which puts the hash function's number above its bits."""
    functions, bits = graph.extents(op.seeds)
    # The builtin reads seeds and weights as float32, whatever their type.
    given = [as_float(graph, op.seeds), op.input]
    if op.weights:
        given.append(as_float(graph, op.weights))
    if op.projection == DENSE:
        return graph.add("LSH_PROJECTION", *given, like=op.outputs[0], type=TFLITE_DENSE)
    detail = f"the signatures of {functions} hash functions of {bits} bits each do not fit in 32 bits"
    require(functions << bits <= 2**32, Constraint.OUTPUT_SIZE, detail)
    signatures = graph.add("LSH_PROJECTION", *given, like=op.outputs[0], type=TFLITE_SPARSE)
    if op.projection == SPARSE:
        return signatures
    offsets = (np.arange(functions) << bits).astype(np.int32)
    return graph.add("BITWISE_XOR", signatures, graph.constant(offsets))


@exporter("RANDOM_MULTINOMIAL")
def random_multinomial(op: Call, graph: Subgraph) -> Tensor:
    require(op.seeds.shape == (2,), Constraint.EXTENTS_AGREE, "there must be two seeds")
    first, second = graph.values(op.seeds).tolist()
    return graph.add("MULTINOMIAL", op.logits, attribute(op, "samples"), like=op.outputs[0], seed=first, seed2=second)
