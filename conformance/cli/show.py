"""Explain a case: its named parameters, its layer graph, the right answer and the target's."""

import argparse
import textwrap
from pathlib import Path

from cases.case import Case
from cases.formats.reading import BadInput
from conformance.cli.options import add_claims, add_judging, settings_from
from conformance.judge.sources import rule_behind
from conformance.judge.verdicts import Verdict, judge
from conformance.report.text import printable
from conformance.run.checking import Checker
from conformance.run.explanation import describe_answer, describe_expected, describe_model, layer_graph
from conformance.run.selection import select_batches
from conformance.targets import ask, request_for


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, metavar="CASE", help="a case id, or a case file")
    add_judging(parser.add_argument)
    add_claims(parser.add_argument)
    parser.add_argument("--name", default="", help="of a file's cases, only the one with this name")
    parser.add_argument("--tflite", metavar="FILE", type=Path, help="also save the case as a .tflite model")


def execute(options: argparse.Namespace) -> int:
    settings = settings_from(options)
    made = (case for batch in select_batches(settings) for case in batch.make(True, settings.store).cases)
    cases = [case for case in made if options.name in ("", case.name)]
    if not cases or (options.tflite and len(cases) > 1):
        raise BadInput(f"{options.paths[0]} has {len(cases)} such cases; choose one with --name")
    with Checker(settings) as checker:
        for case in cases:
            _explain(case, checker)
    if options.tflite:
        _save(cases[0], options.tflite)
    return 0


def _explain(case: Case, checker: Checker) -> None:
    assert case.expected is not None
    sections = {
        f"{case.name} (HAL {case.hal}, {case.kind})": describe_model(case),
        "Layer graph": layer_graph(case),
        "Expected": describe_expected(case.expected),
        "Source": rule_behind(case, Verdict.PASS),
    }
    for name, target in checker.targets.items():
        (answer,) = ask(target, [request_for(target, case)])
        verdict, detail, *_ = judge(case, answer, target, checker.settings.tolerances)
        is_news = detail and answer.outputs
        sections[f"{name}: {verdict}"] = describe_answer(answer) + (f"\n{detail}" if is_news else "")
    for title, text in sections.items():
        print(printable(f"{title}\n{textwrap.indent(text, '  ')}\n"))


def _save(case: Case, path: Path) -> None:
    from conformance.tflite.writer import Inexpressible, to_tflite
    from reference.hal import InvalidModel

    try:
        path.write_bytes(to_tflite(case.model, case.inputs))
    except (Inexpressible, InvalidModel) as error:
        raise BadInput(f"TFLite cannot express {case.name}: {error}") from None
