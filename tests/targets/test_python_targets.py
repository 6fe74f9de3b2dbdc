"""A `py:` target runs in a supervised child, so no way of dying ends a run as a success."""

import json
import os
import signal
import subprocess

import pytest

from conformance.runtimes.launching import PINNED
from tests.targets.test_command_target import is_gone, wait_until

pytestmark = pytest.mark.slow

TARGET = """
import ctypes, os, sys, time
def answer(request):
    if request["name"].endswith("-3/static@1.0"):
        {misdeed}
    return {{"status": "unsupported"}}
"""
FLOOR = "--op", "FLOOR", "--hal", "1.0"


@pytest.fixture
def target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def written(misdeed):
        (tmp_path / "vendor.py").write_text(TARGET.format(misdeed=misdeed))
        return "py:vendor:answer"

    return written


@pytest.mark.parametrize(
    ("misdeed", "limits", "verdict", "words"),
    [
        ("ctypes.CDLL(None).exit(0)", (), "crash", "status 0"),
        ("sys.exit(0)", (), "crash", "SystemExit"),
        ("ctypes.string_at(0)", (), "crash", "Segmentation fault"),
        ("time.sleep(999)", ("--timeout", 1), "timeout", "no answer"),
        ("bytearray(2**34)", ("--memory-limit", "8G"), "crash", "limited to 8"),
    ],
)
def test_a_death_is_a_failure_of_its_own_case(nnconform, target, misdeed, limits, verdict, words):
    run = nnconform("run", *FLOOR, "--target", target(misdeed), "--no-shrink", *limits)
    assert (run.status, {each["verdict"] for each in run.report["mismatches"]}) == (1, {verdict})
    assert all(each["case"].endswith("-3/static@1.0") and words in each["detail"] for each in run.report["mismatches"])


def test_a_library_that_exits_as_it_loads_is_no_success(nnconform, target, tmp_path):
    (tmp_path / "leaving.py").write_text("import os\nos._exit(0)")
    run = nnconform("run", *FLOOR, "--target", "py:leaving:answer")
    assert (run.status, "leaving:answer" in run.err) == (2, True)


def test_an_exit_under_pytest_is_a_failure(target, tmp_path):
    options = "--nnapi-target", target("ctypes.CDLL(None).exit(0)"), "--nnapi-op", "FLOOR", "--nnapi-hal", "1.0"
    assert subprocess.run(["pytest", *options], capture_output=True).returncode == 1
    assert json.loads((tmp_path / "reports/latest/report.json").read_text())["mismatches"]


def test_no_child_outlives_a_run_that_is_killed(target, tmp_path):
    stuck = target("os.system('sleep 999 & echo $PPID $! > pids; wait')")
    with subprocess.Popen(["nnconform", "run", *FLOOR, "--target", stuck]) as run:
        assert wait_until(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text())
        run.send_signal(signal.SIGKILL)
    assert wait_until(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))
    assert json.loads((tmp_path / "reports/latest/report.json").read_text())["incomplete"]


def test_a_crash_shows_its_fatal_line_first(nnconform, target):
    log = "['loading'] * 99 + ['pad.cc:7: Check failed: n > 1'] + ['    @ 0x7f00 frame'] * 99"
    run = nnconform(
        "run", *FLOOR, "--target", target(f"print(*{log}, sep='\\n', flush=True); os.abort()"), "--no-shrink"
    )
    assert "pad.cc:7: Check failed" in run.report["mismatches"][0]["detail"].splitlines()[1]


def test_the_reference_keeps_off_the_gpu_and_a_target_need_not(nnconform, target, monkeypatch):
    for name in ("JAX_PLATFORMS", PINNED):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    run = nnconform("run", *FLOOR, "--target", target("assert 'JAX_PLATFORMS' not in os.environ"))
    assert (os.environ["JAX_PLATFORMS"], run.report["mismatches"]) == ("cpu", [])
