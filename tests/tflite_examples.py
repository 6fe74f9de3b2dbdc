"""Small TFLite models as plain data, one or more for each builtin that the reader takes."""

from dataclasses import dataclass, field

import numpy as np

from tests.tflite_files import Graph

DETECTION = "TFLite_Detection_PostProcess"
SAME, VALID = 0, 1
RELU, RELU6 = 1, 3
DILATED = dict(dilationWFactor=2, dilationHFactor=2)
RANDOM = np.random.default_rng(0)


@dataclass(eq=False)
class T:
    """A tensor of a file. One that has no data and is never written is an input of the model."""

    shape: list
    type: str = "float32"
    data: object = None
    scale: object = None
    zero: int = 0
    axis: int = 0
    name: str = ""
    variable: bool = False
    sparse_block: int = 0
    blocks: tuple = ()
    """For scales in blocks: their tensor, and the size of a block."""


@dataclass
class Op:
    builtin: str
    inputs: list
    outputs: list
    table: str = ""
    options: dict = field(default_factory=dict)


def op(builtin, inputs, outputs, table="", **options):
    return Op(builtin, inputs, outputs if isinstance(outputs, list) else [outputs], table, options)


def f(*shape, **fields):
    return T(list(shape), **fields)


def i8(*shape, scale=0.05, zero=-3):
    return T(list(shape), "int8", scale=scale, zero=zero)


def u8(*shape, scale=0.05, zero=120):
    return T(list(shape), "uint8", scale=scale, zero=zero)


def const(values, type="int32", **fields):
    data = np.asarray(values, type)
    return T(list(data.shape), type, data, **fields)


def weights(*shape, type="float32", **fields):
    ranges = {"int8": (-127, 127), "uint8": (0, 255), "int32": (-500, 500)}
    return const(RANDOM.uniform(*ranges.get(type, (-1, 1)), shape), type, **fields)


def conv(inputs, output, builtin="CONV_2D", stride=1, **options):
    table = {"CONV_2D": "Conv2D", "DEPTHWISE_CONV_2D": "DepthwiseConv2D", "TRANSPOSE_CONV": "TransposeConv"}[builtin]
    return op(builtin, inputs, output, table, strideW=stride, strideH=stride, **options)


def lstm_inputs(input):
    gates = [*(weights(4, 3) for _ in range(4)), *(weights(4, 4) for _ in range(4)), None, None, None]
    states = [f(2, 4, variable=True), f(2, 4, variable=True)]
    return [input, *gates, *(weights(4) for _ in range(4)), None, None, *states]


def rnn_inputs(input):
    return [input, weights(4, 3), weights(4, 4), weights(4), f(2, 4, variable=True)]


def one_of_each():
    """An operator of every builtin that is read, in the forms that need translating."""
    image, flags, scales = (1, 4, 6, 2), dict(type="bool"), np.array([0.01, 0.02, 0.005])
    unary = "ABS ELU EXP FLOOR HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_N1_TO_1 RSQRT SIN SQRT SQUARE TANH"
    for name in [*unary.split(), "LOG_SOFTMAX", "L2_NORMALIZATION"]:
        yield op(name, [f(2, 3)], f(2, 3), "L2Norm" * (name == "L2_NORMALIZATION"))
    for name in ("ADD", "SUB", "MUL", "DIV"):
        yield op(name, [f(2, 3), const(0.5, "float32")], f(2, 3), name.title(), fusedActivationFunction=RELU)
    for name in ("MAXIMUM", "MINIMUM", "POW", "PRELU", "SQUARED_DIFFERENCE"):
        yield op(name, [f(2, 3), const([2, -1, 0], "float32")], f(2, 3))
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        yield op(name, [f(8, type="int32"), f(8, type="int32")], f(8, **flags))
    for name, count in (("LOGICAL_AND", 2), ("LOGICAL_OR", 2), ("LOGICAL_NOT", 1)):
        yield op(name, [f(8, **flags) for _ in range(count)], f(8, **flags))
    for name in ("SELECT", "SELECT_V2"):
        yield op(name, [f(8, **flags), f(8), f(8)], f(8))
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
        yield op(name, [f(2, 3, 4), const([-1, 2])], f(2, 3, 1), "Reducer", keepDims=True)
    for name in ("REDUCE_ALL", "REDUCE_ANY"):
        yield op(name, [f(2, 3, **flags), const([0, 1])], f(**flags), "Reducer")
    for name in ("ARG_MAX", "ARG_MIN"):
        yield op(name, [f(2, 3), const(1, "int64")], f(2, type="int64"), name.title().replace("_", ""), outputType=4)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        yield op(name, [f(*image)], f(1, 4, 3, 2), "Pool2D", strideW=2, strideH=1, filterWidth=3, filterHeight=2)
    for name, table in (("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")):
        yield op(name, [f(*image), const([8, 5])], f(1, 8, 5, 2), table)
        yield op(name, [f(*image), const([8, 5])], f(1, 8, 5, 2), table, halfPixelCenters=True)

    per_channel = weights(3, 2, 2, 2, type="int8", scale=scales)
    bias = weights(3, type="int32", scale=scales * 0.05)
    yield conv([f(*image), weights(3, 2, 2, 2), weights(3)], f(1, 2, 4, 3), padding=VALID, **DILATED)
    yield conv([f(*image), weights(4, 3, 3, 1), weights(4)], f(1, 4, 6, 4), fusedActivationFunction=RELU6)
    yield conv([i8(*image), per_channel, bias], i8(1, 2, 3, 3, scale=0.2), stride=2)
    filter = weights(3, 2, 2, 2, type="uint8", scale=0.01, zero=130)
    yield conv([u8(*image), filter, weights(3, type="int32", scale=0.0005)], u8(1, 4, 6, 3, scale=0.2))
    yield conv([f(*image), weights(1, 3, 3, 4), weights(4)], f(1, 4, 6, 4), "DEPTHWISE_CONV_2D")
    filter = weights(1, 2, 2, 3, type="int8", scale=scales, axis=3)
    yield conv([i8(1, 3, 3, 3), filter, bias], i8(1, 3, 3, 3, scale=0.2), "DEPTHWISE_CONV_2D")
    yield conv([const([1, 7, 12, 3]), weights(3, 3, 3, 2), f(*image)], f(1, 7, 12, 3), "TRANSPOSE_CONV", stride=2)
    yield op("FULLY_CONNECTED", [f(2, 3, 4), weights(5, 4), None], f(2, 3, 5), "FullyConnected", keepNumDims=True)
    filter = weights(3, 4, type="int8", scale=scales)
    yield op("FULLY_CONNECTED", [i8(2, 4), filter, bias], i8(2, 3, scale=0.2), "FullyConnected")
    yield op("BATCH_MATMUL", [f(2, 3, 4), f(2, 5, 4)], f(2, 3, 5), "BatchMatMul", adjY=True)

    yield op("MEAN", [i8(*image), const([1, 2])], i8(1, 2, scale=0.02, zero=5), "Reducer")
    yield op("LEAKY_RELU", [i8(2, 3)], i8(2, 3, scale=0.04), "LeakyRelu", alpha=0.2)
    yield op("LEAKY_RELU", [f(2, 3)], f(2, 3), "LeakyRelu", alpha=0.2)
    yield op("QUANTIZE", [u8(2, 3)], i8(2, 3))
    yield op("DEQUANTIZE", [i8(2, 3)], f(2, 3))
    yield op("DEQUANTIZE", [f(2, 3, type="float16")], f(2, 3))
    yield op("CAST", [f(2, 3, type="uint8")], f(2, 3))
    yield op("ADD_N", [f(2, 3), f(2, 3), f(2, 3)], f(2, 3))
    yield op("SOFTMAX", [u8(2, 3)], u8(2, 3, scale=1 / 256, zero=0), "Softmax", beta=0.5)
    # LiteRT's reference kernel leaves out the last channel of a window, so this one reaches past them all.
    normalization = dict(radius=2, bias=1, alpha=0.5, beta=0.75)
    yield op("LOCAL_RESPONSE_NORMALIZATION", [f(*image)], f(*image), "LocalResponseNormalization", **normalization)
    yield op("TOPK_V2", [f(2, 5), const(2)], [f(2, 2), f(2, 2, type="int32")])

    yield op("RESHAPE", [f(2, 6), const([3, -1])], f(3, 4))
    yield op("RESHAPE", [f(2, 6)], f(4, 3), "Reshape", newShape=[4, 3])
    yield op("SQUEEZE", [f(1, 3, 1)], f(1, 3), "Squeeze", squeezeDims=[-1])
    yield op("EXPAND_DIMS", [f(2, 3), const(-1)], f(2, 3, 1))
    yield op("EXPAND_DIMS", [f(), const(0)], f(1))
    yield op("TRANSPOSE", [f(2, 3, 4), const([2, 0, 1])], f(4, 2, 3))
    yield op("REVERSE_V2", [f(2, 3), const([0, 1])], f(2, 3))
    yield op("SPACE_TO_DEPTH", [f(*image)], f(1, 2, 3, 8), "SpaceToDepth", blockSize=2)
    yield op("DEPTH_TO_SPACE", [f(1, 2, 3, 8)], f(*image), "DepthToSpace", blockSize=2)
    yield op("SPACE_TO_BATCH_ND", [f(*image), const([2, 2]), const([[1, 1], [0, 0]])], f(4, 3, 3, 2))
    yield op("BATCH_TO_SPACE_ND", [f(4, 3, 3, 2), const([2, 2]), const([[1, 1], [1, 0]])], f(1, 4, 5, 2))
    yield op("PAD", [i8(2, 3), const([[1, 0], [0, 2]], "int64")], i8(3, 5))
    yield op("PADV2", [f(2, 3), const([[1, 0], [0, 2]]), const(7, "float32")], f(3, 5))
    yield op("MIRROR_PAD", [f(2, 3), const([[1, 0], [0, 2]])], f(3, 5), "MirrorPad", mode=1)
    yield op("CONCATENATION", [f(2, 3), f(2, 1)], f(2, 4), "Concatenation", axis=-1)
    yield op("PACK", [f(3), f(3)], f(3, 2), "Pack", valuesCount=2, axis=-1)
    yield op("PACK", [f(), f()], f(2), "Pack", valuesCount=2)
    yield op("UNPACK", [f(3, 2)], [f(3), f(3)], "Unpack", num=2, axis=-1)
    yield op("SPLIT", [const(1), f(2, 4)], [f(2, 2), f(2, 2)], "Split", numSplits=2)
    yield op("SPLIT_V", [f(2, 5), const([-1, 2]), const(1)], [f(2, 3), f(2, 2)], "SplitV", numSplits=2)
    yield op("TILE", [f(2, 3), const([2, 1])], f(4, 3))
    yield op("GATHER", [f(2, 3), const(2)], f(2), "Gather", axis=1)
    yield op("GATHER", [weights(2, 3), f(4, type="int32")], f(4, 3), "Gather")
    yield op("EMBEDDING_LOOKUP", [f(4, type="int32"), weights(2, 3)], f(4, 3))
    yield op("SLICE", [f(2, 5), const([0, 1]), const([-1, 3])], f(2, 3))
    bounds = [const([1, -1]), const([0, 0]), const([2, 1])]
    yield op("STRIDED_SLICE", [f(4, 3, 2), *bounds], f(2, 2), "StridedSlice", endMask=1, shrinkAxisMask=2)
    filled = f(2, 3)
    yield [op("FILL", [const([2, 3]), const(1.5, "float32")], filled), op("MAXIMUM", [filled, f(3)], f(2, 3))]

    tanh = dict(fusedActivationFunction=4)
    yield op("RNN", rnn_inputs(f(2, 3)), f(2, 4), "RNN", fusedActivationFunction=RELU)
    yield op("UNIDIRECTIONAL_SEQUENCE_RNN", rnn_inputs(f(2, 5, 3)), f(2, 5, 4), "SequenceRNN")
    yield op("SVDF", [f(2, 3), weights(4, 3), weights(4, 2), None, f(2, 8, variable=True)], f(2, 4), "SVDF", rank=1)
    yield op("LSTM", lstm_inputs(f(2, 3)), f(2, 4), "LSTM", **tanh)
    yield op("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm_inputs(f(2, 5, 3)), f(2, 5, 4), "UnidirectionalSequenceLSTM", **tanh)


def quantized_lstm(builtin, table, input, output, normalized=False):
    def matrix(columns):
        return weights(4, columns, type="int8", scale=0.004)

    biases = [weights(4, type="int32", scale=0.0002) for _ in range(4)]
    states = [T([2, 4], "int8", scale=1 / 128, variable=True), T([2, 4], "int16", scale=2**-12, variable=True)]
    norms = [const([9000, 20000, 30000, 12000], "int16", scale=2**-15) if normalized else None for _ in range(4)]
    inputs = [input, *map(matrix, [3] * 4 + [4] * 4), None, None, None, *biases, None, None, *states, *norms]
    inner = [*(T([0], "int16", scale=2**-11) for _ in range(4)), T([0], "int8", scale=1 / 128)]
    return op(builtin, inputs, output, table, fusedActivationFunction=4, intermediates=inner)


def recurrent_layers():
    tanh, hidden = dict(fusedActivationFunction=4), dict(scale=1 / 128, zero=0)
    for normalized in (False, True):
        yield quantized_lstm("LSTM", "LSTM", i8(2, 3), i8(2, 4, **hidden), normalized)
    yield quantized_lstm(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM", i8(2, 5, 3), i8(2, 5, 4, **hidden)
    )
    unit, cell = dict(scale=1 / 128, zero=128), dict(type="int16", scale=2**-11)
    matrix, bias = weights(16, 7, type="uint8", scale=0.004, zero=120), weights(16, type="int32", scale=0.004 / 128)
    results = [u8(2, 4, **unit), f(2, 4, **cell), u8(2, 7, **unit), f(2, 16, type="int16", scale=2**-12)]
    basic = op("LSTM", [u8(2, 3, **unit), u8(2, 4, **unit), matrix, bias, f(2, 4, **cell)], results, "LSTM", **tanh)
    basic.options["kernelType"] = 1
    yield Graph([basic], outputs=results[:2])
    forward, backward = rnn_inputs(f(5, 2, 3)), rnn_inputs(None)[1:]
    inputs, both = [*forward, *backward, None, None, None], [f(5, 2, 4), f(5, 2, 4)]
    yield op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, both, "BidirectionalSequenceRNN", timeMajor=True)
    forward, backward = lstm_inputs(f(5, 2, 3)), lstm_inputs(None)[1:]
    inputs = [*forward[:-2], *backward[:-2], *forward[-2:], *backward[-2:], *[None] * 9]
    yield op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, f(5, 2, 8), "BidirectionalSequenceLSTM", mergeOutputs=True, **tanh)


def detector(classes=2, **options):
    anchors = const([[0.5, 0.5, 1, 1], [0.5, 0.6, 1, 1], [3, 3, 1, 1], [6, 6, 2, 1]], "float32")
    scales = dict(y_scale=10.0, x_scale=8.0, h_scale=5.0, w_scale=4.0)
    limits = dict(max_detections=2, max_classes_per_detection=1, nms_score_threshold=0.01, nms_iou_threshold=0.5)
    logits, scores, results = f(1, 4, 3), f(1, 4, 3), [f(1, 2, 4), f(1, 2), f(1, 2), f(1)]
    inputs, options = [f(1, 4, 4), scores, anchors], scales | limits | options
    return [op("LOGISTIC", [logits], scores), op(DETECTION, inputs, results, num_classes=classes, **options)]


def control_flow():
    def branch(builtin):
        return Graph([op(builtin, [f(2, 3)], f(2, 3))])

    branches = dict(thenSubgraphIndex=branch("NEG"), elseSubgraphIndex=branch("ABS"))
    yield op("IF", [f(type="bool"), f(2, 3)], f(2, 3), "If", **branches)

    def state():
        return [f(type="int32"), f(2, 3), f(3)]

    seen, before, after, given = state(), state(), state(), state()
    condition = Graph([op("LESS", [seen[0], const(4)], f(type="bool"))], inputs=seen)
    steps = [op("ADD", [before[0], const(1)], after[0], "Add"), op("MUL", before[1:], after[1], "Mul")]
    body = Graph(steps, inputs=before, outputs=[*after[:2], before[2]])
    yield op("WHILE", given, state(), "While", condSubgraphIndex=condition, bodySubgraphIndex=body)


def flatten(batches):
    """A RESHAPE to [batches, 6], as a converter writes it where the batch may vary."""
    input, shape, first, target = f(batches, 2, 3), f(3, type="int32"), f(type="int32"), f(2, type="int32")
    return [
        op("SHAPE", [input], shape, "Shape", outType=2),
        op("STRIDED_SLICE", [shape, const([0]), const([1]), const([1])], first, "StridedSlice", shrinkAxisMask=1),
        op("PACK", [first, const(6)], target, "Pack", valuesCount=2),
        op("RESHAPE", [input, target], f(batches, 6)),
    ]


def other_forms():
    for block in (1, 2):
        sparse, dense = const([[0, 0, 1, 2], [0, 0, 0, 0], [3, 0, 4, 5]], "float32", sparse_block=block), f(3, 4)
        yield [op("DENSIFY", [sparse], dense), op("FULLY_CONNECTED", [f(2, 4), dense, None], f(2, 3), "FullyConnected")]
    for type in ("int8", "uint8"):
        filter = weights(3, 4, type=type, scale=0.004)
        yield op("FULLY_CONNECTED", [f(2, 4), filter, weights(3)], f(2, 3), "FullyConnected")
    yield op("FULLY_CONNECTED", [f(-1, -1, 4), weights(5, 4), None], f(-1, -1, 5), "FullyConnected", keepNumDims=True)
    yield op("BATCH_MATMUL", [f(2, 1, 3, 4), f(3, 4, 2)], f(2, 3, 3, 2), "BatchMatMul")
    yield op("SELECT_V2", [f(2, 1, type="bool"), f(3), f()], f(2, 3))
    yield op("DIV", [f(8, type="int32"), const([2, -2, 3, -3, 7, -7, 1, -1])], f(8, type="int32"), "Div")
    yield op("CAST", [f(2, 3, type="int32")], f(2, 3, type="uint8"))
    hits = f(3, type="uint8")
    yield op("HASHTABLE_LOOKUP", [f(3, type="int32"), const([0, 5]), weights(2, 3)], [f(3, 3), hits])
    total, wider = f(), f(1)
    yield [op("SUM", [f(2, 3), const([0, 1])], total, "Reducer"), op("EXPAND_DIMS", [total, const(0)], wider)]
    yield from (flatten(-1), detector(), detector(classes=3), detector(use_regular_nms=True, detections_per_class=1))


def as_graph(example):
    return example if isinstance(example, Graph) else Graph(example if isinstance(example, list) else [example])


EXAMPLES = [as_graph(each) for each in (*one_of_each(), *recurrent_layers(), *control_flow(), *other_forms())]


def small_network(batches=1):
    """Operator 0 holds float16 weights, 1 convolves, 2 pools, 3 is a RELU and 4 flattens."""
    filter, features, pooled, positive = f(3, 3, 3, 2), f(batches, 4, 4, 3), f(batches, 2, 2, 3), f(batches, 2, 2, 3)
    return [
        op("DEQUANTIZE", [const(np.linspace(-1, 1, 54).reshape(3, 3, 3, 2), "float16")], filter),
        conv([f(batches, 4, 4, 2, name="image"), filter, const([0, 0, 0], "float32")], features),
        op("MAX_POOL_2D", [features], pooled, "Pool2D", strideW=2, strideH=2, filterWidth=2, filterHeight=2),
        op("RELU", [pooled], positive),
        op("RESHAPE", [positive, const([-1, 12])], f(batches, 12)),
    ]
