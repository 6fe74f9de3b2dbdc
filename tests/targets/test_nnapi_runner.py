"""The runner drives NNAPI's C API by its rules. The library in nnapi_library/ aborts a caller that breaks one."""

import base64
import json
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from cases import Request, Status
from cases.batches import GeneratedBatch
from cases.formats.writing import request_to_json
from cases.storage.store import default_store
from conformance.targets import TargetUnavailable, open_target
from conformance.targets.nnapi import SOURCES
from reference import Builder
from reference.hal import Hal, Lifetime, OperandType

pytestmark = pytest.mark.slow

LIBRARY = Path(__file__).with_name("nnapi_library")
DEBIAN_S_LIBLOG = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "android")
IMAGE = np.arange(6, dtype=np.float32).reshape(2, 3) / 4
SINCE_ANDROID_11 = ("__android_log_set_logger", "ANeuralNetworksDevice_wait", "*_setOperandValueFromModel")


def build(source, output, *options):
    subprocess.run(
        ["g++", "-std=c++17", "-Wall", "-Werror", f"-I{SOURCES}", source, "-o", output, *options], check=True
    )
    return output


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    return shutil.which("g++") and build(LIBRARY / "library.cpp", folder / "library.o", "-c", "-fPIC")


@pytest.fixture
def library_without(built, missing, tmp_path):
    def link(*symbols):
        (tmp_path / "exports").write_text(f"{{ local: {'; '.join(['_Z*', *symbols])}; }};")
        options = "-shared", f"-Wl,--version-script={tmp_path / 'exports'}"
        return build(built or missing("g++ is not installed"), tmp_path / "libnnapi.so", *options)

    return link


@pytest.fixture
def library(library_without):
    return library_without()


@pytest.fixture
def npu(library):
    return f"nnapi:{library}#npu"


def request_of(operator, **arguments):
    builder = Builder()
    return Request(Hal.V1_3, *builder.finish(builder.add(operator, **arguments)))


def answer_of(target, request):
    with open_target(target) as opened:
        return opened.answer(request)


def lines_answered(target, *requests):
    """The answers as the runner writes them."""
    with open_target(target) as opened:
        lines = b"\n".join(request_to_json(request).strip() for request in requests)
        done = subprocess.run(opened.child.command, input=lines, capture_output=True, check=True)
    return list(map(json.loads, done.stdout.splitlines()))


def generated(operator, is_wanted):
    cases = GeneratedBatch(operator, 0).make(False, default_store()).cases
    return [Request(case.hal, case.model, case.inputs) for case in cases if case.hal is Hal.V1_3 and is_wanted(case)]


def test_android_s_vectors_pass_through_it(library, shared):
    """A sample, because the library's reference must compile each vector by itself."""
    scorer = ["python", shared / "tools/score_vectors.py", shared / "cts", "--match", r"^[^/]*/[^_]*(_[^_]*){0,2}$"]
    server = ["nnconform", "serve", "--target", f"nnapi:{library}#nnapi-reference"]
    scored = subprocess.run([*scorer, "--", *server], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout


@pytest.mark.parametrize(
    ("device", "operators", "compared"),
    [("nnapi-reference", "FLOOR,IF,WHILE,DEQUANTIZE", 500), ("npu", "IF,WHILE", 30)],
)
def test_generated_cases_raise_no_false_alarm(nnconform, library, device, operators, compared):
    target = f"nnapi:{library}#{device}"
    run = nnconform("run", "--target", target, "--op", operators)
    assert (run.status, run.report["mismatches"]) == (0, [])
    assert run.report["compared"][target]["values"] > compared


def test_it_claims_further_executions(nnconform, npu, tmp_path):
    assert "then-short-buffer" in nnconform("cases", "--op", "FLOOR", "--capabilities", declared(npu, tmp_path)).out


def declared(target, folder):
    with open_target(target) as opened:
        runner, *arguments = opened.child.command
    (folder / "device.toml").write_bytes(subprocess.check_output([runner, "--capabilities", *arguments]))
    return folder / "device.toml"


def test_as_a_command_with_its_printed_capabilities_it_is_judged_alike(nnconform, npu, tmp_path, monkeypatch):
    monkeypatch.setenv("NNAPI_TEST_FAULT", "lacks FLOOR")
    with open_target(npu) as opened:
        command = f"cmd:{opened.child.command[0]} {opened.child.command[1]} npu"
    summaries = [
        nnconform("run", "--op", "FLOOR,ABS", "--target", *options).report["summary"].popitem()[1]
        for options in ([npu], [command, "--capabilities", declared(npu, tmp_path)])
    ]
    assert summaries[0] == summaries[1]
    assert set(summaries[0]["1.3"]) == {"pass", "unsupported"}


@pytest.mark.parametrize(("level", "hal"), [(27, "1.0"), (29, "1.2"), (31, "1.3"), (1000006, "aidl2")])
def test_the_feature_level_gives_the_hal_version(npu, monkeypatch, level, hal):
    monkeypatch.setenv("NNAPI_TEST_LEVEL", str(level))
    with open_target(npu) as opened:
        assert opened.capabilities.hal == hal


@pytest.mark.parametrize(("devices", "suffix", "tested"), [(2, "", "npu"), (1, "#nnapi-reference", "nnapi-reference")])
def test_android_s_cpu_is_tested_only_by_name(library, monkeypatch, devices, suffix, tested):
    monkeypatch.setenv("NNAPI_TEST_DEVICES", str(devices))
    with open_target(f"nnapi:{library}{suffix}") as opened:
        assert f'device "{tested}"' in opened.describe()


@pytest.mark.parametrize(
    ("devices", "suffix", "message"),
    [
        (1, "", 'name a device; the library has ["nnapi-reference"]'),
        (3, "", 'name a device; the library has ["nnapi-reference","npu","dsp"]'),
        (2, "#gpu", 'there is no device "gpu"'),
        (2, ".absent#npu", "No such file"),
    ],
)
def test_a_device_that_is_not_there_is_not_replaced_by_another(
    nnconform, library, monkeypatch, devices, suffix, message
):
    monkeypatch.setenv("NNAPI_TEST_DEVICES", str(devices))
    run = nnconform("run", "--op", "FLOOR", "--target", f"nnapi:{library}{suffix}")
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("fault", "status", "stage", "supported"),
    [
        ("lacks FLOOR", Status.UNSUPPORTED, "support", (False,)),
        ("fails when asked", Status.ERROR, "support", ()),
        ("does not prepare", Status.ERROR, "prepare", (True,)),
    ],
)
def test_a_refusal_names_its_stage(npu, monkeypatch, fault, status, stage, supported):
    monkeypatch.setenv("NNAPI_TEST_FAULT", fault)
    answer = answer_of(npu, request_of("FLOOR", input=IMAGE))
    assert (answer.status, answer.stage, answer.supported) == (status, stage, supported)


@pytest.mark.parametrize(
    ("fault", "level", "evidence"),
    [
        ("dies when asked", 30, "getSupportedOperations failed with code DEAD_OBJECT"),
        ("dies when asked, and is back at once", 30, "getSupportedOperations failed with code DEAD_OBJECT"),
        ("dies when preparing", 30, "ANeuralNetworksCompilation_finish gave DEAD_OBJECT"),
        ("dies when executing", 30, "ANeuralNetworksExecution_compute gave DEAD_OBJECT"),
        ("dies when asked", 29, "no longer supports a model that it took before"),
        ("dies when preparing", 29, "no longer supports a model that it took before"),
        ("dies when executing", 29, "no longer supports a model that it took before"),
    ],
)
def test_a_driver_that_dies_is_a_crash_and_no_refusal(library_without, monkeypatch, fault, level, evidence):
    monkeypatch.setenv("NNAPI_TEST_FAULT", fault)
    monkeypatch.setenv("NNAPI_TEST_LEVEL", str(level))
    library = library_without(*SINCE_ANDROID_11 if level < 30 else ())
    with open_target(f"nnapi:{library}") as opened:
        assert opened.answer(request_of("FLOOR", input=IMAGE).replace(inputs=None)).status is Status.UNSUPPORTED
        answer = opened.answer(request_of("FLOOR", input=IMAGE))
    assert answer.status is Status.CRASH
    assert evidence in answer.message


@pytest.mark.parametrize(("absent", "earlier"), [(SINCE_ANDROID_11, ["ABS"]), (SINCE_ANDROID_11[:1], [])])
def test_the_death_of_a_driver_that_takes_no_common_model_shows_too(library_without, monkeypatch, absent, earlier):
    monkeypatch.setenv("NNAPI_TEST_FAULT", "takes only ABS, and dies when asked")
    with open_target(f"nnapi:{library_without(*absent)}") as opened:
        statuses = [opened.answer(request_of(name, input=IMAGE)).status for name in (*earlier, "NEG", "FLOOR")]
    assert statuses == [*[Status.OK] * len(earlier), Status.UNSUPPORTED, Status.CRASH]


@pytest.mark.parametrize("absent", [(), ("ASharedMemory_create", "ANeuralNetworksMemory_*", "*FromMemory")])
def test_constants_and_outputs_lie_in_memory_that_selinux_allows_a_driver(library_without, absent):
    weights = np.arange(100, dtype=np.float32)
    request = request_of("MAXIMUM", a=-weights, b=weights)
    index = request.model.inputs[1]
    constant = request.model.operands[index].holding(weights).replace(lifetime=Lifetime.CONSTANT)
    model = request.model.with_operands({index: constant}).replace(inputs=request.model.inputs[:1])
    answer = answer_of(f"nnapi:{library_without(*absent)}", request.replace(model=model, inputs=request.inputs[:1]))
    assert answer.outputs[0].data.tolist() == weights.tolist()


@pytest.mark.parametrize("is_a_host", [False, True])
def test_an_element_that_the_driver_does_not_write_is_no_zero(library_without, monkeypatch, is_a_host):
    monkeypatch.setenv("NNAPI_TEST_FAULT", "writes nothing")
    if is_a_host:
        monkeypatch.setenv("NNAPI_TEST_PERMISSIVE", "1")
    library = library_without(*["ASharedMemory_create"] * is_a_host)
    answer = answer_of(f"nnapi:{library}", request_of("SPLIT", input=IMAGE * 0, axis=0, count=2, outputs=2))
    assert [output.data.tobytes() for output in answer.outputs] == [b"\xa5" * 12] * 2


@pytest.mark.parametrize(
    ("variation", "call"),
    [
        ("written-twice", "Model_finish"),
        ("index-out-of-range", "Model_addOperation"),
        ("input-unlike-its-declaration", "Execution_setInput"),
    ],
)
def test_the_runtime_s_refusal_is_not_the_device_s(npu, variation, call):
    answer = answer_of(npu, *generated("FLOOR", lambda case: f"/{variation}@" in case.name))
    assert (answer.status, answer.is_screened, answer.supported) == (Status.UNSUPPORTED, True, ())
    assert call in answer.message


def test_nor_is_its_refusal_of_a_missing_input_or_of_a_model_too_new(npu, monkeypatch):
    monkeypatch.setenv("NNAPI_TEST_FAULT", "is too old for FLOOR")
    answers = lines_answered(npu, request_of("ABS", input=IMAGE).replace(inputs=()), request_of("FLOOR", input=IMAGE))
    assert [(answer["status"], answer["screened"]) for answer in answers] == [("unsupported", True)] * 2


def test_the_device_s_own_refusal_is_its_own(npu):
    (answer,) = lines_answered(npu, request_of("MAXIMUM", a=IMAGE, b=IMAGE.T))
    assert (answer["status"], answer["stage"], "screened" in answer) == ("invalid", "execute", False)


def test_a_loop_of_unknown_size_gets_exact_buffers_on_the_cpu_and_reaches_no_driver(library, npu):
    request, *_ = generated("WHILE", lambda case: case.kind == "dynamic_output" and case.inputs)
    assert answer_of(f"nnapi:{library}#nnapi-reference", request).status is Status.OK
    (answer,) = lines_answered(npu, request)
    assert (answer["status"], answer["screened"]) == ("unsupported", True)


@pytest.mark.parametrize("fault", ["", "hides the needed shape"])
def test_large_dynamic_outputs_get_buffers_that_fit(npu, monkeypatch, fault):
    monkeypatch.setenv("NNAPI_TEST_FAULT", fault)
    long = np.arange(100_000, dtype=np.float32)
    answer = answer_of(npu, request_of("SPLIT", input=long, axis=0, count=2, outputs=2))
    assert [output.shape for output in answer.outputs] == [(50_000,)] * 2
    assert np.concatenate([output.data for output in answer.outputs]).tolist() == long.tolist()


def test_what_the_api_would_mend_or_misread_is_not_sent(npu):
    request = request_of("FLOOR", input=IMAGE)
    (index,) = request.model.outputs
    temporary = request.model.operands[index].replace(lifetime=Lifetime.TEMPORARY_VARIABLE)
    for unsendable in (
        request.replace(model=request.model.with_operands({index: temporary})),
        request_of("FLOOR", input=IMAGE[:0]),
    ):
        answer = answer_of(npu, unsendable)
        assert answer.status is Status.UNSUPPORTED
        assert "the C API cannot express" in answer.message


def test_a_valid_case_that_stops_short_of_the_device_is_not_its_failure(nnconform, npu):
    run = nnconform("run", "--target", npu, "--op", "RELU", "--hal", "1.3", "--kind", "zero_sized")
    assert "the C API cannot express an input that is empty" in run.out
    assert (run.status, run.report["mismatches"]) == (0, [])


def test_what_a_library_says_to_debian_s_liblog_before_it_aborts_is_the_cause(library_without, missing, tmp_path):
    if not (DEBIAN_S_LIBLOG / "liblog.so").exists():
        missing("android-liblog-dev is not installed")
    (tmp_path / "dying.cpp").write_text(
        """#include <android/android/log.h>
        extern "C" void ANeuralNetworksExecution_compute() {
            __android_log_write(ANDROID_LOG_FATAL, "npu", "no such layout");
            __builtin_abort();
        }"""
    )
    options = "-shared", "-fPIC", f"-L{DEBIAN_S_LIBLOG}", "-llog", f"-Wl,-rpath,{DEBIAN_S_LIBLOG},--no-as-needed"
    library = build(tmp_path / "dying.cpp", tmp_path / "libdying.so", *options, library_without(*SINCE_ANDROID_11))
    with pytest.raises(TargetUnavailable, match="died: Aborted\nno such layout"):
        answer_of(f"nnapi:{library}#npu", request_of("FLOOR", input=IMAGE))


def test_a_line_that_is_no_request_spoils_no_other(npu):
    good = request_to_json(request_of("FLOOR", input=IMAGE).replace(name='a "name" \\ é'))
    lines = [b"", b"{", b"[" * 100_000, b'{"model": 3}', good[:-9], good.replace(b"TENSOR_", b"MATRIX_"), good]
    with open_target(npu) as opened:
        done = subprocess.run(opened.child.command, input=b"\n".join(lines), capture_output=True, check=True)
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [answer["status"] for answer in answers] == ["invalid"] * 6 + ["ok"]
    assert answers[-1]["name"] == 'a "name" \\ é'


def test_the_decoder_stands_alone_with_the_api_s_codes_and_rounds_float16_as_numpy_does(library, tmp_path):
    (tmp_path / "host_test.cpp").write_text("""
        #include <iostream>
        #include "request.hpp"
        int main() {
            std::string line;
            std::getline(std::cin, line);
            std::cout << nnconform::toBase64(nnconform::decode(line).executions[0].inputs[0]->data) << '\\n';
            for (auto name : nnconform::OPERATORS) std::cout << name << ' ';
            for (auto name : nnconform::OPERAND_TYPES) std::cout << name << ' ';
        }
    """)
    exact = np.arange(2**16, dtype=np.uint16).view(np.float16)
    exact = np.sort(exact[np.isfinite(exact)].astype(float))
    values = [*exact, *(exact[1:] + exact[:-1]) / 2, 65519.9, 65520.0, -1e9, 1e-9, "inf", "-inf", "nan"]
    request = json.loads(request_to_json(request_of("FLOOR", input=np.ones(1, np.float16))))
    request["inputs"][0]["data"] = values
    program = build(tmp_path / "host_test.cpp", tmp_path / "host_test")
    data, *names = subprocess.check_output([program], input=json.dumps(request), text=True).split()
    with np.errstate(over="ignore"):
        assert base64.b64decode(data) == np.array(values, float).astype(np.float16).tobytes()
    published = re.findall(r'\{(\d+), "(\w+)"\}', (LIBRARY / "codes.hpp").read_text())
    types, operators = names[-len(OperandType) :], names[: -len(OperandType)]
    assert [*enumerate(types), *enumerate(operators)] == [(int(code), name) for code, name in published]
    assert set(types) == set(OperandType)
