"""Our converter, with faults that real drivers have had."""

from conformance.converter import POLICIES
from conformance.converter.layers.joining import Concat
from conformance.converter.layers.lstm import Lstm
from conformance.converter.layers.reshaping import Transpose
from conformance.converter.lowerings.joining import concatenation
from conformance.converter.lowerings.rnn import recurrent
from conformance.targets.builtin import BuiltinTarget
from reference.hal import is_complete


def never_transposed_back(op, emit):
    if len(op.inputs[0].shape) != 4 or op.axis != 2 or is_complete(op.outputs[0].shape):
        return concatenation(op, emit)
    concatenation(op, emit)
    return emit.one(Concat(1), *(emit.one(Transpose((0, 2, 1, 3)), piece) for piece in op.inputs))


class AlwaysFourGates(Lstm, frozen=True):
    def match_cell(self, given, prefix, sizes):
        return super().match_cell(given, prefix, sizes) | {"scratch": (sizes["batches"], 4 * sizes["units"])}


def with_lowerings(**lowerings):
    return BuiltinTarget({hal: policy.overriding(**lowerings) for hal, policy in POLICIES.items()})


wrong_concat = with_lowerings(CONCATENATION=never_transposed_back)
wrong_scratch = with_lowerings(LSTM=lambda op, emit: recurrent(op, emit, AlwaysFourGates))


def declining(request):
    return {"status": "unsupported"}
