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

from msgspec.structs import replace

from cases.case import Kind
from conformance.judge.verdicts import WORST_FIRST
from conformance.render.commands import to_run_a_case, to_run_a_file, to_run_among_others
from conformance.results.report import Declined, Group, Report, in_words
from conformance.results.row import Row, Showing
from reference.hal import Hal

FAILURES = "failures"
CASE_FILE = re.compile(r"\w+-[a-z_]+-(?P<digest>[0-9a-f]{8})(-drawn)?\.(json|requests|tflite|npz)")
OPERATORS_NAMED = 6
SETTINGS = ("static models", "dynamic shapes", "empty tensors", "invalid models", "cannot reach a driver")
"""Where a fault shows, from what every driver meets to what none does."""
SETTING_OF = {Kind.STATIC: 0, Kind.DYNAMIC_OUTPUT: 1, Kind.DYNAMIC_INPUT: 1, Kind.ZERO_SIZED: 2, Kind.INVALID: 3}


class FailingCase(NamedTuple):
    """A distinct case, under the first HAL version at which it fails, and all at which it does."""

    first: Row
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
    def pieces(self) -> dict[str, bytes]:
        """As `files`, for the failing piece of a user's model."""
        return {_name_of(self.group, content, end): content for end, content in self.group.files.items()}

    @property
    def title(self) -> str:
        return f"{self.operators_in_brief}: {self.group.known}" if self.group.known else self.group.cause

    @property
    def setting(self) -> str:
        """The most ordinary one among its cases."""
        rows = (case.first for case in self.cases)
        return SETTINGS[min(len(SETTINGS) - 1 if row.marks else SETTING_OF[row.kind] for row in rows)]

    @property
    def urgency(self) -> tuple[int, ...]:
        """Sorts what to mend first to the front. An error that rounding could cause comes after one that it cannot."""
        group = self.group
        harm = SETTINGS.index(self.setting), WORST_FIRST.index(group.verdict), group.symptom.is_gross is False
        return bool(group.known), *harm, not self.is_new, -len(self.cases)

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
        """When it fails, as sentences. What was not confirmed by asking is not stated as a fact."""
        group, operator = self.group, self.group.operator if len(self.operators) == 1 else ""
        confirmed, unconfirmed = (in_words(tests, operator) for tests in (group.confirmed, group.unconfirmed))
        sentences = [
            group.piece and f"It fails on {group.piece}.",
            confirmed not in self.title and f"It fails only with {confirmed}.",
            unconfirmed and f"Unconfirmed: its cases also have {unconfirmed}.",
            group.rate is not None and f"It is intermittent, in {group.rate:.1%} of the answers.",
            group.device and f"Only the board {group.device} shows it.",
        ]
        return " ".join(filter(None, sentences))  # type: ignore[arg-type]

    @property
    def extent(self) -> str:
        """Where it shows, as far as its title does not say."""
        operators = f"In cases of {self.operators_in_brief}. " if self.operators != [self.group.operator] else ""
        return f"{operators}{self.in_common}".strip()


def findings_of(report: Report, folder: Path) -> list[Finding]:
    """The most urgent come first."""
    changes, settings = report.comparison.changes if report.comparison else [], report.settings
    new = {(change.target, change.subject) for change in changes if change.kind.is_regression}
    members = defaultdict(list)
    for mismatch in report.mismatches:
        members[mismatch.target, mismatch.cause].append(mismatch)
    findings = []
    for group in report.groups:
        key, files, is_alone = (group.target, group.cause), _files_of(group), group.symptom.showing is Showing.ALONE
        if is_alone:
            command = to_run_a_case(settings, group.target, group.found)
        else:
            command = to_run_among_others(settings, group.target, group.found, [group.operator])
        minimal, saved, file = command, "", Path(next(reversed(files), ""))
        if is_alone and group.files and not files:
            model, inputs = (str(folder / _name_of(group, group.files[end], end)) for end in (".tflite", ".npz"))
            minimal = to_run_a_case(
                replace(settings, model_inputs=inputs), group.target, replace(group.found, batch=model)
            )
        elif files and (group.requests or is_alone):
            minimal, saved = (
                to_run_a_file(settings, group.target, group.found, at) for at in (folder / file, Path(file.name))
            )
        findings.append(Finding(group, key in new, _distinct(members[key]), files, command, minimal, saved))
    return sorted(findings, key=lambda each: each.urgency)


def declines_of(report: Report, target: str) -> list[tuple[Declined, str]]:
    """Each reason, with a command that asks its example again. Those of valid cases, and of most, come first."""
    declined = (each for each in report.declined if each.target == target)
    in_order = sorted(declined, key=lambda each: (not each.is_of_valid_cases, -each.cases))
    return [(each, to_run_a_case(report.settings, target, each.example)) for each in in_order]


def anchor_of(target: str, cause: str) -> str:
    """A group's place on the page, which is the same in every report that has the group."""
    return f"group-{_digest(ascii((target, cause)).encode())}"


def is_our_case_file(path: Path) -> bool:
    """Its name holds a digest of its content, so a file that a user has added or edited is told from ours."""
    named = CASE_FILE.fullmatch(path.name)
    return named is not None and path.is_file() and named["digest"] == _digest(path.read_bytes())


def _distinct(failures: Iterable[Row]) -> list[FailingCase]:
    sorts: dict[tuple[str, str], dict[tuple[str, str], FailingCase]] = defaultdict(dict)
    for each in failures:
        cases, name = sorts[each.operator, each.kind_shown], each.distinct_case
        cases.setdefault((each.batch, name), FailingCase(each, [])).hals.append(each.hal)
    turns = itertools.zip_longest(*(cases.values() for cases in sorts.values()))
    return [case for turn in turns for case in turn if case]


def _files_of(group: Group) -> dict[str, str]:
    """No case file can say what a failure on a .tflite file needs."""
    case = "" if group.symptom.place == "on the original file" else json.dumps(group.case) + "\n"
    texts = {".json": case, ".requests": "".join(f"{line}\n" for line in group.requests)}
    return {_name_of(group, text.encode(), end): text for end, text in texts.items() if text}


def _name_of(group: Group, content: bytes, end: str) -> str:
    operator = re.sub(r"\W", "_", group.operator.lower(), flags=re.ASCII)[:60]
    return f"{FAILURES}/{operator}-{group.verdict}-{_digest(content)}{end}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
