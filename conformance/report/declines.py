"""Why cases were declined, as every format shows it. On a device, these are what falls back to the CPU."""

from typing import NamedTuple

from conformance.report.commands import to_run_a_case
from conformance.report.model import Report
from conformance.run.results import Declined


class Decline(NamedTuple):
    """One operator's cases that were declined for one reason, and a command that asks the smallest again."""

    declined: Declined
    command: str


def declines_of(report: Report, target: str) -> list[Decline]:
    """Those of valid cases come first, and of them the reasons with most cases."""
    declined = (each for each in report.declined if each.target == target)
    in_order = sorted(declined, key=lambda each: (not each.is_of_valid_cases, -each.cases))
    return [Decline(each, to_run_a_case(report.settings, each)) for each in in_order]
