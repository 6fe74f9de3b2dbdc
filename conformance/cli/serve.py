"""Put a target behind the protocol, on standard input and output."""

import argparse
import contextlib
import sys

from cases.plugins import load_plugins
from conformance.cli.options import TARGETS, add_plugins, seconds, size_in_bytes
from conformance.targets import DEFAULT_TIMEOUT, open_target
from conformance.targets.protocol.serve import serve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", default="builtin", help=TARGETS)
    parser.add_argument("--timeout", metavar="SECONDS", type=seconds, default=DEFAULT_TIMEOUT, help="for each answer")
    parser.add_argument("--memory-limit", metavar="SIZE", type=size_in_bytes, default=0, help="for a target's process")
    add_plugins(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    load_plugins(options.plugin)
    answers = sys.stdout.buffer
    with (
        contextlib.redirect_stdout(sys.stderr),
        open_target(options.target, options.timeout, options.memory_limit) as target,
    ):
        serve(target, sys.stdin.fileno(), answers)
    return 0
