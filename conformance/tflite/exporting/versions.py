"""Which version of a builtin a node needs, as LiteRT's converter writes it. Delegates decline nodes by this."""

from conformance.tflite.exporting.subgraph import BuiltinCall, Subgraph, Tensor

# The version that brought each type, and the builtins that got it then.
TYPES_SINCE = {
    ("int8", 2): """ABS ADD ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND CONCATENATION DEPTH_TO_SPACE
        DEQUANTIZE EQUAL GATHER GREATER GREATER_EQUAL L2_NORMALIZATION LESS LESS_EQUAL LOGISTIC MAX_POOL_2D MAXIMUM MEAN
        MINIMUM MIRROR_PAD MUL NOT_EQUAL PACK PAD PADV2 REDUCE_MAX REDUCE_MIN RELU RELU6 RESIZE_BILINEAR
        RESIZE_NEAREST_NEIGHBOR RSQRT SELECT SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT STRIDED_SLICE SUB TANH
        TOPK_V2 TRANSPOSE TRANSPOSE_CONV""",
    ("int8", 3): "CAST CONV_2D DEPTHWISE_CONV_2D REVERSE_V2 TILE",
    ("int8", 4): "FULLY_CONNECTED",
    ("uint8", 2): "RELU",
    ("int32", 3): "SPLIT",
    ("int32", 5): "ABS",
    ("float16", 4): "FILL",
    ("float16", 5): "CAST",
    ("float16", 6): "ADD",
    ("float16", 8): "MUL",
}
RANK_5_SINCE = {"PAD": 4, "PADV2": 4, "SELECT": 3, "SLICE": 5, "STRIDED_SLICE": 4, "TRANSPOSE": 4}
RANK_5_BROADCAST_SINCE = {"DIV": 2, "MAXIMUM": 3, "MINIMUM": 3, "SUB": 3}
TYPED_BY_THE_SECOND_INPUT = ("FILL", "SPLIT", "TRANSPOSE_CONV")


def version_of(node: BuiltinCall, graph: Subgraph) -> int:
    """The first version with all that the node has."""
    inputs = [graph.tensors[tensor.index] for tensor in node.inputs if tensor]
    typed = [inputs[node.builtin in TYPED_BY_THE_SECOND_INPUT], *(node.outputs if node.builtin == "CAST" else ())]
    types, shapes = {tensor.type.dtype.name for tensor in typed}, {tensor.shape or () for tensor in inputs}
    versions = [
        since for (type, since), names in TYPES_SINCE.items() if type in types and node.builtin in names.split()
    ]
    if max(map(len, shapes)) > 4:
        versions.append((RANK_5_SINCE | (RANK_5_BROADCAST_SINCE if len(shapes) > 1 else {})).get(node.builtin, 1))
    if node.builtin == "MUL" and 0 < node.outputs[0].scale <= inputs[0].scale * inputs[1].scale:
        versions.append(3)
    if node.builtin == "DEQUANTIZE" and inputs[0].channel_quant:
        versions.append(5)
    return max([version_by_form(node, graph), *versions])


def version_by_form(node: BuiltinCall, graph: Subgraph) -> int:
    """The first version with the node's options and inputs, which an older reader would ignore and not refuse."""
    options = node.options
    match node.builtin, [tensor and graph.tensors[tensor.index] for tensor in node.inputs]:
        case "CONV_2D", (Tensor(shape=(_, _, _, channels)), Tensor(shape=(_, _, _, read)), _) if channels != read:
            return 6  # it has groups
        case "DEPTHWISE_CONV_2D", _ if options["dilation_w_factor"] * options["dilation_h_factor"] > 1:
            return 2
        case "RESIZE_BILINEAR", _ if options["half_pixel_centers"]:
            return 3
        case "RESIZE_NEAREST_NEIGHBOR", _ if options["half_pixel_centers"] or options["align_corners"]:
            return 3
        case "TRANSPOSE_CONV", (_, _, _, _):
            return 4 if options["fused_activation_function"] else 3
    return 1
