"""The generated graphs hold every pair and pattern that docs/cases.md lists, and can tell a wrong answer."""

import itertools
from functools import cache

import numpy as np
import pytest

from cases.generators import GENERATORS, SWEEPS
from cases.generators.graphs.pairs import COMMON, COMPOSABLE
from cases.generators.graphs.registry import GraphGenerator
from reference.api import solve_all
from reference.hal import SIGNATURES, Hal, Lifetime, plan_of, validate
from reference.solution import Problem, Solution

pytestmark = pytest.mark.slow

SEEDS = (0, 1)
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV_2D", "FULLY_CONNECTED")
WINDOWS = ("CONV_2D", "DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D", "MAX_POOL_2D")
FUSIONS = [
    *itertools.product((*WEIGHTED, "ADD", "MUL"), ("RELU", "RELU1", "RELU6")),
    *itertools.product(("PAD", "PAD_V2"), WINDOWS),
    *itertools.product(WEIGHTED, ("ADD", "MUL")),
    *[("QUANTIZE", "DEQUANTIZE"), ("DEQUANTIZE", "QUANTIZE"), ("RESHAPE", "RESHAPE"), ("TRANSPOSE", "TRANSPOSE")],
]
# Where an operator's main tensor is not its first.
MAIN_INPUTS = dict(
    POW="b", SELECT="a", IF="inputs", AXIS_ALIGNED_BBOX_TRANSFORM="deltas", EMBEDDING_LOOKUP="values"
) | dict(HASHTABLE_LOOKUP="values")
LEFT_OUT = {
    *itertools.product(["LOG_SOFTMAX"], ["LOG", "SQRT", "RSQRT"]),
    *itertools.product(["QUANTIZED_LSTM", "QUANTIZED_16BIT_LSTM"], ["RSQRT", "L2_NORMALIZATION"]),
    *itertools.product(["LOGISTIC", "SOFTMAX"], ["QUANTIZED_16BIT_LSTM"]),
}


@cache
def quick(operator, seed):
    generators = [each for each in GENERATORS[operator] if isinstance(each, GraphGenerator)]
    return [example for each in generators for example in each.examples(f"{operator.lower()}/seed{seed}/round0")]


def swept(operator, seed):
    for sweep in (each for each in SWEEPS[operator] if isinstance(each, GraphGenerator)):
        for number, chosen in enumerate(itertools.product(*sweep.choices.values())):
            if example := sweep.example(f"{seed}/{operator}/{number}", number, None, chosen):
                yield example


def models(seed):
    return [example.model for operator in SIGNATURES for example in quick(operator, seed)]


def writer(model, index):
    return next((operation for operation in model.operations if index in operation.outputs), None)


def readers(model, index):
    return [operation for operation in model.operations if index in operation.inputs]


def links(model):
    """Each producer and consumer, with the index of the operand between them."""
    for consumer in model.operations:
        yield from ((producer, consumer, at) for at in consumer.inputs if (producer := writer(model, at)))


def pairs(graphs):
    return {(a.type, b.type, model.operands[at].type.is_quantized) for model in graphs for a, b, at in links(model)}


def allowed(operators):
    """From the signatures alone: the pairs whose main tensors can agree in type and rank, and whether quantized."""

    def kinds(signature, parameter):
        return {(typing.type_of(parameter.type), rank) for typing in signature.typings for rank in parameter.ranks}

    gives, takes = {}, {}
    for name in operators:
        signature = SIGNATURES[name]
        tensors = {p.name: p for p in signature.forms[0].inputs if not p.is_attribute}
        takes[name] = kinds(signature, tensors[MAIN_INPUTS.get(name, next(iter(tensors)))])
        gives[name] = kinds(signature, next(p for p in signature.forms[0].outputs if p.name in ("output", "outputs")))
    return {(a, b, type.is_quantized) for a in operators for b in operators for type, _ in gives[a] & takes[b]}


def ancestors(model, index):
    operation = writer(model, index)
    return {index}.union(*(ancestors(model, at) for at in operation.inputs)) if operation else {index}


def source(model, operation, at):
    producer = writer(model, operation.inputs[at])
    return producer and producer.type


def is_constant(model, index):
    return model.operands[index].lifetime is Lifetime.CONSTANT


def rejoins(model, operation):
    first, second = operation.inputs[:2]
    shared = ancestors(model, first) & ancestors(model, second)
    return first != second and any(not is_constant(model, index) for index in shared)


def cancels_a_layout(model, operation):
    """A TRANSPOSE undoes one that lies two operations before it."""
    between = writer(model, operation.inputs[0])
    first = between and writer(model, between.inputs[0])
    if not first or first.type != "TRANSPOSE":
        return None
    there, back = (model.operands[each.inputs[1]].data for each in (first, operation))
    return there[back].tolist() == sorted(there)


PATTERNS = {
    "residual": ("ADD", lambda m, o: rejoins(m, o) and "CONV_2D" in (source(m, o, 0), source(m, o, 1))),
    "inception": ("CONCATENATION", lambda m, o: len(o.inputs) > 3 and rejoins(m, o) and source(m, o, 2) == "CONV_2D"),
    "squeeze and excite": (
        "MUL",
        lambda m, o: rejoins(m, o) and (2, 1, 1, 4) in [m.operands[i].shape for i in o.inputs],
    ),
    "given twice": ("ADD", lambda m, o: o.inputs[0] == o.inputs[1]),
    "one of several read on": ("SPLIT", lambda m, o: readers(m, o.outputs[0]) and {*o.outputs[1:]} & {*m.outputs}),
    "an unread result": ("SPLIT", lambda m, o: any(i not in m.outputs and not readers(m, i) for i in o.outputs)),
    "a computed shape": ("RESHAPE", lambda m, o: source(m, o, 1)),
    "only constants": ("CONV_2D", lambda m, o: all(is_constant(m, index) for index in o.inputs)),
    "a layout cancelled": ("TRANSPOSE", cancels_a_layout),
    "a layout nearly cancelled": ("TRANSPOSE", lambda m, o: cancels_a_layout(m, o) is False),
    "a filter in two roles": ("CONV_2D", lambda m, o: len({each.type for each in readers(m, o.inputs[1])}) > 1),
    "inputs out of order": ("ADD", lambda m, o: list(m.inputs) != sorted(m.inputs)),
    "outputs out of order": ("SPLIT", lambda m, o: list(m.outputs) != sorted(m.outputs)),
    "a result numbered before its source": ("RELU", lambda m, o: o.outputs[0] < o.inputs[0]),
    **{f"{name}'s shared filter": (name, lambda m, o: len(readers(m, o.inputs[1])) > 1) for name in WEIGHTED},
    **{f"{name}'s shared bias": (name, lambda m, o: len(readers(m, o.inputs[2])) > 1) for name in WEIGHTED},
    **{f"{name}'s computed filter": (name, lambda m, o: source(m, o, 1)) for name in WEIGHTED},
}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_quick_profile_has_every_common_pair_in_float_and_quantized(seed):
    assert len(allowed(COMMON)) > 1300
    assert allowed(COMMON) - pairs(models(seed)) == set()


def test_each_seed_has_other_rare_pairs():
    first, second = (pairs(models(seed)) for seed in SEEDS)
    assert min(len(first - second), len(second - first)) > 100


def test_the_nightly_profile_has_every_pair():
    graphs = [example.model for operator in COMPOSABLE for example in swept(operator, 0)] + models(0)
    assert len(COMPOSABLE) >= 100 and all(validate(model, Hal.AIDL3) for model in graphs)
    assert {pair[:2] for pair in allowed(COMPOSABLE)} - {pair[:2] for pair in pairs(graphs)} == LEFT_OUT


@pytest.mark.parametrize("seed", SEEDS)
def test_a_graph_ends_in_the_operator_of_its_batch(seed):
    for operator in SIGNATURES:
        assert {example.model.operations[-1].type for example in quick(operator, seed)} <= {operator}


@pytest.mark.parametrize("seed", SEEDS)
def test_each_fusion_has_its_intermediate_private_read_again_and_an_output(seed):
    found = {
        (a.type, b.type, "output" if at in model.outputs else min(len(readers(model, at)), 2))
        for model in models(seed)
        for a, b, at in links(model)
    }
    assert {(*pair, exposure) for pair in FUSIONS for exposure in (1, 2, "output")} - found == set()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_occurs_in_float_and_quantized(name, seed):
    operator, holds = PATTERNS[name]
    operations = [(model, each) for model in models(seed) for each in model.operations if each.type == operator]
    found = {model.operands[each.outputs[0]].type.is_quantized for model, each in operations if holds(model, each)}
    assert found == {False, True}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("operator", [*WEIGHTED, "LSTM"])
def test_weights_are_dequantized_from_every_type(operator, seed):
    stored = {
        example.model.operands[a.inputs[0]].type
        for example in quick(operator, seed)
        for a, b, at in links(example.model)
        if (a.type, b.type) == ("DEQUANTIZE", operator) and at == b.inputs[1]
    }
    assert stored == {typing.tensor for typing in SIGNATURES["DEQUANTIZE"].typings}


@pytest.mark.parametrize("seed", SEEDS)
def test_some_graphs_reach_the_first_hal_version(seed):
    assert sum(plan_of(model).since is Hal.V1_0 for model in models(seed)) > 100


@pytest.mark.parametrize(("seed", "operators"), [(0, "CONV_2D TANH CONCATENATION"), (1, "ADD MAX_POOL_2D SOFTMAX")])
def test_tolerances_are_tight_and_outputs_spread(seed, operators):
    examples = [example for operator in operators.split() for example in quick(operator, seed)]
    steps, spread, floats = [], [], []
    for solution in solve_all([Problem(each.model, each.inputs, Hal.AIDL3, True, True) for each in examples]):
        assert isinstance(solution, Solution) and Hal.AIDL3 in solution.defined_under
        types = {operand.type for operand in solution.operands}
        is_plain = not solution.model.relaxed and not any("16" in type or type.is_quantized for type in types)
        for output, tolerance in zip(solution.outputs, solution.tolerances, strict=True):
            if output.type.is_quantized:
                steps.append(tolerance.atol)
                spread.append(np.ptp(output.data.astype(int)) > 8 * tolerance.atol)
            elif is_plain:
                floats.append(tolerance.atol)
    assert len(steps) > 50 and max(steps) <= 7 and np.mean(np.array(steps) <= 5) > 0.95
    assert np.mean(spread) > 0.9
    assert len(floats) > 20 and max(floats) < 2e-4


@pytest.mark.parametrize("operator", ["LOG", "RNN", "WHILE"])
def test_the_nightly_pairs_are_valid_and_have_values(operator):
    """A sweep may be invalid, so nothing else would notice one that is."""
    examples = list(swept(operator, 0))[::3]
    outcomes = solve_all([Problem(each.model, each.inputs, Hal.AIDL3, True) for each in examples])
    assert outcomes and all(isinstance(each, Solution) and Hal.AIDL3 in each.defined_under for each in outcomes)
