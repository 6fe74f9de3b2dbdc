"""Our own converter as a target. It infers shapes, and computes nothing."""

from collections.abc import Mapping

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Output, Request, Status
from conformance.converter import POLICIES, FailsValidation, Policy, Unsupported, convert
from conformance.targets.base import Target, version_of
from conformance.targets.executions import with_executions
from reference.hal import Hal, InvalidModel, LimitExceeded


class BuiltinTarget(Target):
    """Converts each model under the policy of its HAL version."""

    by_nature = replace(UNDECLARED, values=False, executions=True)
    is_complete = True

    def __init__(self, policies: Mapping[Hal, Policy] = POLICIES) -> None:
        self.policies = policies

    def describe(self) -> str:
        return f"the converter of nnapi-conformance {version_of()}"

    def answer(self, request: Request) -> Answer:
        if not request.then:
            return self._converted(request)
        return with_executions([request], lambda separate: list(map(self._converted, separate)))[0]

    def _converted(self, request: Request) -> Answer:
        try:
            graph = convert(request.model, self.policies[request.hal], request.inputs)
        except InvalidModel as error:
            return Answer(Status.INVALID, message=str(error), is_screened=isinstance(error, FailsValidation))
        except (Unsupported, LimitExceeded) as error:
            return Answer(Status.UNSUPPORTED, message=str(error))
        return Answer(Status.OK, tuple(Output(tensor.shape) for tensor in graph.outputs))
