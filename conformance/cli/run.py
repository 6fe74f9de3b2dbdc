"""Check targets against the reference, and write the report."""

import argparse
import re

from msgspec.structs import replace

from cases.formats.reading import BadInput
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.cli.reporting import add_reporting, prepare, publish
from conformance.report.assembly import assemble
from conformance.run.runner import run
from conformance.run.selection import select_batches, selected
from conformance.run.settings import Settings
from conformance.run.workers import all_cores


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="case files, folders, .tflite models or case ids (default: generated cases)",
    )
    add_selection(add)
    add_judging(add)
    add("--inputs", dest="model_inputs", metavar="FILE", default="", help="a .npy or .npz file to feed a .tflite model")
    add_reporting(parser)
    add("--shard", metavar="I/N", type=shard, default=(1, 1), help="only the Ith of N parts, for `merge` to join")
    add("--jobs", metavar="N", type=int, default=all_cores(), help="worker processes (default: one per core)")
    add("--no-shrink", action="store_true", help="report each cause's smallest case as it was generated")


def shard(written: str) -> tuple[int, int]:
    """Parse `I/N`."""
    found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", written)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError("write I/N, with I from 1 to N, as in 2/4")
    return int(found[1]), int(found[2])


def execute(options: argparse.Namespace) -> int:
    settings = replace(settings_from(options), shard=options.shard)
    baseline = prepare(options, settings.targets)
    result = run(settings, select_batches(settings), options.jobs, shrinks=not options.no_shrink)
    report = assemble(result)
    refusals = "\n".join(report.refused)
    has_models = any(batch.networks for batch in report.batches)
    if not (report.checks or has_models or report.incomplete or (not refusals and _other_shards_have_cases(settings))):
        raise BadInput(refusals or "the selection has no cases")
    status = publish(report, baseline, options.out)
    if refusals:
        raise BadInput(refusals)
    return status


def _other_shards_have_cases(settings: Settings) -> bool:
    batches = select_batches(replace(settings, shard=(1, 1))) if settings.is_shard else []
    return any(selected(batch, batch.make(False, settings.store).cases, settings) for batch in batches)
