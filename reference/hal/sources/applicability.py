"""Which constraints an operator has, besides those of a model's structure."""

from reference.hal.constraints import Constraint
from reference.hal.enums import Hal
from reference.hal.signature import ANY_RANK, Like, Parameter, Signature
from reference.hal.signatures import SIGNATURES
from reference.hal.sources.attribution import all_sources
from reference.hal.sources.source import Source

_POOLS = "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D"
_CONVOLUTIONS = "CONV_2D DEPTHWISE_CONV_2D GROUPED_CONV_2D"
_LSTMS = "LSTM BIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_LSTM QUANTIZED_LSTM"
_REGIONS = "AXIS_ALIGNED_BBOX_TRANSFORM ROI_ALIGN ROI_POOLING"

# What a signature does not show, because the operator's kernel checks it.
_CHECKED_BY_KERNELS = {
    Constraint.SUBGRAPH_SIGNATURE: "IF WHILE",
    Constraint.RANK: "PACK SELECT",
    Constraint.AXIS_IN_RANGE: """
        ARGMAX ARGMIN CHANNEL_SHUFFLE CONCATENATION EXPAND_DIMS GATHER L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION
        LOG_SOFTMAX MEAN PACK REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM REVERSE SOFTMAX SPLIT
        SQUEEZE""",
    Constraint.BROADCASTABLE: """
        ADD DIV EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL POW
        PRELU SUB""",
    Constraint.EXTENTS_AGREE: f"""
        {_CONVOLUTIONS} {_LSTMS} {_REGIONS} BATCH_MATMUL BATCH_TO_SPACE_ND BIDIRECTIONAL_SEQUENCE_RNN BOX_WITH_NMS_LIMIT
        CONCATENATION DETECTION_POSTPROCESSING FULLY_CONNECTED GENERATE_PROPOSALS HASHTABLE_LOOKUP HEATMAP_MAX_KEYPOINT
        LSH_PROJECTION MIRROR_PAD PACK PAD PAD_V2 QUANTIZED_16BIT_LSTM RANDOM_MULTINOMIAL REVERSE RNN SELECT SLICE
        SPACE_TO_BATCH_ND STRIDED_SLICE SVDF TILE TRANSPOSE_CONV_2D UNIDIRECTIONAL_SEQUENCE_RNN""",
    Constraint.DIVISIBLE: """
        AXIS_ALIGNED_BBOX_TRANSFORM BATCH_TO_SPACE_ND CHANNEL_SHUFFLE DEPTHWISE_CONV_2D DEPTH_TO_SPACE FULLY_CONNECTED
        GROUPED_CONV_2D RESHAPE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SVDF""",
    Constraint.WINDOW_FITS: f"{_CONVOLUTIONS} {_POOLS}",
    Constraint.PADDING_FITS: f"{_POOLS} MIRROR_PAD",
    Constraint.OUTPUT_SIZE: "LSH_PROJECTION RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV_2D",
    Constraint.PERMUTATION: "TRANSPOSE",
    Constraint.UNIT_AXIS: "SQUEEZE STRIDED_SLICE",
    Constraint.SLICE_IN_RANGE: "SLICE TOPK_V2",
    Constraint.OPTIONAL_GROUP: f"{_LSTMS} BIDIRECTIONAL_SEQUENCE_RNN",
    Constraint.INDEX_IN_RANGE: f"{_REGIONS} EMBEDDING_LOOKUP GATHER",
    Constraint.BOX_ORDER: f"{_REGIONS} BOX_WITH_NMS_LIMIT GENERATE_PROPOSALS HEATMAP_MAX_KEYPOINT",
}


def rules_of(operator: str, hal: Hal = Hal.V1_3) -> list[tuple[Constraint, Source]]:
    """An operator's own constraints, in `Constraint`'s order, each with its source. The operator must exist.

    A constraint comes again for each further source, whose place names the parameters that it holds for. The text is
    cited as of `hal`, or as of the operator's first version if that is later.
    """
    signature = SIGNATURES[operator]
    hal = max(hal, signature.since)
    applying = _shown_by(signature)
    applying.update(constraint for constraint, names in _CHECKED_BY_KERNELS.items() if operator in names.split())
    ordered = [constraint for constraint in Constraint if constraint in applying]
    return [(constraint, source) for constraint in ordered for source in all_sources(constraint, operator, hal)]


def _shown_by(signature: Signature) -> set[Constraint]:
    inputs = [parameter for form in signature.forms for parameter in form.inputs]
    outputs = [parameter for form in signature.forms for parameter in form.outputs]
    tensors = [parameter for parameter in inputs if _is_tensor(parameter, signature)]
    applies = {
        Constraint.OPERAND_COUNT: True,
        Constraint.OPERAND_TYPE: True,
        Constraint.REQUIRED_INPUT: True,
        Constraint.RANK: any(parameter.ranks != ANY_RANK for parameter in tensors),
        Constraint.QUANTIZATION: _has_quantized_types(signature) and any(map(_has_a_rule, inputs + outputs)),
        Constraint.PARAMETER_RANGE: any(parameter.domain for parameter in inputs),
        Constraint.EMPTY_AXIS: any(len(parameter.empty_axes) < max(parameter.ranks) for parameter in tensors),
    }
    never_allowed = {feature.breaks for feature in signature.features if feature.since is None}
    return {constraint for constraint, does_apply in applies.items() if does_apply} | never_allowed


def _has_a_rule(parameter: Parameter) -> bool:
    rule = parameter.quantization
    return rule.is_required if isinstance(rule, Like) else rule is not None


def _is_tensor(parameter: Parameter, signature: Signature) -> bool:
    return signature.typings[0].type_of(parameter.type).is_tensor


def _has_quantized_types(signature: Signature) -> bool:
    return any(typing.tensor.is_quantized for typing in signature.typings)
