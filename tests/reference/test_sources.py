"""Each rule has a source, and models are told apart as Android's validation tells them apart."""

from fnmatch import fnmatchcase

import numpy as np
import pytest

from reference.hal import (
    SIGNATURES,
    ChannelQuantization,
    Constraint,
    Hal,
    Lifetime,
    Model,
    Operand,
    OperandType,
    Operation,
)
from reference.hal.sources import (
    Authority,
    passes_android_validation,
    rules_of,
    source_of_constraint,
    source_of_results,
)
from reference.hal.sources.beyond_the_text import FOR_SOME_OPERATORS, RESULTS

F32, I32 = OperandType.TENSOR_FLOAT32, OperandType.TENSOR_INT32
Q8, Q8_SIGNED = OperandType.TENSOR_QUANT8_ASYMM, OperandType.TENSOR_QUANT8_ASYMM_SIGNED
NEVER = None


def tensor(*shape, type=F32, **fields):
    """A model input. With no extents, its rank is unknown."""
    return Operand(type, shape or None, Lifetime.SUBGRAPH_INPUT, **fields)


def quant(*shape, scale=0.5, zero_point=0, type=Q8):
    return tensor(*shape, type=type, scale=scale, zero_point=zero_point)


def constant(value, type=OperandType.INT32):
    data = np.array(value, type.dtype)
    return Operand(type, data.shape, Lifetime.CONSTANT, data=data)


def omitted(operand):
    return operand.replace(lifetime=Lifetime.NO_VALUE, data=None)


def model(operator, inputs, output, **fields):
    operands = (*inputs, output.replace(lifetime=Lifetime.SUBGRAPH_OUTPUT))
    fed = tuple(at for at, operand in enumerate(inputs) if operand.lifetime is Lifetime.SUBGRAPH_INPUT)
    operation = Operation(operator, tuple(range(len(inputs))), (len(inputs),))
    return Model(operands, (operation,), fed, operation.outputs, **fields)


ZERO, ONE = constant(0), constant(1)
RANK_5 = tensor(1, 1, 1, 1, 2)
RELU = model("RELU", [tensor(2)], tensor(2))


def conv(input, filter, bias, output, operator="CONV_2D", stride=ONE):
    multiplier = [ONE] if operator == "DEPTHWISE_CONV_2D" else []
    return model(operator, [input, filter, bias, ONE, stride, stride, *multiplier, ZERO], output)


def quantized_conv(filter_scale, output_scale):
    filter, output = quant(1, 1, 1, 1, scale=filter_scale), quant(1, 1, 1, 1, scale=output_scale)
    return conv(quant(1, 1, 1, 1), filter, tensor(1, type=I32), output)


def dense(input, weights, bias):
    return model("FULLY_CONNECTED", [input, weights, bias, ZERO], tensor(1, 3))


def per_channel(*shape):
    type = OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL
    return tensor(*shape, type=type, channel_quant=ChannelQuantization(0, (1.0, 2.0)))


def subgraph(index):
    return constant(index, OperandType.SUBGRAPH).replace(lifetime=Lifetime.SUBGRAPH)


def flags(*shape):
    return tensor(*shape, type=OperandType.TENSOR_BOOL8)


def branch(condition, argument):
    return model("IF", [condition, subgraph(0), subgraph(0), argument], tensor(2), referenced=(RELU,))


def loop(start, result):
    step = model("LOGICAL_NOT", [flags(1)], flags(1))
    return model("WHILE", [subgraph(0), subgraph(0), start], result, referenced=(step,))


IMAGE = tensor(1, 1, 1, 1)
FIRST_HAL_THAT_PASSES = {
    "a valid model": (RELU, Hal.V1_0),
    # Structure
    "an output listed twice": (RELU.replace(outputs=(1, 1)), NEVER),
    "an index out of range": (RELU.replace(operations=(Operation("RELU", (2,), (1,)),)), NEVER),
    "no operation": (Model((tensor(2),), (), (0,), ()), NEVER),
    "no input": (model("RELU", [constant([1.0], F32)], tensor(1)), Hal.V1_0),
    "no input, and an index out of range": (
        model("RELU", [constant([1.0], F32)], tensor(1)).replace(operations=(Operation("RELU", (2,), (1,)),)),
        NEVER,
    ),
    "a constant tensor without extents": (model("ADD", [tensor(1), constant(1.0, F32), ZERO], tensor(1)), NEVER),
    # Signatures
    "an unknown operator": (model("GELU", [tensor(2)], tensor(2)), NEVER),
    "a wrong type": (model("RELU", [tensor(2, type=I32)], tensor(2, type=I32)), NEVER),
    "an input too few": (model("ADD", [tensor(2), tensor(2)], tensor(2)), NEVER),
    "a type that only Android takes": (
        model("DIV", [quant(2, type=Q8_SIGNED), quant(2, type=Q8_SIGNED), ZERO], quant(2, type=Q8_SIGNED)),
        Hal.V1_3,
    ),
    "a required input omitted": (model("ADD", [tensor(2), omitted(tensor(2)), ZERO], tensor(2)), Hal.V1_0),
    "a stride of 0": (conv(IMAGE, IMAGE, tensor(1), IMAGE, stride=ZERO), Hal.V1_0),
    # Versions
    "a later operator": (model("ABS", [tensor(2)], tensor(2)), Hal.V1_2),
    "relaxed precision": (RELU.replace(relaxed=True), Hal.V1_0),
    "an omitted input of unknown rank": (
        model("SQUEEZE", [tensor(1, 2), omitted(tensor(type=I32))], tensor(2)),
        Hal.V1_2,
    ),
    "a softmax of rank 3": (
        model("SOFTMAX", [tensor(1, 1, 2), constant(1.0, OperandType.FLOAT32)], tensor(1, 1, 2)),
        Hal.V1_2,
    ),
    # Ranks
    "RELU of rank 5": (model("RELU", [RANK_5], RANK_5), NEVER),
    "ADD of rank 5": (model("ADD", [RANK_5, tensor(2), ZERO], RANK_5), NEVER),
    "ADD of rank 5 and an unknown rank": (model("ADD", [RANK_5, tensor(), ZERO], RANK_5), Hal.V1_2),
    "CONV_2D of rank 5": (conv(RANK_5, IMAGE, tensor(1), IMAGE), NEVER),
    "DEPTHWISE_CONV_2D of rank 5": (conv(RANK_5, IMAGE, tensor(1), IMAGE, "DEPTHWISE_CONV_2D"), Hal.V1_0),
    "PACK of two ranks": (model("PACK", [ZERO, tensor(2), tensor(1, 2)], tensor()), NEVER),
    # Extents
    "PACK of two extents": (model("PACK", [ZERO, tensor(2), tensor(3)], tensor()), Hal.AIDL2),
    "extents that do not broadcast": (model("ADD", [tensor(2), tensor(3), ZERO], tensor(3)), Hal.V1_0),
    "RELU to another shape": (model("RELU", [tensor(2)], tensor(3)), Hal.V1_0),
    "CAST to another shape": (model("CAST", [tensor(2)], tensor(3)), NEVER),
    "CAST from an unknown extent": (model("CAST", [tensor(None)], tensor(2)), NEVER),
    "CAST to an unknown extent": (model("CAST", [tensor(2)], tensor(None)), Hal.V1_2),
    "a bias too long": (dense(tensor(1, 2), tensor(3, 2), tensor(4)), NEVER),
    "weights that do not divide the input": (dense(tensor(1, 3), tensor(3, 2), tensor(3)), NEVER),
    "a bias too long, and an unknown rank": (dense(tensor(), tensor(3, 2), tensor(4)), Hal.V1_2),
    "PAD with a row too many": (model("PAD", [tensor(2), constant([[0, 0]] * 2, I32)], tensor(2)), Hal.V1_1),
    "MIRROR_PAD with a row too many": (
        model("MIRROR_PAD", [tensor(2), constant([[0, 0]] * 2, I32), ZERO], tensor(2)),
        NEVER,
    ),
    "REVERSE along two axes": (model("REVERSE", [tensor(2, 2), constant([0, 1], I32)], tensor(2, 2)), NEVER),
    # Quantization
    "a scale of 0": (model("RELU", [quant(2, scale=0.0)], quant(2)), NEVER),
    "a scale of 0 on an omitted input": (model("ADD", [quant(2), omitted(quant(2, scale=0.0)), ZERO], quant(2)), NEVER),
    "RELU to another scale": (model("RELU", [quant(2)], quant(2, scale=1.0)), Hal.V1_0),
    "PACK to another scale": (model("PACK", [ZERO, quant(2)], quant(1, 2, scale=1.0)), NEVER),
    "CONCATENATION to another scale": (model("CONCATENATION", [quant(2), ZERO], quant(2, scale=1.0)), Hal.V1_2),
    "MUL to the product of its scales": (model("MUL", [quant(2), quant(2), ZERO], quant(2, scale=0.25)), NEVER),
    "MUL to a larger scale": (model("MUL", [quant(2), quant(2), ZERO], quant(2)), Hal.V1_0),
    "CONV_2D to a small scale": (quantized_conv(filter_scale=0.5, output_scale=0.125), Hal.V1_0),
    "CONV_2D with a filter's scale of 1": (quantized_conv(filter_scale=1.0, output_scale=4.0), Hal.V1_2),
    "a known number of channels": (model("DEQUANTIZE", [per_channel(2, None)], tensor(2, 2)), Hal.V1_2),
    "an unknown number of channels": (model("DEQUANTIZE", [per_channel(None, 2)], tensor(2, 2)), NEVER),
    # Control flow
    "IF with an omitted argument": (branch(flags(1), omitted(tensor(2))), Hal.V1_3),
    "IF with a wrong argument": (branch(flags(1), tensor(3)), NEVER),
    "IF on an unknown extent": (branch(flags(None), tensor(2)), NEVER),
    "IF without its branch": (branch(flags(1), tensor(2)).replace(referenced=()), NEVER),
    "a loop": (loop(flags(1), flags(1)), Hal.V1_3),
    "a loop to another shape": (loop(flags(1), flags(2)), NEVER),
    "a loop over an unknown extent": (loop(flags(None), flags(1)), NEVER),
}


@pytest.mark.parametrize("name", FIRST_HAL_THAT_PASSES)
def test_a_model_passes_from_the_version_that_android_asks_for(name):
    made, first = FIRST_HAL_THAT_PASSES[name]
    passing = [hal for hal in Hal if passes_android_validation(made, None, hal)]
    assert passing == [hal for hal in Hal if first is not NEVER and hal >= first]


@pytest.mark.parametrize(
    ("declared", "fed", "passes"),
    [
        (tensor(2), [np.ones(2, np.float32)], True),
        (tensor(None), [np.ones(2, np.float32)], True),
        (tensor(2), [None], True),
        (tensor(2), [np.ones(3, np.float32)], False),
        (tensor(2), [], False),
        (tensor(None), [np.ones(0, np.float32)], False),
        (tensor(), [np.ones((), np.float32)], False),
    ],
)
def test_a_request_must_fit_its_model(declared, fed, passes):
    assert passes_android_validation(model("RELU", [declared], tensor(2)), fed, Hal.V1_3) is passes


def test_a_request_cannot_leave_an_output_unknown_before_1_2():
    dynamic, fed = model("RELU", [tensor(2)], tensor(None)), [np.ones(2, np.float32)]
    assert passes_android_validation(dynamic, None, Hal.V1_1)
    assert not passes_android_validation(dynamic, fed, Hal.V1_1)
    assert passes_android_validation(dynamic, fed, Hal.V1_2)


@pytest.mark.parametrize("constraint", Constraint)
def test_every_constraint_has_a_source_for_every_operator_and_version(constraint):
    for operator in [*SIGNATURES, "NONE"]:
        assert all(source_of_constraint(constraint, operator, hal).place for hal in Hal)


def test_every_operator_has_rules_and_a_source_for_its_results():
    assert RESULTS.keys() <= SIGNATURES.keys()
    for operator in SIGNATURES:
        assert Constraint.OPERAND_TYPE in dict(rules_of(operator))
        assert all(source_of_results(operator, hal).place for hal in Hal)


@pytest.mark.parametrize("constraint", FOR_SOME_OPERATORS)
def test_what_is_beyond_the_text_names_rules_and_parameters_that_exist(constraint):
    for addition in FOR_SOME_OPERATORS[constraint]:
        for operator in addition.operators.split():
            assert constraint is Constraint.DECLARED_SHAPE or constraint in dict(rules_of(operator)), operator
            names = [each.name for form in SIGNATURES[operator].forms for each in form.inputs + form.outputs]
            for pattern in addition.parameters.split():
                assert any(fnmatchcase(name, pattern) for name in names), (operator, pattern)


@pytest.mark.parametrize(
    ("constraint", "operator", "hal", "place"),
    [
        (Constraint.RANK, "CONV_2D", Hal.V1_3, "1.3/types.hal, CONV_2D"),
        (Constraint.RANK, "CONV_2D", Hal.V1_1, "1.0/types.hal, CONV_2D"),
        (Constraint.RANK, "PAD", Hal.V1_1, "1.1/types.hal, PAD"),
        (Constraint.RANK, "PAD", Hal.AIDL2, "aidl/OperationType.aidl, PAD"),
        (Constraint.HAL_VERSION, "ABS", Hal.V1_1, "1.1/types.hal, OperationType"),
        (Constraint.INPUT_SHAPE, "ADD", Hal.V1_3, "1.0/types.hal, RequestArgument.dimensions"),
        (Constraint.EXECUTION_ORDER, "ADD", Hal.V1_2, "1.2/types.hal, Model.operations"),
        (Constraint.EXECUTION_ORDER, "ADD", Hal.AIDL3, "aidl/Subgraph.aidl, Subgraph.operations"),
        (Constraint.REQUIRED_INPUT, "ADD", Hal.V1_2, "1.2/types.hal, ADD; 1.0/types.hal, OperandLifeTime.NO_VALUE"),
    ],
)
def test_the_text_is_cited_in_the_file_that_holds_the_entry(constraint, operator, hal, place):
    assert str(source_of_constraint(constraint, operator, hal)) == f"the HAL's text ({place})"


def test_a_parameter_has_its_own_source():
    def authority(operator, parameter):
        return source_of_constraint(Constraint.PARAMETER_RANGE, operator, Hal.V1_3, parameter).authority

    assert authority("CONV_2D", "activation") is Authority.HAL_TEXT
    assert authority("CONV_2D", "stride_w") is Authority.ANDROID_CPU
    assert authority("GROUPED_CONV_2D", "stride_w") is Authority.OWN_CHOICE


def test_a_mixed_rule_claims_only_its_weakest_authority():
    assert str(source_of_constraint(Constraint.PARAMETER_RANGE, "LSTM", Hal.V1_3)) == (
        "Android's CPU code (LSTM.cpp, for *_clip; otherwise the HAL's text: 1.3/types.hal, LSTM)"
    )


def test_results_come_from_android_where_the_text_has_no_formula():
    assert str(source_of_results("ADD", Hal.V1_2)) == "the HAL's text (1.2/types.hal, ADD)"
    assert str(source_of_results("ROI_ALIGN", Hal.V1_2)) == "Android's CPU code (RoiAlign.cpp)"


def test_an_operators_rules_list_each_source():
    rules = rules_of("MAX_POOL_2D")
    ranges = [source.authority for constraint, source in rules if constraint is Constraint.PARAMETER_RANGE]
    assert ranges == [Authority.HAL_TEXT, Authority.ANDROID_CPU]
    assert Constraint.WINDOW_FITS in dict(rules)
    assert Constraint.BROADCASTABLE not in dict(rules)
