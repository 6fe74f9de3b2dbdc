"""The process in which a user's Python target runs. Its arguments are MODULE:OBJECT, the two limits, and plugins."""

import json
import os
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from cases.case import Answer, Output, Request, Status
from cases.formats.declarations import as_capabilities
from cases.formats.reading import answer_from_json
from cases.formats.writing import request_to_json
from cases.plugins import hidden_by_ours, load_plugins
from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.forking import take_standard_output
from conformance.runtimes.logs import under_limit
from conformance.runtimes.worker import packed, unpacked
from conformance.targets.base import Target
from conformance.targets.protocol.python import Introduction
from conformance.targets.protocol.serve import waiting_lines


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


def main(path: str, timeout: str, memory_limit: str, *plugins: str) -> None:
    sink, source = take_standard_output(), os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that the target cannot eat a request

    def say(message: object) -> None:
        sink.write(packed(message) + b"\n")
        sink.flush()

    try:
        load_plugins(plugins)
        target = _as_target(pkgutil.resolve_name(path))
        target.start_within(float(timeout), int(memory_limit))
        say(_introduction(target))
    except Exception as error:
        problem = f"{type(error).__name__}: {error}{under_limit()}{hidden_by_ours(error)}"
        say(TargetUnavailable(f"cannot load the target {path}: {problem}"))
        return
    with target:
        for lines in waiting_lines(source):
            requests = list(map(unpacked, lines))
            try:
                for request, answer in zip(requests, target.answers(requests), strict=True):
                    say(_plain(answer).replace(name=request.name))
            except TargetUnavailable as error:
                say(error)


def _as_target(found: object) -> Target:
    if isinstance(found, type) and issubclass(found, Target):
        return found()
    if isinstance(found, Target):
        return found
    if callable(found):
        return FunctionTarget(found)
    raise TypeError(f"{found!r} is neither a Target nor a function")


def _introduction(target: Target) -> Introduction:
    declared = None if target.capabilities is None else as_capabilities(target.capabilities)
    attributes = dict(capabilities=declared, supports=dict(target.supports), is_complete=target.is_complete)
    supervises = type(target).start_within is not Target.start_within
    return Introduction(
        target.describe(), attributes | dict(by_nature=target.by_nature), target.works_in_bulk, supervises
    )


def _plain(answer: Answer) -> Answer:
    """Without the types of the user's libraries, which the parent would have to import to read it."""
    outputs = tuple(
        Output(
            None if each.shape is None else tuple(None if extent is None else int(extent) for extent in each.shape),
            None if each.data is None else np.asarray(each.data),
        )
        for each in answer.outputs
    )
    return answer.replace(status=Status(answer.status), outputs=outputs, then=tuple(map(_plain, answer.then)))


if __name__ == "__main__":
    main(*sys.argv[1:])
