"""pytest writes the report that `nnconform run` writes, also from workers that share no folder with it."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TARGET = "py:tests.faulty_converters:wrong_concat"


def run_pytest(out, *options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--out={out}", *options]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (out / "report.json").exists(), finished.stdout + finished.stderr
    return finished.returncode, json.loads((out / "report.json").read_text())


@contextlib.contextmanager
def remote_worker(folder):
    """A worker on loopback, with a checkout of its own."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "reports", "__pycache__"))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout if "Entering Accept loop" in line)
            yield f"--tx=socket={address}//chdir=."
        finally:
            server.kill()


def test_remote_workers_give_the_same_report(nnconform, tmp_path):
    selection = ["--op=CONCATENATION,FLOOR", "--hal=1.2", "--seed=4", f"--target={TARGET}"]
    with remote_worker(tmp_path / "one") as one, remote_worker(tmp_path / "two") as two:
        status, report = run_pytest(tmp_path / "pytest", "--dist=load", one, two, *selection)
    alone = nnconform("run", *selection).report
    assert status == 1
    assert [report[key] for key in ("summary", "mismatches", "groups")] == [
        alone[key] for key in ("summary", "mismatches", "groups")
    ]
    assert not list(tmp_path.glob("*/reports"))


def test_k_selects_an_operator(tmp_path):
    status, report = run_pytest(tmp_path / "out", "conformance/suite", "-k", "logical_not")
    assert (status, report["settings"]["operators"]) == (0, ["LOGICAL_NOT"])


def test_the_report_s_folder_may_exist(tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--out", tmp_path, "--op", "LOGICAL_NOT"]
    subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    assert (tmp_path / "report.json").exists()


@pytest.fixture
def users_pytest(tmp_path, nnconform):
    """A repository with a test, a case file and some other JSON of its own, where pytest-timeout is installed."""
    (tmp_path / "test_mine.py").write_text(OWN_TEST)
    (tmp_path / "package.json").write_text('{"name": "mine"}')
    nnconform("pin", "floor/seed0/round0/any_value-0/static@1.3", "kept", "--into", tmp_path / "cases_of_mine")

    def call(*options):
        done = subprocess.run(
            ["pytest", "-rA", "--timeout=600", *options], cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, dict(map(reversed, re.findall(r"^(PASSED|FAILED) (\S+)", done.stdout, re.MULTILINE)))

    return call


OWN_TEST = """
import sys

def test_mine(pytestconfig):
    assert ("cases" in sys.modules) == bool(pytestconfig.option.nnapi_target)
"""
OWN_CASE = "cases_of_mine/kept.json::pinned/kept.json/kept@1.3[FLOOR@1.3]"


def test_until_it_is_asked_the_plugin_does_nothing(users_pytest, tmp_path):
    assert users_pytest() == (0, {"test_mine.py::test_mine": "PASSED"})
    assert not (tmp_path / "reports").exists()


def test_the_checks_run_beside_a_user_s_tests_and_cases(users_pytest, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    options = "--nnapi-target", TARGET, "--nnapi-op", "CONCATENATION,FLOOR"
    status, outcomes = users_pytest("-n", "2", *options)
    assert (status, outcomes["test_mine.py::test_mine"], outcomes[OWN_CASE]) == (1, "PASSED", "PASSED")
    concatenation = "nnapi::test_conformance[concatenation/seed0/round0-CONCATENATION@{}]"
    assert [outcomes[concatenation.format(hal)] for hal in ("1.0", "1.2")] == ["PASSED", "FAILED"]
    assert json.loads((tmp_path / "reports/latest/report.json").read_text())["groups"]
    status, outcomes = users_pytest(*options, "-k", "not 1.2 and not 1.3 and not aidl")
    assert (status, outcomes[concatenation.format("1.0")]) == (0, "PASSED")
    assert users_pytest(*options, "cases_of_mine/kept.json") == (0, {OWN_CASE: "PASSED"})


def test_pytest_s_own_junit_file_holds_no_result(tmp_path):
    status, report = run_pytest(tmp_path / "out", "-n2", "--op=FLOOR", f"--junitxml={tmp_path / 'junit.xml'}")
    assert (status, report["checks"] > 0) == (0, True)
    assert "<propert" not in (tmp_path / "junit.xml").read_text()
