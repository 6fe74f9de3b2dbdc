"""The verdicts that no single answer settles: a bias, values that are held back, and a failure that comes and goes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from conformance.analysis.library import Library, distinct
from conformance.judge.bias import Leaning, pooled_fault
from conformance.judge.sources import rule_behind
from conformance.judge.verdicts import Judgement, Verdict
from conformance.results.row import Row, Showing, Symptom
from conformance.run.checking import Checker
from conformance.targets import CommandTarget

ASKINGS, ASKINGS_IF_FLAKY = 2, 6
"""How often a case must fail in a row to be believed, before and after its board has been seen to waver."""


def pooled_failures(rows: Iterable[Row], checker: Checker, library: Library) -> list[Row]:
    """The passes that the other rows show to be failures, as such."""
    pools: dict[object, dict[int, tuple[Row, Leaning]]] = defaultdict(dict)
    with_values, without, settled = set(), [], set()
    for row in rows:
        for leaning in () if row.symptom else row.leanings:
            sort = row.target, row.batch, row.operator, row.hal, leaning.type, leaning.direction
            pools[sort].setdefault(leaning.computation, (row, leaning))
        if row.symptom and row.symptom.showing is Showing.BIASED:
            settled.add((row.target, row.batch, row.operator, row.hal, row.type))
        if row.gave_values:
            with_values.add((row.target, f"{row.operator} {row.type}"))
        elif row.needs and not row.symptom:
            without.append(row)
    found = {}
    for row in without:
        if all((row.target, each) in with_values for each in row.needs):
            found[row.key] = (
                row,
                Showing.WITHHELD,
                f"it gives no values, though it does for other cases of {row.needs[-1]}",
            )
    for pool in pools.values():
        members, leanings = zip(*pool.values(), strict=True)
        row, (place, detail) = members[0], pooled_fault(leanings) or (0, "")
        if detail and (row.target, row.batch, row.operator, row.hal, row.type) not in settled:
            found[members[place].key] = members[place], Showing.BIASED, detail
    failures = []
    for row, case, _ in library.cases_of(row for row, *_ in found.values()):
        _, showing, detail = found[row.key]
        verdict = Verdict.VALUE_MISMATCH
        known = checker.askers_of(row.target)[0].excuse_for(case, Judgement(verdict, detail))
        symptom = Symptom(showing, is_gross=showing is Showing.WITHHELD)
        failures.append(
            replace(
                row,
                verdict=verdict,
                symptom=symptom,
                detail=detail,
                known=known,
                source=rule_behind(case, verdict),
                failed=1,
            )
        )
    return failures


def asked_again(failures: Sequence[Row], checker: Checker, library: Library) -> Iterator[Row]:
    """Each failure that is not known, once it has been asked again. One that then passes is intermittent."""
    flaky: set[tuple[str, str]] = set()
    doubted = [row for row in failures if _is_in_doubt(row, checker)]
    for askings in (ASKINGS, ASKINGS_IF_FLAKY):
        rows = [row for row in doubted if askings == ASKINGS or (row.target, row.device) in flaky]
        # A case under another HAL version is the same to a board, and fails alike.
        rows = [checks[0] for checks in distinct(row for row in rows if row.asked == row.failed)]
        for row, case, origin in library.cases_of(rows):
            asker = checker.askers.get((row.target, row.device)) or checker.askers_of(row.target)[0]
            while row.failed == row.asked < askings:
                row.failed, row.asked = (
                    row.failed + asker.check(case, origin).judgement.verdict.is_failure,
                    row.asked + 1,
                )
            if row.failed < row.asked:
                flaky.add((row.target, row.device))
                assert row.symptom is not None
                row.symptom = Symptom(Showing.INTERMITTENT, message=row.symptom.message, is_gross=row.symptom.is_gross)
                row.detail = f"intermittent: {row.detail}"
            yield row


def _is_in_doubt(row: Row, checker: Checker) -> bool:
    """A program that dies or hangs has been asked again on the spot, and a second hang would cost a timeout."""
    target = checker.askers_of(row.target)[0].target
    is_placed = row.verdict is Verdict.TIMEOUT or (row.verdict is Verdict.CRASH and isinstance(target, CommandTarget))
    is_placed &= not row.detail.startswith("raised ")
    return not (row.known or is_placed) and row.symptom is not None and row.symptom.showing is Showing.ALONE
