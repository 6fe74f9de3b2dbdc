"""The armnn target, on the real library."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import reference
from cases import Request, Status, constant, example, tensor
from cases.batches import GeneratedBatch
from cases.worked._example import signed8, stored
from conformance.judge.known import known_for
from conformance.judge.verdicts import Verdict, judge
from conformance.targets import TargetUnavailable, open_target
from conformance.targets.armnn import compiler
from reference.hal import Builder, Hal, OperandType, Padding

pytestmark = pytest.mark.slow

VALID = dict(padding=Padding.VALID, stride_w=1, stride_h=1)


@pytest.fixture
def armnn(real_target):
    return real_target("armnn")


def request(operator, declared=None, want="values", hal=Hal.AIDL3, **arguments):
    made = example(operator, **arguments)
    return Request(hal, made.model.declaring({made.model.outputs[0]: declared}), made.inputs, want)


def convolution(size, **options):
    image, filter = tensor(given=np.ones((1, size, size, 1))), constant(given=np.ones((1, 3, 3, 1)))
    return request("CONV_2D", input=image, filter=filter, bias=constant(given=[0.5]), **VALID, **options)


def results(armnn, operator, **arguments):
    """For each output, Arm NN's values and the right ones."""
    builder = Builder()
    model, inputs = builder.finish(builder.add(operator, **arguments))
    answered = armnn.answer(Request(Hal.AIDL3, model, inputs)).outputs
    right = reference.jit(model)(*inputs)
    return [(got.data.tolist(), each.ravel().tolist()) for got, each in zip(answered, right, strict=True)]


def worker_id(armnn):
    return armnn.worker._process._process.pid


def test_says_what_is_under_test(armnn):
    assert "Arm NN 20.08" in armnn.describe()
    assert "not Arm's Android driver" in armnn.describe()


def test_infers_a_shape_and_computes_values(armnn):
    (output,) = armnn.answer(convolution(4)).outputs
    assert output.shape == (1, 2, 2, 1)
    assert output.data.tolist() == [9.5] * 4


def test_gives_no_values_when_asked_for_shapes(armnn):
    (output,) = armnn.answer(convolution(4, want="shapes")).outputs
    assert (output.shape, output.data) == ((1, 2, 2, 1), None)


def test_the_shape_is_the_librarys_own_even_when_it_is_wrong(armnn):
    (output,) = armnn.answer(convolution(1)).outputs
    assert (output.shape, output.data) == ((1, 2**32 - 1, 2**32 - 1, 1), None)


def test_the_library_judges_a_declared_shape(armnn):
    assert armnn.answer(convolution(4, declared=(1, None, 2, 1))).status is Status.OK
    answer = armnn.answer(convolution(4, declared=(1, 2, 3, 1)))
    assert answer.status is Status.INVALID
    assert answer.message.startswith("Arm NN: Convolution2dLayer")


@pytest.mark.parametrize(
    ("operator", "arguments", "reason"),
    [
        ("TILE", dict(input=tensor(2), multiples=[2]), "no such layer"),
        ("SIN", dict(input=tensor(2)), "no layer for sin"),
        ("ABS", dict(input=tensor(1, 1, 1, 1, 1, 2)), "rank"),
        ("GATHER", dict(input=tensor(2, 2), axis=1, indices=tensor(given=[0])), "axis not supported"),
        ("POW", dict(a=tensor(2), b=tensor(2, 2)), "no layer for pow"),  # declined after a reshape is built
    ],
)
def test_declines_and_goes_on(armnn, operator, arguments, reason):
    answer = armnn.answer(request(operator, **arguments))
    assert answer.status is Status.UNSUPPORTED
    assert reason in answer.message
    assert armnn.answer(convolution(3)).outputs[0].data.tolist() == [9.5]


def test_an_abort_is_a_crash_on_that_case_alone(armnn):
    crashed, after = armnn.answers([request("ADD", a=tensor(2), b=tensor(3)), convolution(3)])
    assert crashed.status is Status.CRASH
    assert "Dimensions should either match" in crashed.message
    assert after.status is Status.OK


def test_a_hang_is_a_timeout_on_that_case_alone(armnn):
    stopped, patience = worker_id(armnn), armnn.worker.timeout
    os.killpg(stopped, signal.SIGSTOP)
    armnn.worker.timeout = 0.2
    assert armnn.answer(convolution(3)).status is Status.TIMEOUT
    armnn.worker.timeout = patience
    assert armnn.answer(convolution(4)).status is Status.OK
    assert worker_id(armnn) != stopped


def test_closing_ends_the_worker(armnn):
    worker = worker_id(armnn)
    armnn.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_reuses_an_answer_only_for_the_same_network_and_inputs(armnn):
    first = request("NEG", input=tensor(given=[1, 2]))
    assert armnn.answer(first) is armnn.answer(first.replace(hal=Hal.V1_2))
    assert armnn.answer(first.replace(hal=Hal.V1_1)).status is Status.INVALID
    assert armnn.answer(first.replace(inputs=[np.float32([3, 4])])).outputs[0].data.tolist() == [-3, -4]


@pytest.mark.parametrize(
    ("operator", "fault"),
    [("GROUPED_CONV_2D", "computed unsigned"), ("LSTM", "projection without a bias")],
)
def test_the_generators_find_its_faults_and_no_others(armnn, operator, fault):
    cases = [case for case in GeneratedBatch(operator, seed=0).make(wants_values=True).cases if case.hal is Hal.V1_3]
    entries, passes, screened, reasons = known_for("armnn", None), 0, 0, set()
    for case in cases:
        judgement = judge(case, answer := armnn.answer(case.request()), armnn.claims)
        passes += judgement.verdict is Verdict.PASS
        screened += answer.is_screened
        if judgement.verdict.is_failure:
            matching = {entry.reason for entry in entries if entry.matches(case, judgement)}
            assert matching, f"{case.name}: {judgement}"
            reasons |= matching
    assert passes > (len(cases) - screened) / 2
    assert any(fault in reason for reason in reasons)


def test_fast_detection_misreads_its_list_of_several_classes(armnn):
    def kept_scores(classes):
        boxes = dict(deltas=np.zeros((1, 2, 4), np.float32), anchors=np.float32([[0, 0, 1, 1], [5, 5, 1, 1]]))
        scales = dict.fromkeys(("scale_y", "scale_x", "scale_h", "scale_w"), 1.0)
        limits = dict(max_detections=2, max_classes_per_detection=classes, max_detections_per_class=1)
        method = dict(regular_nms=False, score_threshold=0.1, iou_threshold=0.5, background_has_label=False)
        scores = np.float32([[[0, 0.5, 0.25], [0, 0.75, 0.125]]])
        return results(armnn, "DETECTION_POSTPROCESSING", scores=scores, **boxes, **scales, **limits, **method)[0]

    assert kept_scores(1) == ([0.75, 0.5], [0.75, 0.5])
    assert kept_scores(2) == ([0.5, 0.25, 0, 0], [0.75, 0.125, 0.5, 0.25])


def test_a_normalized_gate_saturates_at_fine_scales(armnn):
    def cell_state(norm_scale):
        int8, int16 = OperandType.TENSOR_QUANT8_SYMM, OperandType.TENSOR_QUANT16_SYMM
        cell = dict(cell_state=stored(int16, [[0, 0]], 2**-12), hidden_scale=1 / 128, hidden_zero_point=0)
        for gate in ("input", "forget", "cell", "output"):
            cell[f"input_to_{gate}"] = stored(int8, [[64], [0]], 1 / 32)
            cell[f"recurrent_to_{gate}"] = stored(int8, [[0, 0], [0, 0]], 1 / 32)
            cell[f"{gate}_norm"] = stored(int16, [16384, 16384], norm_scale)
            cell |= {f"{gate}_bias": np.zeros(2, np.int32), f"{gate}_gate_scale": 2**-12}
        states = dict(input=signed8([[64]], 1 / 256), output_state=signed8([[0, 0]], 1 / 128))
        return results(armnn, "QUANTIZED_LSTM", **states, **cell)[1]

    assert cell_state(2**-15) == ([1179, -714], [1178, -714])
    assert cell_state(2**-19) == ([16, -16], [65, -63])


def test_a_missing_compiler_names_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TargetUnavailable, match=f"{compiler.INSTALL.replace('+', '.')}.*is not found"):
        open_target("armnn")


def test_processes_that_start_at_once_compile_once(tmp_path):
    """A stand-in compiler counts its runs, and is slow to write its output."""
    library, runs, stand_in = tmp_path / "libarmnn.so", tmp_path / "runs", tmp_path / "g++"
    library.touch()
    stand_in.write_text(f"""#!/bin/sh
        case "$1" in --version) echo 1; exit;; -print*) echo "{library}"; exit;; esac
        while [ "$1" != -o ]; do shift; done
        echo run >> "{runs}"; echo half > "$2"; sleep 0.5; echo whole > "$2"
    """)
    stand_in.chmod(0o755)
    environment = os.environ | dict(PATH=f"{tmp_path}:{os.environ['PATH']}", NNCONFORM_CACHE=str(tmp_path / "cache"))
    program = "from conformance.targets.armnn.compiler import compiled_worker; print(compiled_worker().read_text())"
    options = dict(env=environment, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)
    started = [subprocess.Popen([sys.executable, "-c", program], **options) for _ in range(3)]
    assert [process.communicate()[0].strip() for process in started] == ["whole"] * 3
    assert runs.read_text() == "run\n"


@pytest.mark.usefixtures("armnn")
def test_each_assertion_is_one_group(nnconform, tmp_path):
    (tmp_path / "none.toml").touch()
    selection = "--op", "ADD,MUL,LESS,TRANSPOSE", "--hal", "1.3", "--no-shrink"
    report = nnconform("run", *selection, "--target", "armnn", "--known", tmp_path / "none.toml").report
    causes = [group["cause"] for group in report["groups"] if "Assertion" in group["detail"]]
    places = sorted(re.search(r"\w+\.cpp:\d+", cause)[0] for cause in causes)
    assert places == ["ComparisonLayer.cpp:49", "ElementwiseBaseLayer.cpp:40", "Transpose.cpp:100", "Transpose.cpp:68"]
    assert {each["operator"] for each in report["mismatches"] if "Elementwise" in each["cause"]} >= {"ADD", "MUL"}
