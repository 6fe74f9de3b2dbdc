"""Our own converter as a target. It infers shapes, and computes nothing."""

from collections.abc import Mapping

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Output, Request, Status
from conformance.converter import POLICIES, FailsValidation, Graph, Policy, Unsupported, convert
from conformance.targets.base import Target, version_of
from conformance.targets.executions import with_executions
from reference.hal import Hal, InvalidModel, LimitExceeded


class BuiltinTarget(Target):
    """Converts each model under the policy of its HAL version."""

    by_nature = replace(UNDECLARED, values=False, executions=True)
    is_complete = True
    _last: tuple[Request, Graph] | None = None

    def __init__(self, policies: Mapping[Hal, Policy] = POLICIES) -> None:
        self.policies = policies

    def describe(self) -> str:
        return f"the converter of nnapi-conformance {version_of()}"

    def answer(self, request: Request) -> Answer:
        return with_executions([request], lambda separate: list(map(self._converted, separate)))[0]

    def _converted(self, request: Request) -> Answer:
        try:
            graph = self._recalled(request) or convert(request.model, self.policies[request.hal], request.inputs)
        except InvalidModel as error:
            return Answer(Status.INVALID, message=str(error), is_screened=isinstance(error, FailsValidation))
        except (Unsupported, LimitExceeded) as error:
            return Answer(Status.UNSUPPORTED, message=str(error))
        self._last = request, graph
        return Answer(Status.OK, tuple([Output(tensor.shape) for tensor in graph.outputs]))

    def _recalled(self, request: Request) -> Graph | None:
        """A lowering is not told the HAL version, so a later policy that has the same ones makes the same graph."""
        if not self._last or (last := self._last[0]).model is not request.model or last.inputs is not request.inputs:
            return None
        then, now = self.policies[last.hal], self.policies[request.hal]
        operators = [operation.type for graph in request.model.graphs() for operation in graph.operations]
        is_alike = then.hal < now.hal and all(now.lowerings.get(name) is then.lowerings[name] for name in operators)
        return self._last[1] if is_alike and now.admit(request.model) else None
