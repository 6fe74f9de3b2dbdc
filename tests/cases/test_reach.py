"""`nnconform ops OPERATOR` tells the truth about what the cases reach."""

import re

from cases.batches import GeneratedBatch
from cases.case import Kind
from cases.reach import reach_of
from cases.storage.store import default_store


def entry(printed, label):
    return re.search(rf"^  {re.escape(label)}: (.*(?:\n {{6}}.*)*)", printed, re.MULTILINE)[1].split()


def test_ops_shows_types_windows_and_neighbours_and_their_holes(nnconform):
    printed = nnconform("ops", "MAX_POOL_2D").out
    assert "TENSOR_QUANT8_ASYMM_SIGNED" in entry(printed, "types")
    assert float(entry(printed, "combinations of traits")[-1].removesuffix("%")) > 99
    assert "2x2" in entry(printed, "window 2x2")
    assert entry(printed, "hardware boundaries that no axis has") == ["none"]
    assert "CONV_2D" in entry(printed, "reads the result of")
    assert "LOGICAL_NOT" not in entry(printed, "its result is read by")


def test_every_extent_that_it_reports_is_in_a_valid_case():
    asked = set()
    for case in GeneratedBatch("SOFTMAX", 0).make(False, default_store()).cases:
        if case.kind is not Kind.INVALID and len(case.model.operations) == 1:
            asked.update(enumerate(reversed(case.model.operands[case.model.operations[0].inputs[0]].shape or ())))
    extents = reach_of("SOFTMAX", "quick", 0).extents
    reported = {(-1 - axis, extent) for (_, axis), each in extents.items() for extent in each}
    assert (0, 257) in reported
    assert reported <= asked


def test_the_nightly_profile_and_each_of_its_seeds_reach_new_ground():
    def ground(profile, seed):
        return {(*axis, each) for axis, extents in reach_of("ADD", profile, seed).extents.items() for each in extents}

    assert ground("quick", 0) < ground("nightly", 0)
    assert ground("nightly", 1) - ground("nightly", 0)
