"""Further executions for a target that keeps no prepared model, and so answers each as a request of its own."""

import itertools
from collections.abc import Callable, Sequence

from cases.case import Answer, FurtherExecution, Output, Request, Status


def with_executions(
    requests: Sequence[Request], answer_all: Callable[[Sequence[Request]], Sequence[Answer]]
) -> list[Answer]:
    """The answers to the requests, from a function that answers only first executions."""
    if not any(request.then for request in requests):
        return list(answer_all(requests))
    separate = [
        each
        for request in requests
        for each in (request, *(request.replace(inputs=execution.inputs) for execution in request.then))
    ]
    answers, joined = iter(answer_all(separate)), []
    for request in requests:
        first, *later = itertools.islice(answers, 1 + len(request.then))
        if later and first.status is Status.OK:
            first = first.replace(then=tuple(map(_in_buffers, itertools.repeat(request), request.then, later)))
        joined.append(first)
    return joined


def _in_buffers(request: Request, execution: FurtherExecution, answer: Answer) -> Answer:
    shapes = [output.shape for output in answer.outputs]
    if execution.short_outputs(request.model, shapes):
        return Answer(Status.INSUFFICIENT, tuple(map(Output, shapes)))
    return answer
