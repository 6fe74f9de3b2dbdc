"""A report on disk."""

from pathlib import Path

import msgspec

from conformance.report.model import Group, Report

DEFAULT_FOLDER = Path("reports/latest")


def case_file(number: int, group: Group) -> str:
    return f"failures/{number:03}-{group.operator.lower()}-{group.verdict}.json"


def write_report(report: Report, folder: Path) -> None:
    (folder / "failures").mkdir(parents=True, exist_ok=True)
    for number, group in enumerate(report.groups, 1):
        (folder / case_file(number, group)).write_bytes(msgspec.json.encode(group.case))
    (folder / "report.json").write_bytes(msgspec.json.encode(report))
