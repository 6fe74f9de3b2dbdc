"""Past a limit the refusal comes before the cost."""

import numpy as np
import pytest

import reference
from cases.generators import GENERATORS
from conformance.converter import POLICIES, convert
from reference import Builder, LimitExceeded
from reference.hal import Hal, limits

ONE = np.ones((1, 1), np.float32)
IMAGE = ONE.reshape(1, 1, 1, 1)


@pytest.mark.parametrize(
    ("operator", "arguments"),
    [
        ("PAD", dict(input=ONE, paddings=[[0, 2**20 - 1]] * 2)),
        ("TILE", dict(input=ONE, multiples=[2**20] * 2)),
        ("FILL", dict(shape=[2**20] * 2, value=1)),
        ("FILL", dict(shape=[2**30] * 4, value=1)),
        ("RESIZE_BILINEAR", dict(input=IMAGE, width=2**25, height=2**25)),
        ("RESIZE_BILINEAR", dict(input=IMAGE, scale_w=1e30, scale_h=1)),
        ("MAX_POOL_2D", dict(input=IMAGE, padding=1, stride_w=1, stride_h=1, filter_w=2**20, filter_h=2**20)),
        ("RANDOM_MULTINOMIAL", dict(logits=ONE, samples=2**30, seeds=np.ones(2, np.int32))),
    ],
)
def test_a_tiny_case_cannot_ask_for_a_huge_tensor(operator, arguments):
    with pytest.raises(LimitExceeded, match="past the limit"):
        reference.apply(operator, **arguments)


def test_an_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "LOOP_ITERATIONS", 20)
    made = next(GENERATORS["WHILE"][0].examples("test"))
    total, _, step = made.inputs
    with pytest.raises(LimitExceeded, match=r"\(WHILE\): loop iterations"):
        reference.evaluate(made.model, [total, np.array([2**30], np.int32), step])


def test_a_long_chain_converts_and_a_longer_one_is_refused(monkeypatch):
    builder = Builder()
    last = builder.operand(ONE)
    for _ in range(10_000):
        (last,) = builder.add("RELU", input=last)
    model, _ = builder.finish([last])
    assert convert(model, POLICIES[Hal.V1_2]).outputs[0].shape == (1, 1)
    monkeypatch.setattr(limits, "OPERATIONS", 9_999)
    with pytest.raises(LimitExceeded, match="operations"):
        convert(model.replace(relaxed=True), POLICIES[Hal.V1_2])


def test_many_large_tensors_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.setattr("reference.engine.execution.Execution.run", None)
    builder = Builder()
    results = builder.add("TILE", input=ONE, multiples=[1, limits.TENSOR_ELEMENTS])
    for _ in range(8):
        results = builder.add("NEG", input=results[0])
    with pytest.raises(LimitExceeded, match="elements in all tensors"):
        reference.evaluate(*builder.finish(results))
