"""A failure that does not come again when its request is asked alone. It is a failure all the same."""

import json
from collections.abc import Sequence

from cases.case import Answer

NAMES_SHOWN = 5


def intermittent(failure: Answer, transcript: Sequence[bytes]) -> Answer:
    """The failure, marked as intermittent. `transcript` has the requests that led to it, in order."""
    what, _, log = failure.message.partition("\n")
    names = ", ".join(json.loads(line)["name"] for line in transcript[-NAMES_SHOWN:])
    lines = [f"intermittent: {what}", f"It does not fail alone. The last requests were {names}.", log]
    return failure.replace(message="\n".join(lines).strip(), is_intermittent=True, transcript=tuple(transcript))
