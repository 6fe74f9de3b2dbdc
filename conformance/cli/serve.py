"""Put a target behind the protocol, on standard input and output."""

import argparse
import contextlib
import sys

from conformance.cli.options import TARGETS, seconds
from conformance.targets import DEFAULT_TIMEOUT, open_target
from conformance.targets.serve import serve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", default="builtin", help=TARGETS)
    parser.add_argument("--timeout", metavar="SECONDS", type=seconds, default=DEFAULT_TIMEOUT, help="for each answer")


def execute(options: argparse.Namespace) -> int:
    answers = sys.stdout.buffer
    with contextlib.redirect_stdout(sys.stderr), open_target(options.target, options.timeout) as target:
        serve(target, sys.stdin.fileno(), answers)
    return 0
