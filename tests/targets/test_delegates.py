"""A delegate library, which the test compiles; LiteRT's accelerators; and Vela."""

from pathlib import Path

import numpy as np
import pytest

from cases import Case, Request
from cases.case import FurtherExecution, Original
from cases.derive.expectations import answered
from conformance.judge.verdicts import judge
from conformance.runtimes.compiling import CannotCompile, compiled
from conformance.targets import TargetUnavailable, open_target
from conformance.tflite.writer import to_tflite
from reference import Builder, quantized
from reference.hal import Hal

pytestmark = [pytest.mark.slow, pytest.mark.extras]
X = np.array([1, -2, 3], np.float32)


@pytest.fixture
def library(missing):
    try:
        return compiled("test-delegate", Path(__file__).with_name("delegate_library"), flags=["-shared", "-fPIC"])
    except CannotCompile as error:
        missing(str(error))


def chain(*operators, input=X, then=()):
    """The operators in a row. `then` has the inputs of further executions."""
    builder = Builder()
    for operator in operators:
        (input,) = builder.add(operator, input=input)
    model, inputs = builder.finish([input])
    if then:
        model = model.declaring({model.inputs[0]: (None,)})
    executions = tuple(FurtherExecution([each]) for each in then)
    (case,) = answered([Case("test", Hal.V1_3, model, inputs, then=executions)], True, None)
    return case


def judged(target, case):
    return judge(case, target.answer(case.request()), target.claims)


@pytest.mark.parametrize(("does", "verdict"), [("nothing", "unsupported"), ("copy", "value_mismatch")])
def test_only_a_right_delegate_gets_a_green_run(nnconform, library, does, verdict):
    target = f"delegate:{library},does={does}"
    done = nnconform("run", "--target", target, "--op", "NEG", "--hal", "1.3", "--kind", "static", "--no-shrink")
    counts = done.report["summary"][target]["1.3"]
    assert done.status == 1 and counts[verdict] > 0 and not counts.get("pass")


def test_what_a_delegate_leaves_is_named_and_earns_no_pass(library):
    with open_target(f"delegate:{library},does=negate") as target:
        right = judged(target, chain("NEG", then=[X + 1, np.tile(X, 4), X]))
        assert right.verdict == "pass" and right.compared_values
        # XNNPACK has both ABS and RELU.
        for operators, left in [("ABS", "ABS"), ("ABS NEG RELU", "ABS, RELU"), ("NEG NEG", "NEG")]:
            verdict, detail, *_ = judged(target, chain(*operators.split()))
            assert verdict == "unsupported" and detail.endswith(f"leaves to the CPU: {left}")


def shaped_by_values():
    builder = Builder()
    (negated,) = builder.add("NEG", input=X)
    model, inputs = builder.finish(builder.add("TILE", input=negated, multiples=builder.operand(np.int32([2]))))
    return answered([Case("test", Hal.V1_3, model, inputs)], True, None)[0]


def test_a_delegate_is_not_blamed_where_litert_does_not_apply_it(library):
    with open_target(f"delegate:{library},does=negate") as target:
        verdict, detail, *_ = judged(target, shaped_by_values())
    assert verdict == "unsupported" and "depends on values" in detail


@pytest.mark.parametrize(
    ("does", "then", "verdict", "words"),
    [
        ("only_the_first_run", [X + 1], "value_mismatch", "then[0]"),
        ("keep_its_size", [np.tile(X, 9)], "value_mismatch", "then[0]"),
        ("overwrite_its_input", [], "crash", "overwrote its input 0"),
        ("fail_to_prepare", [], "rejected_valid", "error"),
    ],
)
def test_a_delegate_s_fault_fails(library, does, then, verdict, words):
    with open_target(f"delegate:{library},does={does}") as target:
        judgement = judged(target, chain("NEG", then=then))
    assert judgement.verdict == verdict and words in judgement.detail


@pytest.mark.parametrize(("rest", "words"), [(".absent", "absent"), ("", "needs the option"), (",does", "KEY=VALUE")])
def test_a_delegate_that_does_not_load_says_why(library, rest, words):
    with pytest.raises(TargetUnavailable, match=words):
        open_target(f"delegate:{library}{rest}")


def test_the_gpu_claims_its_precision_and_gets_no_credit_for_the_cpu(real_target):
    fine = np.array([1.0001, 3.0001], np.float32)
    for name, precision, is_exact in [("litert-gpu", "float16", False), ("litert-gpu:float32", "float32", True)]:
        target = real_target(name)
        (output,) = target.answer(chain("ABS", input=fine).request()).outputs
        assert target.claims.precision == precision and np.array_equal(output.data, fine) == is_exact
    assert judged(target, chain("NEG", then=[X + 1, X])).verdict == "pass"
    assert [judged(target, shaped_by_values()).verdict for _ in range(2)] == ["unsupported"] * 2
    builder, one = Builder(), np.ones((1, 1), np.float32)
    stateful = builder.finish(builder.add("RNN", input=one, weights=one, recurrent_weights=one, bias=X[:1], state=one))
    assert target.answer(Request(Hal.V1_3, *stateful)).status == "unsupported"
    verdict, detail, *_ = judged(target, chain("ABS", "RANK"))
    assert verdict == "unsupported" and "leaves to the CPU: RANK" in detail


def test_the_gpu_without_vulkan_says_how_to_get_it(monkeypatch, tmp_path):
    for variable in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(variable, str(tmp_path / "none.json"))
    with pytest.raises(TargetUnavailable, match=r"no Vulkan driver.*mesa-lavapipe"):
        open_target("litert-gpu")


def test_an_npu_whose_plug_in_does_not_load_is_not_replaced_by_the_cpu(tmp_path):
    with pytest.raises(TargetUnavailable, match="must hold one libLiteRtCompilerPlugin"):
        open_target(f"litert-npu:{tmp_path}")
    (tmp_path / "libLiteRtCompilerPlugin_Broken.so").write_text("no library")
    with pytest.raises(TargetUnavailable, match="add `,compile`"):
        open_target(f"litert-npu:{tmp_path}")
    with pytest.raises(TargetUnavailable, match=r"Could not load.*Broken"):
        open_target(f"litert-npu:{tmp_path},compile")


def test_vela_is_judged_on_shapes_and_on_what_it_leaves(real_target):
    target = real_target("vela")
    taken = judged(target, chain("RELU", input=quantized(X.astype(np.int8), 0.5)))
    assert taken.verdict == "pass" and not taken.compared_values
    assert judged(target, chain("RELU")).detail.endswith("leaves to the CPU: RELU")


@pytest.mark.parametrize(("name", "operator"), [("litert-gpu", "POW"), ("vela", "SQUEEZE")])
def test_a_slice_of_the_suite_is_green_with_the_shipped_files(nnconform, real_target, name, operator):
    real_target(name).close()
    done = nnconform("run", "--target", name, "--op", operator, "--hal", "1.3", "--shard", "1/6", "--no-shrink")
    assert done.status == 0 and done.report["summary"][name]["1.3"]["pass"] > 5


def test_each_takes_a_user_s_own_file(real_target, library, tmp_path):
    stored = np.int8([1, -2, 3])
    for name, case, values in [
        (f"delegate:{library},does=negate", chain("NEG"), (-X).tolist()),
        ("litert-gpu", chain("NEG"), (-X).tolist()),
        ("vela", chain("RELU", input=quantized(stored, 0.5)), None),
    ]:
        (tmp_path / "own.tflite").write_bytes(to_tflite(case.model, case.inputs))
        original = Original(tmp_path / "own.tflite", {0: case.inputs[0]}, (1,))
        (output,) = real_target(name).answer(chain("ABS").request().replace(original=original)).outputs
        assert output.shape == (3,) and (None if output.data is None else output.data.tolist()) == values
