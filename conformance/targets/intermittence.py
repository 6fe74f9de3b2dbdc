"""A failure that does not come again when its request is asked alone. It is a failure all the same."""

from collections.abc import Sequence

from cases.case import Answer, Request
from cases.formats.writing import request_to_json

NAMES_SHOWN = 5
TRANSCRIPT_LINES, TRANSCRIPT_BYTES = 256, 2**20


def intermittent(failure: Answer, requests: Sequence[Request]) -> Answer:
    """The failure, marked as intermittent. `requests` are those that led to it, in order."""
    what, _, log = failure.message.partition("\n")
    names = ", ".join(request.name for request in requests[-NAMES_SHOWN:])
    message = "\n".join([f"intermittent: {what}", log, f"It does not fail alone. The last requests were {names}."])
    return failure.replace(message=message.replace("\n\n", "\n"), is_intermittent=True, transcript=_last_of(requests))


def _last_of(requests: Sequence[Request]) -> tuple[bytes, ...]:
    """As many of the last as a report can hold, and always the very last."""
    kept: list[bytes] = []
    room = TRANSCRIPT_BYTES
    for line in map(request_to_json, reversed(requests[-TRANSCRIPT_LINES:])):
        room -= len(line)
        if room < 0 and kept:
            break
        kept.append(line)
    return tuple(reversed(kept))
