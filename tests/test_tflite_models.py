"""Reading .tflite files, and checking targets on them. LiteRT, running the original file, is the oracle."""

import re
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import reference
from cases.reading import BadInput
from conformance.checking import Checker
from conformance.settings import Settings
from conformance.targets.jax_reference import ReferenceTarget
from conformance.tflite.importing import IMPORTERS
from conformance.tflite.model_batch import ModelBatch
from conformance.tflite.model_inputs import seeded_inputs
from conformance.tflite.reader import import_tflite, read_tflite
from reference.api import solve_all
from reference.hal import Hal, minimum_hal
from reference.solution import Problem, Solution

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


@pytest.fixture
def litert(real_target):
    real_target("litert")
    from ai_edge_litert import interpreter

    return interpreter


@pytest.fixture
def save(missing, tmp_path):
    try:
        from ai_edge_litert import schema_py_generated as schema
    except ImportError:
        missing("LiteRT is not installed")

    def tensor_of(tensor, buffers):
        written = schema.TensorT(
            shape=[abs(extent) for extent in tensor.shape],
            shapeSignature=tensor.shape if -1 in tensor.shape else None,
            type=getattr(schema.TensorType, tensor.type.upper()),
            name=tensor.name,
            isVariable=tensor.variable,
        )
        if tensor.scale is not None:
            scales = np.atleast_1d(tensor.scale).tolist()
            written.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis
            )
        if tensor.data is not None:
            written.buffer = len(buffers)
            buffers.append(schema.BufferT(data=np.frombuffer(tensor.data.tobytes(), np.uint8)))
        return written

    def save(*ops):
        read, written = ([t for each in ops for t in getattr(each, side) if t] for side in ("inputs", "outputs"))
        index = {tensor: at for at, tensor in enumerate(dict.fromkeys(read + written))}
        model = schema.ModelT(version=3, buffers=[schema.BufferT()], operatorCodes=[])
        graph = schema.SubGraphT(
            tensors=[tensor_of(tensor, model.buffers) for tensor in index],
            inputs=[at for t, at in index.items() if t.data is None and t not in written and not t.variable],
            outputs=[at for t, at in index.items() if t not in read],
            operators=[],
        )
        for number, each in enumerate(ops):
            code = getattr(schema.BuiltinOperator, each.builtin, schema.BuiltinOperator.CUSTOM)
            model.operatorCodes.append(schema.OperatorCodeT(builtinCode=code, customCode=None))
            if code == schema.BuiltinOperator.CUSTOM:
                model.operatorCodes[-1].customCode = each.builtin
            operator = schema.OperatorT(
                number, [index.get(t, -1) for t in each.inputs], [index[t] for t in each.outputs]
            )
            if each.table:
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, each.table + "Options")
                operator.builtinOptions = getattr(schema, each.table + "OptionsT")(**each.options)
            graph.operators.append(operator)
        model.subgraphs = [graph]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        path = tmp_path / "model.tflite"
        path.write_bytes(builder.Output())
        return path

    return save


def run_original(litert, path, inputs):
    runner = litert.Interpreter(str(path), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)
    runner.allocate_tensors()
    for details, array in zip(runner.get_input_details(), inputs, strict=True):
        runner.set_tensor(details["index"], array.reshape(details["shape"]))
    runner.invoke()
    return [np.atleast_1d(runner.get_tensor(details["index"])) for details in runner.get_output_details()]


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
    yield conv([f(*image), weights(1, 3, 3, 4)], f(1, 4, 6, 4), "DEPTHWISE_CONV_2D")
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


EXAMPLES = [each if isinstance(each, list) else [each] for each in one_of_each()]


def small_network(batches=1):
    """Operator 0 holds float16 weights, 1 convolves, 2 pools, 3 is a RELU and 4 flattens."""
    filter, features, pooled, positive = f(3, 3, 3, 2), f(batches, 4, 4, 3), f(batches, 2, 2, 3), f(batches, 2, 2, 3)
    return [
        op("DEQUANTIZE", [const(np.linspace(-1, 1, 54).reshape(3, 3, 3, 2), "float16")], filter),
        conv([f(batches, 4, 4, 2, name="image"), filter, None], features),
        op("MAX_POOL_2D", [features], pooled, "Pool2D", strideW=2, strideH=2, filterWidth=2, filterHeight=2),
        op("RELU", [pooled], positive),
        op("RESHAPE", [positive, const([-1, 12])], f(batches, 12)),
    ]


def check(batch, target="builtin", stand_in=None):
    with Checker(Settings(targets=(target,))) as checker:
        checker.targets[target] = stand_in or checker.targets[target]
        return checker.check(batch)


def verdicts(result):
    return {count.verdict for count in result.counts}


def test_every_builtin_computes_what_litert_does(save, litert):
    assert {each.builtin for ops in EXAMPLES for each in ops} == set(IMPORTERS)
    problems, originals = [], []
    for ops in EXAMPLES:
        imported = import_tflite(path := save(*ops))
        problems.append(Problem(imported.model, next(seeded_inputs(imported.inputs, seed=0))))
        originals.append(run_original(litert, path, problems[-1].inputs))
    for ops, solution, outputs in zip(EXAMPLES, solve_all(problems), originals, strict=True):
        assert isinstance(solution, Solution), f"{ops[0].builtin}: {solution}"
        for ours, theirs in zip(solution.outputs, outputs, strict=True):
            assert ours.shape == theirs.shape, ops[0].builtin
            atol = 1 if ours.type.is_quantized else 1e-5
            np.testing.assert_allclose(ours.data * 1.0, theirs * 1.0, rtol=1e-5, atol=atol, err_msg=ops[0].builtin)


def test_every_builtin_passes_on_the_builtin_converter(save):
    for ops in EXAMPLES:
        assert verdicts(check(ModelBatch(save(*ops)))) == {"pass"}, ops[0].builtin


@pytest.mark.parametrize(
    ("operator", "hal"),
    [
        (conv([f(1, 4, 4, 2), weights(3, 2, 2, 2)], f(1, 4, 4, 3)), Hal.V1_0),
        (conv([f(1, 4, 4, 2), weights(3, 2, 2, 2)], f(1, 4, 4, 3), **DILATED), Hal.V1_2),
        (op("PADV2", [f(2), const([[1, 0]]), const(0, "float32")], f(3)), Hal.V1_1),
        (op("RESIZE_BILINEAR", [f(1, 2, 2, 1), const([4, 4])], f(1, 4, 4, 1)), Hal.V1_0),
        (op("RELU", [i8(2)], i8(2)), Hal.V1_3),
    ],
)
def test_the_oldest_form_is_used(save, operator, hal):
    assert minimum_hal(read_tflite(save(operator))) is hal
    assert f"express it is {hal}" in ModelBatch(save(operator)).make(wants_values=False).notes[0]


@pytest.mark.parametrize("type", ["int32", "uint8"])
@pytest.mark.parametrize("declared", [[1, 3, 3, 1], []])
def test_output_shape_decides_a_transposed_convolution(save, type, declared):
    inputs = [const([1, 3, 3, 1], type), const(np.ones((1, 3, 3, 1)), "float32"), f(1, 2, 2, 1)]
    model = read_tflite(save(conv(inputs, f(*declared), "TRANSPOSE_CONV", stride=2)))
    (output,) = reference.evaluate(model, [np.float32([1, 2, 3, 4]).reshape(1, 2, 2, 1)])
    assert output.shape == (1, 3, 3, 1)
    assert output.ravel().tolist() == [1, 3, 2, 4, 10, 6, 3, 7, 4]


def test_int8_weights_of_a_float_layer_are_dequantized(save):
    filter = const([[2, -4], [6, 8]], "int8", scale=0.5)
    model = read_tflite(save(op("FULLY_CONNECTED", [f(1, 2), filter], f(1, 2), "FullyConnected")))
    assert reference.evaluate(model, [np.float32([[1, 10]])])[0].tolist() == [[-19, 43]]


def test_cases_are_named_by_position_in_execution_order(save):
    path = save(*small_network())
    cases = ModelBatch(path).make(wants_values=False).cases
    parts = [case.name.removeprefix(f"{path}/").partition("/")[0] for case in sorted(cases, key=lambda c: c.name)]
    assert list(dict.fromkeys(parts)) == ["op001-CONV_2D", "op002-MAX_POOL_2D", "op003-RELU", "op004-RESHAPE", "whole"]
    assert [case.hal for case in cases if "whole/declared" in case.name] == list(Hal)


def test_an_unknown_batch_is_bound_and_also_asked_at_conversion_time(save):
    batch = ModelBatch(save(*small_network(batches=-1)))
    cases = batch.make(wants_values=False).cases
    shapes = {case.name.removeprefix(f"{batch}/"): case.expected.outputs[0].shape for case in cases}
    assert shapes["whole/declared@1.2"] == (2, 12)
    assert shapes["whole/conversion-time@1.2"] == (None, 12)
    assert shapes["op002-MAX_POOL_2D/conversion-time@1.2"] == (None, 2, 2, 3)
    assert "whole/declared@1.1" not in shapes
    assert verdicts(check(batch)) == {"pass"}


def test_a_wrong_declared_shape_is_noted_and_is_no_fault_of_the_target(save):
    result = check(ModelBatch(save(op("RELU", [f(2, 3)], f(2, 4)))))
    assert verdicts(result) == {"pass"}
    assert "operator 0 (RELU) gives [2,3], but is declared [2,4]" in result.notes[1]


class PoolsTooHigh(ReferenceTarget):
    def answer_all(self, requests):
        return [
            answer.replace(outputs=tuple(output.replace(data=output.data + 0.01) for output in answer.outputs))
            if any(operation.type == "MAX_POOL_2D" for operation in request.model.operations)
            else answer
            for request, answer in zip(requests, super().answer_all(requests), strict=True)
        ]


def test_a_fault_is_named_at_its_operator(save):
    batch = ModelBatch(save(*small_network()))
    assert verdicts(check(batch, "reference")) == {"pass"}
    result = check(batch, "reference", PoolsTooHigh())
    assert {mismatch.case.split("/")[-2] for mismatch in result.mismatches} == {"op002-MAX_POOL_2D", "whole"}
    assert "reference first diverges at operator 2 (MAX_POOL_2D): value_mismatch" in result.notes[-1]


def test_the_run_prints_and_reports_the_lowest_hal(save, nnconform):
    path = save(*small_network())
    run, note = nnconform("run", path), f"{path}: the lowest HAL version that can express it is 1.0"
    assert run.status == 0
    assert note in run.out
    assert [batch["notes"] for batch in run.report["batches"]] == [[note]]


def test_inputs_come_by_name_or_in_order(save, tmp_path):
    path = save(op("SUB", [f(-1, name="a"), f(1, name="b")], f(-1), "Sub"))
    np.savez(tmp_path / "named.npz", b=[1.0], a=[5.0, 6.0, 7.0])
    np.savez(tmp_path / "ordered.npz", [5.0, 6.0, 7.0], [1.0])
    for file in ("named.npz", "ordered.npz"):
        case = ModelBatch(path, 0, tmp_path / file).make(wants_values=True).cases[-1]
        assert case.expected.outputs[0].data.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (dict(image=np.zeros((1, 4, 5, 2))), "must have shape [1,4,4,2], not [1,4,5,2]"),
        (dict(image=np.zeros((1, 4, 4, 2), np.uint8)), "must be float32, not uint8"),
        (dict(imge=np.zeros((1, 4, 4, 2))), "no input 'imge'; did you mean image?"),
        (dict(arr_0=[0], arr_1=[0]), "it has 2 arrays, and the model has 1 inputs"),
        (dict(image=np.array([{}])), "not a .npy or .npz file of numbers"),
    ],
)
def test_wrong_inputs_are_refused(save, tmp_path, arrays, message):
    np.savez(tmp_path / "inputs.npz", **arrays)
    with pytest.raises(BadInput, match=r"inputs\.npz: .*" + re.escape(message)):
        ModelBatch(save(*small_network()), 0, tmp_path / "inputs.npz").make(wants_values=False)


def after_a_relu(builtin, *inputs):
    between = f(2)
    return [op("RELU", [f(2)], between), op(builtin, [between, *inputs], f(2))]


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        (after_a_relu("COS"), "operator 1 (COS) has no NNAPI equivalent"),
        (after_a_relu("Magic"), "operator 1 (custom 'Magic') has no NNAPI equivalent"),
        (after_a_relu("ADD"), "operator 1 (ADD): it lacks input 1"),
        (after_a_relu("ADD", f(3)), "operator 1 (ADD): "),
        (after_a_relu("ADD", T([2], data=np.zeros(3, "f"))), "is FLOAT32 [2], but has 12 bytes"),
        (after_a_relu("ADD", f(2**20, 2**20)), "past the limit"),
        (after_a_relu("TILE", const([2**30])), "past the limit"),
        (after_a_relu("RELU")[::-1], "operator 0 (RELU): it reads tensor 0"),
    ],
)
def test_a_model_that_cannot_be_checked_is_refused_with_the_cause(save, ops, message):
    with pytest.raises(BadInput, match=r"model\.tflite: .*" + re.escape(message)):
        ModelBatch(save(*ops)).make(wants_values=False)


def test_foreign_and_truncated_files_are_refused(save):
    path = save(*small_network())
    for content, cause in (
        (b"", "not a .tflite"),
        (b"{}" * 9, "not a .tflite"),
        (path.read_bytes()[:400], "truncated"),
    ):
        path.write_bytes(content)
        with pytest.raises(BadInput, match=cause):
            read_tflite(path)


def test_a_damaged_file_gives_a_model_or_bad_input(save):
    originals = [save(*ops).read_bytes() for ops in (small_network(), *EXAMPLES)]
    path = save(*small_network())

    @settings(max_examples=500, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(originals), st.randoms(use_true_random=True), st.integers(0, 4))
    def damage(original, random, changes):
        content = bytearray(original if changes else original[: random.randrange(len(original))])
        for _ in range(changes):
            content[random.randrange(len(content))] = random.choice([0, 1, 2, 3, 9, 255, random.randrange(256)])
        path.write_bytes(content)
        try:
            assert read_tflite(path).operations
        except BadInput as error:
            assert str(error).startswith(f"{path}: ")

    damage()


MODELS = {"face_detection_short_range": Hal.V1_1, "hand_landmark_lite": Hal.V1_1, "hand_recrop": Hal.V1_2}


@pytest.mark.parametrize(("name", "hal"), MODELS.items())
def test_real_models_pass_on_the_builtin_converter(shared, name, hal):
    result = check(ModelBatch(shared / "models" / f"{name}.tflite"))
    assert verdicts(result) == {"pass"}
    assert len(result.notes) == 1
    assert f"express it is {hal}" in result.notes[0]


def test_a_model_passes_on_litert(save, litert):
    assert verdicts(check(ModelBatch(save(*small_network())), "litert")) == {"pass"}


@pytest.mark.parametrize("name", MODELS)
def test_real_models_as_one_program_agree_with_litert(shared, litert, name):
    imported = import_tflite(path := shared / "models" / f"{name}.tflite")
    inputs = next(seeded_inputs(imported.inputs, seed=0))
    for ours, theirs in zip(reference.jit(imported.model)(*inputs), run_original(litert, path, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())
