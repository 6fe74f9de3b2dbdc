"""A narrow device gets a deep test, within what it claims."""

import json

import pytest

from cases import Answer, Capabilities, Status
from cases.batches import GeneratedBatch, suite_batches
from cases.formats.declarations import read_capabilities
from conformance.targets.builtin import BuiltinTarget

pytestmark = pytest.mark.slow

NPU = """
format = 1
hal = "1.2"
operators = ["SPACE_TO_DEPTH"]
types = ["TENSOR_QUANT8_ASYMM"]
layouts = ["NHWC"]
dynamic_outputs = false
dynamic_inputs = false
empty_tensors = "none"
runtime_parameters = false
"""


@pytest.fixture
def npu(tmp_path):
    (tmp_path / "npu.toml").write_text(NPU)
    return tmp_path / "npu.toml"


def needs_of(case):
    """What the NPU lacks for a case, read from its JSON alone."""
    operands = case["model"]["operands"]
    for operation in case["model"]["operations"]:
        if operation["type"] != "SPACE_TO_DEPTH":
            yield "operator"
            return
        _, *scalars = (operands[at] for at in operation["inputs"])
        if any(each["lifetime"] != "CONSTANT" for each in scalars):
            yield "parameters"
        elif scalars[1:] and scalars[1]["data"] == [1]:
            yield "layout"
    for each in (each for each in operands if each["type"].startswith("TENSOR")):
        if each["type"] != "TENSOR_QUANT8_ASYMM":
            yield "type"
        if not each["dimensions"] or 0 in each["dimensions"]:
            yield "shape"


def test_required_cases_lie_within_and_a_small_sample_outside(nnconform, npu):
    printed = nnconform("cases", "--capabilities", npu, "--op", "SPACE_TO_DEPTH,FLOOR").out
    cases = [case for case in map(json.loads, printed.splitlines()) if case["expected"]["status"] == "ok"]
    required = [case for case in cases if not case["expected"].get("optional")]
    sample = [case for case in cases if case["expected"].get("optional")]
    assert {case["hal"] for case in cases} == {"1.0", "1.1", "1.2"}
    assert [case["name"] for case in required if any(needs_of(case))] == []
    assert {need for case in sample for need in needs_of(case)} == {"operator", "parameters", "layout", "type", "shape"}
    assert len(sample) < len(required) / 5
    assert len({case["name"].split("/")[2] for case in required}) == 6


def test_a_typical_npu_has_5000_distinct_examples_within_it(shared):
    """Each is at least one static case, unless it computes an empty tensor, as few do."""
    claims = read_capabilities(shared / "inputs/npu.toml")
    within = 0
    for batch in suite_batches("quick", 0, within=claims):
        if isinstance(batch, GeneratedBatch) and claims.has_operator(batch.operator) and within < 5500:
            made = (each.example for each in batch.examples(lambda g: not g.breaks and not g.makes_graphs))
            full = (each for each in made if all(array is None or array.size for array in each.inputs))
            within += sum(not claims.lacks_for_example(each.model, each.inputs) for each in full)
    assert within >= 5500


class Narrow(BuiltinTarget):
    capabilities = Capabilities(operators=["space_to_depth"], types=["quant8_asymm"], values=False)

    def answer(self, request):
        is_taken = not any(operand.type.is_float for operand in request.model.operands)
        return super().answer(request) if is_taken else Answer(Status.ERROR)


class Boastful(Narrow):
    capabilities = Capabilities(operators=["SPACE_TO_DEPTH"], types=["TENSOR_QUANT8_ASYMM", "TENSOR_FLOAT16"])


class Brittle(Narrow):
    def answer(self, request):
        assert not any(operand.type.is_float for operand in request.model.operands)
        return super().answer(request)


@pytest.mark.parametrize(
    ("target", "verdicts"), [("Narrow", set()), ("Boastful", {"rejected_valid"}), ("Brittle", {"crash"})]
)
def test_a_python_target_is_held_to_what_it_declares(nnconform, target, verdicts):
    name = f"py:tests.cases.test_capabilities:{target}"
    run = nnconform("run", "--op", "SPACE_TO_DEPTH", "--hal", "1.2", "--no-shrink", "--target", name)
    assert {each["verdict"] for each in run.report["mismatches"]} == verdicts
    assert run.report["settings"]["capabilities"]["operators"] == ["SPACE_TO_DEPTH"]


def test_claimed_values_must_come(nnconform, npu):
    selection = "run", "--op", "SPACE_TO_DEPTH", "--hal", "1.2", "--no-shrink", "--capabilities", npu
    run = nnconform(*selection, "--target", "cmd:nnconform serve --target builtin")
    assert {each["detail"] for each in run.report["mismatches"]} == {"it gives no values, though it claims them"}
    assert f"--capabilities {npu}" in run.out


def test_a_file_as_people_type_it_is_the_same(npu, tmp_path):
    typed = NPU.replace('"1.2"', "1.2").replace("TENSOR_QUANT8_ASYMM", "quant8_asymm").replace('["NHWC"]', '"nhwc"')
    (tmp_path / "typed.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert read_capabilities(tmp_path / "typed.toml") == read_capabilities(npu)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dynamic_output = false", "dynamic_outputs"),
        ('operators = ["CONV2D"]', "CONV_2D"),
        ("operators = []", "names nothing"),
        ("types = [8]", "list of names"),
        ('layouts = ["NWHC"]', "NHWC or NCHW"),
        ("empty_tensors = false", '"none", "computed" or "fed"'),
        ('values = "no"', "values"),
        ("format = 2", "format 2"),
        ("hal = ", "line 1"),
    ],
)
def test_a_mistake_is_named(nnconform, tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text + "\n")
    run = nnconform("run", "--capabilities", tmp_path / "bad.toml")
    assert (run.status, "bad.toml" in run.err, words in run.err) == (2, True, True), run.err
