"""Print the generated cases as JSON Lines, each with its expected answer."""

import argparse
import sys

from cases.formats.reading import BadInput
from cases.formats.writing import case_to_json
from conformance.cli.options import add_selection, settings_from
from conformance.run.selection import for_target, select_batches, selected


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="print these files' or ids' cases instead")
    add_selection(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    settings, printed = settings_from(options), 0
    for batch in select_batches(settings):
        cases = selected(batch, batch.make(True, settings.store).cases, settings)
        cases = for_target(cases, takes_executions=bool(settings.capabilities and settings.capabilities.executions))
        sys.stdout.buffer.writelines(case_to_json(case) + b"\n" for case in cases)
        printed += len(cases)
    sys.stdout.flush()
    if not printed:
        raise BadInput("the selection has no cases")
    return 0
