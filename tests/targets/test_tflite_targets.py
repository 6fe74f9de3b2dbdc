"""Converters that read .tflite: a user's own, and the three that ship, with a minimal case for each known fault."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cases import Case, Status
from cases.batches import GeneratedBatch
from cases.case import FurtherExecution
from cases.derive.expectations import answered
from conformance.judge.known import known_for
from conformance.judge.verdicts import Verdict, judge
from conformance.runtimes.compiling import CannotCompile
from conformance.targets import TargetUnavailable, open_target
from conformance.targets.tflite import armnn_parser, base, openvino
from reference import Builder, quantized
from reference.hal import ChannelQuantization, Hal, Lifetime, Operand, OperandType, Padding

pytestmark = [pytest.mark.slow, pytest.mark.extras]
INT8, INT32 = OperandType.TENSOR_QUANT8_ASYMM_SIGNED, OperandType.TENSOR_INT32


def floats(values, *shape):
    return np.array(values, np.float32).reshape(shape or -1)


def ones(*shape):
    return np.ones(shape, np.float32)


def int8(values, *shape, scale=1.0, zero_point=0):
    return quantized(np.array(values, np.int8).reshape(shape or -1), scale, zero_point)


def constant(value):
    if isinstance(value, Operand):
        return value.replace(lifetime=Lifetime.CONSTANT)
    return Operand(OperandType.TENSOR_FLOAT32, value.shape, Lifetime.CONSTANT, data=value)


def case_of(build, is_dynamic=False, feeds_lists=False):
    """`build` is given a builder's `add`, and gives the model's outputs."""
    builder = Builder()
    model, inputs = builder.finish(build(builder.add))
    for index, operand in enumerate(model.operands if feeds_lists else ()):
        if operand.type is INT32 and operand.lifetime is Lifetime.CONSTANT:
            fed = operand.replace(lifetime=Lifetime.SUBGRAPH_INPUT, data=None)
            model = model.with_operands({index: fed}).replace(inputs=(*model.inputs, index))
            inputs = [*inputs, operand.data]
    (case,) = answered([Case("test", Hal.AIDL3, model, inputs)], True, None)
    shapes = {index: output.shape for index, output in zip(model.outputs, case.expected.outputs, strict=True)}
    declared = {index: tuple(extent or None for extent in shape) for index, shape in shapes.items()}
    return case if is_dynamic else case.replace(model=model.declaring(declared))


def window(size, padding=Padding.VALID):
    return dict(padding=padding, filter_w=size, filter_h=size, stride_w=1, stride_h=1)


def weights(*shape, stride=1, padding=Padding.VALID):
    tensors = dict(filter=constant(ones(*shape)), bias=constant(0 * ones(shape[0])))
    return tensors | dict(padding=padding, stride_w=stride, stride_h=stride)


def a_row_on_top(add, image):
    return add("PAD", input=image, paddings=[[0, 0], [1, 0], [0, 0], [0, 0]])[0]


def pad_with_two_readers(add):
    (padded,) = add("PAD", input=ones(1, 1, 1, 2), paddings=[[0, 0], [0, 0], [0, 1], [0, 0]])
    return add("RESHAPE", input=padded, shape=[-1]) + add("CONV_2D", input=padded, **weights(1, 1, 1, 2))


def prelu_of_an_unknown_shape(add):
    (mean,) = add("MEAN", input=ones(1, 1, 1, 2), axes=[0, 1], keep_dims=1)
    return add("PRELU", input=mean, alpha=floats([1, 2]))


def pool_of_an_empty_batch(add):
    (empty,) = add("SLICE", input=ones(1, 1, 1, 1), begin=[0, 0, 0, 0], size=[0, 1, 1, 1])
    return add("AVERAGE_POOL_2D", input=empty, **window(1))


def strided_pointwise_convolution(add):
    bias = Operand(INT32, (1,), Lifetime.CONSTANT, scale=1.0, data=np.zeros(1, np.int32))
    quantized = dict(filter=constant(int8([1, 1], 1, 1, 1, 2)), bias=bias)
    return add("CONV_2D", input=int8([1] * 4, 1, 2, 1, 2), **weights(1, 1, 1, 2, stride=2) | quantized)


def counting(*shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)


def an_empty_slice(add, input):
    return add("SLICE", input=input, begin=[0] * len(input.shape), size=[0, *input.shape[1:]])[0]


def int8_pointwise(add, operator, input, filter, **arguments):
    bias = Operand(INT32, filter.shape[:1], Lifetime.CONSTANT, scale=1.0, data=np.zeros(filter.shape[0], np.int32))
    return add(operator, input=input, **weights(1, 1, 1, 1) | dict(filter=constant(filter), bias=bias) | arguments)


def pad_that_is_an_output(add):
    padded = a_row_on_top(add, ones(1, 1, 1, 1))
    return [padded, *add("CONV_2D", input=padded, **weights(1, 1, 1, 1))]


def given_twice(add):
    (twice,) = add("ABS", input=ones(1))
    return add("SELECT", condition=np.ones(1, bool), a=twice, b=twice)


PER_CHANNEL = Operand(
    OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL,
    (2,),
    Lifetime.SUBGRAPH_INPUT,
    channel_quant=ChannelQuantization(0, (1.0, 2.0)),
    data=np.ones(2, np.int8),
)
FED_BIAS = Operand(INT32, (1,), Lifetime.SUBGRAPH_INPUT, 0.25, data=np.array([8], np.int32))
ONE_ROW = dict(pad_left=0, pad_right=0, pad_top=1, pad_bottom=0)
SHRUNK = dict(begin=[1], end=[2], strides=[1], begin_mask=0, end_mask=0, shrink_mask=1)
RUNNING_ON_THE_CPU = ["armnn-parser", "tflite-micro", "openvino"]
FAULTS = {
    "armnn-parser": {
        "neither SAME nor VALID": lambda add: int8_pointwise(
            add,
            "DEPTHWISE_CONV_2D",
            int8([5], 1, 1, 1, 1, zero_point=3),
            int8([1], 1, 1, 1, 1),
            padding=None,
            multiplier=1,
            **ONE_ROW,
        ),
        "PAD pads": lambda add: add("PAD", input=int8([5], zero_point=3), paddings=[[1, 0]]),
        "SAME padding": lambda add: add(
            "TRANSPOSE_CONV_2D",
            input=floats([1, 2, 3, 4], 1, 2, 2, 1),
            output_shape=[1, 3, 3, 1],
            **weights(1, 3, 3, 1, stride=2, padding=Padding.SAME),
        ),
        "MEAN takes": lambda add: add("MEAN", input=floats([1, 2, 3, 4], 2, 2), axes=[-1], keep_dims=0),
        "guesses keep_dims (dynamic)": lambda add: add("MEAN", input=ones(2, 2, 2), axes=[1], keep_dims=1),
        "SPLIT takes": lambda add: add("SPLIT", 2, input=ones(2), axis=-1, count=2),
        "cannot give a scalar": lambda add: add("SQUEEZE", input=ones(1), axes=[0]),
        "size of -1": lambda add: add("SLICE", input=ones(2), begin=[0], size=[-1]),
        "Two such sizes (dynamic)": lambda add: add("SLICE", input=ones(2, 2), begin=[1, 1], size=[-1, -1]),
        "rank 2 is not cut": lambda add: add(
            "FULLY_CONNECTED", input=ones(1, 2), filter=constant(ones(1, 1)), bias=constant(0 * ones(1))
        ),
        "own padding": lambda add: add(
            "CONV_2D", input=a_row_on_top(add, ones(1, 1, 3, 1)), **weights(1, 3, 3, 1, padding=Padding.SAME)
        ),
        "may not infer (dynamic)": lambda add: add(
            "CONV_2D", input=a_row_on_top(add, ones(1, 1, 1, 1)), activation=1, **weights(1, 1, 1, 1)
        ),
        "last tensor (dynamic)": lambda add: [
            *add("TRANSPOSE", input=ones(1, 2), permutation=[0, 1]),
            *add("RELU", input=ones(1)),
        ],
        "Stacking": lambda add: add("PACK", axis=0, inputs=[int8([1, 2, 3, 4]), int8([5, 6, 7, 8])]),
        "null pointer (fed)": lambda add: add("RESHAPE", input=ones(2), shape=[1, 2]),
    },
    "tflite-micro": {
        "per channel": lambda add: add("DEQUANTIZE", input=PER_CHANNEL),
        "SPACE_TO_BATCH_ND pads": lambda add: add(
            "SPACE_TO_BATCH_ND", input=int8([5], 1, 1, 1, 1, zero_point=3), block=[1, 1], paddings=[[1, 0], [0, 0]]
        ),
        "1/256": lambda add: add("EQUAL", a=int8([1], scale=0.001), b=int8([0], scale=0.001)),
        "10 fraction bits": lambda add: add(
            "RESIZE_BILINEAR", input=int8([-128, 127], 1, 1, 2, 1), width=100, height=1
        ),
        "above 4": lambda add: add("LOGISTIC", input=int8([1], scale=4.125)),
        "rank 5": lambda add: add("PRELU", input=ones(1, 1, 1, 1, 1), alpha=ones(1)),
        "SVDF": lambda add: add(
            "SVDF", input=ones(1, 1), feature_weights=ones(1, 1), time_weights=ones(1, 1), state=ones(1, 1), rank=1
        ),
    },
    "openvino": {
        "go along axis 1": lambda add: add("PRELU", input=-ones(1, 2, 2), alpha=constant(floats([1, 2]))),
        "broadcast along axis 1 (fed)": prelu_of_an_unknown_shape,
        "activation is ignored": lambda add: add(
            "TRANSPOSE_CONV_2D", input=-ones(1, 1, 1, 1), output_shape=[1] * 4, activation=1, **weights(1, 1, 1, 1)
        ),
        "through a TILE (dynamic)": lambda add: add(
            "TILE", input=add("DEPTH_TO_SPACE", input=ones(1, 1, 1, 1), block=1)[0], multiples=[1, 1, 2, 1]
        ),
        "LOG_SOFTMAX": lambda add: add("LOG_SOFTMAX", input=ones(2, 3), beta=1.0, axis=0),
        "half-pixel": lambda add: add(
            "RESIZE_NEAREST_NEIGHBOR", input=floats([1, 2, 3], 1, 1, 3, 1), width=1, height=1, half_pixel_centers=True
        ),
        "quantized bias": lambda add: add(
            "FULLY_CONNECTED",
            input=int8([0], 1, 1, scale=0.5),
            filter=constant(int8([1], 1, 1, scale=0.5)),
            bias=FED_BIAS,
        ),
        "shrinks every axis (fed)": lambda add: add("STRIDED_SLICE", input=floats([1, 2, 3]), **SHRUNK),
        "sum of squares": lambda add: add("L2_NORMALIZATION", input=int8([3, 4], 1, 2, scale=1e-6)),
        "Concatenating empty": lambda add: add(
            "CONCATENATION", inputs=[add("SLICE", input=ones(1, 1), begin=[0, 0], size=[0, 1])[0], ones(0, 2)], axis=1
        ),
        "empty batch (fed)": pool_of_an_empty_batch,
        "second reader": pad_with_two_readers,
        "Transposing an empty": lambda add: add("TRANSPOSE", input=ones(0, 1), permutation=[1, 0]),
        "lose its strides": strided_pointwise_convolution,
    },
    "vela": {
        "below its stride": lambda add: int8_pointwise(
            add,
            "TRANSPOSE_CONV_2D",
            int8([1] * 4, 1, 2, 2, 1),
            int8([1], 1, 1, 1, 1),
            output_shape=[1, 3, 3, 1],
            stride_w=2,
            stride_h=2,
        ),
        "empty tensor": lambda add: add("RELU", input=an_empty_slice(add, int8([1], 1, 1))),
        "over 65,536": lambda add: add(
            "FULLY_CONNECTED",
            input=int8([1] * 65537, 1, -1),
            filter=constant(int8([1] * 65537, 1, -1)),
            bias=constant(Operand(INT32, (1,), scale=1, data=np.int32([0]))),
        ),
        "axes are not (fed)": lambda add: add("REDUCE_MAX", input=int8([1, 2], 1, 2), axes=[1], keep_dims=True),
        "rank 5": lambda add: add("MAXIMUM", a=int8([1] * 30, 2, 3, 5, 1, 1), b=int8([1] * 20, 5, 1, 4)),
    },
    "litert-gpu": {
        "finer than": lambda add: add("RELU", input=int8([100], scale=1e-8)),
        "ends at": lambda add: add("RELU", input=int8([100], scale=1000.0)),
        "logits": lambda add: add("SOFTMAX", input=int8([112, 113], 1, 2, scale=0.7), beta=1.0),
        "fine output scale": lambda add: int8_pointwise(
            add,
            "CONV_2D",
            int8([127, -126], 1, 1, 1, 2, scale=0.0251),
            int8([125, 126], 1, 1, 1, 2, scale=0.0157),
            bias=constant(Operand(INT32, (1,), scale=0.0251 * 0.0157, data=np.int32([0]))),
            outputs=[Operand(INT8, None, scale=2e-4)],
        ),
        "long one": lambda add: add(
            "BATCH_MATMUL",
            [Operand(INT8, None, scale=8.0, zero_point=-128)],
            a=int8([10] * 800, 1, 1, -1, scale=4 / 255, zero_point=-128),
            b=int8([10] * 800, 1, -1, 1, scale=1 / 255, zero_point=-128),
            adjoint_a=False,
            adjoint_b=False,
        ),
        "large bias": lambda add: int8_pointwise(
            add,
            "CONV_2D",
            int8([127] * 64, 1, 1, 1, 64, scale=2**-4),
            int8([127] * 64, 1, 1, 1, 64, scale=2**-4),
            bias=constant(Operand(INT32, (1,), scale=2**-8, data=np.int32([200 - 64 * 127**2]))),
            outputs=[Operand(INT8, None, scale=2**-4)],
        ),
    },
    "litert-gpu:float32": {
        "whole image": lambda add: add("PRELU", input=ones(3, 2, 3, 5), alpha=constant(ones(1, 2, 3, 5))),
        "filter's rows": lambda add: add(
            "FULLY_CONNECTED", input=counting(1, 2), filter=constant(ones(1, 1)), bias=constant(0 * ones(1))
        ),
        "rank 2 or 3": lambda add: add("MUL", a=ones(2, 2), b=constant(counting(2, 2))),
        "not aligned": lambda add: add("MAXIMUM", a=0 * ones(2), b=constant(counting(2))),
        "in a division": lambda add: add(
            "DIV", a=np.int32([[7, 9]]), b=constant(Operand(INT32, (2,), data=np.int32([2, 3])))
        ),
        "lower rank": lambda add: add("MUL", a=int8([3] * 8, 4, 2, scale=0.5), b=int8([20, 30], scale=0.5)),
        "negative base": lambda add: add("POW", a=floats([-2]), b=floats([2])),
        "its strides": lambda add: int8_pointwise(
            add, "CONV_2D", int8([10, 20, 30], 1, 1, 3, 1), int8([1], 1, 1, 1, 1), stride_w=2
        ),
        "its groups": lambda add: int8_pointwise(
            add, "GROUPED_CONV_2D", int8([10, 20], 1, 1, 1, 2), int8([1, 1], 2, 1, 1, 1), groups=2
        ),
        "multiplier": lambda add: add(
            "DEPTHWISE_CONV_2D",
            input=counting(1, 1, 1, 2),
            multiplier=2,
            **weights(1, 1, 1, 4) | dict(filter=constant(counting(1, 1, 1, 4)), bias=constant(0 * ones(4))),
        ),
        "SAME padding": lambda add: add(
            "TRANSPOSE_CONV_2D",
            input=counting(1, 1, 2, 1),
            output_shape=[1, 2, 3, 1],
            **weights(1, 3, 3, 1, stride=2, padding=Padding.SAME),
        ),
        "batch axis": lambda add: add("PAD", input=ones(1, 1, 1, 1), paddings=[[0, 1], [0, 0], [0, 0], [0, 0]]),
        "loses its value": lambda add: add(
            "CONV_2D",
            input=add("PAD_V2", input=ones(1, 1, 1, 1), paddings=[[0, 0], [1, 0], [0, 0], [0, 0]], value=5.0)[0],
            **weights(1, 1, 1, 1),
        ),
        "merged into": pad_that_is_an_output,
        "too few digits": lambda add: add(
            "PAD_V2", input=ones(1, 1, 1), paddings=[[0, 0], [1, 0], [0, 0]], value=1.2345678
        ),
        "not quite 0": lambda add: add("DEQUANTIZE", input=int8([0, 1], 1, 2, scale=1000.3)),
        "only constants": lambda add: add(
            "ADD", a=ones(1, 1), b=add("SPLIT", 2, input=constant(ones(1, 2)), axis=1, count=2)[0]
        ),
        "swapped": lambda add: add(
            "SUB", a=constant(Operand(INT32, (1, 2), data=np.int32([[5, 5]]))), b=np.int32([[1, 2]])
        ),
        "joined again": lambda add: add(
            "CONCATENATION", inputs=add("SPLIT", 2, input=counting(1, 1, 1, 2), axis=3, count=2), axis=1
        ),
        "ARGMAX": lambda add: add("ARGMAX", input=floats([-1], 1, 1), axis=1),
        "Reversing": lambda add: add("REVERSE", input=counting(1, 5), axes=[1]),
        "does not search": lambda add: add("TOPK_V2", input=floats([5, 4, 3, 2, 1]), k=1),
        "rank 3 mixes": lambda add: add("PAD", input=counting(2, 1, 1), paddings=[[0, 0], [1, 0], [0, 0]]),
        "float pool": lambda add: add("MAX_POOL_2D", input=a_row_on_top(add, -ones(1, 1, 2, 1)), **window(2)),
        "each element alone": lambda add: add("SOFTMAX", input=ones(2), beta=1.0),
        "int8 table": lambda add: add("EMBEDDING_LOOKUP", lookups=np.int32([1]), values=int8([10, 20], 2, 1)),
        "short rows": lambda add: add("TOPK_V2", input=ones(1, 3), k=2),
        "twice": given_twice,
        "empty tensor (fed)": lambda add: add("RELU", input=an_empty_slice(add, ones(1, 1))),
        "nothing reads": lambda add: add("RELU", input=add("SPLIT", 2, input=int8([1, 2], 1, 2), axis=1, count=2)[0]),
    },
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_known_fault_has_a_minimal_case(real_target, name):
    target, cpu, entries, shown = real_target(name), real_target("litert"), known_for(name, None), {}
    if name == "litert-gpu":
        in_float32 = known_for("litert-gpu:float32", None)
        assert entries[: len(in_float32)] == in_float32
        del entries[: len(in_float32)]
    for words, build in FAULTS[name].items():
        case = case_of(build, is_dynamic="(dynamic)" in words, feeds_lists="(fed)" in words)
        answer = target.answer(case.request())
        judgement = judge(case, answer, target.claims)
        assert "gpu" not in name or verdict_of(cpu, case) is Verdict.PASS, f"{words}: the file may be at fault"
        shown[words] = next((entry for entry in entries if entry.matches(case, judgement)), None)
    assert [words for words, entry in shown.items() if not entry] == []
    assert all(words.partition(" (")[0] in entry.reason for words, entry in shown.items())
    of_one_case = (each for each in entries if each.verdict != (Verdict.TIMEOUT,) and "are biased" not in each.when)
    assert set(shown.values()) == set(of_one_case)


@pytest.mark.parametrize("name", RUNNING_ON_THE_CPU)
def test_generated_cases_find_no_unknown_fault(real_target, name):
    target, known = real_target(name), known_for(name, None)
    cases = GeneratedBatch("TRANSPOSE_CONV_2D", seed=0).make(wants_values=True).cases
    cases = [case for case in cases if case.hal is Hal.AIDL3][::2]
    answers = target.answers([case.request() for case in cases])
    judged = [(case, judge(case, answer, target.claims)) for case, answer in zip(cases, answers, strict=True)]
    failed = [(case, judgement) for case, judgement in judged if judgement.verdict.is_failure]
    assert [case.name for case, judgement in failed if not any(each.matches(case, judgement) for each in known)] == []
    assert sum(judgement.verdict is Verdict.PASS for _, judgement in judged) > 10


@pytest.mark.parametrize("name", ["tflite-micro", "openvino", "vela"])
def test_a_missing_package_names_its_extra(monkeypatch, name):
    monkeypatch.setattr(base, "find_spec", lambda name: None)
    with pytest.raises(TargetUnavailable, match=rf'pip install "\.\[{name}\]"'):
        open_target(name)


def test_a_missing_parser_names_its_debian_package(monkeypatch):
    def fail(*arguments):
        raise CannotCompile("a header is missing")

    monkeypatch.setattr(armnn_parser, "compiled", fail)
    with pytest.raises(TargetUnavailable, match=r"apt-get install .*libarmnntfliteparser-dev"):
        open_target("armnn-parser")


def test_openvino_reads_a_squeeze_that_omits_its_axes(real_target):
    case = case_of(lambda add: add("SQUEEZE", input=ones(1, 2)))
    assert verdict_of(real_target("openvino"), case) is Verdict.PASS


def test_openvino_s_verdict_on_a_narrow_convolution_holds_on_any_processor(real_target):
    wide_filter = weights(1, 4, 3, 1, padding=Padding.SAME) | dict(stride_w=2)
    case = case_of(lambda add: add("CONV_2D", input=ones(1, 2, 1, 1), **wide_filter))
    assert verdict_of(real_target("openvino"), case) is Verdict.PASS


def test_openvino_is_loaded_without_its_telemetry(real_target):
    real_target("openvino")
    code = f"""
import sys
from {openvino.__name__} import OpenvinoTarget
OpenvinoTarget().load()
print("openvino" in sys.modules, [name for name, module in sys.modules.items() if module and "telemetry" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True []\n"


@pytest.fixture
def own_target(real_target, tmp_path, monkeypatch):
    real_target("litert")
    monkeypatch.syspath_prepend(tmp_path)

    def opened(source, name, **options):
        (tmp_path / "own_converter.py").write_text(source)
        return open_target(f"py:own_converter:{name}", **options)

    yield opened
    sys.modules.pop("own_converter", None)


def verdict_of(target, case):
    return judge(case, target.answer(case.request()), target.claims).verdict


def twice(case, *inputs):
    (case,) = answered([case.replace(expected=None, then=(FurtherExecution(inputs),))], True, None)
    return case


def test_the_manual_s_converter_runs(own_target, real_target):
    real_target("tflite-micro")
    manual = (Path(__file__).parents[2] / "docs/tflite-targets.md").read_text()
    (source,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    with own_target(source, "Converter") as target:
        assert verdict_of(target, twice(case_of(lambda add: add("ABS", input=-ones(2))), floats([3, -4]))) == "pass"
        assert verdict_of(target, case_of(lambda add: add("POW", a=ones(2), b=ones(2)))) == "unsupported"


@pytest.mark.parametrize("name", RUNNING_ON_THE_CPU)
def test_a_prepared_model_is_run_again(real_target, name):
    case = twice(case_of(lambda add: add("RELU", input=floats([1, -2]))), floats([-3, 4]))
    assert verdict_of(real_target(name), case) is Verdict.PASS


COMPILER = """
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from conformance.targets.tflite import TfliteTarget

class Compiler(TfliteTarget):
    def compile(self, file):
        model = flatbuffer_utils.read_model(str(file))
        (graph,) = model.subgraphs
        output = graph.tensors[graph.outputs[0]]
        if output.shape[0] == 3:
            return file
        if output.shape[0] == 2:
            output.shape = [1, 2]
        model.operatorCodes = [schema.OperatorCodeT(deprecatedBuiltinCode=32, builtinCode=32, customCode="npu")]
        flatbuffer_utils.write_model(model, str(file))
        return file
"""


def test_a_compiler_is_judged_on_the_file_that_it_writes(own_target):
    cases = [case_of(lambda add, size=size: add("ABS", input=ones(size))) for size in (1, 2, 3)]
    with own_target(COMPILER, "Compiler") as target:
        target.declare({"operators": ["ABS"], "values": True})
        judgements = [judge(case, target.answer(case.request()), target.claims) for case in cases]
    assert [each.verdict for each in judgements] == ["pass", "shape_mismatch", "rejected_valid"]
    assert not judgements[0].compared_values and "leaves to the CPU: ABS" in judgements[2].detail


MOODY = """
import os, time
from conformance.targets.tflite import TfliteTarget

class Moody(TfliteTarget):
    forks = {forks}

    def run(self, file, inputs):
        assert file.read_bytes()[4:8] == b"TFL3"
        match inputs[0][0]:
            case 1: os.abort()
            case 2: time.sleep(600)
            case 3: raise NotImplementedError("not today")
            case 4: raise KeyError(file)
            case 5: return [inputs[0] + 1]
            case 6: return [inputs[0][None]]
            case 8: inputs[0][1] = -0.0
        return inputs
"""


@pytest.mark.parametrize("forks", [True, False])
def test_whatever_a_converter_does_is_one_verdict(own_target, forks):
    expected = [
        "crash",
        "timeout",
        "unsupported",
        "rejected_valid",
        "value_mismatch",
        "shape_mismatch",
        "pass",
        "crash",
    ]
    cases = [case_of(lambda add, mood=mood: add("ABS", input=floats([mood, 0]))) for mood in range(1, 9)]
    with own_target(MOODY.format(forks=forks), "Moody", timeout=3) as target:
        assert [verdict_of(target, case).value for case in cases] == expected


def test_a_converter_gets_no_credit_for_our_refusal(own_target):
    case = case_of(lambda add: add("ABS", input=ones(2))).replace(hal=Hal.V1_0)
    with own_target(MOODY.format(forks=True), "Moody") as target:
        assert target.answer(case.request()).status is Status.UNSUPPORTED
