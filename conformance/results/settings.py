"""What a run is asked to do."""

from pathlib import Path

import msgspec

from cases.batches import Profile
from cases.capabilities import Capabilities
from cases.case import Kind, Mark
from cases.storage.store import default_store
from conformance.judge.tolerances import ToleranceSet
from conformance.runtimes.child import DEFAULT_TIMEOUT
from reference.hal import Hal

DEFAULT_WAIT = 120.0


class Settings(msgspec.Struct, frozen=True):
    """The options of a run. report.json holds them, so a field is never renamed."""

    targets: tuple[str, ...] = ("builtin",)
    hals: tuple[Hal, ...] = ()
    """Like `operators`, empty for all."""
    operators: tuple[str, ...] = ()
    profile: Profile = "quick"
    seed: int = 0
    paths: tuple[str, ...] = ()
    """Case files, folders, models or case ids to run instead of the generated cases."""
    model_inputs: str = ""
    """A .npy or .npz file to feed a .tflite model."""
    tolerances: ToleranceSet = "derived"
    timeout: float = DEFAULT_TIMEOUT
    known: str = ""
    stores_answers: bool = True
    shard: tuple[int, int] = (1, 1)
    """Which part, counted from 1, of how many."""
    leave_out: tuple[Mark, ...] = ()
    memory_limit: int = 0
    """In bytes, for each child process of a target. 0 is no limit."""
    capabilities: Capabilities | None = None
    """What every target claims. They come from `capabilities_file`, or from the targets themselves."""
    capabilities_file: str = ""
    plugins: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    failed: str = ""
    """A report, whose failures are all that is asked."""
    devices: tuple[str, ...] = ()
    budget: float = 0
    """In seconds. 0 is none."""
    wait: float = DEFAULT_WAIT
    """For how many seconds a board may be away."""

    @property
    def is_shard(self) -> bool:
        return self.shard[1] > 1

    @property
    def is_whole(self) -> bool:
        """Whether it asks all the generated cases of its operators and HAL versions."""
        return not (self.paths or self.kinds or self.failed or self.budget or self.is_shard)

    @property
    def within(self) -> Capabilities | None:
        """The part of the capabilities that decides which case an id names."""
        return self.capabilities.selection if self.capabilities else None

    @property
    def samples_versions(self) -> bool:
        """Whether generated cases are asked under only some of the HAL versions that treat them alike."""
        return self.profile == "quick" and not (self.hals or self.paths or self.failed)

    @property
    def store(self) -> Path | None:
        return default_store() if self.stores_answers else None
