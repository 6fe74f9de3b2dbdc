"""Whether a failure of one run has a cause that another run has too."""

from collections import defaultdict
from collections.abc import Iterator

from conformance.report.model import Failure, Report
from conformance.run.conditions import FEWEST_EXAMPLES, Evidence, evidence_on
from conformance.run.messages import HAVE_MESSAGES, is_specific, symptom_in, without_line_numbers
from conformance.run.results import UNREACHABLE_CAUSE


def causes_of(failure: Failure, by_first_line: bool = False) -> list[str]:
    """Its causes after and before shrinking, without what is luck: its group, and whether it can reach a driver.

    An older report's causes hold only the first line of a message, so it is compared `by_first_line`.
    """
    causes = [cause for cause in (failure.own_cause or failure.cause, failure.found_as) if cause]
    if by_first_line and failure.verdict in HAVE_MESSAGES and not failure.known:
        first_line = symptom_in(failure.detail.partition("\n")[0])
        causes = [f"{cause.partition(': ')[0]}: {failure.verdict}: {first_line}" for cause in causes]
    return [without_line_numbers(cause.removesuffix(UNREACHABLE_CAUSE)) for cause in causes]


def says_why(failure: Failure) -> bool:
    """Whether its cause has a message that tells it from other crashes or refusals."""
    message = (failure.found_as or failure.cause).partition(f"{failure.verdict}: ")[2]
    return failure.verdict in HAVE_MESSAGES and not failure.needs_others and is_specific(message)


def second_faults(old: Report, old_target: str, new: Report, target: str) -> Iterator[Failure]:
    """The failures whose cause the old run has, but whose group has traits with which cases then mostly passed."""
    before, now = _by_cause(old, old_target), _by_cause(new, target)
    conditions = {group.cause: group.in_common for group in new.groups if group.target == target}
    for cause in now.keys() & before.keys():
        earlier = _evidence(old, before[cause])
        for group in {failure.cause for failure in now[cause] if conditions[failure.cause]}:
            members, traits = [each for each in now[cause] if each.cause == group], conditions[group]
            then, since = earlier.having(traits), _evidence(new, members).having(traits)
            used_to_pass = len(then.passing) >= max(FEWEST_EXAMPLES, 2 * len(then.failing))
            if used_to_pass and since.fails_surely and since.examples >= FEWEST_EXAMPLES:
                yield from members


def _by_cause(report: Report, target: str) -> dict[str, list[Failure]]:
    by_cause = defaultdict(list)
    for failure in report.mismatches:
        if failure.target == target and failure.traits and len(set(causes := causes_of(failure))) == 1:
            by_cause[causes[0]].append(failure)
    return by_cause


def _evidence(report: Report, failures: list[Failure]) -> Evidence:
    batches = {batch.name: batch for batch in report.batches}
    return evidence_on([(each, batches[each.batch]) for each in failures], report.batches)
