"""Our converter's layer graph, built and run in the Arm NN library."""

from conformance.targets.armnn.compiler import compiled_worker
from conformance.targets.armnn.target import ArmnnTarget
from conformance.targets.armnn.worker import Worker
from conformance.targets.base import Target

__all__ = ["open_armnn"]


def open_armnn(timeout: float, memory_limit: int = 0) -> Target:
    """The target, with its worker compiled and started. Raises TargetUnavailable."""
    return ArmnnTarget(Worker([str(compiled_worker())], timeout, memory_limit))
