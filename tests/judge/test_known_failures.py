"""A known failure holds on any seed, and hides nothing else."""

from types import SimpleNamespace

import numpy as np
import pytest

from cases import Answer, Case, Output, Status, example, tensor
from cases.derive.expectations import answered
from cases.features.views import holds, views_of
from conformance.judge.known import SHIPPED, read_known
from conformance.judge.verdicts import judge
from conformance.targets import Target
from reference.hal import Hal

TARGET = "py:tests.faulty_converters:wrong_scratch"
ENTRY = """\ufeff[[known]]\r
operator = "lstm"\r
hal = [1.2, "V1_3"]\r
verdict = ["shape_mismatch", "rejected_valid", "accepted_invalid"]\r
when = "{when}"\r
reason = "Scratch ignores CIFG"\r
"""


def run_with(nnconform, tmp_path, text, *options):
    (tmp_path / "known.toml").write_text(text, encoding="utf-8")
    return nnconform(
        "run", "--op", "LSTM", "--target", TARGET, "--no-shrink", "--known", tmp_path / "known.toml", *options
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_an_entry_covers_its_cause_and_stays_visible(nnconform, tmp_path, seed):
    run = run_with(nnconform, tmp_path, ENTRY.format(when="input_to_input is None"), "--hal", "1.2", "--seed", seed)
    assert run.status == 0
    assert {mismatch["known"] for mismatch in run.report["mismatches"]} == {"Scratch ignores CIFG"}


@pytest.mark.parametrize(("when", "hal"), [("input_to_input is None", "1.0"), ("input.shape[0] > 2", "1.2")])
def test_it_hides_no_other_version_or_case(nnconform, tmp_path, when, hal):
    assert run_with(nnconform, tmp_path, ENTRY.format(when=when), "--hal", hal).status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY.format(when="imput is None"), "entry 1: `when` has the unknown name 'imput'; did you mean input?"),
        (ENTRY.format(when="input.__class__"), "unknown field"),
        (ENTRY.format(when="input is"), "not an expression"),
        (ENTRY.format(when="True").replace("reason", "raeson"), "did you mean reason?"),
        (ENTRY.format(when="True").replace("rejected_valid", "pass"), "a verdict that is a failure"),
        ("[[known]\n", "line 1"),
        (ENTRY.format(when="kind == 'zero_sized' or 'invalid'"), "entry 1: `when` has `'invalid'`, which is no test"),
        (ENTRY.format(when="'input.rank > 2'"), "no test"),
        (ENTRY.format(when="input.rank == (2 or 3)"), "`2`, which is no test"),
        (ENTRY.format(when="input.type != 'TENSOR_FLAOT32'"), "did you mean TENSOR_FLOAT32"),
        (ENTRY.format(when="kind != 'statik'"), "statik"),
        (ENTRY.format(when="input.rank != '2'"), "never be equal"),
        (ENTRY.format(when="kind != 'static' or kind != 'invalid'"), "entry 1"),
        (ENTRY.format(when="True").replace('"lstm"', "[]"), "entry 1"),
    ],
)
def test_a_mistake_is_named(nnconform, tmp_path, text, message):
    run = run_with(nnconform, tmp_path, text)
    assert (run.status, "known.toml" in run.err, message in run.err) == (2, True, True)


def excuses(tmp_path, keys, steps_off=5):
    made = example("FLOOR", input=tensor(2, 3)) if "FLOOR" in keys else example("RELU", "quant8_asymm", input=tensor(2))
    (case,) = answered([Case("mine", Hal.V1_3, made.model, made.inputs)], True, None)
    right = case.expected.outputs[0].data.astype(int)
    wrong = Output(right.shape, np.where(right < 128, right + steps_off, right - steps_off))
    (tmp_path / "known.toml").write_text(f'[[known]]\nverdict = "value_mismatch"\nreason = "So it is"\n{keys}')
    (entry,) = read_known(tmp_path / "known.toml")
    return entry.matches(case, judge(case, Answer(Status.OK, (wrong,)), Target().claims))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("kind == 'Dynamic_Output'", "kind != 'Dynamic_Output'"),
        ("input.type == 'float32'", "input.type != 'float32'"),
        ("input.shape == [2, 3]", "input.shape != [2, 3]"),
        ("kind in ('dynamic_output')", "kind not in ('dynamic_output')"),
    ],
)
def test_a_spelling_that_capabilities_take_means_the_same_here(tmp_path, one, other):
    assert [excuses(tmp_path, f'operator = "FLOOR"\nwhen = "{when}"') for when in (one, other)] == [True, False]


def test_an_entry_excuses_no_larger_error_and_no_other_case(tmp_path):
    assert [excuses(tmp_path, "error = 4", steps) for steps in (4, 5)] == [True, False]
    assert [excuses(tmp_path, f'cases = ["{name}"]') for name in ("mine", "mine@1.3", "yours")] == [True, True, False]


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_files_can_be_read(path):
    assert read_known(path)


def test_a_number_may_stand_in_for_one_that_is_0(tmp_path):
    (tmp_path / "known.toml").write_text(ENTRY.format(when="(input.scale or 1) * 2 > 1"))
    (entry,) = read_known(tmp_path / "known.toml")
    assert [holds(entry.when, dict(input=SimpleNamespace(scale=scale))) for scale in (0, 0.25)] == [True, False]


def test_a_condition_reads_the_scales_of_a_tensor_or_of_its_channels():
    made = example("DEQUANTIZE", "quant8_symm_per_channel", input=tensor(2, channel_scales=[0.25, 2]))
    (case,) = answered([Case("mine", Hal.V1_3, made.model, made.inputs)], True, None)
    assert holds("input.scales == [0.25, 2] and output.scales == [0]", *views_of(case))
