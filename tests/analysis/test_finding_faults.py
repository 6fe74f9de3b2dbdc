"""The suite can fail: it finds a fault under the right versions, shrinks it, and replays and pins the result."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.slow

WRONG_CONCAT, WRONG_SCRATCH = "py:tests.faulty_converters:wrong_concat", "py:tests.faulty_converters:wrong_scratch"
SINCE_1_2 = {"1.2", "1.3", "aidl2", "aidl3"}


def hals_with(report, verdict, but_not=()):
    return {m["hal"] for m in report["mismatches"] if m["verdict"] == verdict and m["kind"] not in but_not}


def test_a_concatenation_that_is_not_transposed_back(nnconform, tmp_path):
    run = nnconform("run", "--op", "CONCATENATION", "--target", WRONG_CONCAT)
    assert run.status == 1
    assert hals_with(run.report, "shape_mismatch") == SINCE_1_2  # only there can an output be dynamic

    (file,) = run.folder.glob("failures/concatenation-shape_mismatch-*.json")
    minimal = tmp_path / "minimal.json"
    minimal.write_text(file.read_text())
    case = json.loads(minimal.read_text())
    assert [len(given["data"]) for given in case["inputs"]] == [1] * len(case["inputs"])
    assert nnconform("run", minimal, "--target", WRONG_CONCAT).status == 1
    assert nnconform("run", minimal).status == 0

    shown = nnconform("show", minimal, "--target", WRONG_CONCAT).out
    assert all(part in shown for part in ("axis: 2", "Layer graph", "Concat(axis=1)", "Expected", "shape_mismatch"))

    assert nnconform("pin", minimal, "concat", "--into", tmp_path / "pinned").status == 0
    assert nnconform("run", tmp_path / "pinned", "--target", WRONG_CONCAT).status == 1
    assert nnconform("pin", minimal, "concat", "--into", tmp_path / "pinned").status == 2  # it never overwrites


def test_a_wrong_scratch_shape(nnconform):
    run = nnconform("run", "--op", "LSTM", "--target", WRONG_SCRATCH, "--no-shrink")
    assert run.status == 1
    assert hals_with(run.report, "shape_mismatch") == SINCE_1_2
    assert hals_with(run.report, "rejected_valid") == {"1.0", "1.1", *SINCE_1_2}  # a static scratch contradicts it


def test_an_id_reproduces_its_case(nnconform):
    line = nnconform("cases", "--op", "SLICE", "--seed", 7).out.splitlines()[100]
    again = subprocess.run(
        ["nnconform", "cases", "--no-cache", json.loads(line)["name"]], capture_output=True, text=True
    )
    assert again.stdout.strip() == line


def test_the_generators_expose_every_known_fault(shared):
    operators = (
        "CONCATENATION,LSTM,CONV_2D,TRANSPOSE_CONV_2D,SUB,RESIZE_BILINEAR,TRANSPOSE,REDUCE_SUM,FULLY_CONNECTED,"
        "DEPTHWISE_CONV_2D,GATHER,CAST,PAD,MAX_POOL_2D,MEAN"
    )
    printed = subprocess.run(["nnconform", "cases", "--op", operators], capture_output=True, check=True).stdout
    generated = b"\n".join(line for line in printed.splitlines() if b'"name":"pinned/' not in line)
    exposed = subprocess.run(
        ["python", shared / "tools/known_faults.py", "exposed"], input=generated, capture_output=True
    )
    assert b"22 of 22" in exposed.stdout


@pytest.mark.parametrize(
    ("fault", "operator", "verdict"),
    [
        ("reducing_every_axis_gives_rank_zero", "REDUCE_SUM", "shape_mismatch"),
        ("quantized_padding_is_raw_zero", "PAD", "value_mismatch"),
        ("negative_axis_held_unsigned", "GATHER", "rejected_valid"),
        ("too_few_elements_for_one_batch", "FULLY_CONNECTED", "accepted_invalid"),
    ],
)
def test_an_imitated_fault_of_each_kind(nnconform, shared, fault, operator, verdict):
    target = f"cmd:python '{shared}/tools/known_faults.py' imitate {fault} -- nnconform serve --target reference"
    run = nnconform("run", "--op", operator, "--hal", "1.3", "--target", target)
    assert run.status == 1
    group = max(run.report["groups"], key=lambda group: group["failures"])
    assert group["verdict"] == verdict
    assert len(group["case"]["inputs"][0]["data"]) <= 2
