"""Which version of a builtin a node needs. A converter that predates an option can then decline it, not ignore it."""

from conformance.tflite.exporting.subgraph import BuiltinCall, Subgraph, Tensor


def version_of(node: BuiltinCall, graph: Subgraph) -> int:
    """The first version with the node's options and inputs. One that only added a type is left to the types to tell."""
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
