"""Case files on disk."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cases.case import Case
from cases.formats.reading import BadInput, case_from_json
from reference.hal import LimitExceeded, limits

SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz")
SPACE = re.compile(r"\s*")


def is_case_file(path: Path) -> bool:
    """Whether its name ends as a case file's does."""
    return path.name.lower().endswith(SUFFIXES)


def read_cases(path: Path) -> Iterator[Case]:
    """The cases of a file that holds one, a list of them, or one after another."""
    count = 0
    for line, document in _documents(path):
        entries = document if isinstance(document, list) else [document]
        for number, entry in enumerate(entries, 1):
            try:
                case = case_from_json(entry)
            except (BadInput, LimitExceeded) as error:
                place = f"line {line}" if entry is document else f"case {number}"
                raise BadInput(f"{path}, {place}: {error}") from None
            count += 1
            yield case if case.name else case.replace(name=f"{path.name}:{count}")


def _documents(path: Path) -> Iterator[tuple[int, Any]]:
    text, decoder = read_text(path), json.JSONDecoder()
    counted, end, line = 0, 0, 1
    while (space := SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(f"{path}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
        except (RecursionError, ValueError) as error:
            raise BadInput(f"{path}, line {line}: cannot be read: {error}") from None
        yield line, document


def read_text(path: Path) -> str:
    """A UTF-8 file's text, unpacked if its name ends in .gz. Raises BadInput."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
        limits.check(len(content), limits.FILE_BYTES, "bytes in one file")
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except (OSError, EOFError, zlib.error, LimitExceeded) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', None) or error}") from None
