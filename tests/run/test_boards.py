"""A board that is slow, wavers, reboots, is one of several, or has no connection at all."""

import gzip
import json
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from cases.capabilities import UNDECLARED
from conformance.results.record import read_rows
from conformance.results.settings import Settings
from conformance.run.checking import Checker
from conformance.run.ordering import most_telling_first
from conformance.run.rows import type_of
from conformance.run.selection import for_target, select_batches
from tests import board


def rows_of(run):
    return list(read_rows(run.folder / "checks.jsonl.gz"))


def logged():
    return Path("log").read_text().split()


def test_the_order_has_every_operator_and_type_first_and_then_each_case_once():
    settings = Settings(operators=("FLOOR", "NEG", "MAX_POOL_2D"))
    with Checker(settings) as checker:
        batches = select_batches(settings)
        everything = [case for batch in batches for case in checker.prepare(batch).cases["builtin"]]
        ordered, reachable = (
            [each.case for some in most_telling_first(batches, checker.prepare, only) for each in some]
            for only in (False, True)
        )
    assert Counter(case.name for case in ordered) == Counter(case.name for case in everything)
    valid = (case for case in for_target(everything, UNDECLARED) if case.kind != "invalid" and case.inputs)
    sorts = {(case.operator, type_of(case.model)) for case in valid if not case.expected.optional}
    assert {(case.operator, type_of(case.model)) for case in ordered[: len(sorts)]} == sorts
    assert sum(case.kind == "invalid" for case in reachable[:100]) < 10
    assert not any("unreachable" in case.marks for case in reachable)


@pytest.mark.slow
def test_a_budget_gives_a_complete_report_that_says_what_share_was_asked(on_board):
    on_board("", "--op", "TANH,MUL")  # so that the budget is not spent on making the cases
    run = on_board("slow=0.2 log=log", "--op", "TANH,MUL", "--budget", "12s")
    assert (run.status, run.report["incomplete"]) == (0, "")
    assert len(logged()) - 2 <= run.report["checks"] < run.report["selected"]
    assert {row.operator for row in rows_of(run) if row.compared == "values"} == {"TANH", "MUL"}
    assert "budget" in run.out
    assert min(each["seconds"] for each in run.report["slowest"]) >= 0.15


@pytest.mark.parametrize("torn_bytes", [0, 40])
def test_a_resumed_run_asks_only_what_its_record_lacks(on_board, torn_bytes):
    whole = on_board("log=log")
    lines, record = (
        gzip.decompress((whole.folder / "checks.jsonl.gz").read_bytes()).splitlines(True),
        Path("out/checks.jsonl.gz"),
    )
    record.write_bytes(gzip.compress(b"".join(lines[:20])) + gzip.compress(lines[20])[:torn_bytes])
    Path("log").unlink()
    resumed = on_board("log=log", "--resume")
    assert (resumed.status, resumed.report["tallies"]) == (0, whole.report["tallies"])
    assert logged() == [json.loads(line)["case"] for line in lines[20:]]
    refused = on_board("log=log", "--resume", "--seed", 1)
    assert (refused.status, "differs from it in seed" in refused.err) == (2, True)


def test_only_the_failures_are_asked_again(on_board):
    failed = {each["case"] for each in on_board("entry", "--no-shrink", "--out", "before").report["mismatches"]}
    assert on_board("log=log", "--failed", "before").status == 0
    assert set(logged()) == failed != set()


def test_wrong_values_that_come_and_go_are_red_and_are_not_shrunk(on_board):
    run = on_board("flaky", "--op", "MUL")
    (group,) = run.report["groups"]
    assert (run.status, group["symptom"]["showing"], group["case"]["name"]) == (
        1,
        "intermittent",
        group["found"]["case"],
    )
    assert 0.03 < group["rate"] < 0.2
    assert "intermittent value_mismatch, so it gets no entry" in subprocess.check_output(
        ["nnconform", "known", "out"], text=True
    )


@pytest.mark.parametrize("habit", ["reboots=starts", "busy"])
def test_an_outage_loses_no_case(on_board, habit):
    whole, run = on_board(""), on_board(habit)
    assert (run.report["incomplete"], run.report["checks"]) == ("", whole.report["checks"])
    assert run.status == 0
    assert "was away at times" in run.out


def test_a_board_that_stays_away_ends_the_run_and_is_no_fault_of_a_case(on_board):
    away = """cmd:sh -c 'while read line; do echo {\\"status\\":\\"unavailable\\"}; done'"""
    run = on_board(away, "--wait", "1s")
    assert (run.status, run.report["mismatches"], "more than --wait" in run.report["incomplete"]) == (1, [], True)


def test_boards_share_a_queue_and_a_fault_of_one_is_named_so(on_board):
    run = on_board("device={device} only-on=b table entry slow=0.01", "--device", "a", "--device", "b")
    assert {row.device for row in rows_of(run)} == {"a", "b"}
    assert {group["device"] for group in run.report["groups"] if "biased" not in group["cause"]} == {"b"}
    assert "only on b" in run.out


def test_a_lost_board_holds_nobody_up(on_board):
    run = on_board("device={device} only-on=b lost", "--device", "a", "--device", "b", "--wait", "1s")
    assert (run.status, run.report["checks"]) == (0, run.report["selected"])
    assert {row.device for row in rows_of(run)} == {"a"}


def test_a_lab_answers_a_file_of_requests(on_board):
    requests = on_board("", "--requests", command="cases").out
    on_board("log=log")
    assert [json.loads(line)["name"] for line in requests.splitlines()] == logged()

    def judged(habits, kept=slice(None, None, -1)):
        answers = subprocess.check_output(shlex.split(board.target(habits)[4:]), input=requests, text=True)
        Path("answers").write_text("".join(answers.splitlines(keepends=True)[kept]))
        run = on_board("answers:answers")
        return run.status, {each["verdict"] for each in run.report["mismatches"]}

    assert [judged(""), judged("entry"), judged("", slice(1, None))] == [
        (0, set()),
        (1, {"value_mismatch"}),
        (1, {"crash"}),
    ]
