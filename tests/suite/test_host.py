"""Installing the suite does no harm to a repository that has packages of the same names."""

import subprocess
import sys

import pytest


@pytest.fixture(params=["conformance", "cases", "reference"])
def python(request, tmp_path):
    (tmp_path / request.param).mkdir()
    (tmp_path / request.param / "__init__.py").write_text("MINE = True")
    (tmp_path / "test_mine.py").write_text(f"import {request.param}\ndef test_mine(): assert {request.param}.MINE")
    return lambda *words: subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True)


def test_its_own_tests_run(python):
    assert python("pytest").returncode == 0


def test_a_clash_is_named(python):
    done = python("pytest", "--nnapi-target", "builtin")
    assert (done.returncode, "hides the suite's own package" in done.stderr) == (4, True)


def test_our_children_do_not_import_its_packages(nnconform, tmp_path, monkeypatch):
    for name in ("conformance", "cases", "reference"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise ImportError")
    monkeypatch.chdir(tmp_path)
    run = nnconform("run", "--op", "FLOOR", "--hal", "1.0", "--target", "py:conformance.targets.builtin:BuiltinTarget")
    assert run.status == 0
