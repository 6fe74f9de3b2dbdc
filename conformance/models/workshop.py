"""What the pieces of one model share for as long as their cases live."""

import hashlib
import shutil
import tempfile
import weakref
from pathlib import Path

from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.litert import Litert
from conformance.tflite.exporting.jobs import warm_up_job
from reference.hal import limits

LITERT_BYTES, LITERT_SECONDS = 8 * limits.TOTAL_ELEMENTS, 120


class Workshop:
    """A folder for the pieces' files, the store, and LiteRT if it is installed. That starts whenever it is needed."""

    def __init__(self, store: Path | None) -> None:
        self.store, self._folder = store, Path(tempfile.mkdtemp(prefix="nnconform-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.litert: Litert | None = None
        try:
            self.litert = Litert(warm_up_job(), LITERT_SECONDS, LITERT_BYTES)
        except TargetUnavailable:
            return
        weakref.finalize(self, self.litert.close)

    def saved(self, content: bytes) -> Path:
        path = self._folder / f"{hashlib.sha256(content).hexdigest()[:32]}.tflite"
        if not path.exists():
            path.write_bytes(content)
        return path

    def rest(self) -> None:
        if self.litert:
            self.litert.close()
