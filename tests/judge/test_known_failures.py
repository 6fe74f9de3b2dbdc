"""A known failure holds on any seed, and hides nothing else."""

import pytest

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
    ],
)
def test_a_mistake_is_named(nnconform, tmp_path, text, message):
    run = run_with(nnconform, tmp_path, text)
    assert (run.status, "known.toml" in run.err, message in run.err) == (2, True, True)
