"""What a release has stored opens in every later one. `released/` has what each commit wrote, and is never edited."""

import json
import shutil
from pathlib import Path

import pytest

from conformance.results.history import earlier_points
from conformance.results.stored import read_report, read_results

pytestmark = pytest.mark.slow

TARGET = "py:tests.faulty_converters:wrong_concat"


@pytest.fixture(params=sorted((Path(__file__).parent / "released").iterdir()), ids=lambda path: path.name)
def released(request):
    return request.param


def test_a_report_opens_whole(released):
    old, (report, rows) = json.loads((released / "report.json").read_text()), read_results(released)
    assert (report.summary, report.checks, sum(1 for _ in rows())) == (old["summary"], old["checks"], old["checks"])
    fields = "case", "hal", "verdict", "detail", "cause"
    assert {tuple(getattr(row, name) for name in fields) for row in report.mismatches} == {
        tuple(each[name] for name in fields) for each in old["mismatches"]
    }
    fields = "cause", "case", "failures", "description"
    assert [[getattr(group, name) for name in fields] for group in report.groups] == [
        [group[name] for name in fields] for group in old["groups"]
    ]


def test_its_history_goes_on(released):
    (point,) = earlier_points(read_report(released), released / "history")
    assert point.tallies[TARGET]["1.2"]["failed"] == len(read_report(released).mismatches) > 0


def test_it_serves_as_a_baseline(nnconform, released, tmp_path):
    shutil.copytree(released, tmp_path / "out")
    settings = read_report(released).settings
    selection = "--op", ",".join(settings.operators), "--hal", ",".join(settings.hals), "--since-last", "--no-shrink"
    run = nnconform("run", *selection, "--target", TARGET)
    new = {change["subject"] for change in run.report["comparison"]["changes"]}
    assert "CONCATENATION: shape_mismatch" in {group["cause"] for group in run.report["groups"]} - new
    assert len(list((run.folder / "history").iterdir())) == 2
    declining = nnconform(
        "run", *selection[:4], "--target", "py:tests.faulty_converters:declining", "--baseline", released
    )
    assert "newly_unsupported" in {change["kind"] for change in declining.report["comparison"]["changes"]}


def test_its_minimal_cases_replay(nnconform, released):
    assert nnconform("run", released / "failures", "--target", "reference").status == 0
    assert nnconform("run", released / "failures", "--target", TARGET, "--no-shrink").status == 1


def test_its_shards_merge(nnconform, released, tmp_path):
    assert nnconform("merge", released / "one", released / "two", "--out", tmp_path / "all").status == 1
    shards, merged = [read_report(released / name) for name in ("one", "two")], read_results(tmp_path / "all").report
    assert merged.checks == sum(shard.checks for shard in shards)
    assert len(merged.mismatches) == sum(group.failures for group in merged.groups) > 0
    assert merged.groups[0].cause in (tmp_path / "all/summary.md").read_text()
