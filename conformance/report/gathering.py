"""From one group per cause to one per fault: a cause may hold several faults, and a fault may have several causes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cases.case import Kind
from conformance.judge.verdicts import Verdict
from conformance.report.model import Failure, Lead, Report, in_order, with_cause
from conformance.run.conditions import Evidence, evidence_on, fault_of, faults_in, in_common, in_words
from conformance.run.messages import HAVE_MESSAGES, is_specific, names_a_place, symptom_in
from conformance.run.results import UNREACHABLE_CAUSE, Group

SEVERAL = "several operators"
# Fewer operators may well go wrong under one condition for reasons of their own.
OPERATORS_OF_SHARED_CODE = 4
# It takes this many examples to say that an operator always fails. A user's file may have only the ones that do.
EXAMPLES_OF_ALWAYS = 8
WORST_FIRST = (
    *(Verdict.SHAPE_MISMATCH, Verdict.VALUE_MISMATCH, Verdict.CRASH, Verdict.TIMEOUT),
    *(Verdict.REJECTED_VALID, Verdict.ACCEPTED_INVALID),
)


class Fault(NamedTuple):
    """A group while it is being formed."""

    group: Group
    lead: Lead
    members: list[Failure]
    evidence: Evidence
    manner: str
    """Its cause without the operator."""


def gathered(report: Report) -> Report:
    """The report with a group for each fault, the worst first. A shard leaves this to the merge."""
    if report.settings.is_shard:
        return report
    faults = [fault for target in report.settings.targets for fault in _faults_of(report, target)]
    faults.sort(key=lambda fault: (*rank(fault.group), fault.group.target, fault.group.cause))
    failures = [_under(fault.group.cause, each) for fault in faults for each in fault.members]
    causes = {(each.target, each.batch, each.case, each.hal): each.cause for each in failures}
    leads = [replace(fault.lead, cause=fault.group.cause) for fault in faults]
    leads += (replace(lead, cause=causes[lead.target, lead.batch, lead.case, lead.hal]) for lead in report.leads)
    groups = [
        replace(group, hals=sorted({each.hal for each in members}), failures=len(members))
        for group, _, members, *_ in faults
    ]
    return replace(report, groups=groups, mismatches=in_order(failures), leads=list(dict.fromkeys(leads)), spares=[])


def rank(group: Group) -> tuple[bool, int, bool]:
    """A key that sorts the worst first: known failures last, and what cannot reach a driver last of its verdict."""
    return bool(group.known), WORST_FIRST.index(group.verdict), UNREACHABLE_CAUSE in group.cause


def _under(cause: str, failure: Failure) -> Failure:
    return failure if cause == failure.cause else replace(with_cause(failure, cause), own_cause=failure.cause)


def _faults_of(report: Report, target: str) -> Iterator[Fault]:
    by_message, by_manner, untold = defaultdict(list), defaultdict(list), []
    for fault in _of_each_cause(report, target):
        if fault.group.known:
            yield fault
        elif message := _telling_message(fault.group):
            by_message[f"{fault.group.verdict}: {message}"].append(fault)
        else:
            untold.append(fault)
    for manner, alike in by_message.items():
        joined = _described(_joined(alike, manner))
        if names_a_place(manner) or joined.group.in_common or not _may_be_a_stock_message(alike):
            yield joined
        else:
            untold += alike
    for part in (part for fault in untold for part in _split(fault, report)):
        by_manner[part.manner].append(_described(part))
    for alike in by_manner.values():
        yield from _joined_by_condition(alike)


def _of_each_cause(report: Report, target: str) -> Iterator[Fault]:
    batches, members = {batch.name: batch for batch in report.batches}, defaultdict(list)
    for failure in report.mismatches:
        members[failure.target, failure.cause].append(failure)
    leads = {(lead.target, lead.cause): lead for lead in reversed(report.leads)}
    for group in (group for group in report.groups if group.target == target):
        key = target, group.cause
        own = [(each, batches[each.batch]) for each in members[key] if each.traits and not each.found_as]
        evidence = evidence_on([] if group.needs_others else own, report.batches)
        yield Fault(group, leads[key], members[key], evidence, group.cause.removeprefix(f"{group.operator}: "))


def _telling_message(group: Group) -> str:
    if group.verdict is Verdict.TIMEOUT and group.needs_others:
        return "intermittent"
    symptom = symptom_in(group.detail) if group.verdict in HAVE_MESSAGES else ""
    return symptom if is_specific(symptom) else ""


def _may_be_a_stock_message(alike: Sequence[Fault]) -> bool:
    """Some drivers say the same whatever went wrong. Most of its causes then have conditions of their own."""
    valid = [fault.evidence for fault in alike if not _is_of_invalid_cases(fault)]
    explained = sum(bool(traits := in_common(each)) and each.having(traits).fails_surely for each in valid)
    return len(alike) == 1 or explained > max(1, len(valid) / 2)


def _described(fault: Fault) -> Fault:
    traits = fault.group.in_common or in_common(fault.evidence, frozenset(fault.group.traits))
    return fault._replace(group=replace(fault.group, in_common=list(traits)))


def _split(whole: Fault, report: Report) -> list[Fault]:
    """Each part needs a minimal case that has kept its traits. One that shrinking sheds is no part of the fault."""
    group, batches = whole.group, {batch.name: batch for batch in report.batches}
    spares = [each for each in report.spares if (each.found.target, each.found.cause) == (group.target, group.cause)]
    faults = faults_in(whole.evidence) if spares else []
    parts: dict[int, Fault] = {}
    for spare in sorted(spares, key=lambda each: (each.size, each.found.hal, each.found.case)):
        found, place = spare.found, fault_of(frozenset(spare.group.traits), faults)
        if place is not None and place == fault_of(batches[spare.batch].traits_in(found.traits), faults):
            traits = list(faults[place])
            part = replace(spare.group, cause=f"{group.cause}, {in_words(traits)}", in_common=traits)
            lead = Lead(spare.size, found.hal, found.case, found.target, found.cause, part.cause, spare.batch)
            own = frozenset(each for each in whole.evidence.failing if _first_met(each.traits, faults) == place)
            parts.setdefault(place, Fault(part, lead, [], whole.evidence._replace(failing=own), whole.manner))
    if not faults or len(parts) < len(faults):
        return [whole]
    for failure in whole.members:
        parts[_first_met(batches[failure.batch].traits_in(failure.traits), faults)].members.append(failure)
    return list(parts.values())


def _first_met(traits: frozenset[str], faults: Sequence[Sequence[str]]) -> int:
    """A graph's traits may meet none of the faults, and it then goes with the widest."""
    return next((place for place, fault in enumerate(faults) if traits.issuperset(fault)), 0)


def _joined_by_condition(faults: list[Fault]) -> Iterator[Fault]:
    """Where many operators all fail, and in one manner, whenever a case has certain traits, that is one fault."""

    def is_tried(fault: Fault) -> bool:
        return fault.evidence.examples >= EXAMPLES_OF_ALWAYS

    def explained_by(traits: Sequence[str]) -> list[Fault]:
        met = ((fault, fault.evidence.having(traits)) for fault in faults if traits or is_tried(fault))
        return [fault for fault, some in met if some.failing == fault.evidence.failing and some.fails_surely]

    while faults:
        conditions = sorted({tuple(fault.group.in_common) for fault in faults})
        traits = max(conditions, key=lambda each: len(explained_by(each)))
        explained = explained_by(traits)
        if len({fault.group.operator for fault in explained}) < OPERATORS_OF_SHARED_CODE:
            break
        is_plain = not traits or _is_of_invalid_cases(explained[0])
        joined = _joined(explained, explained[0].manner + ("" if is_plain else f", {in_words(traits)}"))
        yield joined._replace(group=replace(joined.group, in_common=list(traits)))
        faults = [fault for fault in faults if not any(fault is each for each in explained)]
    yield from faults


def _joined(faults: Sequence[Fault], manner: str) -> Fault:
    """Its minimal case is the smallest, and a valid one if there is any."""
    first, *others = sorted(faults, key=lambda fault: (_is_of_invalid_cases(fault), fault.lead))
    if not others:
        return first
    operators = {fault.group.operator for fault in faults}
    cause = f"{first.group.operator if len(operators) == 1 else SEVERAL}: {manner.removesuffix(UNREACHABLE_CAUSE)}"
    cause += UNREACHABLE_CAUSE * all(UNREACHABLE_CAUSE in fault.group.cause for fault in faults)
    failing, passing = zip(*(fault.evidence for fault in faults), strict=True)
    evidence = Evidence(frozenset().union(*failing), frozenset().union(*passing))
    members = [each for fault in faults for each in fault.members]
    return Fault(replace(first.group, cause=cause), first.lead, members, evidence, manner)


def _is_of_invalid_cases(fault: Fault) -> bool:
    return fault.members[0].kind is Kind.INVALID
