"""`init` and `known` describe a target narrowly enough that a second fault is still seen."""

import tomllib

import pytest

from cases import Answer, Output, Status
from conformance.targets.builtin import BuiltinTarget
from reference.hal import Call, InvalidModel, feed, plan_of

pytestmark = pytest.mark.slow


class OneFault(BuiltinTarget):
    def is_wrong(self, op):
        return op.nchw and op.stride_w != op.stride_h

    def answer(self, request):
        answer = super().answer(request)
        if answer.status is not Status.OK or request.inputs is None:
            return answer
        operands = feed(request.model, request.inputs)
        pools = [Call(step, operands) for step in plan_of(request.model).steps if step.operation.type == "L2_POOL_2D"]
        return Answer(Status.OK, (Output((7,)),)) if any(map(self.is_wrong, pools)) else answer


class TwoFaults(OneFault):
    def is_wrong(self, op):
        return super().is_wrong(op) or (not op.nchw and op.activation == 2)


def test_known_finds_the_condition_which_holds_on_another_seed_and_hides_no_second_fault(nnconform, tmp_path):
    def run(target, *options):
        selection = "--op", "L2_POOL_2D", "--hal", "1.2"
        return nnconform("run", *selection, "--target", f"py:tests.analysis.test_triage:{target}", *options)

    def known(report, name):
        (tmp_path / name).write_text(nnconform("known", report.folder / "report.json").out)
        return tmp_path / name, tomllib.loads((tmp_path / name).read_text())["known"]

    first, (entry,) = known(run("OneFault"), "first.toml")
    assert set(entry["when"].split(" and ")) == {"nchw", "stride_w != stride_h", "has_inputs"}
    assert run("OneFault", "--known", first, "--seed", 1).status == 0
    second_fault = run("TwoFaults", "--known", first)
    assert second_fault.status == 1
    both, entries = known(second_fault, "both.toml")
    assert (entries[0], len(entries)) == (entry, 2)
    assert run("TwoFaults", "--known", both).status == 0


class Erratic(OneFault):
    def is_wrong(self, op):
        return op.input.data is not None and sum(op.input.data.tobytes()) % 7 == 3


def test_where_no_condition_separates_the_cases_are_listed(nnconform, in_process):
    ran = nnconform("run", "--op", "L2_POOL_2D", "--hal", "1.2", "--target", in_process(Erratic), "--no-shrink")
    text = nnconform("known", ran.folder).out
    entries = tomllib.loads(text)["known"]
    assert "No condition sets these cases apart" in text
    assert sum(len(entry.get("cases", ())) for entry in entries) > len(ran.report["mismatches"]) * 0.6
    assert len(set(map(str, entries))) == len(entries)


class Npu(BuiltinTarget):
    """It takes static uint8 NHWC cases of SPACE_TO_DEPTH, and says something awkward of a block of 3."""

    def answer(self, request):
        model = request.model
        tensors = [operand for operand in model.operands if operand.type.is_tensor]
        is_plain = all(each.type == "TENSOR_QUANT8_ASYMM" and each.shape and all(each.shape) for each in tensors)
        if not is_plain or request.hal > "1.2" or {each.type for each in model.operations} != {"SPACE_TO_DEPTH"}:
            return Answer(Status.UNSUPPORTED)
        try:
            op = Call(plan_of(model).steps[0], feed(model, request.inputs))
        except InvalidModel:
            return Answer(Status.INVALID)
        if op.nchw:
            return Answer(Status.UNSUPPORTED)
        return Answer(Status.ERROR, message='"""\\\x7f\n[[known]]') if op.block == 3 else super().answer(request)


def test_init_writes_files_with_which_the_run_is_green_and_overwrites_none(nnconform, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    selection = "--target", "py:tests.analysis.test_triage:Npu", "--op", "SPACE_TO_DEPTH,FLOOR"
    selection += "--seed", 3, "--tolerances", "android"
    assert nnconform("init", *selection, "--jobs", 1).status == 0
    claims = tomllib.loads((tmp_path / "capabilities.toml").read_text())
    assert [claims[key] for key in ("hal", "operators", "types", "layouts", "dynamic_outputs", "values")] == [
        "1.2", ["SPACE_TO_DEPTH"], ["TENSOR_QUANT8_ASYMM"], ["NHWC"], False, False,
    ]  # fmt: skip
    workflow = (tmp_path / "nnapi-ci.yml").read_text()
    assert all(option in workflow for option in ("--known known-failures.toml", "--seed=3", "--tolerances android"))
    assert nnconform("run", *selection, "--capabilities", "capabilities.toml").status == 1
    assert (
        nnconform("run", *selection, "--capabilities", "capabilities.toml", "--known", "known-failures.toml").status
        == 0
    )
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    again = nnconform("init", *selection)
    assert (again.status, "would be overwritten" in again.err) == (2, True)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("*.*")}
