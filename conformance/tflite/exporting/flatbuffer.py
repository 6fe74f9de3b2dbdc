"""A graph as the bytes of a .tflite file."""

import re
from typing import Any

from conformance.runtimes.litert import require_litert
from conformance.tflite.exporting.subgraph import BuiltinCall, Subgraph, Tensor
from conformance.tflite.exporting.versions import version_of
from reference.hal import Lifetime

SCHEMA_VERSION = 3
BUFFER_ALIGNMENT = 16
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

# Converters write these tables even with nothing but defaults in them, and some readers rely on that.
ALWAYS_WITH_OPTIONS = ("ADD", "SUB", "MUL", "DIV")


class AlignedBuffer:
    """Stands in for the schema's buffer, which aligns its bytes too loosely for the kernels' vector loads."""

    def __init__(self, schema: Any, data: bytes) -> None:
        self.schema = schema
        self.data = data

    def Pack(self, builder: Any) -> Any:  # noqa: N802
        builder.Prep(BUFFER_ALIGNMENT, len(self.data))
        data = builder.CreateByteVector(self.data)
        self.schema.BufferStart(builder)
        self.schema.BufferAddData(builder, data)
        return self.schema.BufferEnd(builder)


class Packer:
    """Builds one file out of the schema's objects, collecting buffers and operator codes as it meets them."""

    def __init__(self) -> None:
        require_litert()
        from ai_edge_litert import schema_py_generated

        self.schema = schema_py_generated
        self.model = self.schema.ModelT(version=SCHEMA_VERSION, subgraphs=[], buffers=[self.schema.BufferT()])
        self.builtins: dict[tuple[str, int], int] = {}

    def pack(self, main: Subgraph) -> bytes:
        import flatbuffers

        self._subgraph(main)
        self.model.operatorCodes = [self._operator_code(*each) for each in self.builtins]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _operator_code(self, builtin: str, version: int) -> Any:
        codes = self.schema.BuiltinOperator
        code = getattr(codes, builtin)
        short = min(code, codes.PLACEHOLDER_FOR_GREATER_OP_CODES)  # the older field holds only one byte
        return self.schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=short, version=version)

    def _subgraph(self, graph: Subgraph) -> int:
        """Add a subgraph, and those that its operators refer to. Gives its index in the file."""
        number = len(self.model.subgraphs)
        subgraph = self.schema.SubGraphT()
        self.model.subgraphs.append(subgraph)
        places = graph.places()
        subgraph.tensors = [self._tensor(graph.tensors[index]) for index in places]
        subgraph.operators = [self._operator(node, version_of(node, graph), places) for node in graph.nodes]
        subgraph.inputs = [places[tensor.index] for tensor in graph.inputs]
        subgraph.outputs = [places[tensor.index] for tensor in graph.outputs]
        return number

    def _tensor(self, tensor: Tensor) -> Any:
        written = self.schema.TensorT(
            name=f"t{tensor.index}",
            shape=list(tensor.shape or ()),
            type=getattr(self.schema.TensorType, tensor.type.dtype.name.upper()),
            isVariable=tensor.is_variable,
        )
        if channels := tensor.channel_quant:
            written.quantization = self.schema.QuantizationParametersT(
                scale=list(channels.scales), zeroPoint=[0] * len(channels.scales), quantizedDimension=channels.axis
            )
        elif tensor.scale:
            quantization = self.schema.QuantizationParametersT(scale=[tensor.scale], zeroPoint=[tensor.zero_point])
            written.quantization = quantization
        if tensor.lifetime is Lifetime.CONSTANT and tensor.data is not None:
            written.buffer = len(self.model.buffers)
            self.model.buffers.append(AlignedBuffer(self.schema, tensor.data.tobytes()))
        return written

    def _operator(self, node: BuiltinCall, version: int, places: dict[int, int]) -> Any:
        operator = self.schema.OperatorT(
            opcodeIndex=self.builtins.setdefault((node.builtin, version), len(self.builtins)),
            inputs=[places[tensor.index] if tensor else OMITTED for tensor in node.inputs],
            outputs=[places[tensor.index] for tensor in node.outputs],
            intermediates=[places[tensor.index] for tensor in node.intermediates] or None,
        )
        if node.options or node.builtin in ALWAYS_WITH_OPTIONS:
            table = self._option_table(node.builtin)
            fields = {
                _camel_case(name): self._subgraph(value) if isinstance(value, Subgraph) else value
                for name, value in node.options.items()
            }
            operator.builtinOptionsType = getattr(self.schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(self.schema, table + "T")(**fields)
        return operator

    def _option_table(self, builtin: str) -> str:
        wanted = OPTION_TABLES.get(builtin, builtin).replace("_", "").lower() + "options"
        return str(next(name for name in vars(self.schema.BuiltinOptions) if name.lower() == wanted))


def _camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def pack(graph: Subgraph) -> bytes:
    """The bytes of a .tflite file whose main graph this is."""
    return Packer().pack(graph)
