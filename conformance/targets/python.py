"""A Python object as a target."""

import json
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from cases.case import Answer, Request, Status
from cases.formats.reading import answer_from_json
from cases.formats.writing import request_to_json
from conformance.runtimes.child import TargetUnavailable
from conformance.targets.base import Target


class FunctionTarget(Target):
    """A function from the protocol's request to its answer, both as dictionaries."""

    def __init__(self, function: Callable[[dict[str, Any]], Any]) -> None:
        self.function = function
        self.supports = getattr(function, "supports", {})

    def describe(self) -> str:
        return getattr(self.function, "__qualname__", type(self.function).__name__)

    def answer(self, request: Request) -> Answer:
        return answer_from_json(self.function(json.loads(request_to_json(request))), request.model)


def as_target(found: object) -> Target:
    """A Target of what `py:MODULE:OBJECT` names: a Target, its class, or a function."""
    if isinstance(found, type) and issubclass(found, Target):
        return found()
    if isinstance(found, Target):
        return found
    if callable(found):
        return FunctionTarget(found)
    raise TargetUnavailable(f"{found!r} is neither a Target nor a function")


def ask(target: Target, requests: Sequence[Request]) -> list[Answer]:
    """The target's answers. An exception in this process is a crash on the one request that raises it."""
    try:
        return target.answer_all(requests)
    except TargetUnavailable:
        raise
    except (Exception, SystemExit) as error:
        if len(requests) == 1:
            trace = "".join(traceback.format_tb(error.__traceback__, limit=-3))
            return [Answer(Status.CRASH, message=f"raised {type(error).__name__}: {error}\n{trace}")]
    middle = len(requests) // 2
    return ask(target, requests[:middle]) + ask(target, requests[middle:])
