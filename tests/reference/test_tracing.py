"""Unknown extents are traced as symbols wherever a kernel does not say otherwise, and a kernel's slip is an error."""

import itertools
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import reference
from cases import constant, example, tensor
from cases.generators import GENERATORS
from reference import InvalidModel
from reference.engine import programs, xla_options
from reference.engine.tracing import Computation, trace
from reference.hal import SIGNATURES, Call, Hal, hidden, plan_of
from reference.hal.signature import Signature
from reference.hal.signatures import _terms as terms
from reference.kernels import KERNELS
from reference.kernels._extents import require_shapes
from reference.kernels.base import UnknownParameter, kernel


def traced(made, shapes):
    model = made.model.declaring(shapes)
    with jax.enable_x64(True):
        return trace(Computation.of(Call(plan_of(model).steps[0], model.operands)))


@pytest.mark.parametrize("operator", KERNELS)
def test_only_a_kernel_that_says_so_needs_sampled_sizes(operator):
    examples = (made for each in GENERATORS[operator] if not each.breaks for made in each.examples("test"))
    sampled = set()
    for made in itertools.islice(examples, 20 if SIGNATURES[operator].shaped_by_sizes else 6):
        first = made.model.inputs[0]
        if made.model.operands[first].channel_quant:
            continue
        sampled.add(traced(made, {first: hidden(made.model.operands[first].shape)}).is_sampled)
    assert (True in sampled) == SIGNATURES[operator].shaped_by_sizes, "its signature must say so"


@pytest.mark.parametrize(
    ("made", "declared", "shape"),
    [
        (example("SLICE", input=tensor(9), begin=[2], size=[3]), (None,), (3,)),
        (example("SLICE", input=tensor(9), begin=[2], size=[-1]), (None,), (None,)),
        (example("TOPK_V2", input=tensor(2, 9), k=4), (2, None), (2, 4)),
        (
            example("FULLY_CONNECTED", input=tensor(1, 97), filter=constant(3, 97), bias=constant(3)),
            (None, None),
            (None, 3),
        ),
        (
            example("SPACE_TO_BATCH_ND", input=tensor(1, 3, 2, 1), block=[4, 2], paddings=[[1, 0], [0, 0]]),
            (1, None, 2, 1),
            (8, None, 1, 1),
        ),
        (example("ADD", a=tensor(3), b=tensor(3)), (None,), (3,)),
    ],
)
def test_a_symbol_is_tied_to_the_sizes_that_the_operator_takes(made, declared, shape):
    found = traced(made, {0: declared})
    assert (found.shapes[0], found.is_sampled) == (shape, False)


def test_a_shape_that_no_size_fits_is_refused():
    boxes = dict(scores=tensor(2, 3), boxes=tensor(2, 10), batch_index=tensor(given=[0, 0]))
    limits = dict(score_threshold=0, max_detections=1, method=0, iou_threshold=0.5, sigma=1, nms_score_threshold=0)
    with pytest.raises(InvalidModel, match="boxes"):  # 10 is no multiple of 4, whatever the number of classes
        traced(example("BOX_WITH_NMS_LIMIT", **boxes, **limits), {0: (2, None)})


@pytest.fixture
def floor_defined_as(monkeypatch):
    monkeypatch.delitem(KERNELS, "FLOOR")
    programs.release_memory()
    yield kernel("FLOOR")
    programs.release_memory()


def test_a_type_error_in_a_kernel_is_not_taken_for_a_symbol_s_fault(floor_defined_as):
    floor_defined_as(lambda op: op.input + np.zeros(len(range(op.input.shape[0]))))
    with pytest.raises(TypeError):
        traced(example("FLOOR", input=tensor(2)), {0: (None,)})


@pytest.mark.parametrize(
    "slip", [lambda op: require_shapes(op, inptu=[2]), lambda op: op["inptu"], lambda op: op.has("inptu")]
)
def test_a_mistyped_parameter_in_a_kernel_is_an_error(floor_defined_as, slip):
    floor_defined_as(lambda op: slip(op) or op.input)
    with pytest.raises(UnknownParameter, match="inptu"):
        reference.apply("FLOOR", input=np.ones(2, np.float32))


def test_a_mistyped_parameter_in_a_signature_is_an_error():
    with pytest.raises(ValueError, match="inptu"):
        Signature("SQUARE", Hal.AIDL3, terms.FLOATS, terms.form([terms.tensor("input")], terms.output(like="inptu")))


def test_an_option_that_jaxlib_rejects_is_left_out(monkeypatch):
    monkeypatch.setitem(xla_options.UNOPTIMIZED, "xla_no_such_option", True)
    xla_options.compiler_options.cache_clear()
    programs.release_memory()
    assert reference.apply("NEG", input=np.ones(1, np.float32)).tolist() == [-1]
    assert "xla_backend_optimization_level" in xla_options.compiler_options(optimized=False)


def test_what_the_host_program_has_compiled_is_left_alone():
    traces = []
    double = jax.jit(lambda x: traces.append(x) or 2 * x)
    double(1.0)
    programs.release_memory()
    double(1.0)
    assert len(traces) == 1


@pytest.mark.parametrize(
    "definition",
    [
        lambda op: jax.nn.relu(op.input),
        lambda op: jax.nn.gelu(jax.nn.softplus(op.input)),
        lambda op: jax.vmap(jax.numpy.sin)(op.input),
        lambda op: jax.checkpoint(jax.numpy.sin)(op.input),
        lambda op: with_a_gradient(op.input),
        lambda op: jax.lax.cond(op.input[0] > 0, jax.numpy.sin, jax.numpy.cos, op.input),
        lambda op: op.input + jax.numpy.asarray([1.0, 2.0]),
    ],
)
def test_a_kernel_may_use_any_of_jax(floor_defined_as, definition):
    floor_defined_as(definition)
    values = np.float32([1, -2])
    np.testing.assert_allclose(reference.apply("FLOOR", input=values), definition(SimpleNamespace(input=values)), 1e-5)


with_a_gradient = jax.custom_vjp(jax.numpy.sin)
with_a_gradient.defvjp(lambda x: (jax.numpy.sin(x), x), lambda x, change: (change * jax.numpy.cos(x),))
