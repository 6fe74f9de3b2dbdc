"""Probe a target, and write starter files into the current folder: capabilities, known failures and a CI job."""

import argparse
import json
import shlex
from pathlib import Path

import msgspec
import tomli_w
from msgspec.structs import replace

from cases.capabilities import Capabilities
from cases.formats.reading import BadInput
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.report.assembly import assemble
from conformance.report.text import printable
from conformance.report.wording import headline
from conformance.run.runner import run
from conformance.run.selection import select_batches
from conformance.run.settings import Settings
from conformance.run.workers import all_cores
from conformance.targets import open_target
from conformance.triage.entries import known_failures_file
from conformance.triage.probing import probe
from reference.hal import SIGNATURES

CAPABILITIES, KNOWN, WORKFLOW = Path("capabilities.toml"), Path("known-failures.toml"), Path("nnapi-ci.yml")
WORKFLOW_TEXT = """\
# A job for GitHub Actions: move it to .github/workflows/. Any other CI needs only the two commands.
name: NNAPI conformance
on: [push, pull_request]
jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # Build your converter here, and give the path of this suite's checkout or wheel.
      - run: pip install ./nnapi-conformance
      - run: {command}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: nnapi-report
          path: reports/latest
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_selection(add)
    add_judging(add)
    add("--named-parameters", action="store_true", help="the target needs each operation's parameters by name")
    add("--jobs", metavar="N", type=int, default=all_cores(), help="worker processes (default: one per core)")
    parser.epilog = "With --capabilities it does not probe, and keeps to that file. It overwrites no file."


def execute(options: argparse.Namespace) -> int:
    if len(options.target) != 1:
        raise BadInput("name the one target to probe with --target")
    settings = settings_from(options)
    wanted = [KNOWN, WORKFLOW] if settings.capabilities_file else [CAPABILITIES, KNOWN, WORKFLOW]
    if existing := [str(path) for path in wanted if path.exists() or path.is_symlink()]:
        raise BadInput(f"{' and '.join(existing)} would be overwritten; move it away, or use an empty folder")
    capabilities = settings.capabilities or _probed(settings, options.named_parameters)
    settings = replace(settings, capabilities=capabilities)
    report = assemble(run(settings, select_batches(settings), options.jobs))
    if report.incomplete:
        raise BadInput(f"the run within its capabilities did not end, so nothing is written: {report.incomplete}")
    command = _command(settings)
    texts = {
        CAPABILITIES: _capabilities_file(capabilities),
        KNOWN: known_failures_file(report, settings.targets[0]),
        # A JSON string is a YAML one. GitHub would expand ${{ }} even there, so the shell is given it in two parts.
        WORKFLOW: WORKFLOW_TEXT.format(command=json.dumps(command.replace("${{", "$''{{"), ensure_ascii=False)),
    }
    for path in wanted:
        with path.open("x", encoding="utf-8") as file:
            file.write(texts[path])
    print(printable(f"{headline(report)}.\nWrote {', '.join(map(str, wanted))}. Read them, and then run\n  {command}"))
    return 0


def _probed(settings: Settings, named_parameters: bool) -> Capabilities:
    with open_target(settings.targets[0], settings.timeout, settings.memory_limit) as target:
        target.claim(Capabilities(named_parameters=named_parameters))
        found = probe(target, settings.operators or list(SIGNATURES))
    return replace(found, named_parameters=named_parameters)


def _capabilities_file(capabilities: Capabilities) -> str:
    keys = {key: value for key, value in msgspec.structs.asdict(capabilities).items() if value is not None}
    heading = "# What the target claims. Declining a case that lies within this is a failure.\n"
    return heading + tomli_w.dumps(msgspec.to_builtins(keys))


def _command(settings: Settings) -> str:
    words = ["nnconform", "run", f"--target={settings.targets[0]}"]
    words += [f"--capabilities={settings.capabilities_file or CAPABILITIES}", f"--known={KNOWN}"]
    words += (f"--plugin={plugin}" for plugin in settings.plugins)
    words += [f"--op={','.join(settings.operators)}"] if settings.operators else []
    return shlex.join(words)
