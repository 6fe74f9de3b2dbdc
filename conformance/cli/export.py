"""Write cases as .tflite models or as specs for Android's test generator, for someone without this suite."""

import argparse
import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cases.capabilities import UNDECLARED
from cases.case import Case
from cases.formats.reading import BadInput
from conformance.cli.options import add_selection, settings_from
from conformance.judge.tolerances import held_to
from conformance.render.text import printable
from conformance.run.selection import select_batches, selected

# What a name may not have. Android's generator makes a C++ identifier of it.
FORBIDDEN = {"tflite": r"[^\w.@-]|^[.-]|^$", "android-spec": r"\W|^(?=\d)|^$"}
LONGEST_NAME = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="case files, folders or case ids")
    parser.add_argument("--format", required=True, type=str.lower, choices=list(FORBIDDEN))
    parser.add_argument("--into", required=True, metavar="DIR", type=Path, help="where the files go")
    add_selection(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    from conformance.tflite.writer import Inexpressible

    settings, stems, total = settings_from(options), set[str](), 0
    with _writer(options.format) as files_of:
        for batch in select_batches(settings):
            made = [case for case in batch.make(True, settings.store).cases if not case.original]
            cases = selected(batch, made, settings)
            for case in held_to(cases, "derived", (settings.capabilities or UNDECLARED).contract, settings.store):
                total += 1
                try:
                    files = files_of(case)
                except Inexpressible as error:
                    print(printable(f"Left out {case.name} (HAL {case.hal}): {error}"), file=sys.stderr)
                    continue
                stem = _new_stem(re.sub(FORBIDDEN[options.format], "_", case.name, flags=re.ASCII), stems)
                options.into.mkdir(parents=True, exist_ok=True)
                for suffix, content in files.items():
                    (options.into / (stem + suffix)).write_bytes(content)
    if not total:
        raise BadInput("the selection has no cases")
    print(printable(f"Wrote {len(stems):,} of {total:,} cases into {options.into}"))
    return 0 if stems else 1


@contextlib.contextmanager
def _writer(format: str) -> Iterator[Callable[[Case], dict[str, bytes]]]:
    # Imported here, so that the other commands start without the .tflite writer.
    from conformance.export.android_spec import spec_files
    from conformance.export.tflite import tflite_files
    from conformance.runtimes.litert import Litert
    from conformance.tflite.exporting.jobs import warm_up_job

    if format == "android-spec":
        yield spec_files
        return
    with contextlib.closing(Litert(warm_up_job())) as litert:
        yield partial(tflite_files, litert=litert)


def _new_stem(name: str, taken: set[str]) -> str:
    """A file name that no other case has, also where letter case does not count. It is added to `taken`."""
    stem, number = name[:LONGEST_NAME], 1
    while stem.lower() in taken:
        number += 1
        stem = f"{name[:LONGEST_NAME]}_{number}"
    taken.add(stem.lower())
    return stem
