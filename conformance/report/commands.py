"""Commands that a reader can paste. Each asks as the run did, and writes its report where it harms no other."""

import shlex
from pathlib import Path

from cases.ids import CaseId
from conformance.report.model import Lead
from conformance.run.results import Declined
from conformance.run.settings import Settings

REPLAY_FOLDER = Path("reports/replay")


def to_run_a_case(settings: Settings, found: Lead | Declined) -> str:
    """It needs nothing from the report's folder."""
    if found.case.startswith(found.batch) and CaseId.parse(found.case):
        return _command(settings, found.target, _as_argument(found.case))
    return _to_run_its_file(settings, found)


def to_run_among_others(settings: Settings, found: Lead, operator: str) -> str:
    """For a case that does not fail alone."""
    if settings.paths:
        return _to_run_its_file(settings, found)
    selection = ["--op", operator, "--profile", settings.profile, "--seed", str(settings.seed)]
    selection += ["--hal", ",".join(settings.hals)] if settings.hals else []
    selection += ["--leave-out", ",".join(settings.leave_out)] if settings.leave_out else []
    return _command(settings, found.target, *selection)


def to_run_a_file(settings: Settings, target: str, file: Path) -> str:
    """The file is a case, or the requests that led to an intermittent failure."""
    if file.suffix != ".requests":
        return _command(settings, target, _as_argument(str(file)))
    is_a_program = target.startswith("cmd:")
    program = shlex.split(target.removeprefix("cmd:")) if is_a_program else ["nnconform", "serve", "--target", target]
    return f"{shlex.join(program)} < {shlex.quote(str(file))}"


def _to_run_its_file(settings: Settings, found: Lead | Declined) -> str:
    selection = [_as_argument(found.batch), "--hal", found.hal]
    if found.batch.lower().endswith(".tflite"):
        selection += ["--seed", str(settings.seed)]
        selection += ["--inputs", _as_argument(settings.model_inputs)] if settings.model_inputs else []
    return _command(settings, found.target, *selection)


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _command(settings: Settings, target: str, *selection: str) -> str:
    words = ["nnconform", "run", *selection, "--target", target]
    for name in ("tolerances", "timeout", "memory_limit"):
        if getattr(settings, name) != getattr(Settings(), name):
            words += [f"--{name.replace('_', '-')}", str(getattr(settings, name))]
    files = [("--known", settings.known), ("--capabilities", settings.capabilities_file)]
    for option, file in (*files, *(("--plugin", plugin) for plugin in settings.plugins)):
        words += [option, _as_argument(file)] if file else []
    return shlex.join([*words, "--out", str(REPLAY_FOLDER)])
