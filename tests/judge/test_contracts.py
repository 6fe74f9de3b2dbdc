"""An inexact device is green under its contract, and each fault on top of that is still red."""

import json
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pytest

from cases import Case, constant, example, tensor
from cases.batches import GeneratedBatch
from cases.derive.expectations import answered
from cases.features.views import views_of_model
from cases.formats.declarations import read_capabilities
from cases.formats.writing import case_to_json
from conformance.judge.tolerances import held_to
from conformance.results.record import read_rows
from reference.hal import Builder, Hal
from reference.solution import Contract

pytestmark = pytest.mark.slow

TABLE = '[[accuracy]]\noperator = "tanh"\nsteps = 3\nbias = 2\n'


@pytest.mark.parametrize(
    ("habits", "type", "claims", "status"),
    [
        ("table", "quant8_asymm", "", 1),
        ("table", "quant8_asymm", TABLE, 0),
        ("table", "quant8_asymm", TABLE + 'types = "quant8_asymm_signed"', 1),
        ("table entry", "quant8_asymm", TABLE, 1),
        ("float16", "float32", "", 1),
        ("float16", "float32", 'precision = "float16"', 0),
        ("float16 high", "float32", 'precision = "float16"', 1),
    ],
)
def test_a_contract_allows_its_error_in_graphs_too_and_no_other(on_board, habits, type, claims, status):
    assert on_board(habits, "--op", "TANH,MUL", "--no-shrink", type=type, claims=claims).status == status


def in_uint8(run):
    (measured,) = (each for each in run.report["accuracy"] if each["type"] == "TENSOR_QUANT8_ASYMM")
    return measured


def test_the_error_is_measured_over_passes_and_at_each_input(on_board):
    run = on_board("table", claims=TABLE)
    measured = in_uint8(run)
    assert (measured["operator"], measured["unit"], measured["worst"]) == ("TANH", "steps", 2)
    assert measured["used"] == pytest.approx(2 / 3, abs=0.01)
    assert len(measured["by_input"]) == 256
    assert "looser than Android" in run.out
    measured = in_uint8(on_board("entry", "--no-shrink"))
    assert [input for input, error in measured["by_input"].items() if abs(error) > 1] == ["200"]


def test_a_minimal_case_shows_an_error_that_the_contract_does_not_allow(on_board):
    (group,) = on_board("table entry", claims=TABLE).report["groups"]
    assert group["case"]["inputs"][0]["data"] == [200]


def test_a_contract_too_loose_to_fail_counts_as_shapes_only(on_board):
    run = on_board("", claims='[[accuracy]]\noperator = "TANH"\nsteps = 255\nbias = 255')
    rows = read_rows(run.folder / "checks.jsonl.gz")
    assert {row.compared for row in rows if row.verdict == "pass" and row.type == "TENSOR_QUANT8_ASYMM"} == {"shapes"}


def test_float16_gives_a_long_sum_its_room_and_a_reshape_one_rounding():
    def limits(made):
        cases = answered([Case("half", Hal.V1_3, made.model, made.inputs)], True, None)
        return held_to(cases, "derived", Contract(is_half=True), None)[0].expected.outputs[0]

    dense = example("FULLY_CONNECTED", input=tensor(4, 512), filter=constant(3, 512), bias=constant(3))
    assert (
        limits(example("RESHAPE", input=tensor(4), shape=[2, 2])).tolerance.rtol
        <= 2**-10
        < limits(dense).tolerance.rtol
    )
    assert limits(example("RESHAPE", input=tensor(given=[1e6]), shape=[1])).data is None


@pytest.mark.parametrize(
    ("habit", "type", "fault"), [("table", "quant8_asymm", "entry"), ("float16", "float32", "high")]
)
def test_init_writes_a_contract_that_holds_on_another_seed(on_board, nnconform, habit, type, fault):
    written = on_board(habit, "--jobs", 1, type=type, command="init")
    assert "known" not in tomllib.loads(Path("known-failures.toml").read_text())
    _, *command = shlex.split(written.out.splitlines()[-1])
    assert nnconform(*command, "--seed", 1).status == 0
    assert (
        nnconform(*(word.replace(f".py {habit}", f".py {habit} {fault}") for word in command), "--no-shrink").status
        == 1
    )


def test_known_proposes_a_contract_for_a_table_and_leaves_an_outlier_a_failure(on_board, nnconform):
    on_board("table entry")
    text = nnconform("known", "out").out
    assert "# steps = 2" in text
    assert all(entry["error"] > 3 for entry in tomllib.loads(text)["known"])


def test_generators_spend_their_draws_inside_what_is_not_excluded(tmp_path):
    def strides(claims):
        (tmp_path / "claims.toml").write_text(claims)
        batch = GeneratedBatch("MAX_POOL_2D", 0, within=read_capabilities(tmp_path / "claims.toml").selection)
        made = (each.example for each in batch.examples(lambda each: not (each.breaks or each.makes_graphs)))
        return [view["stride_w"] for each in made for view in views_of_model(each.model, each.inputs)]

    everything, narrow = strides(""), strides('[[exclude]]\noperator = "MAX_POOL_2D"\nwhen = "stride_w > 1"')
    assert narrow.count(1) > 1.2 * everything.count(1)


def test_noise_never_makes_a_square_negative():
    builder = Builder()
    x = builder.operand(np.linspace(-1, 1, 64, dtype=np.float32) ** 9)
    (square,) = builder.add("MUL", a=x, b=x)
    (magnitude,) = builder.add("SQRT", input=square)
    model, inputs = builder.finish(builder.add("REDUCE_SUM", input=magnitude, axes=[0], keep_dims=False))
    (case,) = answered([Case("magnitudes", Hal.V1_3, model, inputs)], True, None)
    (output,) = case.expected.outputs
    assert 0 < output.tolerance.rtol < 0.05


def test_shrinking_keeps_a_case_file_s_own_tolerance(on_board, nnconform):
    made = example("TANH", "quant8_asymm", input=tensor(16, 16))
    document = json.loads(case_to_json(Case("mine", Hal.V1_3, made.model.declaring({1: (16, 16)}), made.inputs)))
    document["inputs"][0]["data"][-1] = 200
    Path("bare.json").write_text(json.dumps(document))
    document = json.loads(nnconform("cases", "bare.json").out)
    document["expected"]["outputs"][0]["tolerance"] = {"atol": 3}
    Path("mine.json").write_text(json.dumps(document))
    (group,) = on_board("table entry", "mine.json").report["groups"]
    assert group["case"]["inputs"][0]["data"] == [200]
