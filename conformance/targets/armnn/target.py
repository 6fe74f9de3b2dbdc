"""Answers a request by converting the model, and handing the layers to Arm NN."""

import hashlib

from msgspec.structs import replace

from cases.capabilities import UNDECLARED
from cases.case import Answer, Request, Status
from cases.formats.writing import request_to_json
from conformance.converter import POLICIES, Graph, Unsupported, convert
from conformance.runtimes.child import JobFailed, TargetUnavailable
from conformance.targets.armnn.compiler import compiled_worker, unavailable
from conformance.targets.armnn.layers import ArmnnBackend, build
from conformance.targets.armnn.network import Network
from conformance.targets.armnn.worker import Worker
from conformance.targets.base import Target
from conformance.targets.recent import Recent
from reference.hal import Hal, InvalidModel, LimitExceeded

RELEASES = {"22.0.0": "20.08"}
BACKEND = ArmnnBackend()


class ArmnnTarget(Target):
    """Lowers a model with our converter, and has Arm NN's reference backend infer its shapes and run it."""

    by_nature = replace(UNDECLARED, validates=False)

    def start_within(self, timeout: float, memory_limit: int) -> None:
        self.worker = worker = Worker([str(compiled_worker())], timeout, memory_limit)
        self._recent = Recent[Answer]()
        try:
            (self.version,) = worker.send("Version")
        except (JobFailed, TargetUnavailable) as error:
            worker.close()
            raise unavailable(f"the library does not start: {error}") from None

    def describe(self) -> str:
        release = RELEASES.get(self.version, f"library {self.version}")
        return f"the lowering of nnapi-conformance on Arm NN {release} (CpuRef), not Arm's Android driver"

    def answer(self, request: Request) -> Answer:
        try:
            graph = convert(request.model, POLICIES[request.hal], request.inputs, backend=BACKEND)
        except (InvalidModel, Unsupported, LimitExceeded) as error:
            return _declined(error)
        wants_values = request.want == "values" and request.inputs is not None
        # One model comes under several HAL versions in a row, and is the same graph in each.
        without_version = request.replace(hal=max(Hal), name="")
        key = hashlib.blake2b(request_to_json(without_version)).digest()
        return self._recent.result(key, request, lambda: self._run(graph, wants_values))

    def _run(self, graph: Graph, wants_values: bool) -> Answer:
        network = Network(self.worker, graph)
        try:
            build(network)
            return Answer(Status.OK, network.run(wants_values))
        except JobFailed as refusal:
            return Answer(refusal.status, message=f"Arm NN: {refusal}")
        except (InvalidModel, Unsupported) as error:
            network.drop()
            return _declined(error)
        except BaseException:
            self.worker.close()  # it holds half a network
            raise

    def close(self) -> None:
        self.worker.close()


def _declined(error: Exception) -> Answer:
    if isinstance(error, InvalidModel):
        return Answer(Status.INVALID, message=str(error), is_screened=True)
    return Answer(Status.UNSUPPORTED, message=str(error))
