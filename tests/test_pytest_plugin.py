"""pytest writes the report that `nnconform run` writes, also from workers that share no folder with it."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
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
