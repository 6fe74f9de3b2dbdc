"""Keep a failure's minimal case as a regression case."""

import argparse
import re
from pathlib import Path

import msgspec

from cases.batches import PACKAGE, PINNED
from cases.formats.reading import BadInput
from cases.formats.writing import case_to_json
from cases.ids import CaseId, ExampleId, PinnedId
from conformance.cli.options import add_claims, settings_from
from conformance.run.selection import select_batches


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, metavar="CASE", help="a file from a report's failures folder, or a case id")
    parser.add_argument("name", help="what to call it, in letters, digits, - and _")
    parser.add_argument("--into", metavar="DIR", type=Path, default=_default_folder(), help="default: %(default)s")
    add_claims(parser.add_argument)


def _default_folder() -> Path:
    """An installed package is no place for a user's file, which the next upgrade would lose."""
    is_a_checkout = (PACKAGE.parent / "pyproject.toml").exists()
    return PINNED if is_a_checkout else Path("nnapi_cases")


def execute(options: argparse.Namespace) -> int:
    if not re.fullmatch(r"\w[\w-]*", options.name):
        raise BadInput(f"the name {options.name!r} may have only letters, digits, - and _")
    settings, path = settings_from(options), options.into / f"{options.name}.json"
    cases = [case for batch in select_batches(settings) for case in batch.make(True).cases]
    if len(cases) != 1:
        raise BadInput(f"{options.paths[0]} has {len(cases)} cases, and only one can be pinned under a name")
    (case,) = cases
    # A valid case is pinned without its answer, so that any target is held to the reference's values.
    expected = case.expected if case.expected and case.expected.status == "invalid" else None
    id = CaseId(ExampleId(PinnedId(path.name), options.name), "", case.hal)
    pinned = case.replace(name=str(id), expected=expected)
    options.into.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(msgspec.json.format(case_to_json(pinned), indent=0) + b"\n")
    print(f"Pinned as {path}")
    return 0
