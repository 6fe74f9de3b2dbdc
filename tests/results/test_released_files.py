"""What a release has stored opens in every later one. `released/1` was written by the first, and is never edited."""

import json
import shutil
from pathlib import Path

import msgspec
from conformance.report.history import earlier_points
from conformance.report.reading import read_report

RELEASED = Path(__file__).parent / "released/1"
TARGET = "py:tests.faulty_converters:wrong_concat"


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_a_report_opens_whole():
    opened = json.loads(json.dumps(msgspec.to_builtins(read_report(RELEASED))))
    assert contains(opened, json.loads((RELEASED / "report.json").read_text()))


def test_its_history_goes_on():
    (point,) = earlier_points(read_report(RELEASED), RELEASED / "history")
    assert point.tallies[TARGET]["1.2"].failed == len(read_report(RELEASED).mismatches) > 0


def test_it_serves_as_a_baseline(nnconform, tmp_path):
    shutil.copytree(RELEASED, tmp_path / "out")
    run = nnconform("run", "--op", "CONCATENATION", "--hal", "1.2", "--target", TARGET, "--since-last", "--no-shrink")
    new = [change["subject"] for change in run.report["comparison"]["changes"] if change["kind"] == "newly_failing"]
    assert "CONCATENATION: shape_mismatch" in {group["cause"] for group in run.report["groups"]} - set(new)
    assert len(list((run.folder / "history").iterdir())) == 2
    assert "refused invalid cases were counted as passed" in (run.folder / "report.html").read_text()


def test_its_minimal_cases_replay(nnconform):
    assert nnconform("run", RELEASED / "failures", "--target", "reference").status == 0
    assert nnconform("run", RELEASED / "failures", "--target", TARGET, "--no-shrink").status == 1


def test_its_page_and_summaries_can_be_written_again(nnconform, tmp_path):
    assert nnconform("merge", RELEASED, "--out", tmp_path / "again").status == 1
    failed = len(read_report(RELEASED).mismatches)
    assert f"✗{failed}<" in (tmp_path / "again/report.html").read_text()
    assert "counts checks, not distinct cases" in (tmp_path / "again/summary.md").read_text()
