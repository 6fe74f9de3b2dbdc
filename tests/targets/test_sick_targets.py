"""A program that crashes now and then, loses step, hangs or eats memory: nothing is forgotten, and it costs little."""

import json
import shlex
import subprocess
import sys

import pytest

from cases import Answer, Request, Status, example, tensor
from conformance.runtimes.child import Process
from conformance.targets import Target, open_target
from reference.hal import Hal

pytestmark = pytest.mark.slow

PROGRAM = """
import json, os, sys, time
def say(name, **more):
    print(json.dumps(dict(status="unsupported", **more) | (dict(name=name) if {echoes} else {{}})), flush=True)
for count, line in enumerate(sys.stdin, 1):
    name = json.loads(line)["name"]
    with open({log!r}, "a") as log:
        print(name, file=log)
    {misdeed}
    say(name)
"""
WITH_AND_WITHOUT_NAMES = pytest.mark.parametrize("echoes", [True, False], ids=["echoing", "nameless"])


@pytest.fixture
def program(tmp_path):
    def written(misdeed, echoes=True):
        (tmp_path / "target.py").write_text(PROGRAM.format(misdeed=misdeed, echoes=echoes, log=str(tmp_path / "log")))
        return f"cmd:{sys.executable} -S {tmp_path / 'target.py'}"

    return written


def requests(count):
    made = example("RELU", input=tensor(2))
    return [Request(Hal.V1_2, made.model, made.inputs, name=f"r{number}") for number in range(count)]


def failures(command, count, timeout=60):
    with open_target(command, timeout) as target:
        answers = target.answer_all(requests(count))
    assert len(answers) == count
    return {f"r{number}": answer for number, answer in enumerate(answers) if answer.status != "unsupported"}


@WITH_AND_WITHOUT_NAMES
def test_a_crash_that_a_retry_does_not_show_is_intermittent(program, echoes):
    found = failures(program("if count % 3 == 0: os.abort()", echoes), 12)
    assert len(found) >= 4
    for name, answer in found.items():
        assert (answer.status, answer.is_intermittent) == ("crash", True)
        assert len(answer.transcript) == 3
        assert json.loads(answer.transcript[-1])["name"] == name


def test_the_report_has_the_requests_that_led_to_an_intermittent_crash(nnconform, program):
    run = nnconform("run", "--op", "FLOOR", "--hal", "1.0", "--target", program("if count % 9 == 0: os.abort()"))
    (group,) = run.report["groups"]
    assert (run.status, group["cause"]) == (1, "FLOOR: crash: intermittent: died: Aborted")
    (replay,) = (line.strip() for line in run.out.splitlines() if line.endswith(".requests"))
    assert subprocess.run(replay, shell=True, capture_output=True).returncode != 0


def test_a_program_that_works_on_all_that_is_waiting_has_only_the_guilty_case_blamed(tmp_path):
    (tmp_path / "greedy.py").write_text(
        "import json, os\n"
        "while chunk := os.read(0, 2**20):\n"
        "    names = [json.loads(line)['name'] for line in chunk.splitlines()]\n"
        "    if 'r12' in names: os.abort()\n"
        "    for name in names: print(json.dumps(dict(status='unsupported', name=name)), flush=True)\n"
    )
    found = failures(f"cmd:{sys.executable} {tmp_path / 'greedy.py'}", 20)
    assert {name: answer.is_intermittent for name, answer in found.items()} == {"r12": False}


@WITH_AND_WITHOUT_NAMES
@pytest.mark.parametrize("guilty", ["r0", "r9", "r14", "r19"])
def test_a_doubled_answer_blames_only_its_own_case(program, echoes, guilty):
    found = failures(program(f"if name == {guilty!r}: say(name)", echoes), 20)
    assert {name: answer.status for name, answer in found.items()} == {guilty: "crash"}
    assert "answered twice" in found[guilty].message


@pytest.mark.parametrize(
    ("misdeed", "message"), [("name = 'stranger'", "out of step"), ("continue", "skipped its answer")]
)
def test_an_answer_that_is_missing_or_names_another_blames_only_its_own_case(program, misdeed, message):
    found = failures(program(f"if name == 'r9': {misdeed}"), 20, timeout=5)
    assert {name: answer.status for name, answer in found.items()} == {"r9": "crash"}
    assert message in found["r9"].message


@WITH_AND_WITHOUT_NAMES
def test_a_hang_costs_one_timeout(program, echoes, monkeypatch):
    allowed, exchange = [], Process.exchange

    def recording(self, lines, timeout):
        try:
            yield from exchange(self, lines, timeout)
        except Exception:
            allowed.append(timeout)
            raise

    monkeypatch.setattr(Process, "exchange", recording)
    assert list(failures(program("if name == 'r9': time.sleep(999)", echoes), 20, timeout=4)) == ["r9"]
    assert allowed.count(4) == 1


def test_a_program_that_never_flushes_ends_the_run_with_a_report_and_a_hint(nnconform, program):
    run = nnconform("run", "--op", "FLOOR,NEG", "--timeout", "0.5", "--target", program("continue"))
    assert (run.status, run.report["checks"]) == (1, 3)
    assert "flush" in run.report["incomplete"]
    assert "flush" in run.out


def test_a_program_that_keeps_dying_ends_the_run_unless_that_is_known(nnconform, program, tmp_path):
    arguments = "run", "--op", "FLOOR", "--hal", "1.3", "--target", program("if name != 'probe': os._exit(3)")
    run = nnconform(*arguments)
    assert (run.status, run.report["checks"]) == (1, 100)
    assert "100 cases in a row" in run.report["incomplete"]
    (tmp_path / "known.toml").write_text('format = 1\n[[known]]\nverdict = "crash"\nreason = "It always does"\n')
    run = nnconform(*arguments, "--known", tmp_path / "known.toml")
    assert (run.report["incomplete"], run.report["checks"] > 100) == ("", True)


def test_the_memory_limit_caps_a_program(nnconform, program):
    command = program("if name == 'r1': bytearray(2**28)")
    assert failures(command, 3) == {}
    with open_target(command, memory_limit=2**27) as target:
        answers = target.answer_all(requests(3))
    assert [answer.status for answer in answers] == ["unsupported", "crash", "unsupported"]
    assert "limited to 128 MiB" in answers[1].message
    run = nnconform("run", "--op", "FLOOR", "--hal", "1.0", "--memory-limit", "0.5GiB", "--target", command)
    assert run.report["settings"]["memory_limit"] == 2**29
    assert nnconform("run", "--memory-limit", "plenty").status == 2


def test_control_characters_never_reach_the_terminal(nnconform, program):
    script = shlex.join(["sh", "-c", r"printf '\033[2Jgone' >&2; exit 1"])
    hopeless = nnconform("run", "--op", "FLOOR", "--target", f"cmd:{script}")
    noisy = program("if count == 2: sys.exit('\\x1b[2Jgone')\n    say(name, **{'\\x1b]0;': 1}); continue")
    run = nnconform("run", "--op", "FLOOR", "--hal", "1.0", "--target", noisy)
    for printed in (hopeless.err, run.out):
        assert "\\x1b[2Jgone" in printed
        assert "\x1b" not in printed


class FailsTogether(Target):
    def answer_all(self, requests):
        assert len(requests) < 4, "too many"
        return [Answer(Status.UNSUPPORTED)] * len(requests)


class AnswersTooFew(Target):
    def answer_all(self, requests):
        return [Answer(Status.UNSUPPORTED) for request in requests if request.name != "r2"]


def test_a_python_target_s_failure_is_not_forgotten_either():
    first, *others = FailsTogether().answers(requests(4))
    assert (first.status, first.is_intermittent, len(first.transcript)) == ("crash", True, 4)
    assert {answer.status for answer in others} == {"unsupported"}
    assert [answer.status == "crash" for answer in AnswersTooFew().answers(requests(4))] == [False, False, True, False]
