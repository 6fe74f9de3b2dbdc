"""A target behind the protocol."""

import os
import select
from collections.abc import Iterator
from typing import BinaryIO

from cases.case import Answer, Request, Status
from cases.formats.reading import BadInput, parse_json, request_from_json
from cases.formats.writing import answer_to_json
from conformance.targets.base import Target
from reference.hal import LimitExceeded, limits

BATCH_BYTES = 2**21
CHUNK_BYTES = 2**16
# A writer that is ahead of us needs a moment to refill the pipe that we have just emptied.
REFILL_SECONDS = 0.002


def serve(target: Target, source: int, sink: BinaryIO) -> None:
    """Answer each line read from the descriptor `source`, working on all that are waiting at once."""
    for lines in waiting_lines(source):
        read = [_read(line) for line in lines]
        requests = [each for each in read if isinstance(each, Request)]
        pairs = zip(requests, target.answers(requests), strict=True)
        answers = (answer.replace(name=request.name) for request, answer in pairs)
        sink.writelines(answer_to_json(each if isinstance(each, Answer) else next(answers)) + b"\n" for each in read)
        sink.flush()


def _read(line: bytes) -> Request | Answer:
    try:
        limits.check(len(line), limits.LINE_BYTES, "bytes in one line")
        return request_from_json(parse_json(line))
    except (BadInput, LimitExceeded) as error:
        return Answer(Status.INVALID, message=str(error).encode(errors="replace").decode())


def waiting_lines(source: int) -> Iterator[list[bytes]]:
    """The lines from a descriptor, as many at a time as are waiting."""
    lines: list[bytes] = []
    partial, size = bytearray(), 0
    while chunk := os.read(source, CHUNK_BYTES):
        first, *others = chunk.split(b"\n")
        if len(partial) <= limits.LINE_BYTES:
            partial += first
        for piece in others:
            lines.append(bytes(partial))
            partial = bytearray(piece)
        size += len(chunk)
        patience = REFILL_SECONDS if partial else 0
        if lines and (size > BATCH_BYTES or not select.select([source], [], [], patience)[0]):
            yield lines
            lines, size = [], 0
    if lines or partial:
        yield [*lines, bytes(partial)] if partial else lines
