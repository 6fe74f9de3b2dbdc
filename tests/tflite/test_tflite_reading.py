"""No file is misread: whatever we read and LiteRT runs gives LiteRT's results.

Each example is varied at random in its types, quantizations, options, declared shapes and inputs.
"""

import contextlib
import copy
import os

import numpy as np
import pytest

from cases.formats.reading import BadInput
from conformance.runtimes.litert import Job, Litert, LitertFailed
from conformance.tflite.exporting.jobs import warm_up_job
from conformance.tflite.importing import IMPORTERS
from conformance.tflite.reader import read_tflite
from reference.api import solve_all
from reference.solution import Problem, Solution
from tests.tflite_examples import EXAMPLES, T, const, op
from tests.tflite_files import Graph, write

pytestmark = [pytest.mark.extras, pytest.mark.slow]
SEED, VARIANTS, SHARDS = int(os.environ.get("NNCONFORM_READING_SEED", 0)), 24, 4
TYPES = ("float32", "float16", "int8", "uint8", "int16", "int32", "int64", "bool")
OPTIONS = {
    "Add Sub Mul Div Conv2D DepthwiseConv2D TransposeConv Pool2D FullyConnected Concatenation L2Norm RNN SequenceRNN": {
        "fusedActivationFunction": range(5)
    },
    "Conv2D DepthwiseConv2D Pool2D": {"padding": (0, 1), "strideW": (1, 2, 3), "strideH": (1, 2)},
    "Conv2D DepthwiseConv2D": {"dilationWFactor": (1, 2), "dilationHFactor": (1, 2)},
    "ResizeBilinear ResizeNearestNeighbor": {"alignCorners": (0, 1), "halfPixelCenters": (0, 1)},
    "Reducer": {"keepDims": (0, 1)},
    "FullyConnected": {"keepNumDims": (0, 1)},
    "BatchMatMul": {"adjX": (0, 1), "adjY": (0, 1)},
    "Pack Unpack Gather Concatenation": {"axis": (-2, -1, 0, 1)},
    "StridedSlice": dict.fromkeys(("beginMask", "endMask", "shrinkAxisMask"), range(4)) | {"offset": (0, 1)},
    "MirrorPad": {"mode": (0, 1)},
    "Softmax": {"beta": (0.3, 1.0, 2.0)},
    "LeakyRelu": {"alpha": (-0.5, 0.0, 0.1, 1.5)},
    "LSTM UnidirectionalSequenceLSTM BidirectionalSequenceLSTM": {"cellClip": (0.0, 0.2)},
}
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL", "EMBEDDING_LOOKUP")
RECURRENT = ("RNN", "SVDF", "LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN", "UNIDIRECTIONAL_SEQUENCE_LSTM")
INDEXED = ("GATHER", "EMBEDDING_LOOKUP", "WHILE")


@pytest.fixture
def litert(real_target):
    real_target("litert")
    with contextlib.closing(Litert(warm_up_job())) as litert:
        yield litert


def quantize(tensor, type, random, like=None):
    """Give a tensor another type, and a constant the nearest values."""
    tensor.type, tensor.scale, tensor.zero = type, None, 0
    if type in ("int8", "uint8", "int16"):
        tensor.scale = like.scale if like else float(random.choice([1 / 256, 1 / 128, 0.02, 0.05, 0.3]))
        tensor.zero = like.zero if like else int(random.integers(-20, 20)) * (type != "int16") + 128 * (type == "uint8")
        tensor.zero *= bool(type == "uint8" or tensor.data is None or random.random() < 0.3)
        if like is None and tensor.data is None and random.random() < 0.1:
            tensor.scale, tensor.zero = None, 0  # plain integers
    if tensor.data is not None:
        tensor.data = np.asarray(np.round(tensor.data / tensor.scale + tensor.zero) if tensor.scale else tensor.data)
        tensor.data = tensor.data.astype("int64" if "int" in type else type).astype(type)


def retype(graph, random):
    """Every float tensor takes one other type, with one scale or with several. A CAST takes two types."""
    first, type, is_alike = None, str(random.choice(TYPES)), random.random() < 0.5
    for tensor in graph.index:
        if graph.ops[0].builtin in ("CAST", "QUANTIZE", "DEQUANTIZE"):
            quantize(tensor, str(random.choice(TYPES)), random)
        elif tensor.type == "float32":
            quantize(tensor, type, random, like=first if is_alike else None)
            first = first or tensor


def make_hybrid(graph, random):
    type = str(random.choice(["int8", "uint8"]))
    for tensor in graph.index:
        if graph.ops[0].builtin in WEIGHTED + RECURRENT and tensor.type == "float32" and np.ndim(tensor.data) > 1:
            tensor.data = np.round(tensor.data * 127).astype("int8").view(type)
            tensor.type, tensor.scale, tensor.axis = type, 1 / 127, 3 * (graph.ops[0].builtin == "DEPTHWISE_CONV_2D")
            if "CONV" in graph.ops[0].builtin and random.random() < 0.5:
                tensor.scale = random.uniform(0.004, 0.01, tensor.shape[tensor.axis])


def leave_out_input_shapes(graph, _):
    """The inputs pass through a RESHAPE, whose result has no declared shape."""
    for place, tensor in enumerate(graph.inputs):
        if -1 not in tensor.shape and tensor.shape:
            graph.inputs[place] = T(tensor.shape, tensor.type, scale=tensor.scale, zero=tensor.zero)
            graph.ops.insert(0, op("RESHAPE", [graph.inputs[place], const(tensor.shape)], tensor))
            tensor.shape = []


def varied(example, random):
    graph = copy.deepcopy(example)
    for change, chance in ((retype, 0.7), (make_hybrid, 0.7), (leave_out_input_shapes, 0.3)):
        if random.random() < chance:
            change(graph, random)
    for each in graph.ops:
        for tables, options in OPTIONS.items():
            for name, values in options.items():
                if each.table in tables.split() and random.random() < 0.4:
                    each.options[name] = values[random.integers(len(values))]
    for tensor in graph.outputs:
        tensor.shape = tensor.shape if graph.ops[-1].builtin in ("IF", "WHILE", "LSTM") else []
    return Graph(graph.ops, graph.inputs, graph.outputs)


def drawn(tensor, graph, random):
    """Coarse values, so that there are ties, with both signs and, as integers, past 8 bits."""
    shape = [2 if extent == -1 else extent for extent in tensor.shape]
    if tensor.type in ("int32", "int64") and graph.ops[-1].builtin in INDEXED:
        return random.integers(0, 2, shape).astype(tensor.type)
    if tensor.type in ("int8", "uint8", "int16"):
        return random.integers(-(2**15), 2**15, shape).astype(tensor.type)
    steps = random.integers(-3, 4, shape)
    return np.asarray(steps * 0.45 if "float" in tensor.type else steps * random.choice([1, 99])).astype(tensor.type)


def allowed_error(graph, ours, theirs):
    """LiteRT rounds a hybrid layer's input to 8 bits, and computes quantized functions in fixed point."""
    if ours.type.is_quantized:
        return 0 if graph.ops[-1].builtin in ("CAST", "RESHAPE") else 2 * ours.type.dtype.itemsize**2
    if not ours.type.is_float:
        return 0
    is_rough = any(tensor.type != "float32" and tensor.type not in ("int32", "int64") for tensor in graph.index)
    return (0.03 if is_rough else 1e-5) * (1 + np.abs(theirs[np.isfinite(theirs)]).max(initial=0))


def differences(litert, folder, graphs, random):
    """For each graph that both LiteRT and we take, its builtins and how the results differ."""
    both = []
    for number, graph in enumerate(graphs):
        path = write(folder / f"{number}.tflite", graph)
        inputs = {graph.index[tensor]: drawn(tensor, graph, random) for tensor in graph.inputs}
        with contextlib.suppress(BadInput, LitertFailed):
            model = read_tflite(path)
            outputs = {graph.index[tensor]: tensor.type for tensor in graph.outputs}
            outcome = litert.run(Job(path.read_bytes(), False, [inputs], list(outputs), optimized=True))
            theirs = {
                at: outcome.arrays.get(at, np.zeros(0, type)).reshape(outcome.shapes[at])
                for at, type in outputs.items()
            }
            types = (model.operands[index].type.dtype for index in model.inputs)
            arrays = [np.atleast_1d(array).astype(type) for array, type in zip(inputs.values(), types, strict=True)]
            both.append((graph, Problem(model, arrays), list(map(np.atleast_1d, theirs.values()))))
    for (graph, problem, theirs), solution in zip(both, solve_all([each[1] for each in both]), strict=True):
        if not isinstance(solution, Solution):
            yield graph, [f"{graph.ops[-1]}: {solution}"]
        elif solution.defined_under or "LSTM" in graph.ops[-1].builtin:
            yield (
                graph,
                [
                    f"{graph.ops[-1]} on {problem.inputs}: {ours.data} against LiteRT's {right}"
                    for ours, right in zip(solution.outputs, theirs, strict=True)
                    if ours.shape != right.shape
                    or not np.allclose(
                        ours.data * 1.0, right * 1.0, 0, allowed_error(graph, ours, right), equal_nan=True
                    )
                ],
            )


def test_every_example_is_read_and_computes_what_litert_does(litert, tmp_path):
    assert {each.builtin for graph in EXAMPLES for each in graph.ops} >= set(IMPORTERS)
    undefined = ("LOG", "RSQRT", "SQRT", "POW")  # on the negative numbers and zeros among the inputs
    compared = list(differences(litert, tmp_path, EXAMPLES, np.random.default_rng(0)))
    assert [fault for _, faults in compared for fault in faults] == []
    missed = [graph.ops[-1].builtin for graph in EXAMPLES if not any(graph is each for each, _ in compared)]
    assert set(missed) <= set(undefined)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_no_variant_is_misread(litert, tmp_path, shard):
    random = np.random.default_rng([SEED, shard])
    variants = [varied(example, random) for example in EXAMPLES[shard::SHARDS] for _ in range(VARIANTS)]
    compared = list(differences(litert, tmp_path, variants, random))
    assert [fault for _, faults in compared for fault in faults] == []
    assert len(compared) > len(variants) / 3
