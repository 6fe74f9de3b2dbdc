"""Groups of failures as every format shows them, each with the commands that reproduce it."""

import hashlib
import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from conformance.judge.verdicts import Verdict
from conformance.report.changes import ChangeKind
from conformance.report.commands import to_run_a_case, to_run_a_file, to_run_among_others
from conformance.report.gathering import rank
from conformance.report.model import Failure, Report
from conformance.run.conditions import in_words
from conformance.run.results import Group, Share, name_without_hal, shares_of
from reference.hal import Hal

FAILURES = "failures"
CASE_FILE = re.compile(r"\w+-[a-z_]+-(?P<digest>[0-9a-f]{8})\.(json|requests)")
OPERATORS_NAMED = 6


class FailingCase(NamedTuple):
    """A distinct case, under the first HAL version at which it fails, and all at which it does."""

    first: Failure
    hals: list[Hal]


@dataclass(frozen=True)
class Finding:
    """A group of failures, with all that a reader needs beside it."""

    group: Group
    is_new: bool
    cases: list[FailingCase]
    """Each operator and kind of case has its turn, so that the first few show the whole range."""
    files: dict[str, str]
    """The text of each of its files, by its place in the report's folder. The last is the one to replay."""
    command: str
    """Runs the case as it was found. It needs nothing from the report's folder."""
    minimal_command: str
    saved_command: str
    """As `minimal_command`, for a copy of the file in the current folder. Empty if no file shows the failure."""

    @property
    def title(self) -> str:
        return f"{self.operators_in_brief}: {self.group.known}" if self.group.known else self.group.cause

    @property
    def anchor(self) -> str:
        return anchor_of(self.group.target, self.group.cause)

    @property
    def operators(self) -> list[str]:
        """Those that its cases are filed under. A graph's fault may lie in another of its operations."""
        return sorted({case.first.operator for case in self.cases})

    @property
    def operators_in_brief(self) -> str:
        counted = Counter(case.first.operator for case in self.cases)
        named, rest = [name for name, _ in counted.most_common(OPERATORS_NAMED)], len(counted) - OPERATORS_NAMED
        return ", ".join(sorted(named)) + f" and {rest} more" * (rest > 0)

    @property
    def in_common(self) -> str:
        """What its cases have that the passing ones lack, as a sentence."""
        words = in_words(self.group.in_common) if self.group.in_common else ""
        goes_without_saying = words in self.title or self.group.verdict is Verdict.ACCEPTED_INVALID
        return "" if goes_without_saying else f"It fails {words}."

    @property
    def extent(self) -> str:
        """Where it shows, as far as its title does not say."""
        operators = f"In cases of {self.operators_in_brief}. " if self.operators != [self.group.operator] else ""
        return f"{operators}{self.in_common}".strip()

    @property
    def shares(self) -> list[Share]:
        return shares_of((first.operator, first.kind_shown, hals, 1) for first, hals in self.cases)


def findings_of(report: Report, folder: Path) -> list[Finding]:
    """The worst come first. Of those that are equally bad, the new ones do, and then those with most cases."""
    changes, settings = report.comparison.changes if report.comparison else [], report.settings
    new = {(change.target, change.subject) for change in changes if change.kind is ChangeKind.NEWLY_FAILING}
    leads = {(lead.target, lead.cause): lead for lead in reversed(report.leads)}
    members = defaultdict(list)
    for mismatch in report.mismatches:
        members[mismatch.target, mismatch.cause].append(mismatch)
    findings = []
    for group in report.groups:
        key, files = (group.target, group.cause), _files_of(group)
        if group.needs_others:
            command = to_run_among_others(settings, leads[key], group.operator)
        else:
            command = to_run_a_case(settings, leads[key])
        minimal, saved, file = command, "", Path(list(files)[-1])
        if group.requests or not group.needs_others:
            minimal, saved = (to_run_a_file(settings, group.target, each) for each in (folder / file, Path(file.name)))
        findings.append(Finding(group, key in new, _distinct(members[key]), files, command, minimal, saved))
    return sorted(findings, key=lambda finding: (rank(finding.group), not finding.is_new, -len(finding.cases)))


def anchor_of(target: str, cause: str) -> str:
    """A group's place on the page, which is the same in every report that has the group."""
    return f"group-{_digest(ascii((target, cause)).encode())}"


def is_our_case_file(path: Path) -> bool:
    """Its name holds a digest of its content, so a file that a user has added or edited is told from ours."""
    named = CASE_FILE.fullmatch(path.name)
    return named is not None and path.is_file() and named["digest"] == _digest(path.read_bytes())


def _distinct(failures: Iterable[Failure]) -> list[FailingCase]:
    sorts: dict[tuple[str, str], dict[tuple[str, str], FailingCase]] = defaultdict(dict)
    for each in failures:
        cases, name = sorts[each.operator, each.kind_shown], name_without_hal(each.case, each.hal)
        cases.setdefault((each.batch, name), FailingCase(each, [])).hals.append(each.hal)
    turns = itertools.zip_longest(*(cases.values() for cases in sorts.values()))
    return [case for turn in turns for case in turn if case]


def _files_of(group: Group) -> dict[str, str]:
    operator = re.sub(r"\W", "_", group.operator.lower(), flags=re.ASCII)[:60]
    texts = {"json": json.dumps(group.case) + "\n", "requests": "".join(f"{line}\n" for line in group.requests)}
    return {
        f"{FAILURES}/{operator}-{group.verdict}-{_digest(text.encode())}.{suffix}": text
        for suffix, text in texts.items()
        if text
    }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
