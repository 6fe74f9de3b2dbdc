"""What the reference does for speed changes no answer, and leaves nothing behind."""

import gc
import itertools

import jax
import numpy as np
import pytest

import reference
from cases import Request, example, tensor
from cases.generators import GENERATORS
from conformance.targets.jax_reference import ReferenceTarget
from reference import Builder, InvalidModel
from reference.api import solve, solve_all
from reference.engine import programs, solver
from reference.engine.tracing import Computation
from reference.hal import Call, Constraint, Hal, feed, plan_of
from reference.kernels import KERNELS
from reference.solution import Problem

pytestmark = pytest.mark.slow


def problem_of(made):
    return Problem(made.model, made.inputs, wants_tolerances=True)


def test_a_batch_gives_what_its_cases_give_alone_and_a_bad_one_spoils_nothing(monkeypatch):
    monkeypatch.setattr(programs, "KERNELS_PER_PROGRAM", 4)
    operators = ("CONV_2D", "SOFTMAX", "LSTM", "DIV", "MEAN", "WHILE", "UNIDIRECTIONAL_SEQUENCE_RNN")
    good = [problem_of(next(GENERATORS[name][0].examples("test"))) for name in operators]
    good += [problem_of(example("NEG", input=tensor(given=[value]))) for value in (1, 2)]  # one computation, twice
    refused_when_traced = problem_of(example("ADD", a=tensor(2), b=tensor(3)))
    refused_when_run = problem_of(example("GATHER", input=tensor(2), axis=0, indices=tensor(given=[9])))
    programs.release_memory()
    first, *together, last = solve_all([refused_when_run, *good, refused_when_traced])
    assert (first.constraint, last.constraint) == (Constraint.INDEX_IN_RANGE, Constraint.BROADCASTABLE)
    for problem, batched in zip(good, together, strict=True):
        programs.release_memory()
        alone = solve(problem)
        assert alone.tolerances == batched.tolerances
        for one, other in zip(alone.outputs, batched.outputs, strict=True):
            np.testing.assert_array_equal(one.data, other.data)


def test_a_kernel_that_xla_cannot_compile_is_a_crash_on_its_own_case_only(monkeypatch):
    compile_normally = jax.stages.Lowered.compile

    def fail_on_sines(lowered):
        if "stablehlo.sine" in lowered.as_text():
            raise RuntimeError("no sines today")
        return compile_normally(lowered)

    monkeypatch.setattr(jax.stages.Lowered, "compile", fail_on_sines)
    programs.release_memory()
    made = [example(operator, input=tensor(3)) for operator in ("NEG", "SIN", "ABS", "EXP")]
    answers = ReferenceTarget().answers([Request(Hal.V1_3, each.model, each.inputs) for each in made])
    assert [answer.status for answer in answers] == ["ok", "crash", "ok", "ok"]


def test_an_empty_result_has_its_shape_and_type_in_a_program_of_its_own():
    programs.release_memory()
    result = reference.apply("RELU", input=np.ones((0, 3), np.float16))
    assert (result.shape, result.dtype) == ((0, 3), np.float16)


@pytest.mark.parametrize("length", [21_100, 210_100])
def test_a_long_row_is_summed_with_and_without_optimization(length):
    row = np.linspace(-4, 4, length, dtype=np.float32)
    np.testing.assert_allclose(reference.apply("SOFTMAX", input=row, beta=1.0), np.exp(row) / np.exp(row).sum(), 1e-5)


def test_a_refusal_is_the_same_when_its_trace_is_reused():
    problem = problem_of(example("ADD", a=tensor(2), b=tensor(3)))
    first, second = solve_all([problem, problem])
    assert isinstance(first, InvalidModel)
    detail = "the inputs' extents 2 and 3 cannot be broadcast together"
    assert str(first) == str(second) == f"operation 0 (ADD): {detail} ({first.constraint.value})"


def test_a_long_model_keeps_few_programs(monkeypatch):
    monkeypatch.setattr(programs, "MOST_RETAINED_BYTES", 3 * programs.BYTES_PER_PROGRAM)
    builder = Builder()
    last = builder.operand(np.ones(1, np.float32))
    for _ in range(10):
        (last,) = builder.add("PAD", input=last, paddings=[[0, 1]])
    assert reference.evaluate(*builder.finish([last]))[0].tolist() == [1] + [0] * 10
    gc.collect()
    assert sum(type(each) is programs.Program for each in gc.get_objects()) <= 4


def test_large_problems_are_solved_fewer_at_a_time(monkeypatch):
    monkeypatch.setattr(solver, "BYTES_AT_ONCE", 8 * 2**20)
    together, solve_together = [], solver._solve_together
    monkeypatch.setattr(solver, "_solve_together", lambda group: together.append(len(group)) or solve_together(group))
    small, large = (problem_of(example("NEG", input=tensor(size))) for size in (1, 100_000))
    assert len(solve_all([large] * 4 + [small] * 10)) == 14
    assert together == [2, 2, 10]


@pytest.mark.parametrize("operator", ["UNIDIRECTIONAL_SEQUENCE_LSTM", "BOX_WITH_NMS_LIMIT"])
def test_a_kernel_s_loop_is_not_unrolled(operator):
    for made in itertools.islice(GENERATORS[operator][0].examples("test"), 2):
        computation = Computation.of(Call(plan_of(made.model).steps[0], feed(made.model, made.inputs)))
        with jax.enable_x64(True):
            tensors = computation.tensors(lambda slot: jax.ShapeDtypeStruct(*slot))
            traced = KERNELS[operator].jitted.trace(computation.setup, tensors)
        assert "scan" in {equation.primitive.name for equation in traced.jaxpr.eqns}


def test_the_host_s_garbage_collection_is_left_as_it_was():
    before = gc.get_threshold()
    gc.set_threshold(123)
    try:
        with pytest.raises(InvalidModel):
            solve(problem_of(example("ADD", a=tensor(2), b=tensor(3))))
        assert gc.get_threshold()[0] == 123
    finally:
        gc.set_threshold(*before)


def test_shapes_alone_compile_only_the_checks(monkeypatch):
    compiled, compile_normally = [], jax.stages.Lowered.compile
    monkeypatch.setattr(jax.stages.Lowered, "compile", lambda it: compiled.append(it.as_text()) or compile_normally(it))
    programs.release_memory()

    def sine_of_a_lookup(index):
        builder = Builder()
        (row,) = builder.add("GATHER", input=np.ones((3, 2), np.float32), axis=0, indices=np.int32([index]))
        return builder.finish(builder.add("SIN", input=row))

    assert reference.infer_shapes(*sine_of_a_lookup(2)) == [(1, 2)]
    with pytest.raises(InvalidModel, match="out of range"):
        reference.infer_shapes(*sine_of_a_lookup(3))
    assert compiled and not any("stablehlo.sine" in text or "stablehlo.gather" in text for text in compiled)


def test_shapes_alone_compute_what_a_later_check_reads():
    def lookup_at_twice(index):
        builder = Builder()
        (twice,) = builder.add("ADD", a=np.int32([index]), b=np.int32([index]))
        return builder.finish(builder.add("GATHER", input=np.ones(3, np.float32), axis=0, indices=twice))

    assert reference.infer_shapes(*lookup_at_twice(1)) == [(1,)]
    with pytest.raises(InvalidModel, match="out of range"):
        reference.infer_shapes(*lookup_at_twice(2))
