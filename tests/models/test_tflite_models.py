"""Reading .tflite files, and checking targets on them. LiteRT, running the original file, is the oracle."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import reference
from cases.formats.reading import BadInput
from conformance.models.batch import ModelBatch
from conformance.models.inputs import seeded_inputs
from conformance.results.settings import Settings
from conformance.run.checking import Checker
from conformance.targets.jax_reference import ReferenceTarget
from conformance.tflite.cutting import Cutter
from conformance.tflite.reader import import_tflite, open_tflite, read_tflite, refusing
from reference.hal import Hal, minimum_hal
from tests.tflite_examples import (
    DILATED,
    EXAMPLES,
    T,
    const,
    conv,
    f,
    i8,
    op,
    small_network,
    weights,
)
from tests.tflite_files import write

pytestmark = [pytest.mark.slow, pytest.mark.extras]


@pytest.fixture
def litert(real_target):
    real_target("litert")
    from ai_edge_litert import interpreter

    return interpreter


@pytest.fixture
def save(litert, tmp_path):
    return lambda *ops, **more: write(tmp_path / "model.tflite", ops, **more)


def run_original(litert, path, inputs):
    runner = litert.Interpreter(str(path), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)
    runner.allocate_tensors()
    for details, array in zip(runner.get_input_details(), inputs, strict=True):
        runner.set_tensor(details["index"], array.reshape(details["shape"]))
    runner.invoke()
    return [np.atleast_1d(runner.get_tensor(details["index"])) for details in runner.get_output_details()]


def check(batch, target="builtin", stand_in=None):
    with Checker(Settings(targets=(target,))) as checker:
        if stand_in:
            checker.askers[target, ""].target, checker.claims[target] = stand_in, stand_in.claims
        prepared, rows = checker.prepare(batch), []
        checker.check(prepared, rows.append)
        return SimpleNamespace(batch=prepared.batch, rows=rows, mismatches=[row for row in rows if row.symptom])


def verdicts(result):
    return {row.verdict for row in result.rows}


@pytest.mark.parametrize("shard", range(2))
def test_every_example_is_checked_whole_and_passes_on_the_builtin_converter(litert, tmp_path, shard):
    for graph in EXAMPLES[shard::2]:
        result = check(ModelBatch(write(tmp_path / "model.tflite", graph)))
        assert verdicts(result) == {"pass"}, graph.ops[-1].builtin
        assert not result.batch.networks[0].left_out()
        assert any("agrees with LiteRT" in note for note in result.batch.notes)


@pytest.mark.parametrize(
    ("operator", "hal"),
    [
        (conv([f(1, 4, 4, 2), weights(3, 2, 2, 2)], f(1, 4, 4, 3)), Hal.V1_0),
        (conv([f(1, 4, 4, 2), weights(3, 2, 2, 2)], f(1, 4, 4, 3), **DILATED), Hal.V1_2),
        (op("PADV2", [f(2), const([[1, 0]]), const(0, "float32")], f(3)), Hal.V1_1),
        (op("RESIZE_BILINEAR", [f(1, 2, 2, 1), const([4, 4])], f(1, 4, 4, 1)), Hal.V1_0),
        (op("RELU", [i8(2)], i8(2)), Hal.V1_3),
    ],
)
def test_the_oldest_form_is_used(save, operator, hal):
    assert minimum_hal(read_tflite(save(operator))) is hal
    assert f"express it is {hal}" in ModelBatch(save(operator)).make(wants_values=False).notes[0]


@pytest.mark.parametrize("type", ["int32", "uint8"])
@pytest.mark.parametrize("declared", [[1, 3, 3, 1], []])
def test_output_shape_decides_a_transposed_convolution(save, type, declared):
    inputs = [const([1, 3, 3, 1], type), const(np.ones((1, 3, 3, 1)), "float32"), f(1, 2, 2, 1)]
    model = read_tflite(save(conv(inputs, f(*declared), "TRANSPOSE_CONV", stride=2)))
    (output,) = reference.evaluate(model, [np.float32([1, 2, 3, 4]).reshape(1, 2, 2, 1)])
    assert output.shape == (1, 3, 3, 1)
    assert output.ravel().tolist() == [1, 3, 2, 4, 10, 6, 3, 7, 4]


def test_a_layer_without_a_bias_gets_one_of_zeros(save):
    model = read_tflite(save(conv([f(1, 1, 1, 2), const([[[[2, 3]]]], "float32"), None], f(1, 1, 1, 1))))
    assert reference.evaluate(model, [np.ones((1, 1, 1, 2), np.float32)])[0].item() == 5


def test_int8_weights_of_a_float_layer_are_dequantized(save):
    filter = const([[2, -4], [6, 8]], "int8", scale=0.5)
    model = read_tflite(save(op("FULLY_CONNECTED", [f(1, 2), filter], f(1, 2), "FullyConnected")))
    assert reference.evaluate(model, [np.float32([[1, 10]])])[0].tolist() == [[-19, 43]]


def test_cases_are_named_by_position_in_execution_order(save):
    path = save(*small_network())
    cases = ModelBatch(path).make(wants_values=False).cases
    parts = [case.name.removeprefix(f"{path}/").partition("/")[0] for case in sorted(cases, key=lambda c: c.name)]
    assert list(dict.fromkeys(parts)) == ["op001-CONV_2D", "op002-MAX_POOL_2D", "op003-RELU", "op004-RESHAPE", "whole"]
    assert [case.hal for case in cases if "whole/declared" in case.name] == list(Hal)


def test_an_unknown_batch_is_bound_and_also_asked_at_conversion_time(save):
    batch = ModelBatch(save(*small_network(batches=-1)))
    cases = batch.make(wants_values=False).cases
    shapes = {case.name.removeprefix(f"{batch}/"): case.expected.outputs[0].shape for case in cases}
    assert shapes["whole/declared@1.2"] == (2, 12)
    assert shapes["whole/conversion-time@1.2"] == (None, 12)
    assert shapes["op002-MAX_POOL_2D/conversion-time@1.2"] == (None, 2, 2, 3)
    assert "whole/declared@1.1" not in shapes
    assert verdicts(check(batch)) == {"pass"}


def test_a_wrong_declared_shape_is_noted_and_is_no_fault_of_the_target(save):
    result = check(ModelBatch(save(op("RELU", [f(2, 3)], f(2, 4)))))
    assert verdicts(result) == {"pass"}
    assert "operator 0 (RELU) gives [2,3], but is declared [2,4]" in " ".join(result.batch.notes)


class PoolsTooHigh(ReferenceTarget):
    def answer_all(self, requests):
        return [
            answer.replace(outputs=tuple(output.replace(data=output.data + 0.01) for output in answer.outputs))
            if any(operation.type == "MAX_POOL_2D" for operation in request.model.operations)
            else answer
            for request, answer in zip(requests, super().answer_all(requests), strict=True)
        ]


def test_a_fault_is_named_at_its_operator(save, nnconform):
    batch = ModelBatch(save(*small_network()))
    assert verdicts(check(batch, "reference")) == {"pass"}
    run = nnconform("run", batch, "--target", "py:tests.models.test_tflite_models:PoolsTooHigh", "--no-shrink")
    assert {mismatch["case"].split("/")[-2] for mismatch in run.report["mismatches"]} == {"op002-MAX_POOL_2D", "whole"}
    assert "PoolsTooHigh first diverges at operator 2 (MAX_POOL_2D): value_mismatch" in run.report["notes"][-1]


def test_the_run_prints_and_reports_the_lowest_hal(save, nnconform):
    path = save(*small_network())
    run, note = nnconform("run", path), f"{path}: the lowest HAL version that can express it is 1.0"
    assert run.status == 0
    assert note in run.out
    assert run.report["batches"][0]["notes"][0] == note


def test_inputs_come_by_name_or_in_order(save, tmp_path):
    path = save(op("SUB", [f(-1, name="a"), f(1, name="b")], f(-1), "Sub"))
    np.savez(tmp_path / "named.npz", b=[1.0], a=[5.0, 6.0, 7.0])
    np.savez(tmp_path / "ordered.npz", [5.0, 6.0, 7.0], [1.0])
    for file in ("named.npz", "ordered.npz"):
        cases = ModelBatch(path, 0, tmp_path / file).make(wants_values=True).cases
        case = next(case for case in cases if case.id.stem == "whole/declared")
        assert case.expected.outputs[0].data.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (dict(image=np.zeros((1, 4, 5, 2))), "must have shape [1,4,4,2], not [1,4,5,2]"),
        (dict(image=np.zeros((1, 4, 4, 2), np.uint8)), "must be float32, not uint8"),
        (dict(imge=np.zeros((1, 4, 4, 2))), "no input 'imge'; did you mean image?"),
        (dict(arr_0=[0], arr_1=[0]), "it has 2 arrays, and the model has 1 inputs"),
        (dict(image=np.array([{}])), "not a .npy or .npz file of numbers"),
    ],
)
def test_wrong_inputs_are_refused(save, tmp_path, arrays, message):
    np.savez(tmp_path / "inputs.npz", **arrays)
    with pytest.raises(BadInput, match=r"inputs\.npz: .*" + re.escape(message)):
        ModelBatch(save(*small_network()), 0, tmp_path / "inputs.npz").make(wants_values=False)


def after_a_relu(builtin, *inputs):
    between = f(2)
    return [op("RELU", [f(2)], between), op(builtin, [between, *inputs], f(2))]


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        (after_a_relu("ADD", T([2], data=np.zeros(3, "f"))), "is FLOAT32 [2], but has 12 bytes"),
        (after_a_relu("ADD", f(2**20, 2**20)), "past the limit"),
        (after_a_relu("RELU")[::-1], "operator 0 (RELU): it reads tensor 0"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(save, ops, message):
    with pytest.raises(BadInput, match=r"model\.tflite: .*" + re.escape(message)):
        ModelBatch(save(*ops)).make(wants_values=False)


@pytest.mark.parametrize(
    ("ops", "reason"),
    [
        (after_a_relu("COS"), "NNAPI has no such operator"),
        (after_a_relu("Magic"), "NNAPI has no such operator"),
        (after_a_relu("ADD"), "it lacks input 1"),
        (after_a_relu("ADD", f(3)), "paired extents must be equal"),
        (after_a_relu("TILE", const([2**30])), "past the limit"),
    ],
)
def test_an_operator_outside_nnapi_is_listed_and_the_rest_is_checked(save, ops, reason):
    made = ModelBatch(save(*ops)).make(wants_values=False)
    relu, other = made.networks[0].nodes
    assert (relu.reason, {case.operator for case in made.cases if not case.original}) == ("", {"RELU"})
    assert reason in other.reason
    assert any(note.endswith(f"outside NNAPI: {other}: {other.reason}") for note in made.notes)


def test_reading_a_whole_model_names_all_that_is_outside(save):
    with pytest.raises(BadInput, match=r"operator 0 \(COS\): NNAPI has no .*; operator 1 \(custom 'Magic'\)"):
        read_tflite(save(op("COS", [f(2)], f(2)), op("Magic", [f(2)], f(2))))


def test_foreign_and_truncated_files_are_refused(save):
    path = save(*small_network())
    for content, cause in (
        (b"", "not a .tflite"),
        (b"{}" * 9, "not a .tflite"),
        (path.read_bytes()[:400], "truncated"),
    ):
        path.write_bytes(content)
        with pytest.raises(BadInput, match=cause):
            read_tflite(path)


def test_a_damaged_file_gives_a_model_or_bad_input(save, tmp_path):
    originals = [write(tmp_path / "each", each).read_bytes() for each in (small_network(), *EXAMPLES)]
    path = save(*small_network())

    @settings(max_examples=500, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(originals), st.randoms(use_true_random=True), st.integers(0, 4))
    def damage(original, random, changes):
        content = bytearray(original if changes else original[: random.randrange(len(original))])
        for _ in range(changes):
            content[random.randrange(len(content))] = random.choice([0, 1, 2, 3, 9, 255, random.randrange(256)])
        path.write_bytes(content)
        try:
            with refusing(path):
                file = open_tflite(path)
                graph = file.graph(0)
                Cutter(file.content).cut(0, range(len(graph.operators)), (graph.inputs, graph.outputs), {})
            assert read_tflite(path).operations
        except BadInput as error:
            assert str(error).startswith(f"{path}: ")

    damage()


MODELS = {"face_detection_short_range": Hal.V1_1, "hand_landmark_lite": Hal.V1_1, "hand_recrop": Hal.V1_2}


@pytest.mark.parametrize(("name", "hal"), MODELS.items())
def test_real_models_pass_on_the_builtin_converter(shared, name, hal):
    result = check(ModelBatch(shared / "models" / f"{name}.tflite"))
    assert verdicts(result) == {"pass"}
    assert not result.batch.networks[0].left_out()
    assert f"express it is {hal}" in result.batch.notes[0]


def test_a_model_passes_on_litert(save, litert):
    assert verdicts(check(ModelBatch(save(*small_network())), "litert")) == {"pass"}


@pytest.mark.parametrize("name", MODELS)
def test_real_models_as_one_program_agree_with_litert(shared, litert, name):
    imported = import_tflite(path := shared / "models" / f"{name}.tflite")
    inputs = next(seeded_inputs(imported.inputs, seed=0))
    for ours, theirs in zip(reference.jit(imported.model)(*inputs), run_original(litert, path, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())
