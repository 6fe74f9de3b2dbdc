"""The night's job, for cron: the nightly profile on builtin, armnn and litert, against the last accepted results."""

import argparse

from conformance.cli import run
from conformance.results.folder import DEFAULT_FOLDER

TARGETS = ("builtin", "armnn", "litert")
# A folder of its own, so that the day's runs do not become the night's baseline.
FOLDER = DEFAULT_FOLDER / "nightly"


def configure(parser: argparse.ArgumentParser) -> None:
    run.configure(parser)
    parser.set_defaults(profile="nightly", out=FOLDER, since_last=True)
    parser.epilog = "It is `run` with other defaults for --profile, --target, --out and --since-last."


def execute(options: argparse.Namespace) -> int:
    options.target = options.target or TARGETS
    return run.execute(options)
