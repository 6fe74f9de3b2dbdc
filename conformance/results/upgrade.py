"""Format 1 of a report, a shard or a point of the history, as format 2. No other code knows of format 1.

It had no record. Its failures are rows as they stand, and its counts become rows of cases that have no names.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec

from cases.case import Kind, Mark
from conformance.judge.messages import HAVE_MESSAGES, symptom_in
from conformance.judge.verdicts import Verdict
from conformance.results.report import FORMAT, NOT_ASKED, Report
from conformance.results.row import UNREACHABLE, Outcome, Row, Showing, Symptom
from conformance.results.summary import summarized
from reference.hal import Hal

Old = dict[str, Any]
Sort = tuple[str, str, str, tuple[Hal, ...]]
"""A target, an operator, a kind of case, and HAL versions."""

STOPPED = " (stopped by Android's validation)"
KEPT = ("finished", "seconds", "incomplete", "settings", "versions")
ONLY_CHECKS = "This report counts checks, not distinct cases, and does not say who refused an invalid one."


def upgrade(written: Any) -> tuple[Any, Callable[[], Iterator[Row]] | None]:
    """A parsed file in the current format, and for an old report, its rows. Raises ValueError if it is damaged."""
    if not isinstance(written, dict) or written.get("format", 1) != 1:
        return written, None
    try:
        if "tallies" in written:
            note = "" if written.get("passes_are_valid") else "refused invalid cases were counted as passed"
            none = dict.fromkeys(map(str, Outcome), 0)
            tallies = {
                name: {hal: none | each for hal, each in some.items()} for name, some in written["tallies"].items()
            }
            return written | dict(format=FORMAT, note=note, tallies=tallies), None
        report = summarized(msgspec.convert(_head(written), Report), _rows(written))
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from None
    if report.checks != written["checks"]:
        raise ValueError("its counts and its mismatches do not agree")
    along = [each for batch in written["batches"] for each in batch.get("along", ())]
    return msgspec.to_builtins(report) | dict(along=along, comparison=_comparison(written)), partial(_rows, written)


def _head(old: Old) -> Old:
    targets = {name: old["targets"].get(name, "nothing was checked") for name in old["settings"]["targets"]}
    known = {name: [_entry(each) for each in old["known"] if name in each["targets"]] for name in targets}
    batches = [
        {key: batch[key] for key in ("name", "notes", "networks", "refused") if key in batch}
        | dict(computations=0 if number else old["computations"], is_part=batch.get("is_one_case", False))
        for number, batch in enumerate(old["batches"])
    ]
    leads = {(lead["target"], lead["cause"]): lead for lead in reversed(old["leads"])}
    groups = [
        group | dict(found=leads[group["target"], group["cause"]], symptom=msgspec.to_builtins(_symptom(group, old)))
        for group in old["groups"]
    ]
    for group in groups:
        group["source"] = " ".join(filter(None, [group.get("source"), _in_common(group)]))
    head = dict(targets=targets, known=known, batches=batches, groups=groups, selected=old["checks"])
    return {key: old[key] for key in KEPT} | head | dict(notes=[] if old.get("spreads") else [ONLY_CHECKS])


def _in_common(group: Old) -> str:
    return f"Its cases have {' and '.join(group['in_common'])}." if group.get("in_common") else ""


def _entry(old: Old) -> Old:
    return dict(
        operator=old["operators"], hal=old["hals"], verdict=old["verdicts"], when=old["when"], reason=old["reason"]
    )


def _comparison(old: Old) -> Old | None:
    for change in old["comparison"]["changes"] if old.get("comparison") else ():
        change.update(kind=change["kind"].replace("under_older_hal", "not_seen"), cases=sum(change["hals"].values()))
    return old.get("comparison")


def _symptom(failure: Old, old: Old) -> Symptom:
    cause = (failure.get("found_as") or failure.get("own_cause") or failure["cause"]).removesuffix(STOPPED)
    constraint = re.match(r"\w+: \w+: ([A-Z_]+)(?::|$)", cause)
    message, detail = "", failure.get("detail", "")
    if failure["verdict"] in HAVE_MESSAGES and detail:
        # Such a cause ends in the message, which a clipped detail may have lost.
        message = symptom_in(detail.partition("\n")[0])
        message += cause.partition(message)[2] if old.get("spreads") else ""
    showing = Showing.BIASED if failure["verdict"] == Verdict.VALUE_MISMATCH else Showing.INTERMITTENT
    return Symptom(
        showing if failure.get("needs_others") else Showing.ALONE, constraint[1] if constraint else "", message
    )


def _rows(old: Old) -> Iterator[Row]:
    valued = Counter({tuple(sort): checks for *sort, checks in old.get("valued", ())})
    failing = _failing_cases(old)
    named = [row for cases in failing.values() for rows in cases for row in rows]
    left = Counter({tuple(sort): checks for *sort, checks in old["counts"]})
    for row in itertools.chain(named, _unnamed(old, failing), _left_over(left, old["settings"]["shard"][0])):
        sort = row.target, row.operator, row.hal, row.kind, row.verdict
        left[sort] -= 1
        if row.kind is not Kind.INVALID and row.verdict in (
            Verdict.PASS,
            Verdict.SHAPE_MISMATCH,
            Verdict.VALUE_MISMATCH,
        ):
            is_valued = valued[sort] > 0 if "valued" in old else row.verdict is Verdict.VALUE_MISMATCH
            row.compared, valued[sort] = "values" if is_valued else "shapes", valued[sort] - 1
        yield row


def _left_over(left: Counter[Any], shard: int) -> Iterator[Row]:
    """The checks that no distinct case accounts for: two cases could share an id, or have several kinds."""
    for number, (target, operator, hal, kind, verdict) in enumerate(list(left.elements())):
        if not Verdict(verdict).is_failure:
            name = f"unnamed-{shard}-{number}@{hal}"
            yield Row(name, target, Hal(hal), operator, Kind(kind), Verdict(verdict), None, None, "")


def _failing_cases(old: Old) -> dict[Sort, list[list[Row]]]:
    """The rows of each distinct case that fails."""
    digests = {batch["name"]: batch["digest"] for batch in old["batches"] if batch.get("is_generated")}
    distinct = defaultdict(list)
    for each in old["mismatches"]:
        at_fault = (each.get("own_cause") or each["cause"]).partition(": ")[0]
        more = dict(compared=None, error=None, digest=digests.get(each["batch"], ""), at_fault=at_fault)
        row = msgspec.convert(each | more | dict(symptom=msgspec.to_builtins(_symptom(each, old))), Row)
        distinct[row.target, row.operator, row.kind_shown, row.batch, row.distinct_case].append(row)
    cases = defaultdict(list)
    for (target, operator, kind, *_), rows in distinct.items():
        cases[target, operator, kind, tuple(sorted(row.hal for row in rows))].append(rows)
    return cases


def _unnamed(old: Old, failing: dict[Sort, list[list[Row]]]) -> Iterator[Row]:
    """The checks that did not fail. A case that fails under other HAL versions keeps its name."""
    reasons: dict[Sort, list[Old]] = defaultdict(list)
    examples = set()
    for each in old.get("declined", ()):
        for operator, kind, hals, cases in each["shares"]:
            reasons[each["target"], operator, kind, tuple(hals)] += [each] * cases
    # A target got a pass for a screened case if it has more passes than its other outcomes explain.
    passes = Counter[str]()
    for target, *_, verdict, checks in old["counts"]:
        passes[target] += checks * (verdict == Verdict.PASS)
    for target, _, _, letters, cases in old.get("spreads", ()):
        passes[target] -= cases * (letters.count("p") + letters.count("r"))
    for number, (target, operator, kind, letters, cases) in enumerate(old.get("spreads") or _checks_as_cases(old)):
        by_hal = dict(zip(Hal, letters, strict=True))
        failed, declined = (tuple(hal for hal in Hal if by_hal[hal] in some) for some in ("fk", "u"))
        real_kind, marks = (Kind.INVALID, (Mark.UNREACHABLE,)) if kind == UNREACHABLE else (Kind(kind), ())
        for count in range(cases):
            name, batch, reason = f"unnamed-{old['settings']['shard'][0]}-{number}-{count}", "", {}
            if named := failing.get((target, operator, kind, failed)):
                name, batch = (first := named.pop()[0]).distinct_case, first.batch
            if reasons[target, operator, kind, declined]:
                reason = reasons[target, operator, kind, declined].pop()
                if not failed and reason["hal"] in declined and id(reason) not in examples:
                    examples.add(id(reason))
                    name, batch = reason["case"].removesuffix(f"@{reason['hal']}"), reason["batch"]
            for hal, letter in by_hal.items():
                row = Row(f"{name}@{hal}", target, hal, operator, real_kind, Verdict.PASS, None, None, batch)
                row.marks, row.size = marks, int(not batch)
                if letter == "u" or (letter == "s" and not passes[target]):
                    row.verdict, row.detail = Verdict.UNSUPPORTED, reason.get("message", "")
                row.screened = letter == "s"
                if letter in "usrp":
                    yield row


def _checks_as_cases(old: Old) -> Iterator[tuple[str, str, str, str, int]]:
    for target, operator, hal, kind, verdict, checks in old["counts"]:
        if letter := {"pass": "p", "unsupported": "u"}.get(verdict):
            yield target, operator, kind, "".join(letter if at == hal else NOT_ASKED for at in Hal), checks
