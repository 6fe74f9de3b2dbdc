"""What changed between two runs: a join on the cases that both asked, and for the rest, symptoms and shares."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from cases.case import Kind
from cases.formats.reading import BadInput
from cases.ids import PinnedId
from conformance.judge.messages import without_line_numbers
from conformance.judge.verdicts import Verdict
from conformance.results.report import Change, ChangeKind, Comparison, Report
from conformance.results.row import Outcome, Row, Showing
from conformance.results.stored import Results
from reference.hal import Hal

GROWTH = 4
"""An error that is more than this many times the baseline's has grown well past it."""
# Other cases are other draws. The variations of one example fare alike, so this many checks are one piece of evidence,
# and a share has risen only if it is this many standard deviations higher.
CHECKS_OF_AN_EXAMPLE, DEVIATIONS, LEAST_RISE = 4, 4, 0.15
SELECTING = (
    "profile",
    "operators",
    "hals",
    "kinds",
    "paths",
    "shard",
    "leave_out",
    "capabilities",
    "tolerances",
    "plugins",
)

Slice: TypeAlias = tuple[str, str, Hal, bool]
"""A target, an operator, a HAL version, and whether the cases are a sweep's."""
Sort: TypeAlias = tuple[Slice, Kind | None, ChangeKind]
"""A slice, its cases of one kind or all its valid ones, and what it is called if more of them end badly."""


class Before(NamedTuple):
    """What the baseline says of a check that did not fail."""

    verdict: Verdict
    compared: str | None


class Changed(NamedTuple):
    """One check that changed."""

    kind: ChangeKind
    subject: str
    row: Row


def identity_of(row: Row, target: str) -> int:
    """Equal for the same case in any run. A generated case's name holds only with its digest, and a file's always."""
    return hash((target, row.digest or row.batch.rpartition("/")[2], row.case, row.hal))


def pair_targets(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """The new name of each of the baseline's targets. A program's name is its command, which may well change."""
    if pairs := {name: name for name in new if name in old}:
        return pairs
    if len(old) == len(new) == 1 and all(name.startswith(("cmd:", "py:", "answers:")) for name in (*old, *new)):
        return {old[0]: new[0]}
    raise BadInput(f"the runs have no target in common: the baseline has {', '.join(old)}, not {', '.join(new)}")


def changed_checks(old: Results, new: Results) -> list[Changed]:
    """Raises BadInput if the runs have no target in common."""
    names = pair_targets(list(old.report.targets), list(new.report.targets))
    before: dict[int, Before | Row] = {}
    then, now, states = Sample(), Sample(), dict[Before, Before]()
    for row in old.rows():
        if target := names.get(row.target):
            state = Before(row.verdict, row.compared)
            before[identity_of(row, target)] = row if row.symptom else states.setdefault(state, state)
            then.add(row, target)
    changed, others = [], set()
    for row in new.rows():
        if (earlier := before.pop(identity := identity_of(row, row.target), None)) is None:
            now.add(row, row.target)
            others.add(identity)
        elif kind := _change_of(earlier, row):
            is_past = isinstance(earlier, Row) and not row.symptom and not kind.is_regression
            changed.append(Changed(kind, earlier.cause if is_past else row.cause or row.operator, row))  # type: ignore[union-attr]
    changed += _new_symptoms(then, now)
    if risen := dict(_risen_shares(then, now)):
        rows = (row for row in new.rows() if identity_of(row, row.target) in others)
        seen = {each.row.key for each in changed}
        for row in (row for row in rows if row.key not in seen):
            kinds = (risen[sort] for sort in _sorts_of(row, row.target) if sort in risen)
            changed += (Changed(kind, row.cause or row.operator, row) for kind in set(kinds))
    failing = {(row.target, row.operator, row.verdict) for row in new.report.mismatches}
    for left in (replace(each, target=names[each.target]) for each in before.values() if isinstance(each, Row)):
        was_tried = now.answered[_slice_of(left, left.target)] > 0
        if was_tried and (left.target, left.operator, left.verdict) not in failing:
            changed.append(Changed(ChangeKind.NOT_SEEN, left.cause, left))
    return changed


def _change_of(old: Before | Row, new: Row) -> ChangeKind | None:
    """Of one case that both runs asked."""
    if new.symptom and isinstance(old, Row):
        if not (new.known or _is_alike(old, new, in_size=False)):
            return ChangeKind.NEWLY_FAILING
        has_grown = old.error and new.error and new.error > GROWTH * old.error
        is_withheld = new.gave_values is False and old.compared == "values"
        return ChangeKind.WORSE if has_grown else ChangeKind.VALUES_LOST if is_withheld else None
    if new.symptom:
        return ChangeKind.NEWLY_KNOWN if new.known and old.verdict is not Verdict.PASS else ChangeKind.NEWLY_FAILING
    if new.verdict is Verdict.UNSUPPORTED:
        lost = ChangeKind.NEWLY_UNSUPPORTED if old.verdict is Verdict.PASS else None
        return ChangeKind.DECLINED_INSTEAD if isinstance(old, Row) else lost
    if old.compared == "values" and new.compared != "values" and (old.verdict is Verdict.PASS or not new.gave_values):
        return ChangeKind.VALUES_LOST
    was_declined = old.verdict is Verdict.UNSUPPORTED
    return ChangeKind.FIXED if isinstance(old, Row) else ChangeKind.NEWLY_SUPPORTED if was_declined else None


def _is_alike(old: Row, new: Row, in_size: bool = True) -> bool:
    """Whether a failure shows as an earlier one did, or more mildly. Lines move whenever a driver is edited."""
    then, now = old.symptom, new.symptom
    assert then and now
    is_milder = then.is_gross is not False or not now.is_gross or not in_size
    says_the_same = without_line_numbers(now.message).startswith(without_line_numbers(then.message))
    breaks_the_same = then.constraint in ("", now.constraint)
    is_as_rare = then.showing is not Showing.INTERMITTENT or now.showing is Showing.INTERMITTENT
    return old.verdict is new.verdict and is_milder and says_the_same and breaks_the_same and is_as_rare


class Sample:
    """Checks whose cases the other run may lack: their failures, and how many of each slice have each bad end."""

    def __init__(self) -> None:
        self.failures: list[Row] = []
        self.symptoms: dict[tuple[str, str], dict[object, Row]] = defaultdict(dict)
        self.asked: Counter[tuple[Slice, Kind | None]] = Counter()
        self.answered: Counter[Slice] = Counter()
        self.valued: Counter[Slice] = Counter()
        self.ends: Counter[Sort] = Counter()

    def add(self, row: Row, target: str) -> None:
        place = _slice_of(row, target)
        self.asked[place, row.kind] += 1
        if row.kind is not Kind.INVALID:
            self.asked[place, None] += 1
            self.answered[place] += row.verdict is not Verdict.UNSUPPORTED
            self.valued[place] += row.compared == "values"
        self.ends.update(_sorts_of(row, target))
        if row.symptom:
            self.failures.append(row)
            for operator in {row.operator, row.at_fault}:
                self.symptoms[target, operator].setdefault((row.verdict, row.symptom), row)


def _slice_of(row: Row, target: str) -> Slice:
    return target, row.operator, row.hal, "/sweep" in row.batch


def _sorts_of(row: Row, target: str) -> list[Sort]:
    """The bad end that a check has, if any: among the cases of its kind, and among all the valid ones."""
    if row.symptom:
        end = ChangeKind.WORSE
    elif row.kind is Kind.INVALID or row.compared == "values":
        return []
    else:
        end = ChangeKind.NEWLY_UNSUPPORTED if row.outcome is Outcome.UNSUPPORTED else ChangeKind.VALUES_LOST
    return [(_slice_of(row, target), kind, end) for kind in {row.kind, row.kind if row.kind is Kind.INVALID else None}]


def _new_symptoms(then: Sample, now: Sample) -> Iterator[Changed]:
    """A case of a user's file is new if the baseline lacks it. One of ours is, if the baseline lacks its symptom."""
    for row in (row for row in now.failures if not row.known):
        earlier = (
            each for name in {row.operator, row.at_fault} - {""} for each in then.symptoms[row.target, name].values()
        )
        is_ours = row.digest or row.batch.startswith(str(PinnedId("")))
        if not (is_ours and any(_is_alike(each, row) for each in earlier)):
            yield Changed(ChangeKind.NEWLY_FAILING, row.cause, row)


def _risen_shares(then: Sample, now: Sample) -> Iterator[tuple[Sort, ChangeKind]]:
    for sort, count in now.ends.items():
        place, kind, end = sort
        old, asked_then, asked_now = then.ends[sort], then.asked[place, kind], now.asked[place, kind]
        if end is ChangeKind.VALUES_LOST:
            has_risen = then.valued[place] and not now.valued[place] and asked_now >= CHECKS_OF_AN_EXAMPLE**2
        else:
            is_all_lost = end is ChangeKind.NEWLY_UNSUPPORTED and then.answered[place] and not now.answered[place]
            is_sure = asked_then and old / asked_then <= 1 / 2
            has_risen = (is_all_lost and is_sure) or _is_higher(count, asked_now, old, asked_then)
        if has_risen:
            yield sort, end


def _is_higher(count: int, among: int, old: int, among_then: int) -> bool:
    if not among_then:
        return False
    pooled = (count + old) / (among + among_then)
    deviation = math.sqrt(pooled * (1 - pooled) * CHECKS_OF_AN_EXAMPLE * (1 / among + 1 / among_then))
    return count / among - old / among_then > max(DEVIATIONS * deviation, LEAST_RISE)


def comparison_of(old: Report, new: Report, changed: Iterable[Changed]) -> Comparison:
    """The changed checks as a report holds them."""
    alike = defaultdict(list)
    for kind, subject, row in changed:
        alike[list(ChangeKind).index(kind), row.target, subject, kind].append(row)
    changes = [
        Change(
            kind,
            target,
            subject,
            hals=dict(sorted(Counter(row.hal for row in rows).items())),
            example=min(rows, key=lambda row: row.order).case,
            operators=sorted({row.operator for row in rows}),
            cases=len({(row.batch, row.distinct_case) for row in rows}),
        )
        for (_, target, subject, kind), rows in sorted(alike.items(), key=lambda each: each[0])
    ]
    return Comparison(old.finished, list(_differences(old, new)), changes)


def _differences(old: Report, new: Report) -> Iterator[str]:
    if old.versions.get("cases") != new.versions.get("cases"):
        yield "The suite has changed, so an id may name another case. Generated cases are compared by their symptoms."
    elif old.settings.seed != new.settings.seed:
        yield f"The seed was {old.settings.seed} and is {new.settings.seed}. Other cases are compared by symptom."
    for name, report in ("The baseline", old), ("The new run", new):
        if report.incomplete:
            yield f"{name} is incomplete: {report.incomplete}."
    if differing := [name for name in SELECTING if getattr(old.settings, name) != getattr(new.settings, name)]:
        yield f"The runs differ in {', '.join(differing)}. Only what both asked is compared case by case."
    earlier = {now: then for then, now in pair_targets(list(old.targets), list(new.targets)).items()}
    for target, description in new.targets.items():
        if target not in earlier:
            yield f"The baseline lacks {target}, so all its failures are new."
        elif earlier[target] != target:
            yield f"{target} is compared with the baseline's {earlier[target]}."
        elif old.targets[target] != description:
            yield f"{target} was {old.targets[target]}."
