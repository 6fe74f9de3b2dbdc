"""What every format says of a run as a whole."""

from collections import Counter
from collections.abc import Iterable, Iterator

from conformance.judge.known import Entry
from conformance.judge.tolerances import past_android_s_limits
from conformance.render.tally import cases_in, tallies
from conformance.results.networks import operators_checked
from conformance.results.report import Change, ChangeKind, Comparison, Report, Tally
from conformance.results.row import Outcome
from reference.solution import Accuracy

STALE = "These known-failure entries matched no failure in this run"
MEANINGS = {
    Outcome.PASSED: "a valid case, answered rightly",
    Outcome.REFUSED: "an invalid case, refused by the target itself",
    Outcome.SCREENED: "an invalid case, refused before the code under test saw it",
    Outcome.UNSUPPORTED: "declined",
    Outcome.KNOWN: "a known failure",
    Outcome.FAILED: "any other failure",
}


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural where it must be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(report: Report, with_proof: bool = True) -> str:
    """The run's outcome, and how much it proved, in one line."""
    parts = [f"INCOMPLETE: {report.incomplete}"] * bool(report.incomplete)
    parts += [f"{counted(len(report.refused), 'file').upper()} REFUSED"] * bool(report.refused)
    if idle := report.idle_targets:
        parts.append(f"NOTHING PROVED: {' and '.join(idle)} declined every valid case")
    if report.comparison:
        parts.append(comparison_headline(report.comparison))
    parts += ["Accepted as the baseline"] * report.accepted
    parts.append(_outcome(report.tallies) if report.checks else "NOTHING PROVED: no case was asked")
    if report.settings.budget and report.checks < report.selected:
        parts.append(f"The budget allowed {report.checks / report.selected:.1%} of the selection")
    names = list(report.targets) if report.checks and with_proof else []
    for name in names:
        parts.append(f"{name}: " * (len(names) > 1) + proof(report, name))
        parts += filter(None, [operators_checked(report, name)])
    return ". ".join(parts)


def standing(report: Report, target: str) -> tuple[bool, str]:
    """Whether a target is green, and why. A run is green only if all its targets are."""
    own = [each for each in report.tallies if each.target == target]
    changes = [each for each in report.comparison.changes if each.target == target] if report.comparison else []
    unproved = ["The run is incomplete"] * bool(report.incomplete) + ["A file was refused"] * bool(report.refused)
    if target in report.idle_targets or not (own or report.settings.is_shard):
        unproved.append("It declined every valid case" if own else "No case was asked")
    if report.comparison:
        has_failed = any(each.kind.is_regression for each in changes)
        why = ["It has regressed" if has_failed else "No regression"]
    else:
        has_failed, why = any(each.outcome is Outcome.FAILED for each in own), []
    why += ["Accepted as the baseline"] * report.accepted
    return not unproved and (report.accepted or not has_failed), ". ".join([*unproved, *why, _outcome(own)])


def _outcome(some: list[Tally]) -> str:
    failed, known = (cases_in(e for e in some if e.outcome is each) for each in (Outcome.FAILED, Outcome.KNOWN))
    if failed:
        return f"{counted(failed, 'case')} failed" + f", apart from {known:,} known" * bool(known)
    return f"Only known failures, in {counted(known, 'case')}" if known else "No failure"


def proof(report: Report, target: str) -> str:
    """How much of what was asked a target answered, and how deeply that was judged."""
    valid = [each for each in report.tallies if each.target == target and each.is_valid]
    answered, by_value = (
        cases_in(each for each in valid if each.compared in how) for how in (("values", "shapes"), ["values"])
    )
    return f"{answered:,} of {counted(cases_in(valid), 'valid case')} answered, {by_value:,} compared by value"


def credit(report: Report, target: str) -> str:
    """What one target has shown, with valid and invalid cases apart."""
    sides = tallies(report, target, "side")
    valid, invalid = sides["valid"], sides["invalid"]
    passed = f"It passed {valid[Outcome.PASSED]:,} of {counted(valid.total(), 'valid case')}"
    refused = f", and itself refused {invalid[Outcome.REFUSED]:,} of {counted(invalid.total(), 'invalid one')}"
    screened = f" Validation before it refused {invalid[Outcome.SCREENED]:,} (screened)."
    return f"{passed}{refused if invalid else ''}.{screened if invalid[Outcome.SCREENED] else ''}"


def contract(report: Report, target: str) -> list[str]:
    """A line for each part of a target's accuracy contract, which says so if it is looser than Android's limits."""
    claims = report.claims.get(target)
    if not claims:
        return []
    half = "float32 is computed in float16 (looser than Android's limits, except in a relaxed model)"
    return [half] * claims.contract.is_half + list(map(_allowance, claims.accuracy))


def _allowance(entry: Accuracy) -> str:
    limits = {name: getattr(entry, name) for name in ("steps", "atol", "rtol", "bias")}
    listed = ", ".join(f"{name} {limit:g}" for name, limit in limits.items() if limit is not None)
    types = f" in {', '.join(entry.types)}" * bool(entry.types)
    looser = (
        "Android's random tests"
        if past_android_s_limits(entry)
        else "Android's fixed vectors"
        if entry.is_past_the_vectors
        else ""
    )
    return f"{', '.join(entry.operator)}{types}: {listed}" + f" (looser than {looser})" * bool(looser)


def comparison_headline(comparison: Comparison) -> str:
    """What changed, in one line."""
    parts = ["no regression"] * (not comparison.has_regressed) + changed(comparison.changes)
    return f"Since the baseline: {', '.join(parts)}"


def changed(changes: Iterable[Change]) -> list[str]:
    """How many cases changed in each way."""
    totals: Counter[ChangeKind] = Counter()
    for change in changes:
        totals[change.kind] += change.cases
    return [f"{cases:,} {kind.label}" for kind, cases in totals.items()]


def entry_in_brief(entry: Entry) -> str:
    return f"{', '.join(entry.operator) or 'any operator'}: {entry.reason}"


def notes(report: Report) -> Iterator[str]:
    yield from report.notes
    if report.settings.budget:
        asked, share = counted(cases_in(report.tallies), "case"), report.checks / max(report.selected, report.checks, 1)
        yield f"Within its budget the run asked {asked}, about {share:.1%} of the selection."


def facts(report: Report) -> dict[str, str]:
    """What it takes to repeat the run. A fact that does not apply is left out."""
    settings = report.settings
    everything = {
        "finished": f"{report.finished:%Y-%m-%d %H:%M} UTC",
        "profile": settings.profile,
        "seed": str(settings.seed),
        "operators": " ".join(settings.operators),
        "HAL versions": " ".join(settings.hals),
        "kinds": " ".join(settings.kinds),
        "paths": " ".join(settings.paths),
        "failures of": settings.failed,
        "shard": "{}/{}".format(*settings.shard) if settings.is_shard else "",
        "budget": f"{settings.budget:g} s" if settings.budget else "",
        "devices": " ".join(settings.devices),
        "left out": " ".join(settings.leave_out),
        "capabilities": settings.capabilities_file,
        "plugins": " ".join(settings.plugins),
        "tolerances": settings.tolerances,
        **report.versions,
    }
    return {name: value for name, value in everything.items() if value}
