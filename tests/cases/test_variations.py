"""Variations leave no hole, and an id is enough to find its case."""

from collections import defaultdict

import pytest

from cases.batches import FileBatch, GeneratedBatch
from cases.ids import CaseId, ExampleId, GeneratedId, PinnedId
from conformance.converter import POLICIES, convert
from conformance.results.settings import Settings
from conformance.run.selection import batch_named
from reference.hal import SIGNATURES, Hal

pytestmark = pytest.mark.slow


def cases_of(operator, seed=0):
    return GeneratedBatch(operator, seed).make(False).cases


@pytest.mark.parametrize(
    "operator", ["CONV_2D", "RELU", "SQUEEZE", "TOPK_V2", "ROI_POOLING", "RESIZE_BILINEAR", "FILL"]
)
def test_every_axis_of_every_rank_is_declared_too_large_and_left_unknown(operator):
    cases = [case for case in cases_of(operator, seed=2) if case.hal is max(Hal) and len(case.model.operations) == 1]
    true_shapes = {case.id.example: case.expected.outputs[0].shape for case in cases if case.id.variation == "static"}
    too_large, unknown = defaultdict(set), defaultdict(set)
    for case in cases:
        if case.id.variation.startswith(("declared-larger", "unknown-extent")):
            true, declared = true_shapes[case.id.example], case.model.operands[case.model.outputs[0]].shape
            too_large[len(true)] |= {axis for axis, extent in enumerate(declared) if (extent or 0) > true[axis]}
            if declared.count(None) == 1:
                unknown[len(true)].add(declared.index(None))
    assert too_large[4] == {0, 1, 2, 3}
    assert all(too_large[len(shape)] == set(range(len(shape))) for shape in true_shapes.values() if 0 not in shape)
    assert len(unknown[4]) >= min(4, sum(len(shape) == 4 for shape in true_shapes.values()))


def test_each_type_meets_each_way_to_wire_and_to_bind():
    met = defaultdict(set)
    for case in cases_of("CONV_2D"):
        if case.id.variation == "static":
            types = case.model.operands[0].type, case.model.operands[1].type, case.model.relaxed
        if case.id.example.name.startswith("windows") and case.expected.status == "ok":
            met[types].add(case.id.variation)
    wanted = {"intermediate", "weights-as-inputs", "parameters-as-inputs", "bound-inputs", "bound-ranks"}
    assert len(met) == len(SIGNATURES["CONV_2D"].typings) + 1
    assert all(wanted <= variations for variations in met.values())


def test_an_example_from_a_file_is_asked_in_every_way(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("from cases import *\nmine = example('ADD', a=tensor(2, 3), b=constant(3))")
    cases = FileBatch(file).make(False).cases
    assert {case.id.variation for case in cases} >= {
        *("unknown-extent-0", "unknown-extent-1", "bound-inputs", "bound-ranks", "conversion-time-axis-1"),
        *("intermediate", "weights-as-inputs", "parameters-as-inputs", "declared-smaller-on-axis-1"),
    }
    assert batch_named(str(CaseId.parse(cases[0].name).example.batch), Settings()) == FileBatch(file)
    assert convert(cases[0].model, POLICIES[cases[0].hal]).outputs[0].shape == (2, 3)


@pytest.mark.parametrize(
    ("text", "batch", "example", "variation"),
    [
        ("conv_2d/seed-3/sweep2/windows-3/static@1.2", GeneratedId("CONV_2D", -3, "sweep", 2), "windows-3", "static"),
        ("pinned/a.json/a@1.2", PinnedId("a.json"), "a", ""),
        ("some folder/a@b.py/tall/bias-is--1@1.2", "some folder/a@b.py", "tall", "bias-is--1"),
    ],
)
def test_an_id_is_printed_as_it_is_parsed(text, batch, example, variation):
    id = CaseId(ExampleId(batch, example), variation, Hal.V1_2)
    assert (str(id), CaseId.parse(text)) == (text, id)


@pytest.mark.parametrize("text", ["add/seed0/round0/x/static", "add/seed0/round0/x/static@2.0", "cases.json", "@1.2"])
def test_other_text_is_no_id(text):
    assert CaseId.parse(text) is None
