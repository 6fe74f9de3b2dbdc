"""A Python object as a target."""

import json
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from cases.case import Answer, Case, Request, Status
from cases.formats.reading import answer_from_json
from cases.formats.writing import request_to_json
from conformance.runtimes.child import TargetUnavailable
from conformance.targets.base import Target
from conformance.targets.intermittence import intermittent
from conformance.targets.naming import with_names


class FunctionTarget(Target):
    """A function from the protocol's request to its answer, both as dictionaries."""

    def __init__(self, function: Callable[[dict[str, Any]], Any]) -> None:
        self.function = function
        self.supports = getattr(function, "supports", {})
        self.capabilities = getattr(function, "capabilities", None)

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


def request_for(target: Target, case: Case) -> Request:
    """What to ask this target of a case. One that claims nothing gets no part of the protocol that must be claimed."""
    request = case.request(target.computes_values)
    if request.then and not target.takes_executions:
        request = request.replace(then=())
    return with_names(request) if target.capabilities and target.capabilities.named_parameters else request


def ask(target: Target, requests: Sequence[Request]) -> list[Answer]:
    """The target's answers. An exception in this process is a crash on the one request that raises it."""
    if type(target).answer_all is Target.answer_all and len(requests) > 1:
        return [answer for request in requests for answer in ask(target, [request])]
    try:
        return _checked(target.answer_all(requests), requests)
    except TargetUnavailable:
        raise
    except (Exception, SystemExit) as error:
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-3))
        crash = Answer(Status.CRASH, message=f"raised {type(error).__name__}: {error}\n{trace}")
    if len(requests) <= 1:
        return [crash] * len(requests)
    middle = len(requests) // 2
    answers = ask(target, requests[:middle]) + ask(target, requests[middle:])
    if not any(answer.status is Status.CRASH for answer in answers):
        answers[0] = intermittent(crash, [request_to_json(request) for request in requests])
    return answers


def _checked(answers: Sequence[Answer], requests: Sequence[Request]) -> list[Answer]:
    if len(answers) != len(requests):
        raise ValueError(f"answer_all gave {len(answers)} answers to {len(requests)} requests")
    for request, answer in zip(requests, answers, strict=True):
        if answer.name not in ("", request.name):
            raise ValueError(f"the answer is out of step: it names {answer.name!r}")
    return list(answers)
