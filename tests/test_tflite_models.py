"""Reading .tflite files, and checking targets on them. LiteRT, running the original file, is the oracle."""

import re

import flatbuffers
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import reference
from cases.formats.reading import BadInput
from conformance.models.batch import ModelBatch
from conformance.models.inputs import seeded_inputs
from conformance.run.checking import Checker
from conformance.run.settings import Settings
from conformance.targets.jax_reference import ReferenceTarget
from conformance.tflite.importing import IMPORTERS
from conformance.tflite.reader import import_tflite, read_tflite
from reference.api import solve_all
from reference.hal import Hal, minimum_hal
from reference.solution import Problem, Solution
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


@pytest.fixture
def litert(real_target):
    real_target("litert")
    from ai_edge_litert import interpreter

    return interpreter


@pytest.fixture
def save(missing, tmp_path):
    try:
        from ai_edge_litert import schema_py_generated as schema
    except ImportError:
        missing("LiteRT is not installed")

    def tensor_of(tensor, buffers):
        written = schema.TensorT(
            shape=[abs(extent) for extent in tensor.shape],
            shapeSignature=tensor.shape if -1 in tensor.shape else None,
            type=getattr(schema.TensorType, tensor.type.upper()),
            name=tensor.name,
            isVariable=tensor.variable,
        )
        if tensor.scale is not None:
            scales = np.atleast_1d(tensor.scale).tolist()
            written.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis
            )
        if tensor.data is not None:
            written.buffer = len(buffers)
            buffers.append(schema.BufferT(data=np.frombuffer(tensor.data.tobytes(), np.uint8)))
        return written

    def save(*ops):
        read, written = ([t for each in ops for t in getattr(each, side) if t] for side in ("inputs", "outputs"))
        index = {tensor: at for at, tensor in enumerate(dict.fromkeys(read + written))}
        model = schema.ModelT(version=3, buffers=[schema.BufferT()], operatorCodes=[])
        graph = schema.SubGraphT(
            tensors=[tensor_of(tensor, model.buffers) for tensor in index],
            inputs=[at for t, at in index.items() if t.data is None and t not in written and not t.variable],
            outputs=[at for t, at in index.items() if t not in read],
            operators=[],
        )
        for number, each in enumerate(ops):
            code = getattr(schema.BuiltinOperator, each.builtin, schema.BuiltinOperator.CUSTOM)
            model.operatorCodes.append(schema.OperatorCodeT(builtinCode=code, customCode=None))
            if code == schema.BuiltinOperator.CUSTOM:
                model.operatorCodes[-1].customCode = each.builtin
            operator = schema.OperatorT(
                number, [index.get(t, -1) for t in each.inputs], [index[t] for t in each.outputs]
            )
            if each.table:
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, each.table + "Options")
                operator.builtinOptions = getattr(schema, each.table + "OptionsT")(**each.options)
            graph.operators.append(operator)
        model.subgraphs = [graph]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        path = tmp_path / "model.tflite"
        path.write_bytes(builder.Output())
        return path

    return save


def run_original(litert, path, inputs):
    runner = litert.Interpreter(str(path), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF)
    runner.allocate_tensors()
    for details, array in zip(runner.get_input_details(), inputs, strict=True):
        runner.set_tensor(details["index"], array.reshape(details["shape"]))
    runner.invoke()
    return [np.atleast_1d(runner.get_tensor(details["index"])) for details in runner.get_output_details()]


def check(batch, target="builtin", stand_in=None):
    with Checker(Settings(targets=(target,))) as checker:
        checker.targets[target] = stand_in or checker.targets[target]
        return checker.check(batch)


def verdicts(result):
    return {count.verdict for count in result.counts}


def test_every_builtin_computes_what_litert_does(save, litert):
    assert {each.builtin for ops in EXAMPLES for each in ops} == set(IMPORTERS)
    problems, originals = [], []
    for ops in EXAMPLES:
        imported = import_tflite(path := save(*ops))
        problems.append(Problem(imported.model, next(seeded_inputs(imported.inputs, seed=0))))
        originals.append(run_original(litert, path, problems[-1].inputs))
    for ops, solution, outputs in zip(EXAMPLES, solve_all(problems), originals, strict=True):
        assert isinstance(solution, Solution), f"{ops[0].builtin}: {solution}"
        for ours, theirs in zip(solution.outputs, outputs, strict=True):
            assert ours.shape == theirs.shape, ops[0].builtin
            atol = 1 if ours.type.is_quantized else 1e-5
            np.testing.assert_allclose(ours.data * 1.0, theirs * 1.0, rtol=1e-5, atol=atol, err_msg=ops[0].builtin)


def test_every_builtin_passes_on_the_builtin_converter(save):
    for ops in EXAMPLES:
        assert verdicts(check(ModelBatch(save(*ops)))) == {"pass"}, ops[0].builtin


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
    assert "operator 0 (RELU) gives [2,3], but is declared [2,4]" in result.batch.notes[1]


class PoolsTooHigh(ReferenceTarget):
    def answer_all(self, requests):
        return [
            answer.replace(outputs=tuple(output.replace(data=output.data + 0.01) for output in answer.outputs))
            if any(operation.type == "MAX_POOL_2D" for operation in request.model.operations)
            else answer
            for request, answer in zip(requests, super().answer_all(requests), strict=True)
        ]


def test_a_fault_is_named_at_its_operator(save):
    batch = ModelBatch(save(*small_network()))
    assert verdicts(check(batch, "reference")) == {"pass"}
    result = check(batch, "reference", PoolsTooHigh())
    assert {mismatch.case.split("/")[-2] for mismatch in result.mismatches} == {"op002-MAX_POOL_2D", "whole"}
    assert "reference first diverges at operator 2 (MAX_POOL_2D): value_mismatch" in result.batch.notes[-1]


def test_the_run_prints_and_reports_the_lowest_hal(save, nnconform):
    path = save(*small_network())
    run, note = nnconform("run", path), f"{path}: the lowest HAL version that can express it is 1.0"
    assert run.status == 0
    assert note in run.out
    assert [batch["notes"] for batch in run.report["batches"]] == [[note]]


def test_inputs_come_by_name_or_in_order(save, tmp_path):
    path = save(op("SUB", [f(-1, name="a"), f(1, name="b")], f(-1), "Sub"))
    np.savez(tmp_path / "named.npz", b=[1.0], a=[5.0, 6.0, 7.0])
    np.savez(tmp_path / "ordered.npz", [5.0, 6.0, 7.0], [1.0])
    for file in ("named.npz", "ordered.npz"):
        case = ModelBatch(path, 0, tmp_path / file).make(wants_values=True).cases[-1]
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
        (after_a_relu("COS"), "operator 1 (COS) has no NNAPI equivalent"),
        (after_a_relu("Magic"), "operator 1 (custom 'Magic') has no NNAPI equivalent"),
        (after_a_relu("ADD"), "operator 1 (ADD): it lacks input 1"),
        (after_a_relu("ADD", f(3)), "operator 1 (ADD): "),
        (after_a_relu("ADD", T([2], data=np.zeros(3, "f"))), "is FLOAT32 [2], but has 12 bytes"),
        (after_a_relu("ADD", f(2**20, 2**20)), "past the limit"),
        (after_a_relu("TILE", const([2**30])), "past the limit"),
        (after_a_relu("RELU")[::-1], "operator 0 (RELU): it reads tensor 0"),
    ],
)
def test_a_model_that_cannot_be_checked_is_refused_with_the_cause(save, ops, message):
    with pytest.raises(BadInput, match=r"model\.tflite: .*" + re.escape(message)):
        ModelBatch(save(*ops)).make(wants_values=False)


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


def test_a_damaged_file_gives_a_model_or_bad_input(save):
    originals = [save(*ops).read_bytes() for ops in (small_network(), *EXAMPLES)]
    path = save(*small_network())

    @settings(max_examples=500, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(originals), st.randoms(use_true_random=True), st.integers(0, 4))
    def damage(original, random, changes):
        content = bytearray(original if changes else original[: random.randrange(len(original))])
        for _ in range(changes):
            content[random.randrange(len(content))] = random.choice([0, 1, 2, 3, 9, 255, random.randrange(256)])
        path.write_bytes(content)
        try:
            assert read_tflite(path).operations
        except BadInput as error:
            assert str(error).startswith(f"{path}: ")

    damage()


MODELS = {"face_detection_short_range": Hal.V1_1, "hand_landmark_lite": Hal.V1_1, "hand_recrop": Hal.V1_2}


@pytest.mark.parametrize(("name", "hal"), MODELS.items())
def test_real_models_pass_on_the_builtin_converter(shared, name, hal):
    result = check(ModelBatch(shared / "models" / f"{name}.tflite"))
    assert verdicts(result) == {"pass"}
    assert len(result.batch.notes) == 1
    assert f"express it is {hal}" in result.batch.notes[0]


def test_a_model_passes_on_litert(save, litert):
    assert verdicts(check(ModelBatch(save(*small_network())), "litert")) == {"pass"}


@pytest.mark.parametrize("name", MODELS)
def test_real_models_as_one_program_agree_with_litert(shared, litert, name):
    imported = import_tflite(path := shared / "models" / f"{name}.tflite")
    inputs = next(seeded_inputs(imported.inputs, seed=0))
    for ours, theirs in zip(reference.jit(imported.model)(*inputs), run_original(litert, path, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())
