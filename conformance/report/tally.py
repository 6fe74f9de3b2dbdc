"""Counts of checks by outcome, with known failures apart from the others."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from cases.case import Kind, Mark
from conformance.judge.verdicts import Verdict
from conformance.report.model import Report
from conformance.run.results import Count, Mismatch


@dataclass
class Tally:
    """Checks by outcome. `failed` leaves out the known failures."""

    passed: int = 0
    failed: int = 0
    known: int = 0
    unsupported: int = 0

    @property
    def checks(self) -> int:
        return self.passed + self.failed + self.known + self.unsupported

    def add(self, verdict: Verdict, checks: int) -> None:
        if verdict is Verdict.PASS:
            self.passed += checks
        elif verdict is Verdict.UNSUPPORTED:
            self.unsupported += checks
        else:
            self.failed += checks


UNREACHABLE = "unreachable"
KINDS = {kind.value: kind.replace("_", " ") for kind in Kind} | {
    Kind.INVALID.value: "invalid, can reach a driver",
    UNREACHABLE: "invalid, stopped by Android",
}
"""The kinds of case that a report shows apart, each with its words."""


def kind_shown(mismatch: Mismatch) -> str:
    """The key of KINDS under which a failure is counted."""
    return UNREACHABLE if Mark.UNREACHABLE in mismatch.marks else mismatch.kind


def tallies(report: Report, target: str, *by: str) -> defaultdict[Any, Tally]:
    """`by` names what to split by: "operator", "hal", "kind" or "verdict". Several make a tuple of the key."""

    def key(check: Count | Mismatch, kind: str) -> Any:
        parts = tuple(kind if name == "kind" else getattr(check, name) for name in by)
        return parts if len(parts) > 1 else parts[0]

    found: defaultdict[Any, Tally] = defaultdict(Tally)
    for count in (count for count in report.counts if count.target == target):
        found[key(count, count.kind)].add(count.verdict, count.checks)
    for count in (count for count in report.unreachable if count.target == target):
        found[key(count, count.kind)].add(count.verdict, -count.checks)
        found[key(count, UNREACHABLE)].add(count.verdict, count.checks)
    for mismatch in report.mismatches:
        if mismatch.known and mismatch.target == target:
            tally = found[key(mismatch, kind_shown(mismatch))]
            tally.failed -= 1
            tally.known += 1
    return found


def valid_by_operator(report: Report, target: str) -> defaultdict[str, Tally]:
    """The checks of valid cases only, since it is often our own validation that refuses an invalid one."""
    found: defaultdict[str, Tally] = defaultdict(Tally)
    for count in report.counts:
        if count.target == target and count.kind is not Kind.INVALID:
            found[count.operator].add(count.verdict, count.checks)
    return found


def hal_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A heading and a row per HAL version. The failures that are not known are split by verdict."""
    by_hal, by_verdict = tallies(report, target, "hal"), tallies(report, target, "hal", "verdict")
    verdicts = [verdict for verdict in Verdict if any(by_verdict[hal, verdict].failed for hal in by_hal)]
    rows = []
    for hal, tally in sorted(by_hal.items()):
        failed = [by_verdict[hal, verdict].failed for verdict in verdicts] or [0]
        rows.append([hal.value, *(f"{number:,}" for number in (tally.passed, tally.unsupported, tally.known, *failed))])
    labels = [verdict.replace("_", " ") for verdict in verdicts] or ["failed"]
    return ["HAL", "passed", "unsupported", "known failures", *labels], rows


def kind_table(report: Report, target: str) -> tuple[list[str], list[list[str]]]:
    """A heading and a row per kind of case."""
    by_kind = tallies(report, target, "kind")
    rows = [
        [words, *(f"{number:,}" for number in (tally.passed, tally.unsupported, tally.known, tally.failed))]
        for kind, words in KINDS.items()
        if (tally := by_kind[kind]).checks
    ]
    return ["Kind of case", "passed", "unsupported", "known failures", "failed"], rows
