"""What the suite needs of a target."""

from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any, Self

from cases.capabilities import Capabilities
from cases.case import Answer, Request
from reference.hal import Hal


class Target:
    """Subclass it and give `answer`, or `answer_all` if requests are cheaper together."""

    computes_values = True
    """If not, only shapes are asked for, and the reference computes no values for it."""
    is_complete = False
    """It claims every valid case, and every extent that can be inferred. Anything less is then a failure."""
    supports: Mapping[str, Hal] = {}
    """Operators that it claims, each from a HAL version on. Declining one of them is a failure."""
    capabilities: Any = None
    """All that it claims: Capabilities, a dictionary with their keys, or the path of their file."""
    takes_executions = False
    """It answers further executions. Capabilities say so too, but also claim every case that lies within them."""
    reads_tflite = False
    """It is also asked to run a user's .tflite file as it is, through `Request.original`."""
    is_an_adapter = False
    """It is our code around another's library, which gets no pass for an invalid model that our code refuses."""

    def __init_subclass__(cls) -> None:
        """A subclass that answers in its own way may know nothing of further executions, so it must claim them."""
        if {"answer", "answer_all"} & vars(cls).keys() and "takes_executions" not in vars(cls):
            cls.takes_executions = False

    def claim(self, capabilities: Capabilities) -> None:
        """Hold it to these capabilities."""
        self.capabilities = capabilities
        self.takes_executions = capabilities.executions
        if not capabilities.values:
            self.computes_values = False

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

    def close(self) -> None:
        """Release whatever it holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def version_of(distribution: str = "nnapi-conformance") -> str:
    """The installed version of a package, for reports."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "(not installed)"
