"""Answers a request by converting the model, and handing the layers to Arm NN."""

import hashlib

from cachetools import LRUCache

from cases.case import Answer, Request, Status
from cases.formats.writing import request_to_json
from conformance.converter import POLICIES, Graph, Unsupported, convert
from conformance.runtimes.child import TargetUnavailable
from conformance.targets.armnn.compiler import unavailable
from conformance.targets.armnn.layers import ArmnnBackend, build
from conformance.targets.armnn.network import Network
from conformance.targets.armnn.worker import Refused, Worker
from conformance.targets.base import Target
from reference.hal import Hal, InvalidModel, LimitExceeded

RELEASES = {"22.0.0": "20.08"}
REMEMBERED_ANSWERS = 64
BACKEND = ArmnnBackend()


class ArmnnTarget(Target):
    """Lowers a model with our converter, and has Arm NN's reference backend infer its shapes and run it."""

    is_an_adapter = True

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self._recent: LRUCache[bytes, Answer] = LRUCache(REMEMBERED_ANSWERS)
        try:
            (self.version,) = worker.send("Version")
        except (Refused, TargetUnavailable) as error:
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
        if key not in self._recent:
            self._recent[key] = self._run(graph, wants_values)
        return self._recent[key]

    def _run(self, graph: Graph, wants_values: bool) -> Answer:
        network = Network(self.worker, graph)
        try:
            build(network)
            return Answer(Status.OK, network.run(wants_values))
        except Refused as refusal:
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
