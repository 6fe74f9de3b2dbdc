"""Converters that read .tflite: a user's own, and the three that ship, with a minimal case for each known fault."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from cases import Status
from cases.batches import GeneratedBatch
from cases.case import FurtherExecution
from cases.derive.expectations import answered
from conformance.judge.known import known_for
from conformance.judge.verdicts import Verdict, judge
from conformance.runtimes.compiling import CannotCompile
from conformance.targets import TargetUnavailable, open_target
from conformance.targets.tflite import armnn_parser, base, openvino
from reference.hal import Hal, Padding
from tests.targets.minimal_faults import FAULTS, case_of, floats, ones, weights

pytestmark = [pytest.mark.slow, pytest.mark.extras]
RUNNING_ON_THE_CPU = ["armnn-parser", "tflite-micro", "openvino"]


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
