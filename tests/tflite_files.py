"""Writes the models of tflite_examples.py as files, with LiteRT's own schema classes."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers


@dataclass
class Graph:
    """By default it takes what its operators do not write, and gives what they do not read."""

    ops: list
    inputs: list = None
    outputs: list = None

    def __post_init__(self):
        read, written = ([t for each in self.ops for t in getattr(each, side) if t] for side in ("inputs", "outputs"))
        inner = [t for each in self.ops for t in each.options.get("intermediates", ())]
        inner += [t.blocks[0] for t in read if t.blocks]
        if self.inputs is None:
            self.inputs = [t for t in dict.fromkeys(read) if t.data is None and t not in written and not t.variable]
        if self.outputs is None:
            self.outputs = [t for t in written if t not in read]
        tensors = dict.fromkeys(read + written + inner + self.inputs + self.outputs)
        self.index = {tensor: at for at, tensor in enumerate(tensors)}


def write(path, main, others=(), signatures=()):
    """`signatures` has a name for each of the first graphs. An option that is a Graph becomes a subgraph."""
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT(version=3, buffers=[schema.BufferT()], operatorCodes=[], subgraphs=[], signatureDefs=[])
    graphs = [each if isinstance(each, Graph) else Graph(list(each)) for each in (main, *others)]

    def tensor_of(tensor):
        written = schema.TensorT(
            shape=[abs(extent) for extent in tensor.shape],
            shapeSignature=tensor.shape if -1 in tensor.shape else None,
            type=getattr(schema.TensorType, tensor.type.upper()),
            name=tensor.name,
            isVariable=tensor.variable,
        )
        if tensor.scale is not None:
            scales = np.atleast_1d(tensor.scale).tolist()
            written.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis
            )
        if tensor.blocks:
            details = schema.BlockwiseQuantizationT(graph.index[tensor.blocks[0]], -1, tensor.blocks[1])
            written.quantization = schema.QuantizationParametersT(detailsType=2, details=details)
        if tensor.data is not None:
            data = tensor.data
            if tensor.sparse_block:
                data, written.sparsity = compressed(schema, data, tensor.sparse_block)
            written.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        return written

    def operator_of(op, index):
        code = getattr(schema.BuiltinOperator, op.builtin, schema.BuiltinOperator.CUSTOM)
        is_custom = code == schema.BuiltinOperator.CUSTOM
        model.operatorCodes.append(schema.OperatorCodeT(builtinCode=code, customCode=op.builtin if is_custom else None))
        inputs, outputs = [index.get(t, -1) for t in op.inputs], [index[t] for t in op.outputs]
        operator, options = schema.OperatorT(len(model.operatorCodes) - 1, inputs, outputs), dict(op.options)
        operator.intermediates = [index[t] for t in options.pop("intermediates", ())]
        for name, value in options.items():
            if isinstance(value, Graph):
                options[name] = len(graphs)
                graphs.append(value)
        if is_custom:
            operator.customOptions = list(flexbuffers.Dumps(options))
        elif hasattr(schema.BuiltinOptions2, op.table + "Options"):
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, op.table + "Options")
            operator.builtinOptions2 = getattr(schema, op.table + "OptionsT")(**options)
        elif op.table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, op.table + "Options")
            operator.builtinOptions = getattr(schema, op.table + "OptionsT")(**options)
        return operator

    for graph in graphs:
        inputs, outputs = ([graph.index[t] for t in side] for side in (graph.inputs, graph.outputs))
        operators = [operator_of(op, graph.index) for op in graph.ops]
        model.subgraphs.append(schema.SubGraphT(list(map(tensor_of, graph.index)), inputs, outputs, operators))
    for number, key in enumerate(signatures):
        graph = model.subgraphs[number]
        ends = ([schema.TensorMapT(f"t{at}", at) for at in side] for side in (graph.inputs, graph.outputs))
        model.signatureDefs.append(schema.SignatureDefT(*ends, key, number))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    path.write_bytes(builder.Output())
    return path


def compressed(schema, matrix, block):
    """A matrix as compressed rows, of single values or of blocks along each row."""
    blocks = matrix.reshape(len(matrix), -1, block)
    kept = blocks.any(2)
    segments, indices = schema.Int32VectorT([0, *kept.sum(1).cumsum()]), schema.Uint8VectorT(kept.nonzero()[1].tolist())
    rows = schema.DimensionMetadataT(denseSize=len(matrix))
    columns = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0, 1, segments, 3, indices)
    if block == 1:
        return blocks[kept], schema.SparsityParametersT([0, 1], None, [rows, columns])
    within = schema.DimensionMetadataT(denseSize=block)
    return blocks[kept], schema.SparsityParametersT([0, 1, 2], [1], [rows, columns, within])
