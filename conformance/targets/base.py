"""What the suite needs of a target."""

import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib import metadata
from typing import Any, Self

from msgspec.structs import replace

from cases.capabilities import UNDECLARED, Capabilities
from cases.case import Answer, Request, Status
from cases.formats.declarations import as_capabilities
from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.logs import under_limit
from conformance.targets.intermittence import intermittent
from reference.hal import SIGNATURES, Hal


class Target:
    """Subclass it and give `answer`, or `answer_all` if requests are cheaper together."""

    capabilities: Any = None
    """What it declares: Capabilities, a dictionary with their keys, or the path of their file."""
    supports: Mapping[str, Hal] = {}
    """Short for the capability `required`: operators that it may not decline, each from a HAL version on."""
    is_complete = False
    """Short for requiring every operator of the HAL, and every extent that can be inferred."""
    by_nature = UNDECLARED
    """What holds of any target of its class. A declaration takes its place, as far as that can be changed."""

    @cached_property
    def claims(self) -> Capabilities:
        """All that it is held to. Raises BadInput."""
        nature = self.by_nature
        everything = {name: Hal.V1_0 for name, signature in SIGNATURES.items() if not signature.vendor}
        required = tuple((everything if self.is_complete else self.supports).items())
        declared = (
            replace(nature, required=required) if self.capabilities is None else as_capabilities(self.capabilities)
        )
        return replace(
            declared,
            values=False if nature.values is False else declared.values,
            hal_versions=nature.hal_versions and declared.hal_versions,
            infers_extents=self.is_complete or declared.infers_extents,
            validates=nature.validates and declared.validates,
            tflite_files=nature.tflite_files,
            precision=nature.precision if declared.precision == "float32" else declared.precision,
        )

    def declare(self, capabilities: Capabilities) -> None:
        """Hold it to these, whatever it declares itself."""
        self.capabilities = capabilities
        vars(self).pop("claims", None)

    @property
    def works_in_bulk(self) -> bool:
        """Whether requests are cheaper together."""
        return type(self).answer_all is not Target.answer_all

    def start_within(self, timeout: float, memory_limit: int) -> None:
        """Start any process that it needs, with these limits in seconds and in bytes. Raises TargetUnavailable."""

    def describe(self) -> str:
        """What is under test, with its version, for reports."""
        return type(self).__name__

    def answer(self, request: Request) -> Answer:
        """The answer to one request. An exception counts as a crash on it."""
        raise NotImplementedError

    def answer_all(self, requests: Sequence[Request]) -> list[Answer]:
        """The answers to several requests, in order."""
        return [self.answer(request) for request in requests]

    def answers(self, requests: Sequence[Request]) -> Iterator[Answer]:
        """The answers as they come, each with its time. Whatever goes wrong is an answer too."""
        for some in [requests] if self.works_in_bulk else ([request] for request in requests):
            started = time.monotonic()
            answers = _guarded(self, some)
            seconds = (time.monotonic() - started) / max(1, len(some))
            for answer in answers:
                yield replace(answer, seconds=seconds)

    def close(self) -> None:
        """Release whatever it holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _guarded(target: Target, requests: Sequence[Request]) -> list[Answer]:
    """An exception is a crash on the one request that raises it."""
    try:
        return _in_step(target.answer_all(requests), requests)
    except TargetUnavailable:
        raise
    except (Exception, SystemExit) as error:
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-3))
        limit = under_limit() if isinstance(error, MemoryError) else ""
        crash = Answer(Status.CRASH, message=f"raised {type(error).__name__}{limit}: {error}\n{trace}")
    if len(requests) <= 1:
        return [crash] * len(requests)
    middle = len(requests) // 2
    answers = _guarded(target, requests[:middle]) + _guarded(target, requests[middle:])
    if not any(answer.status is Status.CRASH for answer in answers):
        answers[0] = intermittent(crash, requests)
    return answers


def _in_step(answers: Sequence[Answer], requests: Sequence[Request]) -> list[Answer]:
    if len(answers) != len(requests):
        raise ValueError(f"answer_all gave {len(answers)} answers to {len(requests)} requests")
    for request, answer in zip(requests, answers, strict=True):
        if answer.name not in ("", request.name):
            raise ValueError(f"the answer is out of step: it names {answer.name!r}")
    return list(answers)


def version_of(distribution: str = "nnapi-conformance") -> str:
    """The installed version of a package, for reports."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "(not installed)"
