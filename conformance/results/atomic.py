"""Writing files so that a failure halfway leaves the earlier ones as they were."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes this one's place at the end. An OSError names the file that could not be written."""
    part = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with part.open("xb") as file:
            yield file
            _sync(file)
        part.replace(path)
    except OSError as error:
        is_another_s = error.filename and error.filename != str(part)
        raise error if is_another_s else OSError(error.errno, error.strerror, str(path)) from None
    finally:
        part.unlink(missing_ok=True)


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """All are on the disk before any is put in place."""
    with contextlib.ExitStack() as files:
        for path, content in contents.items():
            file = files.enter_context(replacing(path))
            file.write(content.encode() if isinstance(content, str) else content)
            _sync(file)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
