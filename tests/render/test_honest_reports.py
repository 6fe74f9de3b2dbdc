"""A run says what it proved: how deep it looked, where each rule comes from, and when it proved nothing."""

import errno
import json
import os

import pytest

from cases import Case, example, tensor
from cases.formats.writing import case_to_json
from conformance.cli import main
from reference.hal import Hal

pytestmark = pytest.mark.slow

TARGETS = """
import json
from cases.formats.reading import request_from_json
from cases.formats.writing import answer_to_json
from conformance.targets.jax_reference import ReferenceTarget

def right(request):
    return json.loads(answer_to_json(ReferenceTarget().answer(request_from_json(request))))

def changed(request, change):
    answer = right(request)
    return answer | {"outputs": [change(each) if "data" in each else each for each in answer.get("outputs", [])]}

def declining(request):
    return {"status": "unsupported"}

def wrong(request):
    return changed(request, lambda output: output | {"data": [value + 1 for value in output["data"]]})

def secretive(request):
    return changed(request, lambda output: {"shape": output["shape"]} if len(output["shape"]) == 2 else output)

def misspelling(request):
    return changed(request, lambda output: {"shape": output["shape"], "values": output["data"]})

def accepting(request):
    answer = right(request)
    return answer if answer["status"] == "ok" else {"status": "ok", "outputs": [{"shape": [1], "data": [0]}]}
"""
FLOOR = "run", "--op", "FLOOR", "--hal", "1.1", "--no-shrink"


@pytest.fixture(autouse=True)
def targets(tmp_path, monkeypatch):
    (tmp_path / "flawed.py").write_text(TARGETS)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_target_that_declines_every_valid_case_is_not_green(nnconform):
    run = nnconform(*FLOOR, "--target", "py:flawed:declining")
    assert (run.status, run.report["mismatches"]) == (1, [])
    for text in (run.out, *((run.folder / name).read_text() for name in ("report.html", "summary.md", "junit.xml"))):
        assert "declined every valid case" in text


def test_a_target_that_gives_values_is_held_to_that(nnconform):
    run = nnconform(*FLOOR, "--target", "py:flawed:secretive")
    assert (run.status, [group["cause"] for group in run.report["groups"]]) == (
        1,
        ["FLOOR: value_mismatch: values left out"],
    )


def test_the_last_line_says_how_much_was_proved(nnconform):
    cases = [json.loads(line) for line in nnconform("cases", *FLOOR[1:5]).out.splitlines()]
    valid = sum(case["expected"]["status"] == "ok" for case in cases)
    run = nnconform(*FLOOR, "--target", "py:flawed:right")
    values = run.report["compared"]["py:flawed:right"]["values"]
    assert f"{valid} of {valid} valid cases answered, {values} compared by value" in run.out.splitlines()[-1]


def test_a_selection_of_nothing_is_not_green(nnconform):
    assert nnconform("run", "--op", "FLOOR", "--hal", "1.0", "--kind", "zero_sized").status == 2


def test_a_shard_leaves_that_to_the_merge(tmp_path):
    arguments = "run", "--op", "FLOOR,NEG", "--target", "py:flawed:declining", "--jobs", "1"
    for number in "12":
        assert main([*arguments, "--shard", f"{number}/2", "--out", str(tmp_path / number)]) == 0
    assert main(["merge", str(tmp_path / "1"), str(tmp_path / "2"), "--out", str(tmp_path / "all")]) == 1


def test_every_report_says_how_many_checks_compared_values(nnconform):
    run = nnconform(*FLOOR, "--target", "reference", "--target", "builtin")
    deep, shallow = run.report["compared"]["reference"], run.report["compared"]["builtin"]
    assert deep["values"] > 10
    assert shallow == {"values": 0, "shapes": deep["values"] + deep["shapes"]}
    for text in (run.out, *((run.folder / name).read_text() for name in ("report.html", "summary.md", "junit.xml"))):
        assert f"valid cases answered, {deep['values']} compared by value" in text


@pytest.mark.parametrize(("before", "seed"), [("right", 1), ("wrong", 0)])
def test_a_target_that_stops_sending_values_has_regressed(nnconform, before, seed):
    nnconform(*FLOOR, "--target", f"py:flawed:{before}")
    run = nnconform(*FLOOR, "--target", "py:flawed:misspelling", "--since-last", "--seed", seed)
    assert run.status == 1
    assert [change["kind"] for change in run.report["comparison"]["changes"]] == ["values_lost"]
    assert run.out.count("unknown key 'values'") == 1


def test_invalid_cases_that_can_reach_a_driver_are_kept_apart(nnconform):
    run = nnconform(*FLOOR, "--target", "py:flawed:accepting")
    groups = {group["cause"]: group["source"] for group in run.report["groups"]}
    reaching = groups["FLOOR: accepted_invalid: DECLARED_SHAPE"]
    assert "the HAL's text (1.0/types.hal, FLOOR" in reaching
    assert "can reach a driver" in reaching
    assert (
        "Android's validation (Validation.cpp)"
        in groups["FLOOR: accepted_invalid: OPERAND_INDEX (stopped by Android's validation)"]
    )
    assert reaching in run.out
    stopped = [each for each in run.report["mismatches"] if "unreachable" in each.get("marks", ())]
    assert (
        0
        < len(stopped)
        == sum(cases for _, _, kind, _, cases, *_ in run.report["tallies"] if kind == "unreachable")
        < len(run.report["mismatches"])
    )
    assert "invalid, stopped by Android" in (run.folder / "summary.md").read_text()
    fewer = nnconform(*FLOOR, "--target", "py:flawed:accepting", "--leave-out", "unreachable")
    assert fewer.report["checks"] == run.report["checks"] - len(stopped)


def test_cases_that_are_fed_empty_are_marked_and_can_be_left_out(nnconform):
    def printed(*options):
        return [
            json.loads(line) for line in nnconform("cases", "--op", "TANH", "--hal", "1.2", *options).out.splitlines()
        ]

    def is_fed_empty(case):
        return any(0 in each["shape"] for each in case.get("inputs", ()) if each)

    everything, rest = printed(), printed("--leave-out", "fed-empty")
    assert [("fed-empty" in case["expected"].get("marks", ())) for case in everything] == list(
        map(is_fed_empty, everything)
    )
    assert rest == [case for case in everything if not is_fed_empty(case)] != everything
    assert any(
        0 in output["shape"] for case in rest for output in case["expected"].get("outputs", ()) if output["shape"]
    )


def test_show_and_ops_name_the_sources(nnconform, tmp_path):
    made = example("MAX_POOL_2D", input=tensor(1, 2, 2, 1), padding=1, stride_w=0, stride_h=1, filter_w=1, filter_h=1)
    (tmp_path / "case.json").write_bytes(case_to_json(Case("still", Hal.V1_2, made.model, made.inputs)))
    for printed in (nnconform("show", tmp_path / "case.json").out, nnconform("ops", "MAX_POOL_2D").out):
        assert "Android's CPU code (Pooling.cpp" in printed


def test_android_s_random_tolerances_depend_on_the_operator(nnconform, tmp_path):
    made = {
        "moves": example("RESHAPE", "quant8_asymm", input=tensor(given=[0, 1]), shape=[2]),
        "gathers": example("MEAN", "quant8_asymm", input=tensor(given=[[0], [1]]), axes=[1], keep_dims=0),
    }
    lines = (case_to_json(Case(name, Hal.V1_2, each.model, each.inputs)) for name, each in made.items())
    (tmp_path / "cases.jsonl").write_bytes(b"\n".join(lines))
    with (tmp_path / "flawed.py").open("a") as file:
        file.write("def far(request):\n    return changed(request, lambda o: o | {'data': [v + 5 for v in o['data']]})")
    for tolerances, failing in {"android": {"moves", "gathers"}, "android-random": {"moves"}}.items():
        run = nnconform("run", tmp_path / "cases.jsonl", "--target", "py:flawed:far", "--tolerances", tolerances)
        assert {each["case"] for each in run.report["mismatches"]} == failing


def test_duplicate_names_are_refused(nnconform, tmp_path):
    made = example("RELU", input=tensor(2))
    (tmp_path / "twice.jsonl").write_bytes(2 * (case_to_json(Case("one", Hal.V1_2, made.model, made.inputs)) + b"\n"))
    run = nnconform("run", tmp_path / "twice.jsonl")
    assert (run.status, run.report) == (2, None)
    assert "2 cases named 'one'" in run.err


def test_a_failed_write_names_its_path(nnconform, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    run = nnconform(*FLOOR)
    assert run.status == 2
    assert all(words in run.err for words in (str(run.folder), "No space left"))


def test_a_redirected_log_shows_progress(nnconform):
    run = nnconform("run", "--op", "FLOOR,NEG", "--hal", "1.2")
    assert f"Checked {run.report['checks']} of {run.report['checks']} cases" in run.err


def test_a_case_counts_once_however_many_versions_ask_it(nnconform):
    selection = "--op", "FLOOR", "--hal", "1.2,1.3,aidl2"
    cases = [json.loads(line) for line in nnconform("cases", *selection).out.splitlines()]
    valid = {case["name"].rpartition("@")[0] for case in cases if case["expected"]["status"] == "ok"}
    run = nnconform("run", *selection, "--target", "py:flawed:right")
    assert len(valid) < len(cases) / 2
    for text in (run.out, *((run.folder / name).read_text() for name in ("report.html", "summary.md", "junit.xml"))):
        assert f"It passed {len(valid)} of {len(valid)} valid cases" in text


@pytest.mark.parametrize("target", ["builtin", "armnn", pytest.param("litert", marks=pytest.mark.extras)])
def test_a_target_gets_no_credit_for_what_our_validation_refuses(nnconform, real_target, tmp_path, target):
    real_target(target)
    made = example("ADD", a=tensor(2), b=tensor(2), activation=9)
    (tmp_path / "case.json").write_bytes(case_to_json(Case("no such activation", Hal.V1_2, made.model, made.inputs)))
    run = nnconform("run", tmp_path / "case.json", "--target", target)
    assert "itself refused 0 of 1 invalid one. Validation before it refused 1" in run.out
    assert run.report["summary"][target]["1.2"] == {"pass" if target == "builtin" else "unsupported": 1}


def test_our_converter_is_credited_with_what_its_own_shape_rules_refuse(nnconform, tmp_path):
    made = example("ADD", a=tensor(2), b=tensor(3), activation=0)
    (tmp_path / "case.json").write_bytes(case_to_json(Case("no broadcast", Hal.V1_2, made.model, made.inputs)))
    assert "itself refused 1 of 1 invalid one." in nnconform("run", tmp_path / "case.json").out
