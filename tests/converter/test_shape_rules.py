"""The converter's five shape rules, on both paths."""

import numpy as np
import pytest

from cases import Request, constant, example, tensor
from conformance.converter import POLICIES, Backend, Graph, ShapeInference, Unsupported, convert
from conformance.converter.conversion import Conversion
from conformance.converter.layers.joining import Concat
from conformance.converter.layers.reshaping import ExpandDims
from conformance.targets import open_target
from conformance.targets.builtin import BuiltinTarget
from reference.hal import Builder, Hal, InvalidModel, Padding, feed

POLICY = POLICIES[Hal.V1_3]
INVALID = "invalid"


@pytest.fixture(params=["builtin", "reference"])
def shapes_of(request):
    def ask(made, hal=Hal.V1_3, declared=None, fed=True):
        model = made.model.declaring(declared or {})
        answer = open_target(request.param).answer(Request(hal, model, made.inputs if fed else None, "shapes"))
        return [output.shape for output in answer.outputs] if answer.status == "ok" else answer.status

    return ask


def conv(shape, filter, padding=Padding.VALID, stride_w=1, stride_h=1, **more):
    operands = dict(input=tensor(*shape), filter=constant(*filter), bias=constant(filter[0]))
    return example("CONV_2D", **operands, padding=padding, stride_w=stride_w, stride_h=stride_h, **more)


def transposed(**arguments):
    operands = dict(input=tensor(1, 3, 3, 1), filter=constant(1, 3, 3, 1), bias=constant(1))
    return example("TRANSPOSE_CONV_2D", **operands, stride_w=2, stride_h=2, **arguments)


def concat(*shapes, axis):
    return example("CONCATENATION", inputs=[tensor(*shape) for shape in shapes], axis=axis)


def last_column(rows):
    bounds = dict(begin=[0, 2], end=[rows, 3], strides=[1, 1], begin_mask=0, end_mask=0, shrink_mask=2)
    return example("STRIDED_SLICE", input=tensor(3, 3), **bounds)


def lstm(gates, output_size):
    operands = dict(input=tensor(2, 5), output_state=tensor(2, output_size), cell_state=tensor(2, 4))
    for gate in gates.split():
        operands[f"input_to_{gate}"], operands[f"{gate}_bias"] = constant(4, 5), constant(4)
        operands[f"recurrent_to_{gate}"] = constant(4, output_size)
    projection = constant(output_size, 4) if output_size != 4 else None
    return example("LSTM", **operands, projection_weights=projection, activation=4, cell_clip=0, projection_clip=0)


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (conv((1, 7, 9, 2), (4, 3, 2, 2), stride_h=2, stride_w=3), [(1, 3, 3, 4)]),
        (conv((1, 2, 7, 9), (4, 3, 2, 2), nchw=True, dilation_h=3, dilation_w=2), [(1, 4, 1, 7)]),
        (conv((1, 7, 9, 2), (4, 3, 3, 2), Padding.SAME, stride_h=2, dilation_h=2, dilation_w=2), [(1, 4, 9, 4)]),
        (conv((0, 4, 4, 1), (2, 3, 3, 1)), [(0, 2, 2, 2)]),
        (conv((1, 2, 4, 1), (2, 3, 3, 1)), [(1, 0, 2, 2)]),
        (conv((1, 1, 1, 1), (1, 3, 3, 1)), INVALID),
        (conv((3, 3, 1), (1, 1, 1, 1)), INVALID),
        (conv((1, 3, 3, 2), (1, 1, 1, 1)), INVALID),
        (conv((1, 3, 3, 1), (1, 1, 1, 1), stride_w=0), INVALID),
        (example("SUB", a=tensor(0, 2), b=tensor(1, 2)), [(0, 2)]),
        (example("SUB", a=tensor(0, 2), b=tensor(2, 2)), INVALID),
        (transposed(output_shape=[1, 5, 6, 1], padding=Padding.SAME), [(1, 5, 6, 1)]),
        (transposed(output_shape=[1, 8, 7, 1], padding=Padding.VALID), [(1, 8, 7, 1)]),
        (transposed(pad_left=1, pad_right=0, pad_top=2, pad_bottom=1), [(1, 4, 6, 1)]),
        (transposed(output_shape=[1, 6, 6, 7], padding=Padding.SAME), INVALID),
        (transposed(output_shape=[2, 6, 6, 1], padding=Padding.SAME), INVALID),
        (transposed(output_shape=[1, 9, 6, 1], padding=Padding.SAME), INVALID),
        (concat((1, 2, 3, 4), (1, 2, 3, 4), axis=2), [(1, 2, 6, 4)]),
        (concat((2, 3, 4), (2, 1, 4), axis=-2), [(2, 4, 4)]),
        (concat((2, 3), (4, 3), axis=0), [(6, 3)]),
        (concat((2,), (3,), axis=0), [(5,)]),
        (concat((2, 3), (2, 4), axis=0), INVALID),
        (lstm("input forget cell output", 3), [(2, 16), (2, 3), (2, 4), (2, 3)]),
        (lstm("forget cell output", 4), [(2, 12), (2, 4), (2, 4), (2, 4)]),
    ],
)
def test_dynamic_outputs(shapes_of, made, expected):
    assert shapes_of(made) == expected


@pytest.mark.parametrize(
    ("made", "declared", "expected"),
    [
        (conv((1, 8, 8, 3), (4, 3, 3, 3)), {0: (None, 8, 8, 3)}, (None, 6, 6, 4)),
        (conv((1, 8, 8, 3), (4, 3, 3, 3)), {0: None}, (None, None, None, 4)),
        (example("ADD", a=tensor(2, 3), b=tensor(2, 1)), {0: (None, None)}, (2, None)),
        (concat((2, 3), (2, 4), axis=1), {0: (None, 3), 1: (2, None)}, (2, None)),
        (example("RESHAPE", input=tensor(2, 3), shape=[-1, 3]), {0: (None, 3)}, (None, 3)),
        (last_column(rows=2), {0: (None, None)}, (None,)),
        (last_column(rows=1), {0: (None, None)}, (1,)),
    ],
)
def test_conversion_time(shapes_of, made, declared, expected):
    assert shapes_of(made, declared=declared, fed=False) == [expected]


def test_a_model_that_no_size_can_save_is_refused_at_conversion_time(shapes_of):
    assert shapes_of(conv((1, 3, 3, 2), (1, 1, 1, 1)), declared={0: (None, 3, 3, 2)}, fed=False) == INVALID


def test_a_dynamic_output_needs_hal_1_2(shapes_of):
    made = concat((2, 3), (4, 3), axis=0)
    assert shapes_of(made, Hal.V1_1, {3: (None, 3)}) == INVALID
    assert shapes_of(made, Hal.V1_2, {3: (None, 3)}) == shapes_of(made, Hal.V1_0, {3: (6, 3)}) == [(6, 3)]


def test_a_wrong_declaration_names_the_operation_the_operand_and_both_shapes():
    with pytest.raises(InvalidModel, match=r"operation 0 \(CONCATENATION\): operand 3 is declared \[\?,4\].*\[6,3\]"):
        convert(concat((2, 3), (4, 3), axis=0).model.declaring({3: (None, 4)}), POLICY)


def test_validate_only_needs_complete_shapes():
    model = concat((2, 3), (4, 3), axis=0).model
    assert convert(model.declaring({3: (6, 3)}), POLICY, method=ShapeInference.VALIDATE_ONLY).outputs[0].shape == (6, 3)
    with pytest.raises(InvalidModel, match="VALIDATE_ONLY"):
        convert(model.declaring({3: (None, 3)}), POLICY, method=ShapeInference.VALIDATE_ONLY)


def test_the_graph_shows_the_transposes_around_a_concatenation():
    assert str(convert(concat((2, 3, 4), (2, 1, 4), axis=1).model, POLICY)).splitlines()[3:5] == [
        "%6[4,2,4] = Concat(axis=0) <- %4[3,2,4], %5[1,2,4]",
        "%7[2,4,4] = Transpose(permutation=(1, 0, 2)) <- %6[4,2,4]",
    ]


def test_a_backend_without_empty_tensors_declines_empty_and_dynamic_inputs():
    backend, made = Backend(), example("SUB", a=tensor(0, 2), b=tensor(1, 2))
    backend.holds_empty_tensors = False
    for inputs in (made.inputs, None):
        with pytest.raises(Unsupported, match=r"operation 0 \(SUB\): input 0 is dynamic or empty"):
            convert(made.model, POLICY, inputs, backend=backend)


def test_the_backend_sees_inferred_shapes_and_a_refusal_leaves_nothing_behind():
    class Narrow(Backend):
        def objection(self, node):
            return f"too wide: {node.outputs[0].shape}" if isinstance(node.layer, Concat) else None

    builder = Builder()
    (relu,) = builder.add("RELU", input=np.ones((2, 3), np.float32))
    model, inputs = builder.finish(builder.add("CONCATENATION", inputs=[relu, relu], axis=1))
    plan, graph = POLICY.admit(model), Graph()
    with pytest.raises(Unsupported, match=r"too wide: \(1, 2, 6\)"):
        Conversion(plan, POLICY, ShapeInference.INFER_AND_VALIDATE, Narrow()).run(plan, feed(model, inputs), graph)
    assert [type(node.layer).__name__ for node in graph.nodes] == ["Clamp"]


def test_a_lowering_that_only_a_later_version_has_is_not_passed_over():
    made = example("RELU", input=tensor(2))
    model = made.model.declaring({made.model.outputs[0]: (2,)})
    faulty = POLICIES[Hal.V1_3].overriding(RELU=lambda op, emit: emit.one(ExpandDims(0), op.input))
    target = BuiltinTarget(POLICIES | {Hal.V1_3: faulty})
    statuses = [target.answer(Request(hal, model, made.inputs)).status for hal in Hal]
    assert statuses == ["ok", "ok", "ok", "invalid", "ok", "ok"]


def test_a_model_that_a_later_version_took_is_still_refused_by_an_earlier_one():
    made, target = example("RELU", input=tensor(2)), BuiltinTarget()
    statuses = [target.answer(Request(hal, made.model, made.inputs)).status for hal in (Hal.V1_3, Hal.V1_0)]
    assert statuses == ["ok", "invalid"]
