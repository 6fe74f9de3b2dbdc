"""Files as people write them give the clean result, or a message that names the place and the cause."""

import copy
import gzip
import io
import json
import os
import subprocess

import pytest

from cases import read_cases
from cases.formats.writing import case_to_json
from conformance.targets.builtin import BuiltinTarget
from conformance.targets.protocol.serve import serve
from reference.hal import limits


def tensor(dimensions, lifetime, type="TENSOR_FLOAT32", **more):
    return {"type": type, "dimensions": dimensions, "lifetime": lifetime, **more}


CASE = {
    "format": 1,
    "name": "größe",
    "hal": "1.2",
    "model": {
        "operands": [
            tensor([0, 2], "SUBGRAPH_INPUT"),
            tensor([2, 2], "CONSTANT", "TENSOR_INT32", data=[0, 1, 0, 0]),
            tensor([0, 0], "SUBGRAPH_OUTPUT"),
        ],
        "operations": [{"type": "PAD", "inputs": [0, 1], "outputs": [2]}],
        "inputs": [0],
        "outputs": [2],
    },
    "inputs": [{"shape": [1, 2], "data": [1, 2]}],
}
TEXT = json.dumps(CASE, ensure_ascii=False)


def edited(path, value):
    case = place = copy.deepcopy(CASE)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        place = place[key]
    place[last] = value
    return json.dumps(case)


def saved(tmp_path, content, name="fälle.json"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TEXT,
        "\r\n\r\n" + json.dumps(CASE, indent=2).replace("\n", "\r\n") + "\r\n\r\n",
        f"[{TEXT}]",
        edited("hal", 1.2),
        edited("hal", "V1_2"),
        edited("model.operations.0.type", "pad"),
        edited("model.operands.0.dimensions", [0.0, 2.0]),
        edited("model.operands.0.lifetime", "MODEL_INPUT"),
        edited("model.operands.1.data", [[0, 1], [0, 0]]),
        edited("inputs.0.data", "AACAPwAAAEA="),
    ],
)
def test_ordinary_spellings_read_as_the_clean_file(tmp_path, content):
    (clean,), (written,) = read_cases(saved(tmp_path, TEXT, "clean.json")), read_cases(saved(tmp_path, content))
    assert case_to_json(written) == case_to_json(clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "\n\n" + TEXT[:50], "line 3, column"),
        (TEXT.encode("utf-16"), "save the file as UTF-8"),
        (edited("model.operations.0.type", "PADD"), "operations[0]: unknown operator 'PADD'; did you mean PAD?"),
        (edited("model.operands.0.zeropoint", 1), "did you mean zero_point?"),
        (edited("hal", "1.4"), "unknown HAL version"),
        (edited("format", 2), "format 2"),
        (edited("model.operands.0.dimensions", [-1, 2]), "operands[0].dimensions[0]"),
        (edited("inputs.0.data", [1, 2, 3]), "inputs[0]: 3 values do not fill shape [1, 2]"),
        (edited("inputs.0.data", [[1], [2]]), "nested as [2, 1]"),
        (edited("inputs.0.data", [1, None]), "null"),
        (edited("model.operands.1.data", [0, 1.5, 0, 0]), "1.5, which is out of range"),
        (edited("model.operands.1.data", [0, 1]), "2 values are declared [2,2]"),
        (edited("model.operations.0.inputs", [0, 9]), "index 9 is out of range"),
        (edited("model.operations.0.inputs", [2, 1]), "a cycle"),
        (edited("model.operations", CASE["model"]["operations"] * 2), "written twice"),
        (edited("model.operations", []), "never written"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named(nnconform, tmp_path, content, message):
    run = nnconform("run", saved(tmp_path, content))
    assert run.status == 2
    assert "fälle.json" in run.err
    assert message in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--op", "conv2d"], "did you mean CONV_2D"),
        (["--hal", "2"], "expected one of 1.0"),
        (["--op", "PACK", "--hal", "1.0"], "no cases"),
        (["missing.json"], "no such file"),
    ],
)
def test_a_wrong_call_is_named(nnconform, arguments, message):
    run = nnconform("run", *arguments)
    assert (run.status, message in run.err) == (2, True)


def test_a_file_is_refused_once_it_unpacks_past_the_limit(nnconform, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    assert "past the limit" in nnconform("run", saved(tmp_path, gzip.compress(b" " * 10**6), "big.jsonl.gz")).err


def test_serve_answers_a_bad_line_and_carries_on_without_jax():
    script = "import sys; from conformance.cli import main; main(['serve']); assert 'jax' not in sys.modules"
    lines = b"\n".join([b"nonsense", b"\xff\xfe\xfd", b"[]", b"\xef\xbb\xbf" + TEXT.encode() + b"\r", TEXT.encode()])
    answers = subprocess.run(["python", "-c", script], input=lines, capture_output=True, check=True).stdout.splitlines()
    assert [json.loads(answer)["status"] for answer in answers] == ["invalid"] * 3 + ["ok"] * 2
    assert json.loads(answers[-1])["outputs"] == [{"shape": [2, 2]}]


def test_serve_asks_its_target_for_all_that_is_waiting_at_once():
    sizes, sink = [], io.BytesIO()

    class Counting(BuiltinTarget):
        def answer_all(self, requests):
            sizes.append(len(requests))
            return super().answer_all(requests)

    source, writer = os.pipe()
    os.write(writer, f"{TEXT}\n".encode() * 5)
    os.close(writer)
    serve(Counting(), source, sink)
    os.close(source)
    assert sizes == [5]
    assert [json.loads(line)["status"] for line in sink.getvalue().splitlines()] == ["ok"] * 5


def test_ops_lists_the_operators_without_jax():
    ops = "import sys; from conformance.cli import main; main(['ops']); assert 'jax' not in sys.modules"
    assert b"CONV_2D" in subprocess.run(["python", "-c", ops], capture_output=True, check=True).stdout


def test_a_case_that_turns_out_invalid_is_said_to_be(nnconform, tmp_path):
    run = nnconform("run", saved(tmp_path, edited("hal", "1.1")))
    assert run.status == 0
    assert "needs HAL 1.2" in run.report["batches"][0]["notes"][0]
