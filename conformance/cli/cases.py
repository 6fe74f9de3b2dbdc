"""Print the generated cases as JSON Lines, each with its expected answer, or the requests that a run would send."""

import argparse
import sys

from cases.capabilities import UNDECLARED
from cases.formats.reading import BadInput
from cases.formats.writing import case_to_json, request_to_json
from conformance.cli.options import add_selection, settings_from
from conformance.judge.tolerances import held_to
from conformance.run.selection import for_target, select_batches, selected
from conformance.targets import request_for


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="print these files' or ids' cases instead")
    add_selection(parser.add_argument)
    parser.add_argument("--requests", action="store_true", help="print what a run would send, for a lab to answer")


def execute(options: argparse.Namespace) -> int:
    settings, printed = settings_from(options), 0
    claims = settings.capabilities or UNDECLARED
    for batch in select_batches(settings):
        cases = for_target(selected(batch, batch.make(True, settings.store).cases, settings), claims)
        if options.requests:
            lines = [request_to_json(request_for(claims, case)) for case in cases]
        else:
            lines = list(map(case_to_json, held_to(cases, "derived", claims.contract, settings.store)))
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)
        printed += len(cases)
    sys.stdout.flush()
    if not printed:
        raise BadInput("the selection has no cases")
    return 0
