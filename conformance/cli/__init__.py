"""The `nnconform` command.

Each subcommand is a module, whose docstring is its help. Its `configure` adds its options to a parser, and its
`execute` is given their values and returns the exit status.
"""

import argparse
import os
import sys
from collections.abc import Sequence

from cases.formats.reading import BadInput
from conformance.cli import cases, diff, export, init, known, merge, nightly, ops, pin, run, serve, show, summary
from conformance.render.text import printable
from conformance.run.signals import interruptible
from conformance.runtimes.launching import pin_jax_to_the_cpu
from conformance.targets import TargetUnavailable
from reference.engine.gc_pacing import infrequent_gc
from reference.hal import LimitExceeded

COMMANDS = (run, init, known, nightly, diff, merge, summary, cases, show, pin, export, serve, ops)
WRONG_CALL, INTERRUPTED, LOST_ITS_READER = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    parser = argparse.ArgumentParser(prog="nnconform", description="A conformance suite for NNAPI converters.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        module.configure(command)
        command.set_defaults(execute=module.execute)
    options = parser.parse_args(arguments)
    pin_jax_to_the_cpu()
    try:
        with interruptible(), infrequent_gc():
            return int(options.execute(options))
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0 if options.execute in (cases.execute, ops.execute) else LOST_ITS_READER
    except (BadInput, TargetUnavailable, LimitExceeded, OSError) as error:
        print(printable(f"nnconform: {error}"), file=sys.stderr)
        return WRONG_CALL
    except KeyboardInterrupt:
        return INTERRUPTED
