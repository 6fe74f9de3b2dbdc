"""A fault that needs one large extent comes out with that extent, and 1 everywhere else."""

import pytest

from cases import Case, constant, example, tensor
from cases.derive.expectations import answered
from cases.shrinking import Effort, shrink
from reference.hal import Hal, feed

SLIDING = dict(padding=2, stride_w=2, stride_h=2)
EXAMPLES = {
    "convolution": (
        dict(input=tensor(2, 7, 9, 129), filter=constant(6, 3, 3, 129), bias=constant(6), **SLIDING),
        "CONV_2D",
    ),
    "depthwise": (
        dict(input=tensor(2, 6, 6, 257), filter=constant(1, 5, 5, 514), bias=constant(514), multiplier=2, **SLIDING),
        "DEPTHWISE_CONV_2D",
    ),
    "global pool": (dict(input=tensor(3, 7, 7, 200), filter_w=7, filter_h=7, **SLIDING), "AVERAGE_POOL_2D"),
    "reshape": (dict(input=tensor(2, 3, 5, 127), shape=[6, 635]), "RESHAPE"),
    "slice": (dict(input=tensor(4, 5, 3, 130), begin=[1, 0, 0, 0], size=[2, 5, 3, 130]), "SLICE"),
    "broadcast": (dict(a=tensor(2, 4, 4, 256), b=tensor(4, 1, 256)), "ADD"),
}


def shrunk_shapes(name, is_faulty):
    arguments, operator = EXAMPLES[name]
    made = example(operator, **arguments)
    (case,) = answered([Case(name, Hal.V1_3, made.model, made.inputs)], False, None)
    minimal = shrink(case, lambda each: is_faulty(each.inputs[0].shape[-1]), False, Effort(seconds=600))
    return minimal.inputs[0].shape, [operand.shape for operand in feed(minimal.model, minimal.inputs)]


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("channels", [17, 100])
def test_a_threshold_is_found(name, channels):
    input, everything = shrunk_shapes(name, lambda found: found >= channels)
    assert input == (1, 1, 1, channels)
    assert {extent for shape in everything if shape and len(shape) > 1 for extent in shape} == {1, channels}


def test_a_fault_in_the_remainder_of_a_tile():
    assert shrunk_shapes("convolution", lambda found: found > 16 and found % 16)[0] == (1, 1, 1, 17)
