"""Groups of failures as every format shows them, each with the commands that reproduce it."""

import hashlib
import json
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cases.ids import CaseId
from conformance.report.changes import ChangeKind
from conformance.report.model import Lead, Report
from conformance.report.tally import kind_shown
from conformance.run.results import Group
from conformance.run.settings import Settings

FAILURES = "failures"
CASE_FILE = re.compile(r"\w+-[a-z_]+-(?P<digest>[0-9a-f]{8})\.(json|requests)")


@dataclass(frozen=True)
class Finding:
    """A group of failures, with all that a reader needs beside it."""

    group: Group
    is_new: bool
    operators: list[str]
    kinds: list[str]
    case: str
    """The text of the minimal case's file."""
    file: str
    """Where that is, within the report's folder."""
    command: str
    """Runs the case as it was found. It needs nothing from the report's folder."""
    minimal_command: str
    files: dict[str, str]
    """The text of each of its files, by its place in the folder."""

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
        file = _file_name(group, case, "json")
        files = {file: case}
        command = _command(report.settings, group.target, *_as_found(leads[key], group, report.settings))
        replay = _command(report.settings, group.target, _as_argument(str(folder / file)))
        minimal_command = command if group.needs_others else replay
        if requests := "".join(f"{line}\n" for line in group.requests):
            transcript = _file_name(group, requests, "requests")
            files[transcript] = requests
            minimal_command = f"{_program(group.target)} < {shlex.quote(str(folder / transcript))}"
        operators = sorted({group.operator, *(each.operator for each in members[key])})
        kinds = sorted(set(map(kind_shown, members[key])))
        findings.append(Finding(group, key in new, operators, kinds, case, file, command, minimal_command, files))
    return sorted(findings, key=lambda finding: (bool(finding.group.known), not finding.is_new))


def is_our_case_file(path: Path) -> bool:
    """Its name holds a digest of its content, so a file that a user has added or edited is told from ours."""
    named = CASE_FILE.fullmatch(path.name)
    return named is not None and path.is_file() and named["digest"] == _digest(path.read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _file_name(group: Group, content: str, suffix: str) -> str:
    operator = re.sub(r"\W", "_", group.operator.lower(), flags=re.ASCII)[:60]
    return f"{FAILURES}/{operator}-{group.verdict}-{_digest(content.encode())}.{suffix}"


def _program(target: str) -> str:
    """A command that speaks the protocol for this target."""
    if target.startswith("cmd:"):
        return shlex.join(shlex.split(target.removeprefix("cmd:")))
    return shlex.join(["nnconform", "serve", "--target", target])


def _as_found(lead: Lead, group: Group, settings: Settings) -> list[str]:
    """The arguments that select a lead's case, or all of its neighbours too if it does not fail without them."""
    if group.needs_others and not settings.paths:
        hals = ["--hal", ",".join(settings.hals)] if settings.hals else []
        return ["--op", group.operator, *hals, "--profile", settings.profile, "--seed", str(settings.seed)]
    path = _as_argument(lead.batch)
    if lead.case.startswith(lead.batch) and CaseId.parse(lead.case) and not group.needs_others:
        return [_as_argument(lead.case)]
    if not lead.batch.lower().endswith(".tflite"):
        return [path, "--hal", lead.hal]
    inputs = ["--inputs", settings.model_inputs] if settings.model_inputs else []
    return [path, "--hal", lead.hal, "--seed", str(settings.seed), *inputs]


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _command(settings: Settings, target: str, *selection: str) -> str:
    words = ["nnconform", "run", *selection, "--target", target]
    for name in ("tolerances", "timeout", "memory_limit"):
        if getattr(settings, name) != getattr(Settings(), name):
            words += [f"--{name.replace('_', '-')}", str(getattr(settings, name))]
    if settings.capabilities_file:
        words += ["--capabilities", _as_argument(settings.capabilities_file)]
    for plugin in settings.plugins:
        words += ["--plugin", _as_argument(plugin)]
    return shlex.join(words)
