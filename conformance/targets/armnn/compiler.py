"""The worker, which is compiled against the installed Arm NN."""

from pathlib import Path

from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.compiling import CannotCompile, compiled

INSTALL = "apt-get install g++ libarmnn-dev libarmnn-cpuref-backend22"


def unavailable(reason: str) -> TargetUnavailable:
    """The error for a missing or broken Arm NN, which says what to install."""
    return TargetUnavailable(f"the armnn target needs Arm NN 20.08 and a compiler (`{INSTALL}`), but {reason}")


def compiled_worker() -> Path:
    """The path of the worker program. Raises TargetUnavailable."""
    try:
        return compiled("armnn-worker", Path(__file__).with_name("native"), ["armnn"])
    except CannotCompile as error:
        raise unavailable(str(error)) from None
