"""A model's split between driver and CPU, what its parts are fed, and checks of its depth that can fail."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import reference
from cases import Answer, Output, Status
from cases.formats.reading import BadInput
from cases.network import Network, Node, Split
from conformance.judge.verdicts import Verdict, judge
from conformance.models.batch import ModelBatch
from conformance.runtimes import litert as interpreter
from conformance.targets import Target
from conformance.targets.jax_reference import ReferenceTarget
from conformance.tflite.importing import IMPORTERS
from conformance.tflite.reader import read_tflite
from reference.hal import Hal
from tests.models.test_tflite_models import check, litert, save, verdicts  # noqa: F401
from tests.tflite_examples import VALID, const, conv, f, flatten, i8, op, small_network, weights
from tests.tflite_files import Graph, write

pytestmark = [pytest.mark.slow, pytest.mark.extras, pytest.mark.usefixtures("litert")]


@pytest.fixture
def made(tmp_path):
    return lambda ops, **more: ModelBatch(write(tmp_path / "model.tflite", ops, **more)).make(wants_values=True)


def chain(*builtins, shape=(2, 3)):
    tensors = [f(*shape) for _ in range(len(builtins) + 1)]
    return [
        op(builtin, [before], after) for builtin, before, after in zip(builtins, tensors, tensors[1:], strict=False)
    ]


def case_of(made, stem):
    return next(case for case in made.cases if case.id.stem == stem and case.hal is Hal.AIDL3)


def test_driver_and_cpu_take_turns():
    """0 feeds 1 and 2, which 3 joins. Without 1, the driver does 0 and 2 at once, and then 3."""
    diamond = Network("", [Node(0, ""), Node(1, "", (0,)), Node(2, "", (0,)), Node(3, "", (1, 2))])
    assert diamond.parts({0, 2, 3}) == [[0, 2], [3]]
    assert diamond.parts({1, 2, 3}) == [[1, 2, 3]]
    assert diamond.parts({0, 1, 2, 3}) == [[0, 1, 2, 3]]
    assert diamond.split(()) == Split(0, 0)


def test_the_split_is_given_for_each_hal_version(made):
    result = made(chain("RELU", "ABS", "TANH", "COS", "RELU", "TANH"))
    splits = [result.networks[0].split_under(hal) for hal in (Hal.V1_1, Hal.V1_2)]
    assert splits == [Split(4, 3), Split(5, 2)]
    assert "NNAPI can express 4 in 3 parts under HAL 1.0 to 1.1; 5 in 2 parts under HAL 1.2 to aidl3" in result.notes[0]
    assert [len(case_of(result, f"part{number}/declared").model.operations) for number in (1, 2)] == [3, 2]


def test_a_part_is_fed_what_litert_computes_before_it(made):
    result = made(chain("NEG", "COS", "NEG", "NEG"))
    before, after = case_of(result, "op000-NEG/declared"), case_of(result, "part2/declared")
    np.testing.assert_allclose(after.inputs[0], np.cos(before.inputs[0]), rtol=1e-6)
    assert any("agrees with LiteRT" in note for note in result.notes)


def test_without_litert_a_part_is_fed_seeded_data(made, monkeypatch):
    monkeypatch.setattr(interpreter, "find_spec", lambda name: None)
    monkeypatch.setattr(interpreter, "sys", SimpleNamespace(modules={}))
    result = made(chain("NEG", "COS", "NEG", "NEG", shape=(-1, 3)))
    fed = case_of(result, "part2/declared").inputs[0]
    assert fed.shape == (2, 3) and len(np.unique(fed)) == 6
    assert any("not compared with LiteRT, which is not installed" in note for note in result.notes)


def test_where_litert_differs_the_operator_stays_and_litert_judges_nothing_that_has_it(made, monkeypatch):
    monkeypatch.setitem(IMPORTERS, "NEG", lambda node: node.add("ABS", input=node.input()))
    result = made(chain("TANH", "NEG", "COS"))
    assert [bool(node.reason) for node in result.networks[0].nodes] == [False, False, True]
    notes = " ".join(result.notes)
    assert "differ from ours on operator 1 (NEG)" in notes and "agrees" not in notes
    alone, whole = case_of(result, "op001-NEG/original"), case_of(result, "whole/original")
    assert not alone.judge and (alone.expected.outputs[0].data >= 0).all()
    assert whole.judge and whole.expected.outputs[0].data is None


class DeclinesTanh(ReferenceTarget):
    is_complete = False

    def answer_all(self, requests):
        return [
            Answer(Status.UNSUPPORTED) if any(each.type == "TANH" for each in request.model.operations) else answer
            for request, answer in zip(requests, super().answer_all(requests), strict=True)
        ]


def test_the_split_on_a_target_is_what_it_does_not_decline(save, nnconform):  # noqa: F811
    path = save(*chain("RELU", "TANH", "RELU", "RELU"))
    run = nnconform("run", path, "--target", "py:tests.models.test_model_parts:DeclinesTanh")
    assert run.report["along"][0]["split"] == dict(operators=3, parts=2)
    assert run.report["notes"][-1].endswith("takes 3 in 2 parts, and declines 1, the first being operator 1 (TANH)")
    assert run.out.rstrip().endswith("3 of 4 operators checked, 3 by value")


def test_every_signature_is_checked(made, tmp_path):
    result = made(chain("RELU"), others=[chain("NEG", "EXP")], signatures=["encode", "decode"])
    assert [len(network.nodes) for network in result.networks] == [1, 2]
    assert case_of(result, "subgraph1-op001-EXP/declared").operator == "EXP"
    assert sum("agrees with LiteRT" in note for note in result.notes) == 2
    assert [each.type for each in read_tflite(tmp_path / "model.tflite", "decode").operations] == ["NEG", "EXP"]
    with pytest.raises(BadInput, match="did you mean decode"):
        read_tflite(tmp_path / "model.tflite", "decod")


def test_a_size_is_found_that_the_model_takes_and_none_is_blamed_on_the_file(made):
    def audio(taps):
        return made([conv([f(1, 1, -1, 1), weights(2, 1, taps, 1), weights(2)], f(1, 1, -1, 2), padding=VALID)])

    assert case_of(audio(400), "whole/declared").inputs[0].shape == (1, 1, 1024, 1)
    assert audio(20_000).networks[0].nodes[0].reason.startswith("on the inputs that the suite chose, [1,1,32,1]")


def test_arithmetic_on_sizes_is_folded_once_they_are_known(save):  # noqa: F811
    shape, turned = f(2, type="int32"), f(2, type="int32")
    input = f(-1, -1)
    swap = op("GATHER", [shape, const([1, 0])], turned, "Gather")
    path = save(op("SHAPE", [input], shape, "Shape", outType=2), swap, op("RESHAPE", [input, turned], f(-1, -1)))
    with pytest.raises(BadInput, match="depends on the size of an input"):
        read_tflite(path)
    assert reference.infer_shapes(read_tflite(path, shapes=[(2, 5)])) == [(5, 2)]
    assert any("read for [2,32] alone" in note for note in ModelBatch(path).make(wants_values=False).notes)
    assert reference.infer_shapes(read_tflite(save(*flatten(-1)))) == [(None, 6)]


def test_an_output_may_be_an_input_or_another_output(tmp_path):
    (negation,) = chain("NEG")
    path = write(tmp_path / "model.tflite", Graph([negation], outputs=[*negation.outputs * 2, *negation.inputs]))
    outputs = reference.jit(read_tflite(path))(np.ones((2, 3), np.float32))
    assert [each.sum() for each in outputs] == [-6, -6, 6]


def test_a_damaged_file_does_not_keep_the_others_from_being_checked(save, nnconform):  # noqa: F811
    good = save(*small_network())
    good.with_name("broken.tflite").write_bytes(good.read_bytes()[:300])
    run = nnconform("run", good.with_name("broken.tflite"), good)
    assert (run.status, run.report["checks"] > 0) == (2, True)
    assert "broken.tflite: truncated" in run.err and "1 FILE REFUSED" in run.out


class KnowsOnlyItsOwnFiles(ReferenceTarget):
    by_nature = replace(ReferenceTarget.by_nature, tflite_files=True)

    def answer_all(self, requests):
        answers = zip(requests, super().answer_all(requests), strict=True)
        return [Answer(Status.ERROR, message=str(asked.original.path)) if asked.original else a for asked, a in answers]


def test_a_target_that_reads_files_is_also_given_the_original(save):  # noqa: F811
    path = save(*small_network(batches=-1))
    failures = check(ModelBatch(path), "reference", KnowsOnlyItsOwnFiles()).mismatches
    assert [each.case for each in failures if each.detail.endswith(str(path))] == [f"{path}/whole/original@aidl3"]
    assert len(failures) == 6  # with each operator, and the whole at the size of the other cases
    assert verdicts(check(ModelBatch(path), "reference")) == {"pass"}


@pytest.mark.parametrize("target", ["litert", "litert-xnnpack", "tflite-micro"])
def test_real_converters_run_the_original(save, real_target, target):  # noqa: F811
    layer = op(
        "FULLY_CONNECTED", [i8(-1, 4), weights(3, 4, type="int8", scale=0.01), None], i8(-1, 3), "FullyConnected"
    )
    case = case_of(ModelBatch(save(layer)).make(wants_values=True), "whole/original")
    opened = real_target(target)
    assert judge(case, opened.answer(case.request()), opened.claims)[::2][:2] == (Verdict.PASS, True)


def test_rounding_is_allowed_for_beside_an_attention_mask(made):
    scores, masked, shares = f(4, 8), f(4, 8), f(4, 8)
    mask = const([0] * 4 + [np.finfo(np.float32).min] * 4, "float32")
    ops = [op("ADD", [scores, mask], masked, "Add"), op("SOFTMAX", [masked], shares, "Softmax", beta=1.0)]
    (output,) = case_of(made([*ops, op("RESHAPE", [shares, const([-1])], f(32))]), "whole/declared").expected.outputs
    assert 0 < output.tolerance.atol < 1e-3


@pytest.mark.parametrize("name", ["pretrainedResnet_quant", "mobilenet_v1_0.25_128_quant", "trained_lstm_int8"])
def test_a_constant_or_shuffled_answer_fails_on_every_stretch(shared, name):
    cases = ModelBatch(shared / "models" / f"{name}.tflite").make(wants_values=True).cases
    deep = [case for case in cases if case.hal is Hal.AIDL3 and case.inputs and len(case.model.operations) > 1]
    random = np.random.default_rng(0)
    for wrong in (lambda data: np.full_like(data, np.median(data)), random.permutation):
        passed = []
        for case in deep:
            outputs = tuple(Output(each.shape, wrong(each.data.ravel())) for each in case.expected.outputs)
            if judge(case, Answer(Status.OK, outputs), Target().claims).verdict is Verdict.PASS:
                passed.append(case.id.example.name)
        assert set(passed) <= {"whole", "whole-resized"} and len(passed) < len(deep)


def test_noise_within_each_elements_limit_fails_by_its_ratio_to_the_signal(shared):
    made = ModelBatch(shared / "models" / "pretrainedResnet_quant.tflite").make(wants_values=True)
    stretches = [case for case in made.cases if case.id.stem.startswith("stretch")]
    assert max(output.tolerance.atol for case in stretches for output in case.expected.outputs) <= 15
    case = case_of(made, "whole/declared").piece.narrowed(range(6))
    outputs = [each.data.ravel().astype(int) + int(each.tolerance.atol) for each in case.expected.outputs]
    answer = tuple(Output(e.shape, data.clip(max=127)) for e, data in zip(case.expected.outputs, outputs, strict=True))
    assert "signal-to-noise ratio" in judge(case, Answer(Status.OK, answer), Target().claims).detail


def test_the_page_shows_the_split_and_marks_the_first_operator_that_diverges(save, nnconform):  # noqa: F811
    path = save(*small_network(), op("<b>", [f(2)], f(2)))
    run = nnconform("run", path, "--target", "py:tests.models.test_tflite_models:PoolsTooHigh", "--no-shrink")
    ratios = {position: snr for position, _, snr, *_ in run.report["along"][0]["operators"]}
    assert ratios[2] < 60 < min(ratios[1], ratios[3], ratios[4])
    page = (run.folder / "report.html").read_text()
    assert "It first diverges at operator 2 (MAX_POOL_2D)" in page and page.count('<rect class="first"') == 1
    assert "custom &#39;&lt;b&gt;&#39;: NNAPI has no such operator" in page
