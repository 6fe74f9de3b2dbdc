"""The .tflite writer and the litert targets, on the real library."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from cases import Request, Status
from cases.batches import GeneratedBatch
from cases.case import FurtherExecution
from conformance.judge.known import known_for
from conformance.judge.verdicts import Verdict, judge
from conformance.runtimes import litert as interpreter
from conformance.targets import TargetUnavailable, open_target
from conformance.tflite.writer import Inexpressible, to_tflite
from reference.hal import Builder, Hal, Lifetime, Operand, OperandType, Padding, quantized

pytestmark = pytest.mark.extras
WINDOW = dict(stride_w=2, stride_h=2, filter_w=2, filter_h=2)


@pytest.fixture
def litert(real_target):
    return real_target("litert")


def floats(values, shape=-1):
    return np.array(values, np.float32).reshape(shape)


def request(operator, declared=None, hal=Hal.AIDL3, **arguments):
    builder = Builder()
    model, inputs = builder.finish(builder.add(operator, **arguments))
    return Request(hal, model.declaring({model.outputs[0]: declared}), inputs)


def values_of(answer):
    assert answer.status is Status.OK, answer.message
    return [output.data.tolist() for output in answer.outputs]


def aborting():
    one = quantized(np.ones(1, np.uint8), scale=1)
    return request("EQUAL", a=one, b=one)


def run_file(content, *inputs):
    from ai_edge_litert.interpreter import Interpreter

    runner = Interpreter(model_content=content)
    shapes = [output["shape"].tolist() for output in runner.get_output_details()]
    runner.allocate_tensors()
    for details, array in zip(runner.get_input_details(), inputs, strict=True):
        runner.set_tensor(details["index"], array)
    runner.invoke()
    return shapes, [runner.get_tensor(output["index"]).tolist() for output in runner.get_output_details()]


def test_a_missing_library_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "ai_edge_litert", raising=False)
    monkeypatch.setattr(interpreter, "find_spec", lambda name: None)
    with pytest.raises(TargetUnavailable, match=r'pip install "\.\[litert\]"'):
        open_target("litert")


def test_a_library_that_does_not_load_is_unavailable(litert, monkeypatch, tmp_path):
    (tmp_path / "ai_edge_litert.py").write_text("raise ImportError('a broken wheel')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TargetUnavailable, match=r"(?s)LiteRT cannot be loaded.*a broken wheel"):
        open_target("litert")


def test_it_describes_its_version_and_kernels(litert, real_target):
    assert litert.describe().startswith("LiteRT 2.") and "reference kernels" in litert.describe()
    assert "XNNPACK" in real_target("litert-xnnpack").describe()


def test_neither_side_imports_jax(litert):
    modules = "conformance.targets.litert, conformance.runtimes.litert_worker"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'jax' not in sys.modules"], check=True)


def test_an_average_in_nchw_does_not_count_its_explicit_padding(litert):
    pads = dict(pad_left=1, pad_right=0, pad_top=0, pad_bottom=0)
    image = floats([1, 2, 3, 5, 6, 7], (1, 1, 2, 3))
    asked = request("AVERAGE_POOL_2D", input=image, nchw=True, **pads, **WINDOW)
    assert values_of(litert.answer(asked)) == [[[[[3, 4.5]]]]]


def test_reducing_every_axis_leaves_one(litert):
    assert values_of(litert.answer(request("REDUCE_SUM", input=floats([1, 2, 3]), axes=[0]))) == [[6]]


def test_the_later_of_equal_values_comes_first(litert):
    assert values_of(litert.answer(request("TOPK_V2", input=floats([7, 1, 7]), k=2))) == [[7, 7], [2, 0]]


def test_a_declared_shape_is_compared_with_the_inferred_one(litert):
    statuses = [litert.answer(request("RELU", shape, input=floats([1, 2]))).status for shape in [(2,), (3,), (1, 2)]]
    assert statuses == [Status.OK, Status.INVALID, Status.INVALID]


def test_select_refuses_single_elements_of_different_ranks(litert):
    select = request("SELECT", condition=np.ones(1, bool), a=floats([1]), b=floats([2], (1, 1)))
    assert litert.answer(select).status is Status.INVALID


def test_a_model_that_is_too_new_for_its_hal_is_invalid(litert):
    statuses = [litert.answer(request("ABS", (1,), hal, input=floats([1]))).status for hal in (Hal.V1_2, Hal.V1_1)]
    assert statuses == [Status.OK, Status.INVALID]


def test_a_later_operation_gets_its_shape_from_litert(litert):
    builder = Builder()
    (pooled,) = builder.add("MAX_POOL_2D", input=floats(range(8), (1, 2, 4, 1)), padding=Padding.VALID, **WINDOW)
    model, inputs = builder.finish(builder.add("RESIZE_NEAREST_NEIGHBOR", input=pooled, scale_w=2.0, scale_h=1.0))
    assert values_of(litert.answer(Request(Hal.V1_3, model, inputs))) == [[[[[5], [5], [7], [7]]]]]
    (shape_only,) = litert.answer(Request(Hal.V1_3, model, want="shapes")).outputs
    assert (shape_only.shape, shape_only.data) == ((1, 1, 4, 1), None)


def test_what_tflite_lacks_or_declines_is_unsupported(litert):
    lacking = request("INSTANCE_NORMALIZATION", input=floats([1], (1, 1, 1, 1)), gamma=1.0, beta=0.0, epsilon=1.0)
    declined = request("LOG", input=np.ones(1, np.float16))
    assert [litert.answer(asked).status for asked in (lacking, declined)] == [Status.UNSUPPORTED] * 2
    with pytest.raises(Inexpressible, match="INSTANCE_NORMALIZATION"):
        to_tflite(lacking.model, lacking.inputs)


def test_a_run_is_reused_only_for_the_same_values(litert, monkeypatch):
    def negated(value, declared):
        return values_of(litert.answer(request("NEG", declared, input=floats([value])).replace(name=str(declared))))

    assert [negated(1, (1,)), negated(2, (1,))] == [[[-1]], [[-2]]]
    monkeypatch.delattr(interpreter.Litert, "run")
    assert negated(1, None) == [[-1]]


def test_an_abort_is_a_verdict_on_one_case(litert):
    before, died, after = litert.answers(
        [request("NEG", input=floats([1])), aborting(), request("NEG", input=floats([2]))]
    )
    assert died.status is Status.CRASH and signal.strsignal(signal.SIGABRT) in died.message
    assert [values_of(before), values_of(after)] == [[[-1]], [[-2]]]


def test_an_endless_loop_times_out_and_leaves_no_process(litert):
    def subgraph(operator, *names):
        builder = Builder()
        value = builder.operand(floats([1]))
        model, _ = builder.finish(builder.add(operator, **dict.fromkeys(names, value)))
        return model.declaring({model.outputs[0]: (1,)})

    builder, result = Builder(), Operand(OperandType.TENSOR_FLOAT32, (1,))
    results = builder.add("WHILE", [result], condition=0, body=1, inputs=[floats([1])])
    model, inputs = builder.finish(results, referenced=(subgraph("EQUAL", "a", "b"), subgraph("NEG", "input")))
    worker = litert._litert.start()._process.pid
    litert._litert.timeout = 0.5
    assert litert.answer(Request(Hal.V1_3, model, inputs)).status is Status.TIMEOUT
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    litert._litert.timeout = 60
    assert values_of(litert.answer(request("NEG", input=floats([3])))) == [[-3]]


def test_a_saved_file_has_its_shapes_and_takes_a_state_as_an_input(litert):
    tensors = dict(input=floats([2], (1, 1)), weights=floats([3], (1, 1)), recurrent_weights=floats([5], (1, 1)))
    asked = request("RNN", **tensors, bias=floats([1]), state=floats([10], (1, 1)))
    assert run_file(to_tflite(asked.model, asked.inputs), *asked.inputs) == ([[1, 1], [1, 1]], [[[57]], [[57]]])


def test_a_case_that_kills_litert_can_still_be_saved(litert):
    asked = aborting()
    assert to_tflite(asked.model, asked.inputs)[4:8] == b"TFL3"


def nodes_of(asked):
    """Each node of the file as its builtin and its version."""
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(to_tflite(asked.model, asked.inputs))
    (graph,), names = model.subgraphs, {code: name for name, code in vars(schema.BuiltinOperator).items()}
    codes = (model.operatorCodes[node.opcodeIndex] for node in graph.operators)
    return [(names[code.builtinCode], code.version) for code in codes]


@pytest.mark.parametrize(("zero_point", "nodes"), [(0, "FULLY_CONNECTED"), (3, "QUANTIZE FULLY_CONNECTED QUANTIZE")])
def test_only_a_symmetric_filter_is_written_as_int8(litert, zero_point, nodes):
    filter = quantized(np.array([[5, 7]], np.int8), 1, zero_point).replace(lifetime=Lifetime.CONSTANT)
    bias = Operand(OperandType.TENSOR_INT32, (1,), Lifetime.CONSTANT, scale=1.0, data=np.zeros(1, np.int32))
    asked = request("FULLY_CONNECTED", input=quantized(np.array([[1, 2]], np.int8), 1), filter=filter, bias=bias)
    assert nodes_of(asked) == [(name, 1 if zero_point else 4) for name in nodes.split()]
    assert values_of(litert.answer(asked)) == [[[19 - 3 * zero_point]]]


@pytest.mark.parametrize(("dtype", "rank", "version"), [(np.uint8, 4, 1), (np.int8, 4, 2), (np.int8, 1, 2)])
def test_a_quantized_pad_has_its_value_as_a_constant(dtype, rank, version):
    asked = request("PAD_V2", input=quantized(np.ones([1] * rank, dtype), 1), paddings=[[0, 1]] * rank, value=9)
    assert nodes_of(asked) == [("PADV2", version)]


def test_most_signed_filters_are_symmetric():
    models = (each.example.model for each in GeneratedBatch("FULLY_CONNECTED", seed=0).examples())
    filters = [m.operands[op.inputs[1]] for m in models for op in m.operations if op.type == "FULLY_CONNECTED"]
    is_symmetric = [not each.zero_point for each in filters if each.type is OperandType.TENSOR_QUANT8_ASYMM_SIGNED]
    assert 0.6 < np.mean(is_symmetric) < 0.95


def test_one_interpreter_is_resized_for_a_further_execution(litert):
    asked = request("NEG", input=floats([1]))
    model = asked.model.declaring({asked.model.inputs[0]: (None,)})
    answer = litert.answer(asked.replace(model=model, then=(FurtherExecution([floats([2, 3])]),)))
    assert [values_of(answer), values_of(answer.then[0])] == [[[-1]], [[-2, -3]]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "operator", "generator", "fault"),
    [
        ("litert", "WHILE", "", None),
        ("litert-xnnpack", "MAX_POOL_2D", "empty_batch", "empty batch"),
    ],
)
def test_generated_cases_find_the_known_faults_and_no_others(real_target, name, operator, generator, fault):
    target, known = real_target(name), known_for(name, None)
    made = GeneratedBatch(operator, seed=0).make(wants_values=not fault)  # that fault is one of shape
    cases = [case for case in made.cases if generator in case.name]
    answers = target.answers([case.request() for case in cases])
    judged = [(case, judge(case, answer, target.claims)) for case, answer in zip(cases, answers, strict=True)]
    reasons = {
        case.name: next((entry.reason for entry in known if entry.matches(case, judgement)), None)
        for case, judgement in judged
        if judgement.verdict.is_failure
    }
    assert [case_name for case_name, reason in reasons.items() if not reason] == []
    assert any(fault in reason for reason in reasons.values()) if fault else not reasons
    assert sum(judgement.verdict is Verdict.PASS for _, judgement in judged) > 10
