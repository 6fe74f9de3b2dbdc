"""What every format says of a run as a whole."""

from collections import Counter

from conformance.report.changes import ChangeKind, Comparison
from conformance.report.model import Report

STALE = "These known-failure entries matched no failure in this run"


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural where it must be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(report: Report) -> str:
    """The run's outcome in one line."""
    known = sum(bool(mismatch.known) for mismatch in report.mismatches)
    failed = len(report.mismatches) - known
    checks = counted(report.checks, "check")
    outcome = f"{failed:,} of {checks} failed" if failed else f"No failure in {checks}"
    if known:
        outcome += f", apart from {known:,} known"
    if report.comparison:
        outcome = f"{comparison_headline(report.comparison)}. {outcome}"
    if idle := report.idle_targets:
        outcome = f"NOTHING PROVED: {' and '.join(idle)} declined every valid case. {outcome}"
    if report.refused:
        outcome = f"{counted(len(report.refused), 'file').upper()} REFUSED. {outcome}"
    return f"INCOMPLETE: {report.incomplete}. {outcome}" if report.incomplete else outcome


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
