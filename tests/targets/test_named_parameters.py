"""The parameters by name are all that a target needs to read an operation."""

import json

import numpy as np
import pytest

import reference
from cases import Request, constant, example, tensor
from cases.formats.writing import request_to_json
from cases.generators import GENERATORS
from conformance.targets.protocol.naming import with_names
from reference.hal import Builder, Hal, Padding, feed


def operations_of(made):
    return json.loads(request_to_json(with_names(Request(Hal.V1_3, made.model, made.inputs))))["model"]["operations"]


def test_a_convolution_has_its_defaults_and_its_padding():
    operands = dict(input=tensor(1, 6, 5, 1), filter=constant(2, 3, 4, 1), bias=constant(2))
    made = example("CONV_2D", **operands, padding=Padding.SAME, stride_w=1, stride_h=2)
    (operation,) = operations_of(made)
    assert operation["parameters"] == dict(
        pad_left=1, pad_right=2, pad_top=0, pad_bottom=1, padding=1, stride_w=1, stride_h=2,
        activation=0, nchw=False, dilation_w=1, dilation_h=1,
    )  # fmt: skip
    assert operation["tensors"] == dict(zip(operands, operation["inputs"], strict=False))


def test_padding_is_resolved_behind_a_temporary_of_unknown_shape():
    builder = Builder()
    (image,) = builder.add("RESHAPE", input=np.ones(20, np.float32), shape=[1, 4, 5, 1])
    window = dict(filter_w=3, filter_h=3, stride_w=2, stride_h=2)
    model, inputs = builder.finish(builder.add("MAX_POOL_2D", input=image, padding=Padding.SAME, **window))
    found = with_names(Request(Hal.V1_3, model, inputs)).named[0][1].parameters
    assert [found[f"pad_{side}"] for side in ("left", "right", "top", "bottom")] == [1, 1, 0, 1]


@pytest.mark.parametrize("operator", ["DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D", "TRANSPOSE_CONV_2D"])
def test_the_resolved_padding_computes_what_the_implicit_one_does(operator):
    implicit = 0
    generators = [each for each in GENERATORS[operator] if each.is_varied and not (each.breaks or each.makes_graphs)]
    for made in (made for each in generators for made in list(each.examples("test"))[:8]):
        parameters, tensors = with_names(Request(Hal.V1_3, made.model, made.inputs)).named[0][0]
        operands = feed(made.model, made.inputs)
        if parameters.pop("padding") is not None and operands[tensors["input"]].type == "TENSOR_FLOAT32":
            parameters.pop("output_shape", None)
            arrays = {name: operands[index].data for name, index in tensors.items()}
            (right,) = reference.evaluate(made.model, made.inputs)
            np.testing.assert_array_equal(reference.apply(operator, **arrays, **parameters), right)
            implicit += 1
    assert implicit
