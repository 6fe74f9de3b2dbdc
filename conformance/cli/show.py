"""Explain a case: its named parameters, its layer graph, the right answer and the target's."""

import argparse
import textwrap
from pathlib import Path

from cases.case import Case
from cases.formats.reading import BadInput
from conformance.analysis.descriptions import describe_answer, describe_expected, describe_model, layer_graph
from conformance.cli.options import add_claims, add_judging, settings_from
from conformance.judge.sources import rule_behind
from conformance.judge.verdicts import Verdict
from conformance.render.text import printable
from conformance.run.checking import Checker
from conformance.run.rows import Origin
from conformance.run.selection import select_batches


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, metavar="CASE", help="a case id, or a case file")
    add_judging(parser.add_argument)
    add_claims(parser.add_argument)
    parser.add_argument("--name", default="", help="of a file's cases, only the one with this name")
    parser.add_argument("--tflite", metavar="FILE", type=Path, help="also save the case as a .tflite model")


def execute(options: argparse.Namespace) -> int:
    with Checker(settings_from(options)) as checker:
        settings = checker.settings
        made = (case for batch in select_batches(settings) for case in batch.make(True, settings.store).cases)
        cases = [case for case in made if options.name in ("", case.name)]
        if not cases or (options.tflite and len(cases) > 1):
            raise BadInput(f"{options.paths[0]} has {len(cases)} such cases; choose one with --name")
        for case in cases:
            _explain(case, checker)
    if options.tflite:
        _save(cases[0], options.tflite)
    return 0


def _explain(case: Case, checker: Checker) -> None:
    held = {name: checker.held(name, [case])[0] for name in checker.claims}
    expected = next(iter(held.values())).expected
    assert expected is not None
    sections = {
        f"{case.name} (HAL {case.hal}, {case.kind})": describe_model(case),
        "Layer graph": layer_graph(case),
        "Expected": describe_expected(expected, with_tolerances=True),
        "Source": rule_behind(case, Verdict.PASS),
    }
    for name, its_own in held.items():
        _, answer, (verdict, detail, *_), _ = checker.askers_of(name)[0].check(its_own, Origin(""))
        is_news = detail and answer.outputs
        sections[f"{name}: {verdict}"] = describe_answer(answer) + (f"\n{detail}" if is_news else "")
    for title, text in sections.items():
        print(printable(f"{title}\n{textwrap.indent(text, '  ')}\n"))


def _save(case: Case, path: Path) -> None:
    from conformance.tflite.writer import Inexpressible, to_tflite
    from reference.hal import InvalidModel

    try:
        path.write_bytes(case.original.path.read_bytes() if case.original else to_tflite(case.model, case.inputs))
    except (Inexpressible, InvalidModel) as error:
        raise BadInput(f"TFLite cannot express {case.name}: {error}") from None
