"""What every format says of a run as a whole."""

from collections import Counter

from conformance.report.changes import ChangeKind, Comparison
from conformance.report.model import Report

STALE = "These known-failure entries matched no failure in this run"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def headline(report: Report) -> str:
    known = sum(bool(mismatch.known) for mismatch in report.mismatches)
    failed = len(report.mismatches) - known
    checks = counted(report.checks, "check")
    outcome = f"{failed:,} of {checks} failed" if failed else f"No failure in {checks}"
    outcome += f", apart from {known:,} known" * bool(known)
    if report.comparison:
        outcome = f"{comparison_headline(report.comparison)}. {outcome}"
    return f"INCOMPLETE: {report.incomplete}. {outcome}" if report.incomplete else outcome


def comparison_headline(comparison: Comparison) -> str:
    totals: Counter[ChangeKind] = Counter()
    for change in comparison.changes:
        totals[change.kind] += sum(change.hals.values())
    changed = [f"{checks:,} {kind.label}" for kind, checks in totals.items()]
    return f"Since the baseline: {', '.join(['no regression'] * (not comparison.has_regressed) + changed)}"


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
        "tolerances": settings.tolerances,
        **report.versions,
    }
    return {name: value for name, value in everything.items() if value}
