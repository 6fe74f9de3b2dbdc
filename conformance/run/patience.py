"""When to give up on a program that keeps hanging or dying. Each such failure costs a timeout or a start."""

from collections import Counter

from cases.case import Answer, Status

TIMEOUTS = 8
TIMEOUTS_BEFORE_ANY_ANSWER = 3
DEATHS_IN_A_ROW = 100
INTERMITTENT_FAILURES = 100
FLUSH = "Does it flush its output after each answer? If it is merely slow, raise --timeout"
LIST = "List a crash that you know of in a known-failures file, or leave its operator out with --op"


class Abandoned(Exception):
    """A target is to be asked no more. The message says why."""


class Patience:
    """Counts one target's crashes and timeouts, apart from the known ones."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def note(self, answer: Answer, is_known: bool) -> str:
        """Take note of one answer. Gives the reason to stop asking, or nothing."""
        seen = self._seen
        if answer.status not in (Status.CRASH, Status.TIMEOUT) or answer.message.startswith("raised "):
            seen["answers"], seen["deaths in a row"] = 1, 0
            return ""
        if not is_known:
            seen["timeouts" if answer.status is Status.TIMEOUT else "deaths in a row"] += 1
            seen["intermittent"] += answer.is_intermittent
        if seen["timeouts"] >= (TIMEOUTS if seen["answers"] else TIMEOUTS_BEFORE_ANY_ANSWER):
            return f"hung {seen['timeouts']} times. {FLUSH}"
        if seen["deaths in a row"] >= DEATHS_IN_A_ROW:
            return f"crashed on {DEATHS_IN_A_ROW} cases in a row. {LIST}"
        if seen["intermittent"] >= INTERMITTENT_FAILURES:
            return f"failed intermittently {INTERMITTENT_FAILURES} times. The report has the requests that led to it"
        return ""
