"""What every format says of a run as a whole."""

from collections import Counter

from conformance.report.changes import ChangeKind, Comparison
from conformance.report.model import Report
from conformance.report.tally import tallies
from conformance.run.results import Outcome, name_without_hal

STALE = "These known-failure entries matched no failure in this run"
MEANINGS = {
    Outcome.PASSED: "a valid case, answered rightly",
    Outcome.REFUSED: "an invalid case, refused by the target itself",
    Outcome.SCREENED: "an invalid case, refused by the suite's own validation",
    Outcome.UNSUPPORTED: "declined",
    Outcome.KNOWN: "a known failure",
    Outcome.FAILED: "any other failure",
}


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural where it must be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(report: Report) -> str:
    """The run's outcome in one line."""
    outcome = _outcome(report)
    if report.comparison:
        outcome = f"{comparison_headline(report.comparison)}. {outcome}"
    if idle := report.idle_targets:
        outcome = f"NOTHING PROVED: {' and '.join(idle)} declined every valid case. {outcome}"
    if report.refused:
        outcome = f"{counted(len(report.refused), 'file').upper()} REFUSED. {outcome}"
    return f"INCOMPLETE: {report.incomplete}. {outcome}" if report.incomplete else outcome


def _outcome(report: Report) -> str:
    known, failed = (_cases_failing(report, is_known) for is_known in (True, False))
    asked = counted(report.checks, "check")
    if report.spreads:
        cases = max(tallies(report, target)[()].checks for target in report.settings.targets)
        asked = f"{counted(cases, 'distinct case')} ({asked})"
    if failed:
        return f"{failed:,} of {asked} failed" + f", apart from {known:,} known" * bool(known)
    return f"Only known failures: {known:,} of {asked}" if known else f"No failure in {asked}"


def _cases_failing(report: Report, is_known: bool) -> int:
    failures = [each for each in report.mismatches if bool(each.known) == is_known]
    distinct = {(each.batch, name_without_hal(each.case, each.hal), each.kind_shown) for each in failures}
    return len(distinct if report.spreads else failures)


def credit(report: Report, target: str) -> str:
    """What one target has shown, with valid and invalid cases apart."""
    sides = tallies(report, target, "side")
    valid, invalid = sides["valid"], sides["invalid"]
    if not report.spreads:
        return "This report counts checks, not distinct cases, and does not say who refused an invalid one."
    passed = f"It passed {valid.passed:,} of {counted(valid.checks, 'valid case')}"
    refused = f", and itself refused {invalid.refused:,} of {counted(invalid.checks, 'invalid one')}"
    screened = f" The suite's own validation refused {invalid.screened:,} (screened)."
    return f"{passed}{refused if invalid.checks else ''}.{screened if invalid.screened else ''}"


def compared(report: Report, target: str) -> str:
    """How deep the checks of one target went."""
    if target not in report.compared:
        return "This report does not say how many checks compared values."
    counts = report.compared[target]
    return f"{counted(counts.values, 'check')} compared values, and {counts.shapes:,} only shapes."


def comparison_headline(comparison: Comparison) -> str:
    """What changed, in one line."""
    totals: Counter[ChangeKind] = Counter()
    for change in comparison.changes:
        totals[change.kind] += sum(change.hals.values())
    changed = [f"{checks:,} {kind.label}" for kind, checks in totals.items()]
    if not comparison.has_regressed:
        changed.insert(0, "no regression")
    return f"Since the baseline: {', '.join(changed)}"


def facts(report: Report) -> dict[str, str]:
    """What it takes to repeat the run. A fact that does not apply is left out."""
    settings = report.settings
    everything = {
        "finished": f"{report.finished:%Y-%m-%d %H:%M} UTC",
        "profile": settings.profile,
        "seed": str(settings.seed),
        "operators": " ".join(settings.operators),
        "HAL versions": " ".join(settings.hals),
        "paths": " ".join(settings.paths),
        "shard": "{}/{}".format(*settings.shard) if settings.is_shard else "",
        "left out": " ".join(settings.leave_out),
        "capabilities": settings.capabilities_file,
        "plugins": " ".join(settings.plugins),
        "tolerances": settings.tolerances,
        **report.versions,
    }
    return {name: value for name, value in everything.items() if value}
