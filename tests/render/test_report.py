"""A report's files: what each holds, that foreign text stays text, and that writing them harms nothing."""

import html
import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from cases.case import Answer, Status
from conformance.cli import main
from conformance.render.files import write_report
from conformance.results import history
from conformance.results.record import RECORD
from conformance.results.stored import read_report
from conformance.targets.builtin import BuiltinTarget

pytestmark = pytest.mark.slow

HOSTILE = "\"'></pre></script><img src=x onerror=\"document.title='taken'\"> [/red] [a](b) | ``` \x1b[2J\x00 ]]>"
INVALID = ("invalid", "unreachable")
FILES = ("report.json", "report.html", "summary.md", "junit.xml")


class Rude(BuiltinTarget):
    def describe(self):
        return HOSTILE + "\udc80"

    def answer(self, request):
        if request.hal == "1.3" and any(operation.type == "FLOOR" for operation in request.model.operations):
            return Answer(Status.ERROR, message=f"{HOSTILE}\n```\n<b>")
        return super().answer(request)


RUN = ["run", "--op", "FLOOR,LOGICAL_NOT", "--target", "py:tests.render.test_report:Rude", "--target", "builtin"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    assert main([*RUN, "--jobs", "1", "--no-shrink", "--out", str(folder)]) == 1
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_again(folder, into):
    record = Path(shutil.copy(folder / RECORD, into.with_name(RECORD)))
    write_report(read_report(folder), record, into, into)


def test_every_file_says_what_was_run(folder):
    report = read_report(folder)
    for name in FILES:
        text = (folder / name).read_text()
        assert all(fact in text for fact in ("seed", "quick", *report.versions.values(), report.targets["builtin"]))
        assert not re.search("[\x00\x1b]", text)


def test_the_terminal_shows_foreign_text_as_text(nnconform):
    printed = nnconform(*RUN, "--no-shrink").out
    assert "[/red] [a](b) | ``` \\x1b[2J\\x00" in printed
    assert "\x1b[2J" not in printed


def test_markdown_shows_foreign_text_as_text(folder):
    rendered = MarkdownIt("commonmark").enable("table").render((folder / "summary.md").read_text())
    assert not re.search("<(img|a|b|/script)[ >]", rendered)
    assert f"Under test: {HOSTILE[:-12]}" in html.unescape(rendered)


def test_junit_has_a_test_per_operator_and_version(folder):
    root = ElementTree.parse(folder / "junit.xml").getroot()
    (failed,) = root.findall(".//testcase[failure]")
    assert failed.attrib == {"classname": "py:tests_render_test_report:Rude HAL 1_3", "name": "FLOOR"}
    assert HOSTILE[:-12] in failed.find("failure").text
    assert (root.get("failures"), root.get("tests")) == ("1", str(len(root.findall(".//testcase"))))


def test_junit_has_only_the_attributes_that_jenkins_allows(folder):
    counted = {"name", "tests", "failures", "errors"}
    root = ElementTree.parse(folder / "junit.xml").getroot()
    assert root.attrib.keys() == counted | {"time"}
    assert all(suite.attrib.keys() == counted | {"skipped", "timestamp"} for suite in root)


def test_a_full_disk_harms_nothing(folder, tmp_path, monkeypatch):
    out = tmp_path / "out"
    write_again(folder, out)
    before, room = contents(out), iter(range(3))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        write_again(folder, out)
    assert contents(out) == before


def test_history_is_bounded_and_survives_damage(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "RUNS_KEPT", 3)
    out = tmp_path / "out"
    write_again(folder, out)
    (first,) = out.glob("history/*")
    first.write_text("{")
    (out / "history/mine.json").touch()
    for _ in range(4):
        write_again(folder, out)
    assert len(list(out.glob("history/run-*"))) == 3
    assert (out / "history/mine.json").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: "[]", "not a report"),
        (lambda text: '{"format": 3}', "format 3"),
        (lambda text: json.dumps(json.loads(text) | {"mismatches": []}), "do not agree"),
    ],
)
def test_a_bad_report_is_refused_before_the_run(folder, nnconform, tmp_path, damage, message):
    bad = tmp_path / "bad.json"
    bad.write_text(damage((folder / "report.json").read_text()))
    for arguments in ("diff", folder, bad), ("merge", bad), ("run", "--target", "cmd:", "--baseline", bad):
        refused = nnconform(*arguments)
        assert refused.status == 2
        assert message in refused.err


def test_a_baseline_of_another_target_is_refused(folder, nnconform):
    refused = nnconform("run", "--target", "reference", "--baseline", folder)
    assert refused.status == 2
    assert "no target in common" in refused.err


def test_an_unwritable_folder_is_refused_before_the_run(folder, capfd):
    assert main(["run", "--target", "cmd:", "--out", str(folder / "report.json/below")]) == 2
    assert "cannot write a report" in capfd.readouterr().err


def test_a_summary_per_target(folder, nnconform, tmp_path):
    printed = nnconform("summary", folder, "--into", tmp_path).out.splitlines()
    assert [Path(line).name for line in printed] == ["py-tests-render-test_report-Rude.md", "builtin.md"]
    assert not any(str(folder) in Path(line).read_text() for line in printed)


def test_the_targets_of_several_reports_are_compared_on_valid_cases(nnconform, tmp_path):
    wrong = "py:tests.faulty_converters:wrong_concat"
    first = nnconform("run", "--op", "CONCATENATION", "--hal", "1.0", "--hal", "1.2", "--target", wrong)
    kept = first.folder.rename(tmp_path / "first")
    second = nnconform("run", "--op", "FLOOR", "--hal", "1.2")
    nnconform("summary", kept, second.folder, "--into", tmp_path, "--by-operator")

    def valid(run, outcome=""):
        return sum(n for _, _, kind, was, n, *_ in run.report["tallies"] if kind not in INVALID and outcome in was)

    passed, cases = valid(first) - valid(first, "f"), valid(first)
    lines = (tmp_path / "by_operator.md").read_text().splitlines()
    assert f"| CONCATENATION | {passed:,} of {cases:,}, {cases - passed:,} failed | not run |" in lines
    assert f"| FLOOR | not run | {valid(second):,} of {valid(second):,} |" in lines
