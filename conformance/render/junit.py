"""A report as JUnit XML: a suite per target and HAL version, and a test per operator."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.render.findings import Finding, findings_of
from conformance.render.tally import SHOWN, Counts, tallies
from conformance.render.text import clipped, printable
from conformance.render.wording import contract, credit, facts, proof
from conformance.results.report import Report
from conformance.results.row import Outcome
from reference.hal import Hal

CAUSES_SHOWN = 10
COUNTED = dict(tests="testcase", failures="failure", errors="error")


def junit_xml(report: Report, folder: Path) -> str:
    """The text of junit.xml, for a report that is written into this folder."""
    root = Element("testsuites", name="nnapi-conformance", time=str(report.seconds))
    by_cause = {(each.group.target, each.group.cause): each for each in findings_of(report, folder)}
    findings: dict[tuple[str, Hal, str], dict[str, Finding]] = defaultdict(dict)
    for each in report.mismatches:
        findings[each.target, each.hal, each.operator][each.cause] = by_cause[each.target, each.cause]
    for target in report.settings.targets:
        about = dict(target=report.targets.get(target, ""), credit=credit(report, target))
        about |= dict(proved=proof(report, target), contract="; ".join(contract(report, target)))
        suites = {hal: _suite(root, report, f"{target} HAL {hal}", **about) for hal in report.summary.get(target, ())}
        for (operator, hal), tally in sorted(tallies(report, target, "operator", "hal").items()):
            _add_operator(suites[hal], operator, tally, list(findings[target, hal, operator].values()))
        for change in report.comparison.changes if report.comparison else ():
            if change.target == target and change.kind.is_regression and not report.accepted:
                for hal, cases in change.hals.items():
                    test = _test(suites[hal], f"{change.subject} ({change.kind.label})")
                    _add(test, "failure", message=f"{cases:,} {change.kind.label}", type=change.kind)
    for target in report.idle_targets:
        test = _test(_suite(root, report, target), "accepts a valid case")
        _add(test, "failure", message="it declined every valid case", type="unsupported")
    if problem := report.incomplete or "; ".join(report.refused) or "no case was asked" * (not report.checks):
        _add(_test(_suite(root, report, "run"), "is complete"), "error", message=problem)
    for element in (root, *root):
        # The schema lets only a suite count its skipped tests.
        for name, tag in (COUNTED | ({} if element is root else {"skipped": "skipped"})).items():
            element.set(name, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(root: Element, report: Report, name: str, **about: str) -> Element:
    suite = _add(root, "testsuite", name=name, timestamp=f"{report.finished:%Y-%m-%dT%H:%M:%S}")
    properties = SubElement(suite, "properties")
    for fact, value in (facts(report) | about).items():
        _add(properties, "property", name=fact, value=value)
    return suite


def _add_operator(suite: Element, operator: str, tally: Counts, findings: list[Finding]) -> None:
    """Known failures are a skipped test of their own, as expected failures are in pytest's XML."""
    if tally[Outcome.KNOWN] < tally.total():
        test = _test(suite, operator)
        if failing := [finding for finding in findings if not finding.group.known]:
            texts = (
                f"{f.title}\n{clipped(f.group.detail, 400)}\n{f.group.source}\n{f.command}"
                for f in failing[:CAUSES_SHOWN]
            )
            message = f"{tally[Outcome.FAILED]:,} of {tally.total():,} cases failed"
            _add(test, "failure", "\n\n".join(texts), message=message, type=failing[0].group.verdict)
        elif not (tally[Outcome.PASSED] or tally[Outcome.REFUSED]):
            _add(test, "skipped", message="unsupported" if tally[Outcome.UNSUPPORTED] else "screened")
        _add(test, "system-out", ", ".join(f"{tally[outcome]} {outcome}" for outcome in SHOWN))
    if tally[Outcome.KNOWN]:
        reasons = "; ".join(finding.group.known for finding in findings if finding.group.known)
        _add(
            _test(suite, f"{operator} (known failures)"),
            "skipped",
            message=f"{tally[Outcome.KNOWN]:,} known: {reasons}",
        )


def _test(suite: Element, name: str) -> Element:
    """Jenkins reads a dot in a class name as the end of a package's."""
    return _add(suite, "testcase", classname=suite.attrib["name"].replace(".", "_"), name=name)


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    element.text = printable(text)
    return element
