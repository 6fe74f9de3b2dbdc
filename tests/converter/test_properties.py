"""What holds of any case."""

import json
from functools import cache
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from cases import Case
from cases.formats.reading import BadInput, case_from_json, request_from_json
from cases.formats.writing import case_to_json
from cases.generators import GENERATORS
from conformance.converter import POLICIES, convert
from conformance.targets import open_target
from reference.hal import SIGNATURES, Hal, LimitExceeded

POLICY = POLICIES[Hal.AIDL3]
ODD_VALUES = [
    0,
    1,
    2,
    3,
    -1,
    7,
    2**31 - 1,
    -(2**31),
    2**40,
    0.5,
    "nan",
    "",
    None,
    True,
    [],
    [0],
    [1, 1],
    {},
    "CONSTANT",
]
seeded = settings(max_examples=300, derandomize=True, database=None, deadline=None)


@cache
def examples_of(operator):
    return [made for each in GENERATORS[operator] if not each.breaks for made in each.examples("test")]


@st.composite
def valid_cases(draw):
    made = draw(st.sampled_from(examples_of(draw(st.sampled_from(sorted(SIGNATURES))))))
    return Case("test", Hal.AIDL3, made.model, made.inputs)


def places_in(document):
    for key in range(len(document)) if isinstance(document, list) else document:
        if not isinstance(key, int) or key < 4 or isinstance(document[key], dict):
            yield document, key
            if isinstance(document[key], list | dict):
                yield from places_in(document[key])


def assert_agree(inferred, true):
    """A converter cannot know an extent that depends on values."""
    for claim, shape in zip(inferred, true, strict=True):
        if claim is not None and shape is not None:
            assert all(None in (one, other) or one == other for one, other in zip(claim, shape, strict=True))


@seeded
@given(valid_cases())
def test_case_files_round_trip(case):
    written = case_to_json(case)
    assert case_to_json(case_from_json(json.loads(written))) == written


@seeded
@given(valid_cases(), st.integers(0, 2**32).map(Random))
def test_a_mutated_case_gets_an_answer_or_a_refusal_and_both_paths_agree(case, random):
    document = json.loads(case_to_json(case))
    parent, key = random.choice(list(places_in(document)))
    parent[key] = random.choice(ODD_VALUES)
    try:
        request = request_from_json(document | {"want": "shapes"})
    except (BadInput, LimitExceeded):
        return
    ours, right = (open_target(name).answer(request) for name in ("builtin", "reference"))
    assert {ours.status, right.status} <= {"ok", "invalid", "unsupported", "error"}
    assert (ours.status, right.status) != ("invalid", "ok")
    if ours.status == right.status == "ok":
        assert_agree([each.shape for each in ours.outputs], [each.shape for each in right.outputs])


@settings(seeded, max_examples=100)
@given(valid_cases(), st.integers(0, 2**32).map(Random))
def test_hiding_a_declared_shape_never_changes_the_inferred_one(case, random):
    inferred = [tensor.shape for tensor in convert(case.model, POLICY, case.inputs).outputs]
    assert_agree(inferred, [np.shape(each) for each in reference.evaluate(case.model, case.inputs)])
    partly = [shape and tuple(random.choice([extent or None, None]) for extent in shape) for shape in inferred]
    model = case.model.declaring(dict(zip(case.model.outputs, partly, strict=True)))
    assert [tensor.shape for tensor in convert(model, POLICY, case.inputs).outputs] == inferred
