"""A graph as the bytes of a .tflite file."""

import numpy as np
import tflite

from conformance.runtimes.litert import require_litert
from conformance.tflite.exporting.subgraph import BuiltinCall, Subgraph, Tensor
from conformance.tflite.exporting.versions import version_of
from conformance.tflite.tables import UNIONS, Table, file_of
from reference.hal import Lifetime

SCHEMA_VERSION = 3
OMITTED = -1
# A builtin's options are in a table of its own name, but for these.
OPTION_TABLES = {
    "AVERAGE_POOL_2D": "Pool2D",
    "L2_POOL_2D": "Pool2D",
    "MAX_POOL_2D": "Pool2D",
    "LSH_PROJECTION": "LSHProjection",
    "MULTINOMIAL": "Random",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"), "Reducer"),
}
OPTION_CODES = {name.lower(): code for code, name in UNIONS["builtin_options"].items()}

# Converters write these tables even with nothing but defaults in them, and some readers rely on that.
ALWAYS_WITH_OPTIONS = ("ADD", "SUB", "MUL", "DIV")


class Packer:
    """Builds one file, collecting buffers and operator codes as it meets them."""

    def __init__(self) -> None:
        self.subgraphs, self.buffers = list[Table](), [Table("Buffer")]
        self.builtins: dict[tuple[str, int], int] = {}

    def pack(self, main: Subgraph) -> bytes:
        self._subgraph(main)
        codes = [self._operator_code(*each) for each in self.builtins]
        return file_of(
            Table("Model", version=SCHEMA_VERSION, operator_codes=codes, subgraphs=self.subgraphs, buffers=self.buffers)
        )

    def _operator_code(self, builtin: str, version: int) -> Table:
        code = getattr(tflite.BuiltinOperator, builtin)
        short = min(code, tflite.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)  # the older field is one byte
        return Table("OperatorCode", builtin_code=code, deprecated_builtin_code=short, version=version)

    def _subgraph(self, graph: Subgraph) -> int:
        """Add a subgraph, and those that its operators refer to. Gives its index in the file."""
        number, places = len(self.subgraphs), graph.places()
        self.subgraphs.append(subgraph := Table("SubGraph"))
        subgraph["tensors"] = [self._tensor(graph.tensors[index]) for index in places]
        subgraph["operators"] = [self._operator(node, version_of(node, graph), places) for node in graph.nodes]
        subgraph["inputs"] = [places[tensor.index] for tensor in graph.inputs]
        subgraph["outputs"] = [places[tensor.index] for tensor in graph.outputs]
        return number

    def _tensor(self, tensor: Tensor) -> Table:
        type, channels = getattr(tflite.TensorType, tensor.type.dtype.name.upper()), tensor.channel_quant
        written = Table(
            "Tensor", name=f"t{tensor.index}", shape=tensor.shape or (), type=type, is_variable=tensor.is_variable
        )
        if channels or tensor.scale:
            scales = np.array(channels.scales if channels else [tensor.scale], np.float32)
            written["quantization"] = Table(
                "QuantizationParameters",
                scale=scales,
                zero_point=np.full(scales.size, 0 if channels else tensor.zero_point, np.int64),
                quantized_dimension=channels.axis if channels else 0,
            )
        if tensor.lifetime is Lifetime.CONSTANT and tensor.data is not None:
            written["buffer"] = len(self.buffers)
            self.buffers.append(Table("Buffer", data=np.frombuffer(tensor.data.tobytes(), np.uint8)))
        return written

    def _operator(self, node: BuiltinCall, version: int, places: dict[int, int]) -> Table:
        operator = Table(
            "Operator",
            opcode_index=self.builtins.setdefault((node.builtin, version), len(self.builtins)),
            inputs=[places[tensor.index] if tensor else OMITTED for tensor in node.inputs],
            outputs=[places[tensor.index] for tensor in node.outputs],
            intermediates=[places[tensor.index] for tensor in node.intermediates] or None,
        )
        if node.options or node.builtin in ALWAYS_WITH_OPTIONS:
            code = OPTION_CODES[OPTION_TABLES.get(node.builtin, node.builtin).replace("_", "").lower() + "options"]
            fields = {
                name: self._subgraph(value) if isinstance(value, Subgraph) else value
                for name, value in node.options.items()
            }
            operator.update(builtin_options_type=code, builtin_options=Table(UNIONS["builtin_options"][code], **fields))
        return operator


def pack(graph: Subgraph) -> bytes:
    """The bytes of a .tflite file whose main graph this is."""
    require_litert()  # which is about to give the file its shapes, or to run it
    return Packer().pack(graph)
