"""Counts of checks by outcome, with known failures apart from the others."""

from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from conformance.judge.verdicts import Verdict
from conformance.report.model import Report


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


def tallies(report: Report, target: str, *by: str) -> defaultdict[Any, Tally]:
    """`by` names what to split by: "operator", "hal", "kind" or "verdict". Several make a tuple of the key."""
    key = attrgetter(*by)
    found: defaultdict[Any, Tally] = defaultdict(Tally)
    for count in (count for count in report.counts if count.target == target):
        tally = found[key(count)]
        if count.verdict is Verdict.PASS:
            tally.passed += count.checks
        elif count.verdict is Verdict.UNSUPPORTED:
            tally.unsupported += count.checks
        else:
            tally.failed += count.checks
    for mismatch in report.mismatches:
        if mismatch.known and mismatch.target == target:
            tally = found[key(mismatch)]
            tally.failed -= 1
            tally.known += 1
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
