"""Comparing two runs: case by case where both asked the very same case, and otherwise by cause."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from cases.case import Kind
from cases.formats.reading import BadInput
from conformance.judge.verdicts import Verdict
from conformance.report.causes import causes_of, says_why, second_faults
from conformance.report.changes import Change, ChangeKind, Comparison
from conformance.report.model import Failure, Report
from conformance.report.tally import Tally, tallies
from conformance.run.results import shares_of
from conformance.run.versions import is_asked_in_full
from reference.hal import Hal

# Fewer checks of a kind than this may all be declined by the luck of the seed.
TELLING_CHECKS = 10

Place = tuple[str, Hal]
"""An operator under one HAL version."""


class Check(NamedTuple):
    """One case under one HAL version. With the digest of its batch, it means the same in any run."""

    digest: str
    case: str
    hal: Hal


class Changed(NamedTuple):
    """One or more checks that changed in the same way."""

    kind: ChangeKind
    subject: str
    hal: Hal
    case: str = ""
    checks: int = 1
    operator: str = ""
    kind_of_case: str = ""

    @classmethod
    def of(cls, kind: ChangeKind, failure: Failure) -> "Changed":
        return cls(kind, failure.cause, failure.hal, failure.case, 1, failure.operator, failure.kind_shown)


class Side:
    """What one run found of one target."""

    def __init__(self, report: Report, target: str, other: Report) -> None:
        """`other` is the run with which it is compared."""
        self.report, self.target = report, target
        self.batches = {batch.name: batch for batch in report.batches}
        self.failures = [
            (Check(self.batches[each.batch].digest, each.case, each.hal), each)
            for each in report.mismatches
            if each.target == target
        ]
        self.failed = {check for check, _ in self.failures}
        self.causes_of = partial(causes_of, by_first_line=not (report.spreads and other.spreads))
        self.causes = {(cause, f.hal) for _, f in self.failures for cause in self.causes_of(f)}
        self.checked = {(count.operator, count.hal) for count in report.counts if count.target == target}
        self.declined = {Check(b.digest, *case): b for b in report.batches for case in b.declined(target)}
        self._asked = {(b.digest, b.name if b.is_one_case else "") for b in report.batches if b.digest}
        self.sampled = {batch.digest for batch in report.batches if batch.is_sampled}
        # Two runs that sample the HAL versions take the same sample.
        self._sampled_alone = self.sampled - {batch.digest for batch in other.batches if batch.is_sampled}

    def asked(self, check: Check, operators: Collection[str]) -> bool:
        """`operators` has the case's own, and perhaps others."""
        settings = self.report.settings
        return (
            not self._asked.isdisjoint([(check.digest, ""), (check.digest, check.case)])
            and (check.digest not in self._sampled_alone or self._surely_asked(check, operators))
            and (not settings.hals or check.hal in settings.hals)
            and (not settings.operators or set(operators) <= set(settings.operators))
        )

    def _surely_asked(self, check: Check, operators: Collection[str]) -> bool:
        return (
            check in self.failed or check in self.declined or all(is_asked_in_full(op, check.hal) for op in operators)
        )

    def passed(self, check: Check, operators: Collection[str]) -> bool:
        return self.asked(check, operators) and check not in self.failed and check not in self.declined

    def hals_with_cause_of(self, failure: Failure) -> list[Hal]:
        causes = self.causes_of(failure)
        return [hal for hal in Hal if any((cause, hal) in self.causes for cause in causes)]

    def digests_of(self, operator: str) -> set[str]:
        return {batch.digest for batch in self.report.batches if operator in batch.operators}

    def valued_and_bare(self) -> tuple[Counter[Place], Counter[Place]]:
        """The checks that compared values, and the valid cases that passed without."""
        valued: Counter[Place] = Counter()
        bare: Counter[Place] = Counter()
        for count in (count for count in self.report.counts if count.target == self.target):
            if count.verdict is Verdict.VALUE_MISMATCH:
                valued[count.operator, count.hal] += count.checks
            elif count.verdict is Verdict.PASS and count.kind is not Kind.INVALID:
                bare[count.operator, count.hal] += count.checks
        for count in (count for count in self.report.valued if count.target == self.target):
            if count.verdict is Verdict.PASS:
                valued[count.operator, count.hal] += count.checks
                bare[count.operator, count.hal] -= count.checks
        return valued, bare


def pair_targets(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """The baseline's name for each target that it has. A program's name is its command, which may well change."""
    if pairs := {name: name for name in new if name in old}:
        return pairs
    if len(old) == len(new) == 1 and all(name.startswith(("cmd:", "py:")) for name in (*old, *new)):
        return {new[0]: old[0]}
    raise BadInput(f"the runs have no target in common: the baseline has {', '.join(old)}, not {', '.join(new)}")


def compare(old: Report, new: Report) -> Comparison:
    """What changed from the old report to the new one. Raises BadInput if they have no target in common."""
    pairs = pair_targets(old.settings.targets, new.settings.targets)
    notes = list(_differences(old, new, pairs))
    changes: list[Change] = []
    for target in new.settings.targets:
        after = Side(new, target, old)
        if target not in pairs:
            failing = [failure for _, failure in after.failures if not failure.known]
            changes += _gathered(target, [Changed.of(ChangeKind.NEWLY_FAILING, f) for f in failing])
            continue
        before = Side(old, pairs[target], new)
        lost = _values_lost(before, after)
        found = [*_new_failures(before, after), *_old_failures(before, after, lost), *_support(before, after)]
        found += (Changed(ChangeKind.VALUES_LOST, op, hal, "", checks, op) for (op, hal), checks in lost.items())
        changes += _gathered(target, [*found, *_support_on_other_cases(before, after)])
        if skipped := sum(not after.asked(check, [each.operator]) for check, each in before.failures):
            notes.append(f"{target}: {skipped:,} of the baseline's failing cases were not asked again.")
    return Comparison(old.finished, notes, sorted(changes, key=lambda change: list(ChangeKind).index(change.kind)))


def _new_failures(old: Side, new: Side) -> Iterator[Changed]:
    # Counted, since the cases of a file may share a name.
    same_case = Counter((check, failure.verdict) for check, failure in old.failures)
    same_name = {(failure.case, failure.hal, failure.verdict) for _, failure in old.failures}
    said_why = {check for check, failure in old.failures if says_why(failure)}
    second = set(second_faults(old.report, old.target, new.report, new.target))
    for check, failure in new.failures:
        kind = ChangeKind.NEWLY_KNOWN if failure.known else ChangeKind.NEWLY_FAILING
        if old.asked(check, [failure.operator]):
            same_case[check, failure.verdict] -= 1
            says_more = check in said_why and says_why(failure) and not old.hals_with_cause_of(failure)
            is_new = same_case[check, failure.verdict] < 0 or says_more
        elif failure.known:
            is_new = False
        elif new.batches[failure.batch].is_of_the_suite:
            hals = old.hals_with_cause_of(failure)
            # Under a version that gets only a sample, it is luck whether a cause shows.
            is_luck = hals and old.sampled and not is_asked_in_full(failure.operator, failure.hal)
            is_new = (failure.hal not in hals or failure in second) and not is_luck
            # A case is asked from the first version that has its types on, and which types it has is luck.
            if hals and failure.hal < min(hals) and (failure.operator, failure.hal) in old.checked:
                kind = ChangeKind.UNDER_OLDER_HAL
        else:
            is_new = (failure.case, failure.hal, failure.verdict) not in same_name
        if is_new:
            yield Changed.of(kind, failure)


def _old_failures(old: Side, new: Side, values_lost: Collection[Place]) -> Iterator[Changed]:
    for check, failure in old.failures:
        if failure.verdict is Verdict.VALUE_MISMATCH and (failure.operator, failure.hal) in values_lost:
            continue  # values that are no longer sent have not been mended
        if not new.asked(check, [failure.operator]):
            if (failure.operator, failure.hal) in new.checked and failure.hal not in new.hals_with_cause_of(failure):
                yield Changed.of(ChangeKind.NOT_SEEN, failure)
        elif check not in new.failed:
            kind = ChangeKind.DECLINED_INSTEAD if check in new.declined else ChangeKind.FIXED
            yield Changed.of(kind, failure)


def _values_lost(old: Side, new: Side) -> dict[Place, int]:
    """How many checks now pass on their shapes alone, where values used to be compared."""
    (valued_then, bare_then), (valued_now, bare_now) = old.valued_and_bare(), new.valued_and_bare()
    lost = {}
    for place, then in valued_then.items():
        operator, _ = place
        if old.report.compared and old.digests_of(operator) == new.digests_of(operator):
            lost[place] = min(then - valued_now[place], bare_now[place] - bare_then[place])
        elif not valued_now[place] and (then >= TELLING_CHECKS or not old.report.compared):
            lost[place] = min(then, bare_now[place])
    # Wider tolerances also turn checks of values into checks of shapes.
    is_same_judge = old.report.settings.tolerances == new.report.settings.tolerances
    return {place: checks for place, checks in lost.items() if checks > 0 and is_same_judge}


def _support(old: Side, new: Side) -> Iterator[Changed]:
    for kind, declining, other in (ChangeKind.NEWLY_UNSUPPORTED, new, old), (ChangeKind.NEWLY_SUPPORTED, old, new):
        for check, batch in declining.declined.items():
            if other.passed(check, batch.operators):
                operator = batch.operators[0] if len(batch.operators) == 1 else ""
                yield Changed(kind, operator or batch.name, check.hal, check.case, operator=operator)


def _support_on_other_cases(old: Side, new: Side) -> Iterator[Changed]:
    """Without the same cases, only a loss of a whole operator, or of a whole kind of its cases, is beyond luck."""
    digests, batches = {batch.digest for batch in old.report.batches}, new.report.batches
    operators = {
        op for batch in batches if batch.digest not in digests and not batch.is_one_case for op in batch.operators
    }
    operators -= {op for batch in batches if batch.digest in digests and batch.is_generated for op in batch.operators}
    before, after = (tallies(side.report, side.target, "operator", "hal", "kind") for side in (old, new))
    valid = [kind for kind in Kind if kind is not Kind.INVALID]
    for operator, hal in ((operator, hal) for operator in operators for hal in Hal):
        pairs = [(before[operator, hal, kind], after[operator, hal, kind]) for kind in valid]
        if any(now.unsupported < now.checks for _, now in pairs):
            pairs = [(then, now) for then, now in pairs if _is_lost(then, now)]
        if lost := sum(now.unsupported for then, now in pairs if then.passed):
            yield Changed(ChangeKind.NEWLY_UNSUPPORTED, operator, hal, checks=lost, operator=operator)


def _is_lost(then: Tally, now: Tally) -> bool:
    return then.passed == then.checks >= TELLING_CHECKS and now.unsupported == now.checks >= TELLING_CHECKS


def _gathered(target: str, found: Sequence[Changed]) -> Iterator[Change]:
    alike = defaultdict(list)
    for each in sorted(found):
        alike[each.kind, each.subject].append(each)
    for (kind, subject), members in alike.items():
        hals: Counter[Hal] = Counter()
        for each in members:
            hals[each.hal] += each.checks
        shares = shares_of((each.operator, each.kind_of_case, [each.hal], each.checks) for each in members)
        yield Change(kind, target, subject, dict(hals), members[0].case, shares)


def _differences(old: Report, new: Report, pairs: dict[str, str]) -> Iterator[str]:
    by_cause = "Failures are compared by cause."
    if old.versions.get("cases") != new.versions.get("cases"):
        yield f"The suite has changed, so an id may name another case. {by_cause}"
    elif old.settings.tolerances != new.settings.tolerances:
        yield f"The tolerances differ. {by_cause}"
    elif old.settings.seed != new.settings.seed:
        yield f"The seed was {old.settings.seed} and is {new.settings.seed}. Generated cases are compared by cause."
    for name, report in ("The baseline", old), ("The new run", new):
        if report.incomplete:
            yield f"{name} is incomplete: {report.incomplete}."
    selection = ("profile", "operators", "hals", "paths", "shard", "leave_out", "capabilities", "plugins")
    if differing := [name for name in selection if getattr(old.settings, name) != getattr(new.settings, name)]:
        yield f"The runs differ in {', '.join(differing)}. Only what both asked is compared case by case."
    for target in new.settings.targets:
        if target not in pairs:
            yield f"The baseline lacks {target}, so all its failures are new."
        elif pairs[target] != target:
            yield f"{target} is compared with the baseline's {pairs[target]}."
        elif target in new.targets and old.targets.get(target, new.targets[target]) != new.targets[target]:
            yield f"{target} was {old.targets[target]}."
