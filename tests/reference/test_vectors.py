"""Android's own test vectors."""

import subprocess

import pytest

pytestmark = pytest.mark.slow


def score(shared, folder, target, *options):
    command = ["python", shared / "tools/score_vectors.py", shared / folder, *options]
    return subprocess.run([*command, "--", "nnconform", "serve", "--target", target], capture_output=True, text=True)


def test_the_reference_agrees_with_every_vector(nnconform, shared):
    run = nnconform("run", shared / "cts", "--target", "reference")
    assert run.status == 0, run.out
    assert sum(verdicts["pass"] for verdicts in run.report["summary"]["reference"].values()) == 7232


@pytest.mark.parametrize(
    ("folder", "target", "options"),
    [
        ("cases", "builtin", "--want shapes"),
        ("cases", "reference", "--want shapes"),
        ("cts", "builtin", "--static-only --want shapes --hide-shapes"),
        ("cts", "builtin", "--below-min-hal --want shapes"),
        ("cts", "reference", "--below-min-hal --want shapes"),
    ],
)
def test_an_independent_scorer_agrees(shared, folder, target, options):
    scored = score(shared, folder, target, *options.split())
    assert scored.returncode == 0, scored.stdout + scored.stderr
