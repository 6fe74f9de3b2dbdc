"""A minimal case for each known fault of the converters that read .tflite, by some words of its entry's reason."""

import numpy as np

from cases import Case
from cases.derive.expectations import answered
from reference import Builder, quantized
from reference.hal import ChannelQuantization, Hal, Lifetime, Operand, OperandType, Padding

INT8, INT32 = OperandType.TENSOR_QUANT8_ASYMM_SIGNED, OperandType.TENSOR_INT32


def floats(values, *shape):
    return np.array(values, np.float32).reshape(shape or -1)


def ones(*shape):
    return np.ones(shape, np.float32)


def int8(values, *shape, scale=1.0, zero_point=0):
    return quantized(np.array(values, np.int8).reshape(shape or -1), scale, zero_point)


def constant(value):
    if isinstance(value, Operand):
        return value.replace(lifetime=Lifetime.CONSTANT)
    return Operand(OperandType.TENSOR_FLOAT32, value.shape, Lifetime.CONSTANT, data=value)


def case_of(build, is_dynamic=False, feeds_lists=False):
    """`build` is given a builder's `add`, and gives the model's outputs."""
    builder = Builder()
    model, inputs = builder.finish(build(builder.add))
    for index, operand in enumerate(model.operands if feeds_lists else ()):
        if operand.type is INT32 and operand.lifetime is Lifetime.CONSTANT:
            fed = operand.replace(lifetime=Lifetime.SUBGRAPH_INPUT, data=None)
            model = model.with_operands({index: fed}).replace(inputs=(*model.inputs, index))
            inputs = [*inputs, operand.data]
    (case,) = answered([Case("test", Hal.AIDL3, model, inputs)], True, None)
    shapes = {index: output.shape for index, output in zip(model.outputs, case.expected.outputs, strict=True)}
    declared = {index: tuple(extent or None for extent in shape) for index, shape in shapes.items()}
    return case if is_dynamic else case.replace(model=model.declaring(declared))


def window(size, padding=Padding.VALID):
    return dict(padding=padding, filter_w=size, filter_h=size, stride_w=1, stride_h=1)


def weights(*shape, stride=1, padding=Padding.VALID):
    tensors = dict(filter=constant(ones(*shape)), bias=constant(0 * ones(shape[0])))
    return tensors | dict(padding=padding, stride_w=stride, stride_h=stride)


def a_row_on_top(add, image):
    return add("PAD", input=image, paddings=[[0, 0], [1, 0], [0, 0], [0, 0]])[0]


def pad_with_two_readers(add):
    (padded,) = add("PAD", input=ones(1, 1, 1, 2), paddings=[[0, 0], [0, 0], [0, 1], [0, 0]])
    return add("RESHAPE", input=padded, shape=[-1]) + add("CONV_2D", input=padded, **weights(1, 1, 1, 2))


def prelu_of_an_unknown_shape(add):
    (mean,) = add("MEAN", input=ones(1, 1, 1, 2), axes=[0, 1], keep_dims=1)
    return add("PRELU", input=mean, alpha=floats([1, 2]))


def pool_of_an_empty_batch(add):
    (empty,) = add("SLICE", input=ones(1, 1, 1, 1), begin=[0, 0, 0, 0], size=[0, 1, 1, 1])
    return add("AVERAGE_POOL_2D", input=empty, **window(1))


def strided_pointwise_convolution(add):
    bias = Operand(INT32, (1,), Lifetime.CONSTANT, scale=1.0, data=np.zeros(1, np.int32))
    quantized = dict(filter=constant(int8([1, 1], 1, 1, 1, 2)), bias=bias)
    return add("CONV_2D", input=int8([1] * 4, 1, 2, 1, 2), **weights(1, 1, 1, 2, stride=2) | quantized)


def counting(*shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)


def an_empty_slice(add, input):
    return add("SLICE", input=input, begin=[0] * len(input.shape), size=[0, *input.shape[1:]])[0]


def int8_pointwise(add, operator, input, filter, **arguments):
    bias = Operand(INT32, filter.shape[:1], Lifetime.CONSTANT, scale=1.0, data=np.zeros(filter.shape[0], np.int32))
    return add(operator, input=input, **weights(1, 1, 1, 1) | dict(filter=constant(filter), bias=bias) | arguments)


def pad_that_is_an_output(add):
    padded = a_row_on_top(add, ones(1, 1, 1, 1))
    return [padded, *add("CONV_2D", input=padded, **weights(1, 1, 1, 1))]


def subtraction_after_a_transposed_convolution(add):
    image, filter = int8([10, 10], 1, 2, 1, 1), int8([1, 1, 1], 3, 1, 1, 1)
    (convolved,) = int8_pointwise(add, "TRANSPOSE_CONV_2D", image, filter, output_shape=[1, 2, 1, 3])
    return add("CONCATENATION", inputs=[image, *add("SUB", a=convolved, b=constant(int8([3, 6, 9])))], axis=3)


def residual_sum_with_a_reshaped_shortcut(add):
    (shortcut,) = add("ABS", input=counting(1, 2, 1, 2))
    flat, fed = (
        add("RESHAPE", input=shortcut, shape=[1, 1, -1, 1]),
        weights(1, 1, 1, 2) | dict(filter=counting(1, 1, 1, 2)),
    )
    (branch,) = add("DEPTHWISE_CONV_2D", input=shortcut, multiplier=1, **fed | dict(bias=counting(2)))
    return flat + add("CONV_2D", input=add("SUB", a=branch, b=shortcut)[0], **fed | dict(bias=ones(1)))


def given_twice(add):
    (twice,) = add("ABS", input=ones(1))
    return add("SELECT", condition=np.ones(1, bool), a=twice, b=twice)


PER_CHANNEL = Operand(
    OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL,
    (2,),
    Lifetime.SUBGRAPH_INPUT,
    channel_quant=ChannelQuantization(0, (1.0, 2.0)),
    data=np.ones(2, np.int8),
)
FED_BIAS = Operand(INT32, (1,), Lifetime.SUBGRAPH_INPUT, 0.25, data=np.array([8], np.int32))
ONE_ROW = dict(pad_left=0, pad_right=0, pad_top=1, pad_bottom=0)
SHRUNK = dict(begin=[1], end=[2], strides=[1], begin_mask=0, end_mask=0, shrink_mask=1)
FAULTS = {
    "armnn-parser": {
        "neither SAME nor VALID": lambda add: int8_pointwise(
            add,
            "DEPTHWISE_CONV_2D",
            int8([5], 1, 1, 1, 1, zero_point=3),
            int8([1], 1, 1, 1, 1),
            padding=None,
            multiplier=1,
            **ONE_ROW,
        ),
        "PAD pads": lambda add: add("PAD", input=int8([5], zero_point=3), paddings=[[1, 0]]),
        "SAME padding": lambda add: add(
            "TRANSPOSE_CONV_2D",
            input=floats([1, 2, 3, 4], 1, 2, 2, 1),
            output_shape=[1, 3, 3, 1],
            **weights(1, 3, 3, 1, stride=2, padding=Padding.SAME),
        ),
        "MEAN takes": lambda add: add("MEAN", input=floats([1, 2, 3, 4], 2, 2), axes=[-1], keep_dims=0),
        "guesses keep_dims (dynamic)": lambda add: add("MEAN", input=ones(2, 2, 2), axes=[1], keep_dims=1),
        "SPLIT takes": lambda add: add("SPLIT", 2, input=ones(2), axis=-1, count=2),
        "cannot give a scalar": lambda add: add("SQUEEZE", input=ones(1), axes=[0]),
        "size of -1": lambda add: add("SLICE", input=ones(2), begin=[0], size=[-1]),
        "Two such sizes (dynamic)": lambda add: add("SLICE", input=ones(2, 2), begin=[1, 1], size=[-1, -1]),
        "rank 2 is not cut": lambda add: add(
            "FULLY_CONNECTED", input=ones(1, 2), filter=constant(ones(1, 1)), bias=constant(0 * ones(1))
        ),
        "own padding": lambda add: add(
            "CONV_2D", input=a_row_on_top(add, ones(1, 1, 3, 1)), **weights(1, 3, 3, 1, padding=Padding.SAME)
        ),
        "may not infer (dynamic)": lambda add: add(
            "CONV_2D", input=a_row_on_top(add, ones(1, 1, 1, 1)), activation=1, **weights(1, 1, 1, 1)
        ),
        "last tensor (dynamic)": lambda add: [
            *add("TRANSPOSE", input=ones(1, 2), permutation=[0, 1]),
            *add("RELU", input=ones(1)),
        ],
        "Stacking": lambda add: add("PACK", axis=0, inputs=[int8([1, 2, 3, 4]), int8([5, 6, 7, 8])]),
        "null pointer (fed)": lambda add: add("RESHAPE", input=ones(2), shape=[1, 2]),
    },
    "tflite-micro": {
        "per channel": lambda add: add("DEQUANTIZE", input=PER_CHANNEL),
        "SPACE_TO_BATCH_ND pads": lambda add: add(
            "SPACE_TO_BATCH_ND", input=int8([5], 1, 1, 1, 1, zero_point=3), block=[1, 1], paddings=[[1, 0], [0, 0]]
        ),
        "1/256": lambda add: add("EQUAL", a=int8([1], scale=0.001), b=int8([0], scale=0.001)),
        "10 fraction bits": lambda add: add(
            "RESIZE_BILINEAR", input=int8([-128, 127], 1, 1, 2, 1), width=100, height=1
        ),
        "above 4": lambda add: add("LOGISTIC", input=int8([1], scale=4.125)),
        "rank 5": lambda add: add("PRELU", input=ones(1, 1, 1, 1, 1), alpha=ones(1)),
        "SVDF": lambda add: add(
            "SVDF", input=ones(1, 1), feature_weights=ones(1, 1), time_weights=ones(1, 1), state=ones(1, 1), rank=1
        ),
    },
    "openvino": {
        "go along axis 1": lambda add: add("PRELU", input=-ones(1, 2, 2), alpha=constant(floats([1, 2]))),
        "broadcast along axis 1 (fed)": prelu_of_an_unknown_shape,
        "activation is ignored": lambda add: add(
            "TRANSPOSE_CONV_2D", input=-ones(1, 1, 1, 1), output_shape=[1] * 4, activation=1, **weights(1, 1, 1, 1)
        ),
        "through a TILE (dynamic)": lambda add: add(
            "TILE", input=add("DEPTH_TO_SPACE", input=ones(1, 1, 1, 1), block=1)[0], multiples=[1, 1, 2, 1]
        ),
        "LOG_SOFTMAX": lambda add: add("LOG_SOFTMAX", input=ones(2, 3), beta=1.0, axis=0),
        "half-pixel": lambda add: add(
            "RESIZE_NEAREST_NEIGHBOR", input=floats([1, 2, 3], 1, 1, 3, 1), width=1, height=1, half_pixel_centers=True
        ),
        "quantized bias": lambda add: add(
            "FULLY_CONNECTED",
            input=int8([0], 1, 1, scale=0.5),
            filter=constant(int8([1], 1, 1, scale=0.5)),
            bias=FED_BIAS,
        ),
        "shrinks every axis (fed)": lambda add: add("STRIDED_SLICE", input=floats([1, 2, 3]), **SHRUNK),
        "sum of squares": lambda add: add("L2_NORMALIZATION", input=int8([3, 4], 1, 2, scale=1e-6)),
        "Concatenating empty": lambda add: add(
            "CONCATENATION", inputs=[add("SLICE", input=ones(1, 1), begin=[0, 0], size=[0, 1])[0], ones(0, 2)], axis=1
        ),
        "empty batch (fed)": pool_of_an_empty_batch,
        "second reader": pad_with_two_readers,
        "Transposing an empty": lambda add: add("TRANSPOSE", input=ones(0, 1), permutation=[1, 0]),
        "lose its strides": strided_pointwise_convolution,
        "first element": subtraction_after_a_transposed_convolution,
        "residual sum (fed)": residual_sum_with_a_reshaped_shortcut,
        "every tap": lambda add: add(
            "CONV_2D",
            input=ones(1, 1, 1, 1),
            dilation_w=2,
            dilation_h=1,
            **weights(1, 1, 1, 1, padding=None)
            | dict(bias=constant(ones(1)), stride_w=2, pad_left=1, pad_right=1, pad_top=0, pad_bottom=0),
        ),
    },
    "vela": {
        "below its stride": lambda add: int8_pointwise(
            add,
            "TRANSPOSE_CONV_2D",
            int8([1] * 4, 1, 2, 2, 1),
            int8([1], 1, 1, 1, 1),
            output_shape=[1, 3, 3, 1],
            stride_w=2,
            stride_h=2,
        ),
        "empty tensor": lambda add: add("RELU", input=an_empty_slice(add, int8([1], 1, 1))),
        "over 65,536": lambda add: add(
            "FULLY_CONNECTED",
            input=int8([1] * 65537, 1, -1),
            filter=constant(int8([1] * 65537, 1, -1)),
            bias=constant(Operand(INT32, (1,), scale=1, data=np.int32([0]))),
        ),
        "axes are not (fed)": lambda add: add("REDUCE_MAX", input=int8([1, 2], 1, 2), axes=[1], keep_dims=True),
        "rank 5": lambda add: add("MAXIMUM", a=int8([1] * 30, 2, 3, 5, 1, 1), b=int8([1] * 20, 5, 1, 4)),
    },
    "litert-gpu": {
        "finer than": lambda add: add("RELU", input=int8([100], scale=1e-8)),
        "ends at": lambda add: add("RELU", input=int8([100], scale=1000.0)),
        "logits": lambda add: add("SOFTMAX", input=int8([112, 113], 1, 2, scale=0.7), beta=1.0),
        "fine output scale": lambda add: int8_pointwise(
            add,
            "CONV_2D",
            int8([127, -126], 1, 1, 1, 2, scale=0.0251),
            int8([125, 126], 1, 1, 1, 2, scale=0.0157),
            bias=constant(Operand(INT32, (1,), scale=0.0251 * 0.0157, data=np.int32([0]))),
            outputs=[Operand(INT8, None, scale=2e-4)],
        ),
        "they cancel": lambda add: add(
            "ADD", [Operand(INT8, None, scale=6.6e-5)], a=int8([-57], scale=5 / 255), b=int8([41], scale=7 / 255)
        ),
        "long one": lambda add: add(
            "BATCH_MATMUL",
            [Operand(INT8, None, scale=8.0, zero_point=-128)],
            a=int8([10] * 800, 1, 1, -1, scale=4 / 255, zero_point=-128),
            b=int8([10] * 800, 1, -1, 1, scale=1 / 255, zero_point=-128),
            adjoint_a=False,
            adjoint_b=False,
        ),
        "large bias": lambda add: int8_pointwise(
            add,
            "CONV_2D",
            int8([127] * 64, 1, 1, 1, 64, scale=2**-4),
            int8([127] * 64, 1, 1, 1, 64, scale=2**-4),
            bias=constant(Operand(INT32, (1,), scale=2**-8, data=np.int32([200 - 64 * 127**2]))),
            outputs=[Operand(INT8, None, scale=2**-4)],
        ),
    },
    "litert-gpu:float32": {
        "whole image": lambda add: add("PRELU", input=ones(3, 2, 3, 5), alpha=constant(ones(1, 2, 3, 5))),
        "filter's rows": lambda add: add(
            "FULLY_CONNECTED", input=counting(1, 2), filter=constant(ones(1, 1)), bias=constant(0 * ones(1))
        ),
        "rank 2 or 3": lambda add: add("MUL", a=ones(2, 2), b=constant(counting(2, 2))),
        "not aligned": lambda add: add("MAXIMUM", a=0 * ones(2), b=constant(counting(2))),
        "in a division": lambda add: add(
            "DIV", a=np.int32([[7, 9]]), b=constant(Operand(INT32, (2,), data=np.int32([2, 3])))
        ),
        "lower rank": lambda add: add("MUL", a=int8([3] * 8, 4, 2, scale=0.5), b=int8([20, 30], scale=0.5)),
        "negative base": lambda add: add("POW", a=floats([-2]), b=floats([2])),
        "its strides": lambda add: int8_pointwise(
            add, "CONV_2D", int8([10, 20, 30], 1, 1, 3, 1), int8([1], 1, 1, 1, 1), stride_w=2
        ),
        "its groups": lambda add: int8_pointwise(
            add, "GROUPED_CONV_2D", int8([10, 20], 1, 1, 1, 2), int8([1, 1], 2, 1, 1, 1), groups=2
        ),
        "multiplier": lambda add: add(
            "DEPTHWISE_CONV_2D",
            input=counting(1, 1, 1, 2),
            multiplier=2,
            **weights(1, 1, 1, 4) | dict(filter=constant(counting(1, 1, 1, 4)), bias=constant(0 * ones(4))),
        ),
        "SAME padding": lambda add: add(
            "TRANSPOSE_CONV_2D",
            input=counting(1, 1, 2, 1),
            output_shape=[1, 2, 3, 1],
            **weights(1, 3, 3, 1, stride=2, padding=Padding.SAME),
        ),
        "batch axis": lambda add: add("PAD", input=ones(1, 1, 1, 1), paddings=[[0, 1], [0, 0], [0, 0], [0, 0]]),
        "loses its value": lambda add: add(
            "CONV_2D",
            input=add("PAD_V2", input=ones(1, 1, 1, 1), paddings=[[0, 0], [1, 0], [0, 0], [0, 0]], value=5.0)[0],
            **weights(1, 1, 1, 1),
        ),
        "merged into": pad_that_is_an_output,
        "too few digits": lambda add: add(
            "PAD_V2", input=ones(1, 1, 1), paddings=[[0, 0], [1, 0], [0, 0]], value=1.2345678
        ),
        "not quite 0": lambda add: add("DEQUANTIZE", input=int8([0, 1], 1, 2, scale=1000.3)),
        "only constants": lambda add: add(
            "ADD", a=ones(1, 1), b=add("SPLIT", 2, input=constant(ones(1, 2)), axis=1, count=2)[0]
        ),
        "swapped": lambda add: add(
            "SUB", a=constant(Operand(INT32, (1, 2), data=np.int32([[5, 5]]))), b=np.int32([[1, 2]])
        ),
        "joined again": lambda add: add(
            "CONCATENATION", inputs=add("SPLIT", 2, input=counting(1, 1, 1, 2), axis=3, count=2), axis=1
        ),
        "ARGMAX": lambda add: add("ARGMAX", input=floats([-1], 1, 1), axis=1),
        "equal values": lambda add: add("ARGMAX", input=floats([0] * 63 + [1, 1], 65, 1), axis=0),
        "of one tensor": lambda add: add("CONCATENATION", inputs=[ones(1, 1)], axis=0),
        "over 8 rows": lambda add: add(
            "FULLY_CONNECTED",
            input=int8([1] * 9, 1, 9, 1),
            filter=constant(int8([1], 1, 1)),
            bias=constant(Operand(INT32, (1,), scale=1.0, data=np.int32([0]))),
        ),
        "another rounding": lambda add: add(
            "EQUAL",
            a=quantized(np.full((1, 1, 1, 1), 153, np.uint8), 0.0117647, 119),
            b=quantized(np.full((1, 1, 3, 3), 153, np.uint8), 0.0117647, 119),
        ),
        "Reversing": lambda add: add("REVERSE", input=counting(1, 5), axes=[1]),
        "does not search": lambda add: add("TOPK_V2", input=floats([5, 4, 3, 2, 1]), k=1),
        "rank 3 mixes": lambda add: add("PAD", input=counting(2, 1, 1), paddings=[[0, 0], [1, 0], [0, 0]]),
        "float pool": lambda add: add("MAX_POOL_2D", input=a_row_on_top(add, -ones(1, 1, 2, 1)), **window(2)),
        "each element alone": lambda add: add("SOFTMAX", input=ones(2), beta=1.0),
        "int8 table": lambda add: add("EMBEDDING_LOOKUP", lookups=np.int32([1]), values=int8([10, 20], 2, 1)),
        "short rows": lambda add: add("TOPK_V2", input=ones(1, 3), k=2),
        "twice": given_twice,
        "empty tensor (fed)": lambda add: add("RELU", input=an_empty_slice(add, ones(1, 1))),
        "nothing reads": lambda add: add("RELU", input=add("SPLIT", 2, input=int8([1, 2], 1, 2), axis=1, count=2)[0]),
    },
}
