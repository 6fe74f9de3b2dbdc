"""Running Python's cycle collector less often.

Traces and cases are many small, lasting objects. At Python's usual pace, collecting takes a tenth of a run.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def infrequent_gc() -> Iterator[None]:
    """Raise the collector's threshold for the duration of a block, and then restore the host program's."""
    usual = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
