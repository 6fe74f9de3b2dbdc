"""Nothing is missing: for any operator, in any family, or among the constraints."""

import itertools
import pkgutil
import random
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import cases.generators
import cases.worked
import conformance.converter.lowerings
import reference.hal.signatures
import reference.kernels
from cases.authoring.boundaries import Boundaries
from cases.authoring.covering import covering_rows
from cases.batches import GeneratedBatch, suite_batches
from cases.derive.expansion import GeneratorFault
from cases.generators import GENERATORS
from cases.generators.graphs.steps import STEPS
from conformance.tflite.exporting import EXPORTERS
from reference.api import solve_all
from reference.engine.programs import release_memory
from reference.hal import SIGNATURES, Constraint, Hal, plan_of, require
from reference.hal.sources import rules_of
from reference.solution import Problem

ROOT = Path(__file__).parents[1]
BOX_FINDERS = {"BOX_WITH_NMS_LIMIT", "DETECTION_POSTPROCESSING", "GENERATE_PROPOSALS", "HEATMAP_MAX_KEYPOINT"}
NOT_COMPOSABLE = BOX_FINDERS | {"LSH_PROJECTION", "RANDOM_MULTINOMIAL"}
WITHOUT_A_BUILTIN = BOX_FINDERS | {"AXIS_ALIGNED_BBOX_TRANSFORM", "INSTANCE_NORMALIZATION", "ROI_ALIGN", "ROI_POOLING"}
# It shares LSTM's checks, but has no optional input.
NEVER_BROKEN = {"QUANTIZED_16BIT_LSTM": {Constraint.OPTIONAL_GROUP}}


@cache
def text_of(file: str) -> str:
    return (ROOT / file).read_text()


def checked_by_the_kernel(operator: str) -> set[Constraint]:
    """What it requires while its worked examples are traced."""
    checked = set()

    def noting(holds: object, constraint: Constraint, detail: str) -> None:
        checked.add(constraint)
        require(holds, constraint, detail)

    with pytest.MonkeyPatch.context() as patch:
        for name, module in list(sys.modules.items()):
            if name.startswith("reference.kernels.") and hasattr(module, "require"):
                patch.setattr(module, "require", noting)
        examples = cases.worked.WORKED_EXAMPLES.get(operator, ())
        solve_all([Problem(example.model, example.inputs, wants_values=False) for example in examples])
    return checked - NEVER_BROKEN.get(operator, set())


@pytest.fixture
def no_kept_traces() -> None:
    """A kernel whose trace is kept would not run."""
    release_memory()


def is_quoted_in(file: str) -> Callable[[str], bool]:
    return lambda name: f'"{name}"' in text_of(file)


RUNNER_CODES, LIBRARY_CODES = "conformance/targets/nnapi/native/request.hpp", "tests/targets/nnapi_library/codes.hpp"
# Each part besides the signature, where it goes, and whether an operator has it.
PARTS: list[tuple[str, str, Callable[[str], bool]]] = [
    ("kernel", "reference/kernels/", lambda name: name in reference.kernels.KERNELS or SIGNATURES[name].runs_subgraphs),
    ("lowering", "conformance/converter/lowerings/", lambda name: name in conformance.converter.lowerings.LOWERINGS),
    ("generator", "cases/generators/", lambda name: any(each.is_varied for each in GENERATORS.get(name, ()))),
    (
        "`boundaries` generator",
        "cases/generators/",
        lambda name: any(isinstance(each, Boundaries) for each in GENERATORS.get(name, ())),
    ),
    ("worked example", "cases/worked/", lambda name: name in cases.worked.WORKED_EXAMPLES),
    ("step", "cases/generators/graphs/steps.py", lambda name: (name in STEPS) != (name in NOT_COMPOSABLE)),
    ("exporter", "conformance/tflite/exporting/", lambda name: (name in EXPORTERS) != (name in WITHOUT_A_BUILTIN)),
    ("code", RUNNER_CODES, is_quoted_in(RUNNER_CODES)),
    ("code", LIBRARY_CODES, is_quoted_in(LIBRARY_CODES)),
    ("row", "docs/operators.md", lambda name: f"| {name} " in text_of("docs/operators.md")),
]
RULES = "reference/hal/sources/applicability.py"


def missing_parts(operator: str) -> list[str]:
    unlisted = checked_by_the_kernel(operator) - dict(rules_of(operator)).keys()
    return [
        *(f"{operator} has no {part} in {place}" for part, place, has in PARTS if not has(operator)),
        *sorted(f"{operator} has no entry under {constraint.name} in {RULES}" for constraint in unlisted),
    ]


def test_every_operator_has_all_its_parts(no_kept_traces):
    operators = [name for name, signature in SIGNATURES.items() if not signature.vendor]
    assert len(operators) >= 106
    missing = [line for operator in operators for line in missing_parts(operator)]
    assert not missing, "\n".join(["see docs/adding.md", *missing])


def test_each_part_that_a_new_operator_lacks_is_named_and_is_in_the_manual(monkeypatch):
    monkeypatch.setitem(SIGNATURES, "CUBE", replace(SIGNATURES["ABS"], name="CUBE"))
    assert len(missing_parts("CUBE")) == len(PARTS)
    places = [RULES, *(place for _, place, _ in PARTS)]
    assert [place for place in places if f"`{place}" not in text_of("docs/adding.md")] == []


def test_a_constraint_that_a_kernel_checks_and_the_sources_lack_is_named(monkeypatch, no_kept_traces):
    monkeypatch.delitem(reference.hal.sources.applicability._CHECKED_BY_KERNELS, Constraint.PERMUTATION)
    assert missing_parts("TRANSPOSE") == [f"TRANSPOSE has no entry under PERMUTATION in {RULES}"]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


@pytest.mark.parametrize("profile", ["quick", "nightly"])
def test_ids_are_unique_over_a_whole_profile(profile):
    """An id starts with its batch's name and its generator's, and a batch that repeats an id cannot be made."""
    assert repeated(map(str, suite_batches(profile, 0))) == []
    assert repeated((operator, each.name) for operator in SIGNATURES for each in GENERATORS[operator]) == []


def test_a_batch_that_would_repeat_an_id_is_an_error(monkeypatch):
    monkeypatch.setitem(GENERATORS, "FLOOR", GENERATORS["FLOOR"][:1] * 2)
    with pytest.raises(GeneratorFault, match="two cases have the id floor/seed0/round0/"):
        GeneratedBatch("FLOOR", 0).make(False)


def test_one_change_in_two_places_of_an_example_gives_two_ids():
    names = [case.name for case in GeneratedBatch("STRIDED_SLICE", 0).make(False).cases]
    assert repeated(names) == []
    variations = {name.rpartition("/")[2].partition("@")[0] for name in names}
    assert variations >= {"constant-too-short", "constant-too-short-2", "scalar-with-dimensions-2"}


@pytest.mark.parametrize(
    "package", [reference.kernels, conformance.converter.lowerings, cases.generators, cases.worked]
)
def test_a_family_has_one_name_everywhere(package):
    def families(of):
        return {module.name for module in pkgutil.iter_modules(of.__path__) if not module.name.startswith("_")}

    assert families(reference.hal.signatures) - families(package) <= {"control"}


@pytest.mark.slow
def test_each_constraint_has_a_case_that_breaks_it():
    operators = "DIV IF L2_POOL_2D TRANSPOSE SQUEEZE SPLIT TOPK_V2 LSTM ROI_POOLING RESIZE_BILINEAR"
    made = (case for name in operators.split() for case in GeneratedBatch(name, 0).make(False).cases)
    assert set(Constraint) - {case.expected.constraint for case in made} == set()


@pytest.mark.parametrize("operator", SIGNATURES)
def test_every_type_of_an_operator_is_generated(operator):
    examples = [e for g in GENERATORS[operator] if not g.breaks for e in g.examples("test")]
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
