"""The little that Android's validation asks of an operation, once its operands' number and types are right.

It sees only what the model declares: no parameter's value, no omitted input, and no shape that is computed.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from reference.hal.enums import Hal
from reference.hal.model import Operand

Operands: TypeAlias = Sequence[Operand]
Test: TypeAlias = Callable[[Operands, Operands], bool]
"""A yes or no about an operation's inputs and outputs."""


def first_hal_for(operator: str, inputs: Operands, outputs: Operands) -> Hal | None:
    """The first HAL version under which Android takes these ranks, extents and scales. None if there is none."""
    if operator in _REQUIRED and not all(test(inputs, outputs) for test in _REQUIRED[operator]):
        return None
    if operator in _REQUIRED_BEFORE_1_2 and not all(test(inputs, outputs) for test in _REQUIRED_BEFORE_1_2[operator]):
        return Hal.V1_2
    return Hal.V1_0


def _rank(operand: Operand) -> int:
    """0 if it is unknown."""
    return len(operand.shape or ())


def _may_have_rank(operand: Operand, *ranks: int) -> bool:
    return _rank(operand) in (0, *ranks)


def _may_have_shape(operand: Operand, *shape: int | None) -> bool:
    return not operand.shape or operand.admits(shape)


def _exceeds_product(scale: float, a: Operand, b: Operand) -> bool:
    """Compared in float32, which can round the product up to the scale. True where nothing is quantized."""
    with np.errstate(over="ignore"):
        return not a.type.is_quantized or bool(np.float32(scale) > np.float32(a.scale * b.scale))


def _input_up_to_rank_4(inputs: Operands, outputs: Operands) -> bool:
    return _rank(inputs[0]) <= 4


def _every_input_up_to_rank_4(inputs: Operands, outputs: Operands) -> bool:
    return all(_rank(operand) <= 4 for operand in inputs)


def _pair_up_to_rank_4(inputs: Operands, outputs: Operands) -> bool:
    """Neither rank is looked at unless both are known."""
    ranks = _rank(inputs[0]), _rank(inputs[1])
    return 0 in ranks or max(ranks) <= 4


def _input_and_filter_of_rank_4(inputs: Operands, outputs: Operands) -> bool:
    return _may_have_rank(inputs[0], 4) and _may_have_rank(inputs[1], 4)


def _input_of_rank(*ranks: int) -> Test:
    return lambda inputs, outputs: _may_have_rank(inputs[0], *ranks)


def _keeps_rank(inputs: Operands, outputs: Operands) -> bool:
    return not inputs[0].shape or _may_have_rank(outputs[0], _rank(inputs[0]))


def _keeps_shape(inputs: Operands, outputs: Operands) -> bool:
    """An unknown extent of the input counts as a mismatch, though the HAL's text allows it."""
    source, result = inputs[0].shape, outputs[0].shape
    return not source or not result or not all(result) or source == result


def _keeps_quantization(inputs: Operands, outputs: Operands) -> bool:
    """Every quantized input has the output's scale and zero point, exactly."""
    return all(each.quantization == outputs[0].quantization for each in inputs if each.type.is_quantized)


def _output_scale_above_product(inputs: Operands, outputs: Operands) -> bool:
    return _exceeds_product(outputs[0].scale, inputs[0], inputs[1])


def _input_scale_above_product(inputs: Operands, outputs: Operands) -> bool:
    """The HAL's rule is on the output's scale, but for convolutions Android reads the input's in its place."""
    return _exceeds_product(inputs[0].scale, inputs[0], inputs[1])


def _zero_point_of_0(inputs: Operands, outputs: Operands) -> bool:
    return inputs[0].zero_point == 0


def _one_axis(inputs: Operands, outputs: Operands) -> bool:
    return _may_have_shape(inputs[1], 1)


def _two_paddings_per_axis(inputs: Operands, outputs: Operands) -> bool:
    return _may_have_shape(inputs[1], _rank(inputs[0]) or None, 2)


def _pieces_one_rank_below_output(inputs: Operands, outputs: Operands) -> bool:
    ranks = {_rank(piece) for piece in inputs if piece.shape}
    if _rank(outputs[0]) > 1:
        ranks.add(_rank(outputs[0]) - 1)
    return len(ranks) <= 1


def _weights_fit_input_and_bias(inputs: Operands, outputs: Operands) -> bool:
    """Nothing is looked at unless all three ranks are known."""
    input, weights, bias = inputs[:3]
    if not (input.shape and weights.shape and bias.shape):
        return True
    if not 2 <= len(input.shape) <= 4 or len(weights.shape) != 2:
        return False
    units, input_size = weights.shape
    elements = math.prod(extent or 0 for extent in input.shape)
    return bias.admits((units,)) and (not input_size or elements % input_size == 0)


def _by_operator(operators_of: dict[Test, str]) -> dict[str, list[Test]]:
    tests: dict[str, list[Test]] = {}
    for test, operators in operators_of.items():
        for operator in operators.split():
            tests.setdefault(operator, []).append(test)
    return tests


_REQUIRED = _by_operator(
    {
        _input_up_to_rank_4: """
            CHANNEL_SHUFFLE DEQUANTIZE FLOOR L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION LOGISTIC MEAN PAD PAD_V2
            REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM RELU RELU1 RELU6 RESHAPE SOFTMAX SQUEEZE
            STRIDED_SLICE TANH TRANSPOSE""",
        _every_input_up_to_rank_4: "CONCATENATION",
        _pair_up_to_rank_4: "ADD DIV MUL SUB",
        _input_and_filter_of_rank_4: "CONV_2D",
        _keeps_rank: "MIRROR_PAD REVERSE",
        _keeps_shape: "CAST",
        _keeps_quantization: "MIRROR_PAD PACK REVERSE",
        _output_scale_above_product: "MUL",
        _one_axis: "REVERSE",
        _two_paddings_per_axis: "MIRROR_PAD",
        _pieces_one_rank_below_output: "PACK",
        _weights_fit_input_and_bias: "FULLY_CONNECTED",
    }
)
_REQUIRED_BEFORE_1_2 = _by_operator(
    {
        _input_of_rank(4): "L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION",
        _input_of_rank(2, 4): "SOFTMAX",
        _keeps_quantization: "CONCATENATION",
        _output_scale_above_product: "FULLY_CONNECTED",
        _input_scale_above_product: "CONV_2D DEPTHWISE_CONV_2D",
        _zero_point_of_0: "PAD SPACE_TO_BATCH_ND",
    }
)
