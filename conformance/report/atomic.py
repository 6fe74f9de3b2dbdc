"""Writing files so that a failure halfway leaves the earlier ones as they were."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path


def write_all(contents: Mapping[Path, str]) -> None:
    """All are on the disk before the first is put in place. They are put in place in order.

    An OSError names the file that could not be written.
    """
    unfinished = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.part") for path in contents}
    try:
        for path, text in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with unfinished[path].open("x", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        for path, part in unfinished.items():
            part.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for part in filter(Path.exists, unfinished.values()):
            part.unlink()
