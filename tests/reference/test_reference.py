"""The reference as a library. Each expected value is worked out from the operator's definition."""

import jax
import numpy as np
import pytest

import reference
from cases import example, tensor
from reference import Builder, apply, quantized
from reference.api import solve
from reference.hal import Hal, Lifetime, Operand, OperandType, Padding
from reference.solution import Problem


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


def q8(values, scale=1.0, zero_point=0):
    return quantized(np.array(values, np.uint8), scale, zero_point)


def into_q8(scale, zero_point=0):
    return [Operand(OperandType.TENSOR_QUANT8_ASYMM, scale=scale, zero_point=zero_point)]


ROW = dict(padding=Padding.SAME, stride_w=1, stride_h=1, filter_w=2, filter_h=1)


@pytest.mark.parametrize(
    ("operator", "arguments", "expected"),
    [
        ("QUANTIZE", dict(input=f32([-2.5, -0.5, 0.5, 2.5, 999]), outputs=into_q8(1, 10)), [7, 9, 11, 13, 255]),
        ("AVERAGE_POOL_2D", dict(input=q8([[[[1], [2], [9]]]], 0.3, 200), **ROW), [[[[2], [6], [9]]]]),
        ("MAX_POOL_2D", dict(input=f32([[[[-3], [-2]]]]), **ROW), [[[[-2], [-2]]]]),
        ("PAD", dict(input=q8([5], 0.5, 9), paddings=[[1, 2]]), [9, 5, 9, 9]),
        ("CONCATENATION", dict(inputs=[q8([3], 0.5), q8([7], 2, 4)], axis=0, outputs=into_q8(1, 1)), [3, 7]),
        ("DIV", dict(a=i32([5, -5, 5]), b=i32([2, 2, 0])), [2, -3, 0]),
        ("CAST", dict(input=f32([-3.9, 3.9, 300]), outputs=into_q8(7, 7)), [0, 3, 255]),
        ("TOPK_V2", dict(input=f32([1, 3, 3, 2]), k=3), [[3, 3, 2], [2, 1, 3]]),
        ("ARGMAX", dict(input=f32([1, 3, 3]), axis=0), [1]),
        ("REDUCE_SUM", dict(input=f32([[1, 2], [3, 4]]), axes=[0, -2, 1]), [10]),
        ("L2_NORMALIZATION", dict(input=f32([[0, 0], [0, -2]])), [[0, 0], [0, -1]]),
        ("MIRROR_PAD", dict(input=f32([1, 2, 3]), paddings=[[0, 2]], symmetric=0), [1, 2, 3, 2, 1]),
        ("RESIZE_NEAREST_NEIGHBOR", dict(input=np.ones((1, 1, 10, 1), "f4"), scale_w=0.7, scale_h=1), [[[[1]] * 7]]),
    ],
)
def test_values(operator, arguments, expected):
    assert np.array(apply(operator, **arguments)).tolist() == expected


def test_a_quantized_product_rounds_twice_as_android_does():
    # 5 x 0.25 is 1.25, but 5 x 0.5 rounds to 3 and 3 / 2 to 2.
    bias = Operand(OperandType.TENSOR_INT32, (1,), Lifetime.CONSTANT, scale=1.0, data=i32([0]))
    assert apply("FULLY_CONNECTED", into_q8(4), input=q8([[5], [4]]), filter=q8([[1]]), bias=bias).tolist() == [
        [2],
        [1],
    ]


def test_a_transposed_convolution_scatters_its_filter_unflipped():
    arguments = dict(input=f32([1, 2, 3, 4]).reshape(1, 2, 2, 1), filter=np.ones((1, 3, 3, 1), "f4"), bias=f32([0]))
    output = apply("TRANSPOSE_CONV_2D", **arguments, output_shape=[1, 3, 3, 1], padding=1, stride_w=2, stride_h=2)
    assert output.ravel().tolist() == [1, 3, 2, 4, 10, 6, 3, 7, 4]


def test_a_model_of_several_operations_leaves_jax_as_it_was():
    builder = Builder()
    (difference,) = builder.add("SUB", a=f32([[1, 5]]), b=f32([3]))
    model, inputs = builder.finish(builder.add("RELU", input=difference))
    assert reference.evaluate(model, inputs)[0].tolist() == reference.jit(model)(*inputs)[0].tolist() == [[0, 2]]
    assert not jax.config.jax_enable_x64


def test_a_misspelt_parameter_suggests_the_nearest():
    with pytest.raises(ValueError, match="did you mean paddings"):
        apply("PAD", input=f32([1]), padings=[[0, 1]])


def test_the_normalization_of_zeros_is_defined_only_from_hal_1_3():
    made = example("L2_NORMALIZATION", input=tensor(given=[[0, 0]]))
    assert min(solve(Problem(made.model, made.inputs)).defined_under) is Hal.V1_3


@pytest.mark.parametrize("terms", [258, 1001])
def test_jit_sums_quantized_products_exactly_on_either_side_of_what_float32_holds(terms):
    builder, full = Builder(), np.full((1, terms), 255, np.uint8)
    result = Operand(OperandType.TENSOR_QUANT8_ASYMM, None, scale=1.0)
    bias = Operand(OperandType.TENSOR_INT32, (1,), Lifetime.CONSTANT, 1.0).holding(i32([7 - terms * 255**2]))
    filter = quantized(full, scale=1, zero_point=0).replace(lifetime=Lifetime.CONSTANT)
    layer = dict(input=quantized(full, scale=1, zero_point=0), filter=filter, bias=bias)
    model, inputs = builder.finish(builder.add("FULLY_CONNECTED", [result], **layer))
    assert reference.jit(model)(*inputs)[0].tolist() == [[7]]
