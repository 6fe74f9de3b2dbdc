"""The generated examples reach real layers, the boundaries of hardware and the extremes of quantization."""

import itertools
import math
from functools import cache

import numpy as np
import pytest

import reference
from cases import example, tensor
from cases.authoring.boundaries import ACCELERATED, SLOW_TO_COMPILE, Boundaries
from cases.generators import GENERATORS
from reference.api import solve_all
from reference.hal import SIGNATURES, Call, Hal, OperandType, feed, plan_of
from reference.solution import Problem

SIDES = (-1, 0, 1)
SMALL, LARGE = (4, 8, 16), (32, 64, 128, 256)
WEIGHTED = ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"]


@pytest.fixture(params=["0", "1"], scope="module")
def seed(request):
    yield request.param
    examples_of.cache_clear()


@cache
def examples_of(operator, seed):
    generators = (each for each in GENERATORS[operator] if not each.is_varied)
    return [made for each in generators for made in each.examples(seed) if len(made.model.operations) == 1]


def call_of(made):
    return Call(plan_of(made.model).steps[0], feed(made.model, made.inputs))


def calls(operator, seed):
    return [call_of(made) for made in examples_of(operator, seed)]


def quantized_calls(operator, seed):
    return [op for op in calls(operator, seed) if op.input.type.is_quantized]


def image_of(op):
    """Batches, height, width and channels."""
    return tuple(op.input.shape[axis] for axis in ((0, 2, 3, 1) if op.nchw else range(4)))


def window_of(op):
    return (op.filter_h, op.filter_w) if "POOL" in op.operator else op.filter.shape[1:3]


def types_of(op):
    return op.input.type, None if "POOL" in op.operator else op.filter.type


def filter_scales(op):
    return np.array(op.filter.channel_quant.scales if op.filter.channel_quant else [op.filter.scale])


def boundaries_of(operator):
    (generator,) = (each for each in GENERATORS[operator] if isinstance(each, Boundaries))
    return generator


def extents_met(operator, seed):
    """Each axis with each extent and typing that it is asked in."""
    generator = boundaries_of(operator)
    chosen = [dict(made.choices, typing=made.typing) for made in generator.examples(seed)]
    return {(axis, int(each[axis]), each["typing"]) for each in chosen for axis in generator.choices}


@pytest.mark.parametrize(
    ("operator", "types"), [("CONV_2D", 6), ("DEPTHWISE_CONV_2D", 6), ("MAX_POOL_2D", 4), ("AVERAGE_POOL_2D", 4)]
)
def test_each_square_window_meets_each_type_padding_and_layout(operator, types, seed):
    for taps, stride in itertools.product((1, 2, 3, 5, 7), (1, 2)):
        wanted = (taps, taps, stride, stride)
        ops = [op for op in calls(operator, seed) if (*window_of(op), op.stride_h, op.stride_w) == wanted]
        assert len({types_of(op) for op in ops}) == types
        assert {op.padding for op in ops} == {None, 1, 2}
        assert {bool(op.nchw) for op in ops} == {False, True}


def test_convolutions_have_stems_heads_lines_and_multipliers(seed):
    ops = calls("CONV_2D", seed)
    assert any(image_of(op)[3] == 3 and op.filter.shape[0] >= 32 and op.stride_h > 1 for op in ops)
    assert any(op.nchw and op.input.shape[2:] == (1, 1) and op.input.shape[1] >= 16 for op in ops)
    assert {(1, 7), (7, 1)} <= {window_of(op) for op in ops}
    assert any((op.dilation_h or 1) > 1 and op.stride_h > 1 for op in ops)
    assert any(op.multiplier > 1 and image_of(op)[3] > 64 for op in calls("DEPTHWISE_CONV_2D", seed))


def test_a_few_layers_have_millions_of_weights(seed):
    sizes = [op.filter.data.size for operator in WEIGHTED for op in calls(operator, seed)]
    assert max(sizes) > 2**22
    assert 3 <= sum(size > 10**6 for size in sizes) <= 5


def test_each_type_averages_more_bytes_than_16_bits_hold(seed):
    ops = calls("AVERAGE_POOL_2D", seed)
    assert len({op.input.type for op in ops if window_of(op) == image_of(op)[1:3] and op.filter_h > 16}) == 4


@pytest.mark.parametrize("operator", SIGNATURES)
def test_each_axis_lies_on_each_side_of_small_and_large_boundaries(operator, seed):
    met, generator = extents_met(operator, seed), boundaries_of(operator)
    extents = {extent for _, extent, _ in met}
    if operator in SLOW_TO_COMPILE.split():
        assert all(extents & {size + side for size in sizes} for sizes in (SMALL, LARGE) for side in SIDES)
        assert 257 in extents
        return
    assert {size + side for size in SMALL + LARGE for side in SIDES} <= extents
    for axis, sizes, side in itertools.product(generator.choices, (SMALL, LARGE), SIDES):
        assert any(each == axis and extent - side in sizes for each, extent, _ in met)
    longest = {(axis, typing) for axis, extent, typing in met if extent == 257}
    assert {axis for axis, _ in longest} == set(generator.choices)
    assert len({typing for _, typing in longest}) == len(SIGNATURES[operator].typings)
    if operator in ACCELERATED.split():
        assert len(longest) == len(generator.choices) * len(SIGNATURES[operator].typings)


@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D"])
def test_the_chosen_extents_are_the_model_s(operator, seed):
    for made in boundaries_of(operator).examples(seed):
        chosen = dict(made.choices)
        assert image_of(call_of(made)) == tuple(
            int(chosen[axis]) for axis in ("batches", "height", "width", "channels")
        )


def test_each_further_seed_reaches_new_combinations():
    met = set()
    for seed in range(6):
        new = {each for each in extents_met("MAX_POOL_2D", str(seed)) if each[1] > 5} - met
        assert len(new) >= 10
        met |= new


@pytest.mark.parametrize("operator", WEIGHTED)
def test_multipliers_zero_points_and_bias_scales_reach_their_extremes(operator, seed):
    for type in (OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED):
        ops = [op for op in calls(operator, seed) if op.input.type is type and op.filter.type is type]
        multipliers = [op.input.scale * op.filter.scale / op.outputs[0].scale for op in ops]
        assert min(multipliers) < 2**-18
        assert max(multipliers) > 10
        for operands in zip(*((op.input, op.filter) for op in ops), strict=True):
            assert set(type.bounds) <= {operand.zero_point for operand in operands}
        errors = [op.bias.scale / float(np.float32(op.input.scale * op.filter.scale)) - 1 for op in ops]
        assert -1e-6 < min(errors) < 0 < max(errors) < 1e-6


def test_an_accumulator_passes_24_bits(seed):
    def largest_sum(op):
        rows, weights = (each.data.astype(np.int64) - each.zero_point for each in (op.input, op.filter))
        return np.abs(rows.reshape(-1, weights.shape[1]) @ weights.T).max()

    assert len({op.input.type for op in quantized_calls("FULLY_CONNECTED", seed) if largest_sum(op) > 2**24}) == 2


@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D", "GROUPED_CONV_2D", "TRANSPOSE_CONV_2D"])
def test_the_scales_of_a_filter_differ_by_orders_of_magnitude(operator, seed):
    assert any(filter_scales(op).max() > 10**4 * filter_scales(op).min() for op in quantized_calls(operator, seed))


@pytest.mark.parametrize(
    ("operator", "generator"),
    [("FULLY_CONNECTED", "classifier"), ("FULLY_CONNECTED", "large_accumulator"), ("MEAN", "global_pool")],
)
def test_the_results_of_long_sums_stay_spread(operator, generator, seed):
    checked = 0
    for made in examples_of(operator, seed):
        type = call_of(made).input.type
        if dict(made.choices)["generator"] == repr(generator) and type.is_quantized:
            (result,) = reference.evaluate(made.model, made.inputs)
            if result.size >= 30:
                checked += 1
                assert result.std() > 5
                assert np.mean(result == type.bounds[1]) < 0.1
    assert checked >= 4


def test_a_long_mean_may_be_summed_in_order_in_float32():
    values = (np.random.default_rng(0).uniform(-1.5, 1.5, (2**17, 16)) + 2.2).astype(np.float32)
    made = example("MEAN", input=tensor(given=values), axes=[0], keep_dims=0)
    (solution,) = solve_all([Problem(made.model, made.inputs, Hal.AIDL3, True, True)])
    exact, tolerance = solution.outputs[0].data, solution.tolerances[0]
    errors = np.abs(np.cumsum(values, 0, dtype=np.float32)[-1] / len(values) - exact)
    assert errors.max() > 1.3e-5, "Android's tolerance would do"
    assert (errors <= tolerance.atol + tolerance.rtol * exact).all()
    assert tolerance.rtol < 2 * math.sqrt(len(values)) * 2**-24
