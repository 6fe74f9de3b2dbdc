"""Whatever a program does wrong is a verdict on one case, and no process outlives the run."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cases import Request, example, tensor
from conformance.targets import TargetUnavailable, open_target
from reference.hal import Hal, limits

pytestmark = pytest.mark.slow

PROGRAM = """
import json, os, subprocess, sys, time
for line in sys.stdin:
    if json.loads(line)["name"] == "bad":
        print("last words", file=sys.stderr, flush=True)
        {misdeed}
    print('{{"status": "unsupported", "message": "fine"}}', flush=True)
"""


def program(tmp_path, misdeed):
    (tmp_path / "target.py").write_text(PROGRAM.format(misdeed=misdeed))
    return f"cmd:{sys.executable} {tmp_path / 'target.py'}"


def requests(*names):
    made = example("RELU", input=tensor(2))
    return [Request(Hal.V1_2, made.model, made.inputs, name=name) for name in names]


def wait_until(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.1)
    return False


def is_gone(pid):
    status = Path(f"/proc/{pid}/status")
    return not status.exists() or "zombie" in status.read_text()


@pytest.mark.parametrize(
    ("misdeed", "status", "message"),
    [
        ("os.abort()", "crash", "Aborted"),
        ("sys.exit(3)", "crash", "status 3"),
        ("time.sleep(999)", "timeout", "no answer"),
        ("print('hello', flush=True)", "crash", "garbled"),
        ("""print('{"status": "ok", "outputs": 7}', flush=True)""", "crash", "garbled"),
        ("while True: print('x' * 9999, end='')", "crash", "an answer of more than"),
        ("while True: print('last words' * 999, file=sys.stderr)", "crash", "standard error"),
    ],
)
def test_only_the_guilty_case_is_blamed(tmp_path, monkeypatch, misdeed, status, message):
    monkeypatch.setattr(limits, "LINE_BYTES", 2**20)
    with open_target(program(tmp_path, misdeed), timeout=3) as target:
        answers = target.answer_all(requests("a", "b", "bad", "c", "d"))
    assert [answer.status for answer in answers] == ["unsupported"] * 2 + [status] + ["unsupported"] * 2
    assert message in answers[2].message
    assert "last words" in answers[2].message


@pytest.mark.parametrize(
    ("command", "message"), [("no-such-program", "cannot start"), ("false", "fails on every case")]
)
def test_a_hopeless_target_ends_the_run(nnconform, command, message):
    run = nnconform("run", "--op", "RELU", "--target", f"cmd:{command}")
    assert run.status == 2
    assert message in run.err


def test_a_misspelt_target_suggests_the_nearest():
    with pytest.raises(TargetUnavailable, match="did you mean builtin"):
        open_target("bultin")


def test_a_python_target_s_exception_is_a_crash_on_one_case(nnconform, tmp_path, monkeypatch):
    source = "def answer(request):\n    assert request['hal'] != '1.1', 'oops'\n    return {'status': 'unsupported'}"
    (tmp_path / "raising.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    run = nnconform("run", "--op", "FLOOR", "--target", "py:raising:answer", "--no-shrink")
    assert {(each["hal"], each["verdict"]) for each in run.report["mismatches"]} == {("1.1", "crash")}


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_an_interruption_leaves_a_report_and_no_process(tmp_path, jobs, interruption):
    pids = tmp_path / "pids"
    target = f"cmd:sh -c 'read line; sleep 999 & echo $$ $! >> {pids}; wait'"
    command = ["nnconform", "run", "--op", "FLOOR,NEG", "--jobs", jobs, "--out", tmp_path, "--target", target]
    # Tests that were started in the background inherit signals that are ignored.
    with subprocess.Popen(["env", "--default-signal", *command], start_new_session=True) as run:
        assert wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 2 * int(jobs))
        os.killpg(run.pid, interruption)
    assert run.returncode == 1
    assert "interrupted" in json.loads((tmp_path / "report.json").read_text())["incomplete"]
    assert wait_until(lambda: all(map(is_gone, pids.read_text().split())))
