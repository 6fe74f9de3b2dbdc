"""Options that several commands, and pytest, share."""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

from cases.batches import ROUNDS
from cases.case import Kind, Mark
from cases.formats.declarations import read_capabilities
from cases.formats.reading import BadInput, parse_hal, parse_member, parse_operator
from cases.plugins import load_plugins
from conformance.judge.tolerances import ToleranceSet
from conformance.results.settings import DEFAULT_WAIT, Settings
from conformance.targets import DEFAULT_TIMEOUT, NAMES
from reference.hal import Hal

Parsed = TypeVar("Parsed")
AddOption = Callable[..., object]

TARGETS = f"{', '.join(NAMES)} (default: builtin)"
SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def _each(parse: Callable[[str], Parsed]) -> Callable[[str], list[Parsed]]:
    def parse_all(written: str) -> list[Parsed]:
        try:
            return [parse(part) for part in written.split(",")]
        except BadInput as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_all


def seconds(written: str) -> float:
    """Parse a length of time, such as `90s`, `20m` or `1h30m`. A bare number is in seconds."""
    part = r"(\d+\.?\d*(?:e\d+)?|\.\d+) ?(s|min|m|h|$) ?"
    text = written.strip().lower()
    total = sum(float(number) * SECONDS_IN[unit] for number, unit in re.findall(part, text))
    if re.sub(part, "", text) or not 0 < total < math.inf:
        raise argparse.ArgumentTypeError("it must be more than 0, as in 90s, 20m or 2h")
    return total


def size_in_bytes(written: str) -> int:
    """Parse an amount of memory, such as `512M`, `2GiB` or `5000000B`. A bare number is in MiB."""
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([KMGT]?)(I?B)?", written.strip().upper())
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError("write an amount such as 512M or 2G")
    is_bare = not (found[2] or found[3])
    size = int(float(found[1]) * 1024 ** " KMGT".index("M" if is_bare else found[2] or " "))
    if not 2**20 <= size < 2**40:
        hint = f"; a bare number is in MiB, so write {found[1]}B for bytes" * is_bare
        raise argparse.ArgumentTypeError(f"it must be at least 1M, and less than 1T{hint}")
    return size


def _mark(written: str) -> str:
    return parse_member(Mark, written, "mark").value


def _kind(written: str) -> str:
    return parse_member(Kind, written, "kind").value


def add_selection(add: AddOption) -> None:
    """Add the options that choose cases. `add` is argparse's `add_argument`, or pytest's `addoption`."""
    add("--hal", action="extend", type=_each(parse_hal), default=[], help="only this HAL version; repeatable")
    add("--op", action="extend", type=_each(str), default=[], help="only this operator; repeatable")
    add("--kind", action="extend", type=_each(_kind), default=[], help=f"only this of {', '.join(Kind)}; repeatable")
    add("--profile", type=str.lower, choices=list(ROUNDS), default="quick", help="how many cases (default: quick)")
    add("--seed", type=int, default=0, help="which cases (default: 0)")
    add(
        "--leave-out",
        metavar="MARK",
        action="extend",
        type=_each(_mark),
        default=[],
        help="cases that cannot reach a driver on a device: fed-empty or unreachable; repeatable",
    )
    add_claims(add)
    add("--no-cache", action="store_true", help="neither read nor store the reference's answers")


def add_claims(add: AddOption) -> None:
    """Add the options that decide which case an id names."""
    add("--capabilities", metavar="FILE", default="", help="what the target claims; the cases keep within that")
    add_plugins(add)


def add_plugins(add: AddOption) -> None:
    """Add the option that loads a user's module."""
    add("--plugin", metavar="MODULE", action="append", default=[], help="adds cases or operators; repeatable")


def add_judging(add: AddOption) -> None:
    """Add the options that choose targets, and say how they are judged."""
    add("--target", action="append", default=[], help=f"{TARGETS}; repeatable")
    add("--known", metavar="FILE", default="", help="known failures (default: those that ship for the target)")
    add("--tolerances", choices=get_args(ToleranceSet), default="derived", help="ours, or those of Android's tests")
    add("--timeout", metavar="SECONDS", type=seconds, default=DEFAULT_TIMEOUT, help="for each answer")
    add("--memory-limit", metavar="SIZE", type=size_in_bytes, default=0, help="for a target's process, such as 2G")
    add("--wait", metavar="TIME", type=seconds, default=DEFAULT_WAIT, help="for a board that is away (default: 120s)")


def add_boards(add: AddOption) -> None:
    """Add the options for targets that are slow."""
    add("--budget", metavar="TIME", type=seconds, default=0, help="end by then, such as 20m; telling cases go first")
    add("--device", metavar="NAME", action="append", default=[], help="fills {device} in the target; repeatable")


def settings_from(options: argparse.Namespace) -> Settings:
    """The settings that parsed options give. An option that the command lacks keeps its default."""
    given: dict[str, Any] = vars(options)
    load_plugins(plugins := tuple(given.get("plugin", ())))
    targets, file = tuple(dict.fromkeys(given.get("target") or ["builtin"])), given.get("capabilities", "")
    devices = tuple(dict.fromkeys(given.get("device", ())))
    if bool(devices) != any("{device}" in target for target in targets):
        raise BadInput("--device fills {device} in the target, so give both or neither")
    if given.get("failed") and given.get("paths"):
        raise BadInput("--failed chooses the cases, so name no PATH beside it")
    return Settings(
        targets=targets,
        capabilities=read_capabilities(Path(file)) if file else None,
        devices=devices,
        kinds=tuple(sorted(set(map(Kind, given.get("kind", ()))))),
        capabilities_file=file,
        plugins=plugins,
        hals=tuple(sorted(set(map(Hal, given.get("hal", ()))))),
        operators=tuple(sorted(set(map(parse_operator, given.get("op", ()))))),
        paths=tuple(given.get("paths", ())),
        leave_out=tuple(sorted(set(map(Mark, given.get("leave_out", ()))))),
        stores_answers=not given.get("no_cache"),
        **{
            name: given[name]
            for name in (
                "profile",
                "seed",
                "tolerances",
                "timeout",
                "known",
                "model_inputs",
                "memory_limit",
                "shard",
                "failed",
                "budget",
                "wait",
            )
            if name in given
        },
    )
