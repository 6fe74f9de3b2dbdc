"""The runner drives NNAPI's C API by its rules. The library in nnapi_library/ aborts a caller that breaks one."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cases import Request, Status
from cases.formats.writing import request_to_json
from conformance.targets import open_target
from conformance.targets.nnapi import SOURCES
from reference import Builder
from reference.hal import SIGNATURES, Hal, Lifetime, OperandType

LIBRARY = Path(__file__).with_name("nnapi_library")
IMAGE = np.arange(6, dtype=np.float32).reshape(2, 3) / 4


def build(source, output, *options):
    subprocess.run(
        ["g++", "-std=c++17", "-Wall", "-Werror", f"-I{SOURCES}", source, "-o", output, *options], check=True
    )
    return output


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    return shutil.which("g++") and build(LIBRARY / "library.cpp", folder / "libnnapi.so", "-shared", "-fPIC")


@pytest.fixture
def library(built, missing):
    return built or missing("g++ is not installed")


@pytest.fixture
def npu(library):
    return f"nnapi:{library}#npu"


def request_of(operator, **arguments):
    builder = Builder()
    return Request(Hal.V1_3, *builder.finish(builder.add(operator, **arguments)))


def answer_of(target, request):
    with open_target(target) as opened:
        return opened.answer(request)


def test_android_s_vectors_pass_through_it(npu, shared):
    """A sample, because the library's reference must compile each vector by itself."""
    scorer = ["python", shared / "tools/score_vectors.py", shared / "cts", "--match", r"^[^/]*/[^_]*(_[^_]*){0,2}$"]
    scored = subprocess.run([*scorer, "--", "nnconform", "serve", "--target", npu], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout


def test_generated_cases_raise_no_false_alarm(nnconform, npu):
    run = nnconform("run", "--target", npu, "--op", "FLOOR,IF,WHILE,DEQUANTIZE")
    assert (run.status, run.report["mismatches"]) == (0, [])
    assert run.report["compared"][npu]["values"] > 500
    assert "then-short-buffer" in nnconform("cases", "--op", "FLOOR", "--capabilities", declared(npu, run.folder)).out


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


@pytest.mark.parametrize(
    ("suffix", "message"),
    [
        ("", 'name a device; the library has ["nnapi-reference","npu"]'),
        ("#gpu", 'there is no device "gpu"'),
        (".absent#npu", "No such file"),
    ],
)
def test_a_device_that_is_not_there_is_not_replaced_by_another(nnconform, library, suffix, message):
    run = nnconform("run", "--op", "FLOOR", "--target", f"nnapi:{library}{suffix}")
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("fault", "status", "stage", "supported"),
    [
        ("lacks FLOOR", Status.UNSUPPORTED, "support", (False,)),
        ("does not prepare", Status.ERROR, "prepare", (True,)),
    ],
)
def test_a_refusal_names_its_stage(npu, monkeypatch, fault, status, stage, supported):
    monkeypatch.setenv("NNAPI_TEST_FAULT", fault)
    answer = answer_of(npu, request_of("FLOOR", input=IMAGE))
    assert (answer.status, answer.stage, answer.supported) == (status, stage, supported)


def test_a_driver_that_dies_is_a_crash_and_no_refusal(npu, monkeypatch):
    monkeypatch.setenv("NNAPI_TEST_FAULT", "dies")
    with open_target(npu) as opened:
        assert opened.answer(request_of("FLOOR", input=IMAGE).replace(inputs=None)).status is Status.UNSUPPORTED
        answer = opened.answer(request_of("FLOOR", input=IMAGE))
    assert answer.status is Status.CRASH
    assert "ANeuralNetworksExecution_compute gave DEAD_OBJECT" in answer.message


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


def test_a_line_that_is_no_request_spoils_no_other(npu):
    good = request_to_json(request_of("FLOOR", input=IMAGE).replace(name='a "name" \\ é'))
    lines = [b"", b"{", b"[" * 100_000, b'{"model": 3}', good[:-9], good.replace(b"TENSOR_", b"MATRIX_"), good]
    with open_target(npu) as opened:
        done = subprocess.run(opened.child.command, input=b"\n".join(lines), capture_output=True, check=True)
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [answer["status"] for answer in answers] == ["invalid"] * 6 + ["ok"]
    assert answers[-1]["name"] == 'a "name" \\ é'


def test_the_decoder_stands_alone_and_rounds_float16_as_numpy_does(library, tmp_path):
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
    assert sorted(names) == sorted([*(name for name, each in SIGNATURES.items() if not each.vendor), *OperandType])
    assert [names.index(name) for name in ("ADD", "TANH", "TRANSPOSE", "IF", "REVERSE")] == [0, 28, 37, 96, 105]
