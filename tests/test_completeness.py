"""Nothing is missing: for any operator, in any family, or among the constraints."""

import itertools
import pkgutil
import random

import pytest

import cases.generators
import cases.worked
import conformance.converter.lowerings
import reference.hal.signatures
import reference.kernels
from cases.authoring.covering import covering_rows
from cases.batches import GeneratedBatch, suite_batches
from reference.hal import SIGNATURES, Constraint, Hal, plan_of

PARTS = {
    "kernel in reference/kernels": {*reference.kernels.KERNELS, "IF", "WHILE"},
    "lowering in conformance/converter/lowerings": conformance.converter.lowerings.LOWERINGS,
    "generator in cases/generators": cases.generators.GENERATORS,
    "worked example in cases/worked": cases.worked.WORKED_EXAMPLES,
}


@pytest.mark.parametrize("part", PARTS)
def test_every_operator_has_its(part):
    assert len(SIGNATURES) >= 106
    assert [f"{name} has no {part}" for name in SIGNATURES if name not in PARTS[part]] == []


@pytest.mark.parametrize(
    "package", [reference.kernels, conformance.converter.lowerings, cases.generators, cases.worked]
)
def test_a_family_has_one_name_everywhere(package):
    def families(of):
        return {module.name for module in pkgutil.iter_modules(of.__path__) if not module.name.startswith("_")}

    assert families(reference.hal.signatures) - families(package) <= {"control"}


def test_each_constraint_has_a_case_that_breaks_it():
    operators = "DIV IF L2_POOL_2D TRANSPOSE SQUEEZE SPLIT TOPK_V2 LSTM ROI_POOLING RESIZE_BILINEAR"
    made = (case for name in operators.split() for case in GeneratedBatch(name, 0).make(False).cases)
    assert set(Constraint) - {case.expected.constraint for case in made} == set()


@pytest.mark.parametrize("operator", SIGNATURES)
def test_every_type_of_an_operator_is_generated(operator):
    examples = [e for g in cases.generators.GENERATORS[operator] if not g.breaks for e in g.examples("test")]
    types = {operand.type for example in examples for operand in example.model.operands}
    assert {typing.tensor for typing in SIGNATURES[operator].typings} <= types
    assert min(plan_of(example.model).steps[-1].since for example in examples) is SIGNATURES[operator].since


def test_a_computation_is_asked_in_every_kind_and_refused_too_early():
    made = GeneratedBatch("SUB", 0).make(False).cases
    assert {case.kind for case in made} == {"static", "dynamic_output", "dynamic_input", "zero_sized", "invalid"}
    assert {case.hal for case in made if case.expected.status == "ok"} == set(Hal) - {Hal.V1_0}
    assert {case.expected.constraint for case in made if case.hal is Hal.V1_0} == {Constraint.HAL_VERSION}
    assert any(case.inputs is None for case in made)
    assert len({case.name for case in made}) == len(made)


def test_the_nightly_profile_has_the_quick_one_and_sweeps():
    quick, nightly = (suite_batches(profile, 3, ["MAX_POOL_2D"]) for profile in ("quick", "nightly"))
    assert set(quick) < set(nightly)
    assert GeneratedBatch("MAX_POOL_2D", 3, "sweep", 1) in nightly


def test_covering_rows_hold_every_triple_in_fewer_rows_than_the_product():
    sizes, groups = [2, 3, 2, 4, 3], list(itertools.combinations(range(5), 3))
    rows = covering_rows(sizes, groups, random.Random(1))
    for a, b, c in groups:
        assert len({(row[a], row[b], row[c]) for row in rows}) == sizes[a] * sizes[b] * sizes[c]
    assert len(rows) < 72
