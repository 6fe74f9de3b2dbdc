"""What a target that reads .tflite is asked of a model: pieces cut from the file, and the shortest that fails."""

import math

import numpy as np
import pytest
from flatbuffers import flexbuffers

from cases import Answer, Output, Status
from cases.capabilities import UNDECLARED
from conformance.analysis.bisecting import _fewest
from conformance.judge.tolerances import held_to
from conformance.judge.verdicts import Verdict, judge
from conformance.models.batch import ModelBatch
from conformance.targets.tflite import TfliteTarget
from conformance.tflite import tables
from conformance.tflite.importing.flatbuffer import TYPES
from conformance.tflite.reader import open_tflite
from reference.solution import Accuracy, Contract
from tests.models.test_model_parts import case_of, chain, made  # noqa: F401
from tests.models.test_tflite_models import check, litert, save  # noqa: F401
from tests.tflite_examples import T, const, conv, f, op, weights
from tests.tflite_files import Graph, write

# ruff: noqa: F811
pytestmark = [pytest.mark.slow, pytest.mark.extras, pytest.mark.usefixtures("litert")]


class Optimized(TfliteTarget):
    def prepare(self, file):
        from ai_edge_litert.interpreter import Interpreter

        runner = Interpreter(str(file))
        runner.allocate_tensors()

        def run(inputs):
            for detail, array in zip(runner.get_input_details(), inputs, strict=True):
                runner.set_tensor(detail["index"], array)
            runner.invoke()
            return [runner.get_tensor(detail["index"]) for detail in runner.get_output_details()]

        return run


class FusesWrongly(Optimized):
    def prepare(self, file):
        is_hit = "COS MUL" in " ".join(each.builtin for each in open_tflite(file).graph(0).operators)
        run = super().prepare(file)
        return lambda inputs: [output + is_hit for output in run(inputs)]


class Forgets(Optimized):
    def prepare(self, file):
        return lambda inputs: Optimized.prepare(self, file)(inputs)


class OnlyRuns(TfliteTarget):
    def run(self, file, inputs):
        return Optimized().prepare(file)(inputs)


def i16(*shape, scale=2**-12):
    return T(list(shape), "int16", scale=scale)


def running_sum():
    def handle():
        return op("VAR_HANDLE", [], T([], "resource"), "VarHandle", sharedName="sum")

    inner, outer, before, after = handle(), handle(), f(4), f(4)
    start = Graph([inner, op("ASSIGN_VARIABLE", [*inner.outputs, const([1, 2, 3, 4], "float32")], [])])
    return [
        op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=start),
        outer,
        op("READ_VARIABLE", outer.outputs, before),
        op("ADD", [before, f(4)], after, "Add"),
        op("ASSIGN_VARIABLE", [*outer.outputs, after], []),
        op("NEG", [after], f(4)),
    ]


def outside_nnapi():
    """Unconnected operators, each of a kind that NNAPI lacks."""
    packed = T([8, 16], "int4", np.arange(64, dtype=np.uint8) * 3, scale=0.01)
    shape, filter = f(4, type="int32"), weights(2, 2, 2, 1)
    return [
        op("GELU", [f(4, 8)], f(4, 8)),
        op("TANH", [i16(64)], i16(64, scale=2**-15)),
        op("FULLY_CONNECTED", [f(2, 16), packed, None], f(2, 8), "FullyConnected"),
        op("FULLY_CONNECTED", [f(2, 16), weights(8, 16, type="int8", scale=0.01), None], f(2, 8), "FullyConnected"),
        op("ADD", [f(2, 1, 2, 1, 3), f(2, 2, 1, 2, 3)], f(2, 2, 2, 2, 3), "Add"),
        op(
            "STABLEHLO_COMPOSITE",
            [f(2, 3)],
            f(2, 3),
            "StableHLOComposite",
            name="twice",
            compositeAttributes=list(flexbuffers.Dumps({})),
            decompositionSubgraphIndex=Graph(chain("SIN", "COS")),
        ),
        conv([shape, filter, f(1, 3, 3, 1)], f(1, 6, 6, 2), "TRANSPOSE_CONV", stride=2),
        op("GATHER_ND", [f(1, 5), f(6, 2, type="int32")], f(6)),
        op("TRANSPOSE", [f(2, 3, 4), f(3, type="int32")], f(3, 4, 2)),
    ]


def verdict_on(case, change):
    outputs = tuple(Output(each.shape, change(each.data).ravel()) for each in case.expected.outputs)
    return judge(case.replace(then=()), Answer(Status.OK, outputs), UNDECLARED).verdict


def test_what_nnapi_lacks_is_judged_by_litert_whose_optimized_kernels_pass(save):
    batch = ModelBatch(save(*outside_nnapi()))
    result = check(batch, "litert-xnnpack")
    alone = [row for row in result.rows if "/op" in row.case and "/original" in row.case]
    assert [(row.verdict, row.compared, row.judge) for row in alone] == [("pass", "values", "litert")] * 9
    assert not result.mismatches
    for case in (case for case in batch.make(wants_values=True).cases if case.original):
        assert verdict_on(case, lambda data: data * 0.8) is Verdict.VALUE_MISMATCH, case.name


def test_a_custom_operator_is_named_and_the_rest_is_checked(save, nnconform):
    run = nnconform("run", save(*chain("COS", "Magic", "GELU", "COS")), "--target", "litert", "--hal", "1.3")
    assert run.status == 0 and run.out.rstrip().endswith("3 of 4 operators checked, 3 by value")
    assert any("unchecked: operator 1 (custom 'Magic')" in note for note in run.report["notes"])
    assert any(each["example"]["case"].endswith("whole/original@aidl3") for each in run.report["declined"])


def test_an_undefined_result_costs_no_later_check(made):
    result = made(chain("LOG", "TANH", "SIN", "GELU"))
    for name in ("op000-LOG", "op001-TANH", "op002-SIN", "op003-GELU", "whole"):
        assert np.isfinite(case_of(result, f"{name}/original").expected.outputs[0].data).all()


def test_a_contract_also_holds_where_litert_judges(made):
    result = made([op("GELU", [f(64)], f(64)), op("TANH", [i16(64)], i16(64, scale=2**-15))])
    gelu, tanh = case_of(result, "op000-GELU/original"), case_of(result, "op001-TANH/original")
    for case, contract, error in (
        (gelu, Contract(is_half=True), 2e-3),
        (tanh, Contract(accuracies=(Accuracy(("TANH",), steps=20),)), 20),
    ):
        (held,) = held_to([case], "derived", contract, None)
        verdicts = [
            verdict_on(each, lambda data, by=by: data - np.sign(data) * by)
            for each, by in ((case, error), (held, error), (held, error * 20))
        ]
        assert verdicts == [Verdict.VALUE_MISMATCH, Verdict.PASS, Verdict.VALUE_MISMATCH]


def test_state_is_compared_in_each_run(save):
    batch = ModelBatch(save(*running_sum()))
    cases = [case for case in batch.make(wants_values=True).cases if case.original]
    whole = next(case for case in cases if case.id.stem == "whole/repeated")
    total = np.cumsum([whole.inputs[0], *(each.inputs[0] for each in whole.then)], 0) + np.arange(1, 5)
    np.testing.assert_allclose([each.outputs[0].data for each in (whole.expected, *whole.expected.then)], -total, 1e-5)
    for name, repeated in ("Optimized", "pass"), ("Forgets", "value_mismatch"), ("OnlyRuns", "unsupported"):
        with globals()[name]() as target:
            target.start_within(60, 0)
            found = {
                (case.id.variation, judge(case, target.answer(case.request()), target.claims).verdict) for case in cases
            }
        assert found == {("original", "pass"), ("repeated", repeated)}
    assert {row.verdict for row in check(batch, "litert").rows} == {"pass"}
    assignment = next(case for case in cases if case.id.stem == "op004-ASSIGN_VARIABLE/original")
    assert assignment.expected.outputs[-1].data.tolist() == assignment.inputs[0].tolist()


def test_a_wrong_fusion_is_narrowed_to_its_pair_and_saved_with_other_weights_too(save, nnconform):
    before, after, secret = (
        chain("NEG", "GELU", "NEG", "COS"),
        chain("NEG", "GELU", "NEG"),
        weights(2, 3, name="secret"),
    )
    path = save(*before, op("MUL", [*before[-1].outputs, secret], after[0].inputs, "Mul"), *after)
    target = "py:tests.models.test_model_files:FusesWrongly"
    run = nnconform("run", path, "--target", target, "--hal", "aidl3")
    assert run.status == 1 and [group["piece"] for group in run.report["groups"]] == ["operators 3 (COS), 4 (MUL)"]
    own, drawn = sorted((run.folder / "failures").glob("*.tflite"), key=lambda file: "drawn" in file.name)
    for file in (own, drawn):
        assert [each.builtin for each in open_tflite(file).graph(0).operators] == ["COS", "MUL"]
        assert [part in file.read_bytes() for part in (b"secret", secret.data.tobytes())] == [file is own] * 2
    (arrays,) = (file for file in (run.folder / "failures").glob("*.npz") if "drawn" not in file.name)
    with np.load(arrays) as saved:
        np.testing.assert_allclose(saved["output_0"], np.cos(saved["input_0"]) * secret.data, 1e-5)
    assert nnconform("run", own, "--inputs", arrays, "--target", target, "--hal", "aidl3", "--no-shrink").status == 1


def test_the_search_asks_a_logarithmic_number_of_times():
    for least in (1, 2, 500, 1000):
        asked = []
        assert _fewest(1000, lambda count, asked=asked, least=least: asked.append(count) or count >= least) == least
        assert len(asked) <= math.ceil(math.log2(1000))


def test_every_two_neighbours_are_in_one_stretch(made):
    result = made(chain(*["COS"] * 14))
    stretches = [case.piece.positions for case in result.cases if case.id.stem.startswith("stretch")]
    assert all(any({at, at + 1} <= set(each) for each in stretches) for at in range(13))


def test_a_cut_takes_the_scales_of_blockwise_weights_along(tmp_path):
    scales = const(np.linspace(0.01, 0.02, 16).reshape(8, 2), "float16")
    packed = T([8, 64], "int4", np.arange(256).astype(np.uint8), blocks=(scales, 32))
    cosine = op("COS", [f(1, 64)], f(1, 64))
    layer = op("FULLY_CONNECTED", [*cosine.outputs, packed, None], f(1, 8), "FullyConnected")
    result = ModelBatch(write(tmp_path / "model.tflite", [cosine, layer])).make(wants_values=True)
    alone, whole = case_of(result, "op001-FULLY_CONNECTED/original"), case_of(result, "whole/original")
    assert alone.judge == "litert-optimized" and alone.original.path != whole.original.path
    assert alone.expected.outputs[0].data.tolist() == whole.expected.outputs[0].data.tolist()


def test_our_tables_have_the_fields_of_litert_s_schema():
    from ai_edge_litert import schema_py_generated as schema

    unions = {name for members in tables.UNIONS.values() for name in members.values()} - {"NONE"}
    for kind in (*unions, "Operator", "OperatorCode", "QuantizationParameters"):
        recorder, theirs = tables._Recorder(), []
        for add in (add for name, add in vars(schema).items() if name.startswith(f"{kind}Add")):
            add(recorder, 0)
            theirs.append(recorder.field[:3])
        assert [field[:3] for field in tables.fields_of(kind).values()] == theirs, kind
    assert tables.names_in(schema.TensorType) == TYPES


def test_a_model_of_which_the_target_is_asked_nothing_is_refused(save, nnconform, tmp_path):
    lacking = write(tmp_path / "lacking.tflite", chain("GELU"))
    run = nnconform("run", save(*chain("RELU")), lacking)
    assert run.status == 2 and "lacking.tflite: nothing in it can be checked" in run.err
