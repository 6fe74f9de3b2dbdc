"""Runs of one target whose faults come and go: what changed, shards, and runs that are cut short."""

import gzip
import json
import os
import shlex
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from cases.case import Answer, Output, Status
from conformance.cli import main
from conformance.targets.jax_reference import ReferenceTarget

TARGET = "Tonight"
BOTH = ("--op", "FLOOR", "--op", "LOGICAL_NOT")
EVERY_HAL = ("--hal", "1.0,1.1,1.2,1.3,aidl2,aidl3")
AFFECTED = ("1.2", "aidl2")
CAUSE = "FLOOR: shape_mismatch"


class Tonight(ReferenceTarget):
    """The reference, with the fault that the environment names."""

    is_complete = False

    def answer_all(self, requests):
        return list(map(self.spoiled, requests, super().answer_all(requests)))

    def spoiled(self, request, answer):
        fault, operators = os.environ["FAULT"], {operation.type for operation in request.model.operations}
        if fault.startswith("SIG") and "LOGICAL_NOT" in operators:
            os.kill(os.getppid() if fault == "SIGKILL" else os.getpid(), getattr(signal, fault))
        if "FLOOR" not in operators or request.hal not in AFFECTED or answer.status is not Status.OK:
            return answer
        if fault == "declines":
            return Answer(Status.UNSUPPORTED, message="not tonight")
        return answer.replace(outputs=tuple(map(SPOILERS.get(fault, lambda output: output), answer.outputs)))


def scaled(factor, is_spoiled=lambda shape: True):
    return lambda o: o.replace(data=o.data * factor) if o.data is not None and is_spoiled(o.shape) else o


SPOILERS = {
    "shape": lambda output: Output(output.shape and (*output.shape, 1)),
    "no values": lambda output: Output(output.shape),
    "slightly off": scaled(1.002),
    "far off": scaled(1.5),
    "zero at rank 1": scaled(0, lambda shape: len(shape) == 1),
    "zero": scaled(0),
}


@pytest.fixture
def call(capfd):
    def call(*arguments):
        status = main(list(map(str, arguments)))
        return SimpleNamespace(status=status, **capfd.readouterr()._asdict())

    return call


@pytest.fixture
def night(call, monkeypatch, tmp_path, in_process):
    in_process(Tonight)

    def run(name, *arguments, fault="", shrinks=False, command="run", target=TARGET):
        monkeypatch.setenv("FAULT", fault)
        folder, options = tmp_path / name, ["--target", target, "--jobs", 1, *["--no-shrink"] * (not shrinks)]
        ran = call(command, *options, "--out", folder, *(arguments or BOTH))
        ran.folder, ran.report = folder, read(folder)
        return ran

    return run


def read(folder):
    return json.loads((folder / "report.json").read_text()) if (folder / "report.json").exists() else None


def changes(comparison):
    return [(change["kind"], change["subject"], tuple(change["hals"])) for change in comparison["changes"]]


@pytest.fixture
def diff(call):
    def compare(old, new):
        ran = call("diff", old.folder, new.folder, "--json")
        return ran.status, changes(json.loads(ran.out))

    return compare


@pytest.fixture
def tonight(night):
    return lambda fault, *options: night(
        "site", *(options or BOTH), "--profile", "quick", fault=fault, command="nightly"
    )


def test_four_nights(tonight):
    clean, broken, still_broken, mended = map(tonight, ["", "shape", "shape", ""])
    assert [each.status for each in (clean, broken, still_broken, mended)] == [0, 1, 1, 0]
    assert clean.report["comparison"] is None
    for each in broken, still_broken:
        assert changes(each.report["comparison"]) == [("newly_failing", CAUSE, AFFECTED)]
    failures = {hal: broken.report["summary"][TARGET][hal]["shape_mismatch"] for hal in AFFECTED}
    assert broken.report["comparison"]["changes"][0]["hals"] == failures
    assert "newly failing" in broken.out
    assert len(list(mended.folder.glob("history/*"))) == 4
    assert not list(mended.folder.glob("failures/*"))


@pytest.mark.parametrize(
    ("fault", "kind"), [("shape", "newly_failing"), ("no values", "values_lost"), ("declines", "newly_unsupported")]
)
def test_a_regression_stays_red_until_it_is_accepted(tonight, fault, kind):
    selection = "--op", "FLOOR,LOGICAL_NOT", "--hal", "1.2"
    nights = [tonight("", *selection), tonight(fault, *selection), tonight(fault, *selection, "--seed", 1)]
    nights += tonight(fault, *selection, "--accept"), tonight(fault, *selection)
    assert [each.status for each in nights] == [0, 1, 1, 0, 0]
    assert {each for each, *_ in changes(nights[1].report["comparison"])} == {kind}


def test_a_narrow_run_replaces_only_its_part_of_the_baseline(tonight):
    assert [tonight("").status, tonight("declines", "--op", "LOGICAL_NOT").status, tonight("declines").status] == [
        0,
        0,
        1,
    ]


def test_a_known_entry_hides_no_regression(tonight, tmp_path):
    (tmp_path / "known.toml").write_text('[[known]]\noperator = "FLOOR"\nverdict = "value_mismatch"\nreason = "Old"')
    options = *BOTH, "--hal", "1.2", "--known", tmp_path / "known.toml"
    assert [tonight(fault, *options).status for fault in ("zero at rank 1", "zero at rank 1", "zero")] == [0, 0, 1]


@pytest.mark.parametrize(("before", "after", "seed"), [("slightly off", "far off", 0), ("zero at rank 1", "zero", 1)])
def test_an_old_fault_hides_no_worse_one(night, diff, before, after, seed):
    old, same = night("old", fault=before), night("same", *BOTH, "--seed", seed, fault=before)
    assert diff(old, same)[0] == 0
    status, changed = diff(old, night("new", *BOTH, "--seed", seed, fault=after))
    assert (status, "worse" in {kind for kind, *_ in changed}) == (1, True)


def test_the_record_has_each_check_and_is_needed(night, call, tmp_path):
    ran = night("out", fault="slightly off")
    with gzip.open(ran.folder / "checks.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    counts = Counter((row["hal"], row["verdict"]) for row in rows)
    assert counts == {(hal, v): n for hal, some in ran.report["summary"][TARGET].items() for v, n in some.items()}
    assert {row["error"] for row in rows if (row["verdict"], row["compared"]) == ("pass", "values")} >= {0}
    assert all(row["error"] > 0 for row in rows if row["verdict"] == "value_mismatch")
    (ran.folder / "checks.jsonl.gz").unlink()
    for refused in call("diff", ran.folder, ran.folder), call("merge", ran.folder, "--out", tmp_path / "all"):
        assert (refused.status, "checks.jsonl.gz is missing" in refused.err) == (2, True)


def test_declining_is_a_regression_and_never_a_fix(night, diff):
    clean, broken, declines = night("clean"), night("broken", fault="shape"), night("declines", fault="declines")
    assert declines.status == 0
    assert diff(clean, declines) == (1, [("newly_unsupported", "FLOOR", AFFECTED)])
    assert diff(declines, clean) == (0, [("newly_supported", "FLOOR", AFFECTED)])
    assert {kind for kind, *_ in diff(broken, declines)[1]} - {"newly_unsupported"} == {"declined_instead"}


def test_other_seeds_are_compared_by_cause(night, diff):
    clean, broken = night("clean"), night("broken", fault="shape")
    other = {fault: night(f"other-{fault}", *BOTH, "--seed", 1, fault=fault) for fault in ("", "shape", "declines")}
    assert diff(broken, other["shape"]) == diff(clean, other[""]) == (0, [])
    assert diff(clean, other["shape"]) == (1, [("newly_failing", CAUSE, AFFECTED)])
    assert diff(clean, other["declines"]) == (1, [("newly_unsupported", "FLOOR", AFFECTED)])
    assert diff(broken, other[""]) == (0, [("not_seen", CAUSE, AFFECTED)])


def test_the_quick_profile_samples_the_versions_that_treat_a_case_alike(night, diff):
    sampled, full = night("sampled", fault="shape"), night("full", *BOTH, *EVERY_HAL, fault="shape")
    few, every = (each.report["summary"][TARGET] for each in (sampled, full))
    assert [few[hal] == every[hal] for hal in ("1.0", "1.3")] == [True, True]
    assert 0 < few["aidl3"]["pass"] < every["aidl3"]["pass"] / 2
    assert diff(sampled, full) == diff(full, sampled) == (0, [])


def test_only_what_was_asked_again_is_fixed(night, diff, monkeypatch):
    broken = night("broken", fault="shape")
    first = next(each["case"] for each in broken.report["mismatches"] if each["hal"] == "1.2")
    assert diff(broken, night("operator", "--op", "LOGICAL_NOT")) == (0, [])
    assert diff(broken, night("hal", *BOTH, "--hal", "1.2")) == (0, [("fixed", CAUSE, ("1.2",))])
    assert diff(broken, night("id", first)) == (0, [("fixed", CAUSE, ("1.2",))])
    assert diff(night("narrow", "--op", "LOGICAL_NOT"), broken) == (1, [("newly_failing", CAUSE, AFFECTED)])
    monkeypatch.setattr("conformance.run.selection.suite_digest", lambda: "another")
    assert diff(broken, night("suite")) == (0, [("not_seen", CAUSE, AFFECTED)])


def test_case_files_are_compared_by_name(night, diff, call, tmp_path):
    cases = [json.loads(line) for line in call("cases", "--op", "FLOOR").out.splitlines()]
    case = next(case for case in cases if case["name"].endswith("/static@1.0"))
    file = tmp_path / "cases.json"
    file.write_text(json.dumps([case | {"name": f"n{n}", "hal": hal} for n, hal in enumerate(["1.0", *AFFECTED])]))
    clean, broken = night("clean", file), night("broken", file, fault="shape")
    assert diff(broken, clean) == (0, [("fixed", CAUSE, AFFECTED)])
    assert diff(clean, night("declines", file, fault="declines")) == (1, [("newly_unsupported", "FLOOR", AFFECTED)])


@pytest.mark.slow
def test_merged_shards_equal_one_run(night, call, tmp_path):
    selection = "--op", "FLOOR", "--op", "LOGICAL_NOT", "--profile", "nightly", "--hal", "1.2"
    whole = night("whole", *selection, fault="shape", shrinks=True)
    shards = [night(f"s{n}", *selection, "--shard", f"{n}/3", fault="shape", shrinks=True) for n in (3, 1, 2)]
    assert all(shard.report["groups"] for shard in shards)
    assert call("merge", *(shard.folder / "report.json" for shard in shards), "--out", tmp_path / "all").status == 1
    merged = read(tmp_path / "all")
    for key in ("checks", "summary", "tallies", "mismatches"):
        assert merged[key] == whole.report[key]
    assert [(each["cause"], each["failures"]) for each in merged["groups"]] == [(CAUSE, len(merged["mismatches"]))]


def test_merge_names_what_is_wrong(night, call, tmp_path):
    one, two, empty = (night(f"s{n}", *BOTH, "--shard", f"{n}/3") for n in (1, 2, 3))
    foreign = night("foreign", *BOTH, "--shard", "2/3", "--seed", 1)
    assert (empty.status, empty.report["checks"]) == (0, 0)
    assert night("nothing", "--op", "ABS", "--hal", "1.0", "--shard", "2/2").status == 2

    def merge(*shards):
        return call("merge", *(shard.folder for shard in shards), "--out", tmp_path / "all")

    for shards, message in ((one, two, two), "overlap"), ((one, foreign), "differ in seed"), ((one, empty), "2/3"):
        refused = merge(*shards)
        assert refused.status == 2
        assert message in refused.err
    assert read(tmp_path / "all")["incomplete"] == "shard 2/3 is missing"
    assert merge(one, two, empty).status == 0


@pytest.fixture
def heeded_ctrl_c():
    """Tests that were started in the background inherit an ignored SIGINT, which a run leaves ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.usefixtures("heeded_ctrl_c")
@pytest.mark.parametrize("fault", ["SIGINT", "SIGTERM"])
def test_an_interrupted_run_spares_the_last_report(night, call, fault):
    complete = night("out", fault="shape")
    before = {path: path.read_bytes() for path in complete.folder.rglob("*.*")}
    stopped = night("out", *BOTH, "--since-last", fault=fault)
    assert stopped.status == 1
    assert "INCOMPLETE" in stopped.out
    assert all(path.read_bytes() == content for path, content in before.items())
    assert len(list(complete.folder.glob("history/*"))) == 1
    assert read(complete.folder / "incomplete")["incomplete"] == "it was interrupted"
    assert call("diff", complete.folder, complete.folder / "incomplete").status == 1
    assert night("out").status == 0
    assert not (complete.folder / "incomplete").exists()


@pytest.mark.slow
def test_a_lost_worker_leaves_an_incomplete_report(night):
    ran = night("out", *BOTH, "--jobs", 2, fault="SIGKILL", target=f"py:{__name__}:Tonight")
    assert ran.status == 1
    assert ran.report["incomplete"].startswith("a worker was lost")
    assert "<error" in (ran.folder / "junit.xml").read_text()


def test_commands_reproduce_and_replays_keep_the_files(night, call, tmp_path):
    broken = night("a folder", fault="shape")
    (ours,) = broken.folder.glob("failures/*")
    theirs = [ours.with_name(name) for name in ("mine.json", "floor-crash-01234567.json")]
    for path in theirs:
        path.write_bytes(ours.read_bytes())
    commands = [line for line in (broken.folder / "summary.md").read_text().splitlines() if line[:10] == "nnconform "]
    for command in commands:
        assert call(*shlex.split(command)[1:], "--no-shrink", "--out", tmp_path / "replay").status == 1
    assert len(commands) == 2
    assert night("a folder", ours).status == 0
    assert ours.exists()
    night("a folder")
    assert set(broken.folder.glob("failures/*")) == set(theirs)


def test_stale_entries_are_named_only_by_a_run_that_could_hit_them(night, call, tmp_path):
    known = tmp_path / "known.toml"
    entry = '[[known]]\noperator = "{0}"\nverdict = "shape_mismatch"\nreason = "About {0}"\n'
    known.write_text("".join(map(entry.format, ["FLOOR", "LOGICAL_NOT", "ADD"])))

    def stale(report):
        return [entry["reason"] for entry in report["stale"]]

    ran = night("all", *BOTH, "--known", known, fault="shape")
    assert (ran.status, stale(ran.report)) == (0, ["About LOGICAL_NOT"])
    assert all(text in ran.out for text in ("Known failures", "About FLOOR", "Stale"))
    assert stale(night("hal", *BOTH, "--known", known, "--hal", "1.0", fault="shape").report) == []
    shards = [night(f"s{n}", *BOTH, "--known", known, "--shard", f"{n}/2", fault="shape") for n in (1, 2)]
    assert [stale(shard.report) for shard in shards] == [[], []]
    call("merge", *(shard.folder for shard in shards), "--out", tmp_path / "merged")
    assert stale(read(tmp_path / "merged")) == ["About LOGICAL_NOT"]


def test_reading_reports_needs_no_jax(night, tmp_path):
    folder = str(night("out", fault="shape").folder)
    calls = [["ops"], ["diff", folder, folder], ["merge", folder, "--out", str(tmp_path / "merged")], ["--help"]]
    script = f"""
import contextlib, sys
from conformance.cli import main
with contextlib.suppress(SystemExit):
    for arguments in {calls}:
        assert main(arguments) < 2
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
