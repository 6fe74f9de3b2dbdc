"""A target's message, without what differs between two cases that meet the same fault."""

import re
from collections.abc import Collection
from functools import lru_cache

from conformance.judge.verdicts import Verdict
from conformance.runtimes.logs import ROUTINE, SAYS_WHY
from reference.hal import SIGNATURES, OperandType

HAVE_MESSAGES = (Verdict.CRASH, Verdict.REJECTED_VALID)
"""The failures whose detail is the target's own message."""
LONGEST = 300
SOURCE = r"[\w+-]+\.(?:c|cc|cpp|cxx|cu|h|hh|hpp|inl|py|rs|go|java|kt)\b(?::\d+)?"
WHAT_VARIES = re.compile(
    rf"""(?:[\w.+/-]*/)?(?P<source>{SOURCE})(?::\d+)?
    | (?P<assertion>Assertion\ `.*'\ failed)
    | \[[^][]*\] | \((?:(?:-?\d++|None|\?)[,\ ]*)++\)             # a shape
    | [\w.@+~-]*/[\w.@+~-]+/[\w.@+/~-]* | (?<!\w)/[\w.@+~-]+     # a path or a case's id
    | \b(?:tmp|temp(?=[_.-]))[\w.-]+ | [\w./-]+\.(?:bin|blob|cache|dat|json|log|onnx|te?mp|tflite|txt|xml)\b
    | (?P<word>-?\b\w+(?:[.+-]\w+)*)""",
    re.VERBOSE,
)
# glibc puts the program's name and the function's whole signature around the place.
GLIBC_ASSERTION = re.compile(rf"^.*?\b({SOURCE}): .*: (Assertion `.*)")
ENDED_ITSELF = re.compile(r"died: Abort|exited with status")
# Where a damaged heap is noticed is luck.
DAMAGED_HEAP = re.compile(r"(?:alloc|free|munmap_chunk)\(\):|malloc assertion|^double free|^corrupted ")
BARE_EXCEPTION = re.compile(r"(?:Error|Exception):? *$")
GENERIC_WORDS = re.compile(
    r"it supports every operation, but then answers|at the stage \w+|died: [A-Z][a-z ]+|exited with status|Arm NN"
    r"|ANeuralNetworks\w+ gave \w+|\b(?:then|raised|\w*error|fail\w*|internal|invalid|unknown|unsupported)\b",
    re.IGNORECASE,
)
TYPE_NAME = re.compile(r"[A-Za-z_]*[A-Za-z](?:(?:8|16|32|64)|[123][dD])[A-Za-z_]*")


def symptom_in(detail: str) -> str:
    """How a crash or a refusal shows: its first line, and the line of the log that says why."""
    first, *log = detail.encode(errors="replace").decode().split("\n")
    first = re.sub(r" \(its memory was limited[^)]*\)", "", first)
    lines = [first, *_why(first, log)]
    if BARE_EXCEPTION.search(lines[-1]):
        frames = re.findall(r'File "(.+)", line (\d+)', "\n".join(log))
        lines += (f"{file}:{line}" for file, line in frames[-1:])
    return ": ".join(_steady(line.strip(": ")) for line in lines)


@lru_cache(maxsize=2**14)
def reason_in(detail: str, operator: str) -> str:
    """Why a case of this operator was declined. The names of types and of other operators are part of that."""
    return _steady(_reason_as_given(detail, operator), keeps_names=True)


def common_wording(details: Collection[str], operator: str) -> str:
    """The reason that these messages share. A number or a shape stays in it, if they all have the same one."""
    lines = sorted(_reason_as_given(detail, operator)[:LONGEST] for detail in details)
    parts = [[found[0] for found in WHAT_VARIES.finditer(line)] for line in lines]
    if len(set(map(len, parts))) > 1:
        return reason_in(lines[0], operator)
    shared = (alike[0] if len(set(alike)) == 1 else "#" for alike in zip(*parts, strict=True))
    return WHAT_VARIES.sub(lambda _: next(shared), lines[0]).strip() or "it gives no reason"


def _reason_as_given(detail: str, operator: str) -> str:
    reason = detail.encode(errors="replace").decode().partition("\n")[0].removeprefix("unsupported: ")
    return re.sub(r"operation \d+ \((\w+)\): ", lambda at: "" if at[1] == operator else f"{at[1]}: ", reason)


def is_specific(symptom: str) -> bool:
    """Whether it says more than that something went wrong, so that whatever shows it is likely one fault."""
    return bool(re.search("[A-Za-z]{2}", GENERIC_WORDS.sub("", symptom)))


def names_a_place(symptom: str) -> bool:
    """Whether it names a source file."""
    return bool(re.search(SOURCE, symptom))


def without_line_numbers(text: str) -> str:
    """Lines move whenever a driver is edited, so they tell faults apart only within one run."""
    return re.sub(SOURCE, lambda place: place[0].partition(":")[0], text)


def _why(first: str, log: list[str]) -> list[str]:
    lines = [line.strip()[: 10 * LONGEST] for line in log if re.search("[A-Za-z]", line)]
    lines = lines[:1] if log[1:2] == ["..."] else lines  # the fatal line has been put first
    lines = [line for line in lines if not ROUTINE.match(line)]
    if first.startswith(("raised ", "intermittent: ")) or (lines and DAMAGED_HEAP.search(lines[-1])):
        return []
    telling = [line for line in lines if SAYS_WHY.search(line)] or (lines if ENDED_ITSELF.search(first) else [])
    return [GLIBC_ASSERTION.sub(r"\1: \2", line) for line in telling[-1:]]


def _steady(line: str, keeps_names: bool = False) -> str:
    def steady(found: re.Match[str]) -> str:
        if not (word := found["word"]):
            return found["source"] or found["assertion"] or "#"
        if word in SIGNATURES or word in OperandType.__members__ or TYPE_NAME.fullmatch(word):
            return word if keeps_names else "#"
        return "#" if re.search(r"\d", word) else word

    return re.sub(r"#(?:[ ,x]+#)+", "#", WHAT_VARIES.sub(steady, line[: 3 * LONGEST]))[:LONGEST].strip()
