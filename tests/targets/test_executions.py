"""The life of a prepared model: further executions, short buffers, and the stage at which a target refuses."""

import json

import pytest

from cases import Answer, Case, Status, example, tensor
from cases.derive.expectations import answered
from conformance.judge.verdicts import judge
from conformance.targets import Target
from conformance.targets.jax_reference import ReferenceTarget
from reference.hal import Hal

pytestmark = pytest.mark.slow


class Faulty(ReferenceTarget):
    def answer_all(self, requests):
        return list(map(self.spoiled, super().answer_all(list(map(self.misread, requests)))))

    def misread(self, request):
        return request

    def spoiled(self, answer):
        return answer


class KeepsShapes(Faulty):
    def spoiled(self, answer):
        def stale(later):
            outputs = (new.replace(shape=old.shape) for new, old in zip(later.outputs, answer.outputs, strict=False))
            return later.replace(outputs=tuple(outputs))

        return answer.replace(then=tuple(map(stale, answer.then)))


class KeepsInputs(Faulty):
    def misread(self, request):
        def stale(execution):
            is_alike = execution.inputs[0].shape == request.inputs[0].shape
            return execution.replace(inputs=request.inputs) if is_alike else execution

        return request.replace(then=tuple(map(stale, request.then)))


class IgnoresBuffers(Faulty):
    def misread(self, request):
        return request.replace(then=tuple(each.replace(output_bytes=None) for each in request.then))


class WantsASpareByte(Faulty):
    def misread(self, request):
        def tight(execution):
            return execution.replace(output_bytes=execution.output_bytes and (execution.output_bytes[0] - 1,))

        return request.replace(then=tuple(map(tight, request.then)))


class ForgetsThem(Faulty):
    def spoiled(self, answer):
        return answer.replace(then=())


class ClaimsNothing(Target):
    def answer_all(self, requests):
        assert not any(request.then or request.named for request in requests)
        return ReferenceTarget().answer_all(requests)


@pytest.mark.parametrize(
    ("target", "verdict", "variations"),
    [
        (KeepsShapes, "shape_mismatch", {"then-other-shapes", "then-a-full-batch"}),
        (KeepsInputs, "value_mismatch", {"then-other-inputs"}),
        (IgnoresBuffers, "accepted_invalid", {"then-short-buffer-0"}),
        (WantsASpareByte, "rejected_valid", {"then-short-buffer-0"}),
    ],
)
def test_a_fault_of_a_later_execution_is_caught_and_replays(nnconform, in_process, target, verdict, variations):
    name = in_process(target)
    run = nnconform("run", "--op", "RELU", "--hal", "1.3", "--target", name)
    found = {(each["verdict"], each["case"].split("/")[-1].partition("@")[0]) for each in run.report["mismatches"]}
    assert found == {(verdict, each) for each in variations}
    (minimal,) = (run.folder / "failures").iterdir()
    assert len(json.loads(minimal.read_text())["then"]) == 1
    assert nnconform("run", minimal, "--target", name).status == 1
    assert nnconform("run", minimal, "--target", "reference").status == 0


def test_an_answer_without_the_further_executions_fails(nnconform):
    run = nnconform("run", "--op", "RELU", "--hal", "1.3", "--target", "py:tests.targets.test_executions:ForgetsThem")
    assert {each["verdict"] for each in run.report["mismatches"]} == {"rejected_valid"}


def test_a_target_that_claims_nothing_is_sent_none(nnconform):
    run = nnconform("run", "--op", "RELU", "--hal", "1.3", "--target", "py:tests.targets.test_executions:ClaimsNothing")
    assert run.status == 0
    assert '"then"' not in nnconform("cases", "--op", "RELU", "--hal", "1.3").out


def test_they_pass_through_the_protocol_and_through_case_files(nnconform, tmp_path):
    (tmp_path / "all.toml").write_text('executions = true\nnamed_parameters = true\nempty_tensors = "fed"')
    claims = "--capabilities", tmp_path / "all.toml"
    cases = map(json.loads, nnconform("cases", "--op", "MAX_POOL_2D", "--hal", "1.3", *claims).out.splitlines())
    cases = [case for case in cases if "then" in case]
    bare = [case | {"name": case["name"] + "-bare", "expected": None} for case in cases]
    (tmp_path / "then.json").write_text(json.dumps(cases + bare))
    target = "cmd:nnconform serve --target reference"
    run = nnconform("run", tmp_path / "then.json", "--target", target, *claims)
    assert run.report["summary"] == {target: {"1.3": {"pass": 2 * len(cases)}}}
    assert {then["status"] for case in cases for then in case["expected"]["then"]} == {"ok", "insufficient"}
    unclaimed = nnconform("run", tmp_path / "then.json", "--target", target)
    assert unclaimed.report["summary"] == {target: {"1.3": {"unsupported": 2 * len(cases)}}}


@pytest.mark.parametrize(("supported", "verdict"), [((True,), "rejected_valid"), ((False,), "unsupported")])
def test_a_model_that_is_supported_must_prepare(supported, verdict):
    made = example("RELU", input=tensor(2))
    (case,) = answered([Case("relu", Hal.V1_3, made.model, made.inputs)], False, None)
    judgement = judge(case, Answer(Status.UNSUPPORTED, stage="prepare", supported=supported), Target().claims)
    assert (judgement.verdict, "prepare" in judgement.detail) == (verdict, True)
