"""Groups of failures as every format shows them, each with the commands that reproduce it."""

import hashlib
import json
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cases.case import Kind
from cases.ids import CaseId
from conformance.report.changes import ChangeKind
from conformance.report.model import Lead, Report
from conformance.run.results import Group
from conformance.run.settings import Settings

FAILURES = "failures"
CASE_FILE = re.compile(r"\w+-[a-z_]+-(?P<digest>[0-9a-f]{8})\.json")


@dataclass(frozen=True)
class Finding:
    """A group of failures, with all that a reader needs beside it."""

    group: Group
    is_new: bool
    operators: list[str]
    kinds: list[Kind]
    case: str
    """The text of the minimal case's file."""
    file: str
    """Where that is, within the report's folder."""
    command: str
    """Runs the case as it was found. It needs nothing from the report's folder."""
    minimal_command: str

    @property
    def title(self) -> str:
        return self.group.known or self.group.cause


def findings_of(report: Report, folder: Path) -> list[Finding]:
    """What is new comes first, and what is known last."""
    changes = report.comparison.changes if report.comparison else []
    new = {(change.target, change.subject) for change in changes if change.kind is ChangeKind.NEWLY_FAILING}
    leads = {(lead.target, lead.cause): lead for lead in reversed(report.leads)}
    members = defaultdict(list)
    for mismatch in report.mismatches:
        members[mismatch.target, mismatch.cause].append(mismatch)
    findings = []
    for group in report.groups:
        key, case = (group.target, group.cause), json.dumps(group.case) + "\n"
        operator = re.sub(r"\W", "_", group.operator.lower(), flags=re.ASCII)[:60]
        file = f"{FAILURES}/{operator}-{group.verdict}-{_digest(case.encode())}.json"
        findings.append(
            Finding(
                group,
                key in new,
                sorted({group.operator, *(each.operator for each in members[key])}),
                sorted({each.kind for each in members[key]}),
                case,
                file,
                _command(report.settings, group.target, *_as_found(leads[key], report.settings)),
                _command(report.settings, group.target, str(folder / file)),
            )
        )
    return sorted(findings, key=lambda finding: (bool(finding.group.known), not finding.is_new))


def is_our_case_file(path: Path) -> bool:
    """Its name holds a digest of its content, so a file that a user has added or edited is told from ours."""
    named = CASE_FILE.fullmatch(path.name)
    return named is not None and path.is_file() and named["digest"] == _digest(path.read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _as_found(lead: Lead, settings: Settings) -> list[str]:
    if lead.case.startswith(lead.batch) and CaseId.parse(lead.case):
        return [lead.case]
    if not lead.batch.lower().endswith(".tflite"):
        return [lead.batch, "--hal", lead.hal]
    inputs = ["--inputs", settings.model_inputs] if settings.model_inputs else []
    return [lead.batch, "--hal", lead.hal, "--seed", str(settings.seed), *inputs]


def _command(settings: Settings, target: str, path: str, *options: str) -> str:
    words = ["nnconform", "run", f"./{path}" if path.startswith("-") else path, *options, "--target", target]
    for name in ("tolerances", "timeout"):
        if getattr(settings, name) != getattr(Settings(), name):
            words += [f"--{name}", str(getattr(settings, name))]
    return shlex.join(words)
