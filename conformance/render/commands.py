"""Commands that a reader can paste. Each asks as the run did, and writes its report where it harms no other."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from cases.ids import CaseId, GeneratedId
from conformance.results.report import Example
from conformance.results.settings import Settings

REPLAY_FOLDER = Path("reports/replay")


def to_run_a_case(settings: Settings, target: str, found: Example) -> str:
    """It needs nothing from the report's folder."""
    if found.case.startswith(found.batch) and CaseId.parse(found.case):
        return _command(settings, target, found, _as_argument(found.case))
    return _to_run_its_file(settings, target, found)


def to_run_among_others(settings: Settings, target: str, found: Example, operators: Iterable[str]) -> str:
    """For a case that does not fail alone."""
    if settings.paths:
        return _to_run_its_file(settings, target, found)
    seed = (GeneratedId.parse(found.batch) or settings).seed
    return _command(settings, target, found, "--op", ",".join(operators), f"--seed={seed}", *selecting(settings))


def to_run_a_file(settings: Settings, target: str, found: Example, file: Path) -> str:
    """The file is a case, or the requests that led to an intermittent failure."""
    if file.suffix != ".requests":
        return _command(settings, target, found, _as_argument(str(file)))
    target = target.replace("{device}", found.device) if found.device else target
    is_a_program = target.startswith("cmd:")
    program = shlex.split(target.removeprefix("cmd:")) if is_a_program else ["nnconform", "serve", "--target", target]
    return f"{shlex.join(program)} < {shlex.quote(str(file))}"


def selecting(settings: Settings) -> Iterator[str]:
    """The options that choose among the generated cases, but for the operators and the seed."""
    for option, chosen in ("--hal", settings.hals), ("--kind", settings.kinds), ("--leave-out", settings.leave_out):
        yield from (option, ",".join(chosen)) if chosen else ()
    yield from ("--profile", settings.profile) if settings.profile != Settings().profile else ()


def judging(settings: Settings) -> Iterator[str]:
    """The options that say how a target is judged."""
    usual = Settings()
    for name in ("tolerances", "timeout", "wait"):
        if getattr(settings, name) != getattr(usual, name):
            yield from (f"--{name}", str(getattr(settings, name)))
    if settings.memory_limit:
        mebibytes, rest = divmod(settings.memory_limit, 2**20)
        yield from ("--memory-limit", f"{settings.memory_limit}B" if rest else f"{mebibytes}M")
    files = [("--known", settings.known), ("--capabilities", settings.capabilities_file)]
    for option, file in (*files, *(("--plugin", plugin) for plugin in settings.plugins)):
        yield from (option, _as_argument(file)) if file else ()


def _to_run_its_file(settings: Settings, target: str, found: Example) -> str:
    selection = [_as_argument(found.batch), "--hal", found.hal]
    if found.batch.lower().endswith(".tflite"):
        selection += [f"--seed={settings.seed}"]
        selection += ["--inputs", _as_argument(settings.model_inputs)] if settings.model_inputs else []
    return _command(settings, target, found, *selection)


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _command(settings: Settings, target: str, found: Example, *selection: str) -> str:
    words = ["nnconform", "run", *selection, "--target", target, *[f"--device={found.device}"] * bool(found.device)]
    return shlex.join([*words, *judging(settings), "--out", str(REPLAY_FOLDER)])
