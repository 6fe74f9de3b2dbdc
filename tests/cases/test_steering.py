"""The gaps among an operator's traits are filled. Each combination is read off the models here, not off the traits."""

import itertools
from functools import cache

import numpy as np
import pytest

from cases import Capabilities
from cases.batches import GeneratedBatch, suite_batches
from cases.capabilities import Exclusion
from cases.generators.graphs.pairs import FAMILIES
from cases.ids import CaseId
from cases.reach import interactions_of
from reference import evaluate
from reference.hal import Call, Lifetime, OperandType, feed, plan_of

SEEDS = (0, 1, 2)


@cache
def examples(operator, seed, within=None, graphs=False):
    made = GeneratedBatch(operator, seed, within=within).examples(lambda g: g.makes_graphs == graphs and not g.breaks)
    return [each.example for each in made]


def operations(operator, seed, within=None):
    for example in examples(operator, seed, within):
        if not (within and within.lacks_for_example(example.model, example.inputs)):
            yield Call(plan_of(example.model).steps[-1], feed(example.model, example.inputs))


def far_padded(operations):
    """The square windows and strides that are padded past the window on all four sides, and whether quantized."""
    for op in (op for op in operations if op.is_given("pad_left") and (op.dilation_h, op.dilation_w) == (1, 1)):
        if min(op.pad_left, op.pad_right, op.pad_top, op.pad_bottom) >= max(op.filter.shape[1:3]):
            yield op.filter.shape[1:3], (op.stride_h, op.stride_w), op.input.type.is_quantized


@pytest.mark.parametrize("seed", SEEDS)
def test_each_usual_window_and_stride_meets_a_wide_border_in_float_and_quantized(seed):
    wanted = itertools.product([(1, 1), (2, 2), (3, 3), (5, 5)], [(1, 1), (2, 2)], (False, True))
    assert set(wanted) <= set(far_padded(operations("CONV_2D", seed)))


def test_gaps_are_filled_within_narrow_capabilities():
    types = ("TENSOR_QUANT8_ASYMM",)
    within = Capabilities(types=types, layouts=("NHWC",), exclude=(Exclusion("input.shape[0] > 1"),))
    found = set(far_padded(operations("CONV_2D", 0, within)))
    assert {window for window, _, _ in found} >= {(1, 1), (2, 2), (3, 3), (5, 5)}
    assert all(is_quantized for _, _, is_quantized in found)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_two_ranks_are_broadcast_with_either_operand_constant(seed):
    found = {
        (len(op.a.shape), len(op.b.shape), op.a.lifetime is Lifetime.CONSTANT, op.b.lifetime is Lifetime.CONSTANT)
        for op in operations("MUL", seed)
        if op.a.type.is_float
    }
    ranks = itertools.product(range(1, 5), repeat=2)
    assert {(*each, *constant) for each in ranks for constant in [(False, True), (True, False)]} <= found


@pytest.mark.parametrize("seed", SEEDS)
def test_every_set_of_axes_is_reduced_kept_and_dropped(seed):
    found = {
        (len(op.input.shape), frozenset(axis % len(op.input.shape) for axis in op.axes), bool(op.keep_dims))
        for op in operations("REDUCE_SUM", seed)
        if min(op.input.shape) > 1
    }
    assert len(found) == 2 * (1 + 3 + 7 + 15)


@pytest.mark.parametrize("operator", ["TRANSPOSE", "CONV_2D", "CONCATENATION"])
def test_an_operator_stands_between_any_two_families(operator):
    family, found = {name: key for key, names in FAMILIES.items() for name in names.split()}, set()
    for model in (example.model for example in examples(operator, 0, graphs=True)):
        for first, middle, last in itertools.permutations(model.operations, 3):
            if middle.type == operator and {*first.outputs} & {*middle.inputs} and middle.outputs[0] in last.inputs:
                found.add((family.get(first.type), family.get(last.type)))
    assert set(itertools.product(FAMILIES, repeat=2)) <= found


def test_a_long_sum_cannot_lose_its_first_or_last_channel_unseen():
    tried = 0
    for example in examples("FULLY_CONNECTED", 0):
        model, (data, *_) = example.model, example.inputs
        operand, filter = (model.operands[index] for index in model.operations[0].inputs[:2])
        if operand.type is OperandType.TENSOR_QUANT8_ASYMM and "at_boundaries" in dict(example.choices)["generator"]:
            for end in (0, -1) * (filter.shape[1] > 32):
                spoiled = data.copy()
                spoiled[:, end] = np.where(data[:, end] > 127, 0, 255)
                right, wrong = (evaluate(model, (each,))[0].astype(int) for each in (data, spoiled))
                assert np.abs(right - wrong).max() > 1
                tried += 1
    assert tried


def test_the_nightly_profile_goes_one_higher():
    gaps = GeneratedBatch("PAD", 0, "gaps")
    assert gaps in suite_batches("nightly", 0, ["PAD"])
    assert gaps not in suite_batches("quick", 0, ["PAD"])
    case = gaps.make(False).cases[0]
    assert CaseId.parse(case.name) == case.id
    (pairs, _), (triples, holes) = (interactions_of("PAD", profile, 0) for profile in ("quick", "nightly"))
    assert triples > 3 * pairs
    assert len(holes) < triples / 50


def test_ops_names_the_holes_that_a_profile_has_without_steering(monkeypatch):
    _, holes = interactions_of("TRANSPOSE", "quick", 0)
    monkeypatch.setattr("cases.batches.FREE_GENERATORS", {})
    _, unsteered = interactions_of("TRANSPOSE", "quick", 0)
    assert len(unsteered) > len(holes) + 100
    assert any("order [" in hole for hole in unsteered)


@pytest.mark.parametrize("operator", ["EQUAL", "NOT_EQUAL"])
def test_floats_are_equal_about_as_often_as_not(operator):
    floats = [each for each in examples(operator, 0) if each.inputs[0].dtype == np.float32][:20]
    assert 0.2 < np.mean([evaluate(each.model, each.inputs)[0].mean() for each in floats]) < 0.8
