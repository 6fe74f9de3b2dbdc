"""Probe a target, and write starter files into the current folder: capabilities, known failures and a CI job."""

import argparse
import json
import shlex
import tempfile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from cases.capabilities import SELECTING, UNDECLARED, Capabilities
from cases.formats.reading import BadInput
from conformance.analysis.conclusion import conclude
from conformance.analysis.contracts import Proposal, contract_text, proposal_for
from conformance.analysis.entries import known_failures_file
from conformance.analysis.library import Library
from conformance.analysis.probing import probe
from conformance.cli.options import add_judging, add_selection, settings_from
from conformance.render.commands import judging, selecting
from conformance.render.text import printable
from conformance.render.wording import contract, headline
from conformance.results.folder import begin
from conformance.results.settings import Settings
from conformance.results.stored import Results
from conformance.run.budget import Budget
from conformance.run.checking import Checker
from conformance.run.runner import Run, report_at_first
from conformance.run.selection import select_batches
from conformance.run.signals import interruptible
from conformance.run.workers import all_cores
from conformance.targets import open_target
from reference.hal import SIGNATURES

CAPABILITIES, KNOWN, WORKFLOW = Path("capabilities.toml"), Path("known-failures.toml"), Path("nnapi-ci.yml")
WITH_A_CONTRACT = Path("capabilities-with-contract.toml")
EXTRAS = ("tflite-micro", "openvino", "vela")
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
      - run: pip install "./nnapi-conformance[{extras}]"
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
    wanted += [WITH_A_CONTRACT]
    if existing := [str(path) for path in wanted if path.exists() or path.is_symlink()]:
        raise BadInput(f"{' and '.join(existing)} would be overwritten; move it away, or use an empty folder")
    given = settings.capabilities_file
    capabilities = settings.capabilities or _probed(settings, options.named_parameters)
    settings = replace(settings, capabilities=capabilities, capabilities_file=given or str(CAPABILITIES))
    target, texts = settings.targets[0], {}
    with tempfile.TemporaryDirectory(prefix="nnconform-") as scratch:
        results, library = _run(settings, Path(scratch, "first"), options.jobs)
        if (proposal := proposal_for(results.rows(), target)).as_keys():
            precision = "float16" if proposal.is_half else capabilities.precision
            capabilities = replace(
                capabilities, precision=precision, accuracy=(*proposal.accuracies, *capabilities.accuracy)
            )
            file = next(
                each for each in (CAPABILITIES, WITH_A_CONTRACT) if not each.exists() or each is WITH_A_CONTRACT
            )
            settings, given = replace(settings, capabilities=capabilities, capabilities_file=str(file)), ""
            results, library = _run(settings, Path(scratch, "second"), options.jobs)
        texts[KNOWN] = known_failures_file(results.report, target, library, Proposal())
    if not given:
        texts[Path(settings.capabilities_file)] = _capabilities_file(capabilities)
    command = _command(replace(settings, known=str(KNOWN)))
    # A JSON string is a YAML one. GitHub would expand ${{ }} even there, so the shell is given it in two parts.
    quoted = json.dumps(command.replace("${{", "$''{{"), ensure_ascii=False)
    texts[WORKFLOW] = WORKFLOW_TEXT.format(command=quoted, extras=target if target in EXTRAS else "litert")
    for path, text in texts.items():
        with path.open("x", encoding="utf-8") as new:
            new.write(text)
    lines = [f"{headline(results.report)}.", *(f"Contract: {line}" for line in contract(results.report, target))]
    lines += f"Wrote {', '.join(map(str, texts))}. Read them, and then run", f"  {command}"
    print(printable("\n".join(lines)))
    return 0


def _run(settings: Settings, folder: Path, jobs: int) -> tuple[Results, Library]:
    with Checker(settings) as checker, interruptible():
        report, record = begin(report_at_first(checker), folder, resumes=False)
        report = Run(checker, select_batches(settings), record, Budget()).ask(report, jobs)
        results = conclude(report, record, checker, True, Budget())
    if results.report.incomplete or not results.report.checks:
        why = results.report.incomplete or "the selection has no cases"
        raise BadInput(f"the run within its capabilities did not end, so nothing is written: {why}")
    return results, Library(checker.cases_of, results.rows)


def _probed(settings: Settings, named_parameters: bool) -> Capabilities:
    with open_target(settings.targets[0], settings.timeout, settings.memory_limit) as target:
        own = target.claims
        named_parameters |= own.named_parameters
        target.declare(replace(UNDECLARED, named_parameters=named_parameters))
        found = probe(target, settings.operators or list(SIGNATURES))
    return replace(
        found, named_parameters=named_parameters, precision=own.precision, accuracy=own.accuracy, exclude=own.exclude
    )


def _capabilities_file(capabilities: Capabilities) -> str:
    spelled_out = {key: getattr(capabilities, key) for key in ("format", *SELECTING, "values")}
    keys = msgspec.to_builtins(spelled_out) | msgspec.to_builtins(capabilities)
    heading = "# What the target claims. Declining a case that lies within this is a failure.\n"
    return heading + contract_text({key: value for key, value in keys.items() if value is not None})


def _command(settings: Settings) -> str:
    """With every option that the known failures were made with."""
    words = ["nnconform", "run", f"--target={settings.targets[0]}", *selecting(settings), *judging(settings)]
    words += ["--op", ",".join(settings.operators)] if settings.operators else []
    return shlex.join(words + [f"--seed={settings.seed}"] * bool(settings.seed))
