"""The rules and results that the HAL's text does not give, each with who does.

A rule counts as the text's if the text states it, or names shapes or a formula that it follows from. A parameter that
the text only names, such as "the stride", has no range there.
"""

from typing import NamedTuple

from reference.hal.constraints import Constraint
from reference.hal.sources.source import Authority, Source


class Addition(NamedTuple):
    """A source for some operators' rule. `parameters` are patterns such as `pad_*`; none means the whole rule."""

    operators: str
    source: Source
    parameters: str = ""


def _validation(file: str) -> Source:
    return Source(Authority.ANDROID_VALIDATION, file)


def _cpu(file: str) -> Source:
    return Source(Authority.ANDROID_CPU, file)


def _ours(reason: str) -> Source:
    return Source(Authority.OWN_CHOICE, reason)


_POOLS = "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D"
_WINDOWED = f"CONV_2D DEPTHWISE_CONV_2D GROUPED_CONV_2D {_POOLS}"
_RESIZES = "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"
_EXECUTOR = _cpu("CpuExecutor.cpp")
_SHAPE_STEPS = _cpu("OperationsExecutionUtils.cpp")
_BOXES = _cpu("GenerateProposals.cpp")
_NO_RANGE = _ours("the text gives no range, and Android checks none")

FOR_ANY_OPERATOR = {
    Constraint.OPERAND_INDEX: _validation("Validation.cpp"),
    Constraint.INPUTS_AND_OUTPUTS: _validation("Validation.cpp"),
    Constraint.CONSTANT_DATA: _validation("Validation.cpp"),
    # The text says where an input may be empty, but not that any other must be refused.
    Constraint.EMPTY_AXIS: _EXECUTOR,
    Constraint.WINDOW_FITS: _ours("the output extent would be negative, which Android does not check"),
}

FOR_SOME_OPERATORS = {
    Constraint.OPERAND_COUNT: [
        Addition("BIDIRECTIONAL_SEQUENCE_LSTM", _ours("the text calls the spare output unused"), "merge_outputs"),
    ],
    # The text gives no type, or another: FLOAT32 scalars beside float16 tensors, and symmetric `image_sizes`.
    Constraint.OPERAND_TYPE: [
        Addition("BIDIRECTIONAL_SEQUENCE_LSTM", _validation("BidirectionalSequenceLSTM.cpp"), "activation"),
        Addition("BOX_WITH_NMS_LIMIT", _validation("GenerateProposals.cpp"), "*_threshold sigma"),
        Addition("DETECTION_POSTPROCESSING", _validation("GenerateProposals.cpp"), "scale_*"),
        Addition("FILL", _validation("Fill.cpp"), "shape"),
        Addition(
            "GENERATE_PROPOSALS", _validation("GenerateProposals.cpp"), "image_sizes stride_* iou_threshold min_size"
        ),
        Addition("LSH_PROJECTION", _validation("LSHProjection.cpp"), "projection"),
        Addition("LSTM", _validation("LSTM.cpp"), "activation"),
        Addition("ROI_ALIGN", _validation("RoiAlign.cpp"), "stride_*"),
        Addition("ROI_POOLING", _validation("RoiPooling.cpp"), "stride_*"),
        Addition("SVDF", _validation("SVDF.cpp"), "rank"),
        Addition(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            _validation("UnidirectionalSequenceLSTM.cpp"),
            "activation *_clip time_major",
        ),
    ],
    Constraint.RANK: [
        # The text bounds each rank, but only Android asks that the two be equal.
        Addition("BATCH_MATMUL", _cpu("BatchMatmul.cpp")),
        Addition("TRANSPOSE_CONV_2D", _cpu("TransposeConv2D.cpp"), "output_shape"),
    ],
    Constraint.QUANTIZATION: [Addition("AXIS_ALIGNED_BBOX_TRANSFORM", _BOXES, "image_sizes")],
    Constraint.PARAMETER_RANGE: [
        Addition(_POOLS, _cpu("Pooling.cpp"), "pad_* stride_* filter_*"),
        Addition(_RESIZES, _cpu("ResizeImageOps.cpp")),
        Addition("CHANNEL_SHUFFLE", _cpu("ChannelShuffle.cpp")),
        Addition("CONV_2D", _cpu("Conv2D.cpp"), "pad_* stride_* dilation_*"),
        Addition("DEPTHWISE_CONV_2D", _cpu("DepthwiseConv2D.cpp"), "pad_* stride_* dilation_*"),
        Addition("DETECTION_POSTPROCESSING", _BOXES),
        Addition("FILL GENERATE_PROPOSALS QUANTIZED_LSTM RANDOM_MULTINOMIAL TILE", _NO_RANGE),
        Addition("GROUPED_CONV_2D", _NO_RANGE, "pad_* stride_*"),
        Addition("LOCAL_RESPONSE_NORMALIZATION", _cpu("LocalResponseNormalization.cpp"), "radius"),
        Addition("LSTM BIDIRECTIONAL_SEQUENCE_LSTM", _cpu("LSTM.cpp"), "*_clip"),
        Addition("PAD PAD_V2", _SHAPE_STEPS),
        Addition("ROI_ALIGN", _cpu("RoiAlign.cpp")),
        Addition("ROI_POOLING", _cpu("RoiPooling.cpp")),
        Addition("SLICE", _cpu("Slice.cpp")),
        Addition("SVDF", _NO_RANGE, "rank"),
        Addition("TOPK_V2", _cpu("TopK_V2.cpp")),
        Addition("TRANSPOSE_CONV_2D", _cpu("TransposeConv2D.cpp"), "pad_* stride_*"),
        Addition("TRANSPOSE_CONV_2D", _NO_RANGE, "output_shape"),
        Addition("UNIDIRECTIONAL_SEQUENCE_LSTM", _NO_RANGE, "*_clip"),
    ],
    # Android's executor hands these operators any empty input, and leaves the refusal to them.
    Constraint.EMPTY_AXIS: [
        Addition(_POOLS, _cpu("Pooling.cpp")),
        Addition(_RESIZES, _cpu("ResizeImageOps.cpp")),
        Addition("AXIS_ALIGNED_BBOX_TRANSFORM BOX_WITH_NMS_LIMIT", _BOXES),
        Addition("CONV_2D", _cpu("Conv2D.cpp")),
        Addition("DEPTHWISE_CONV_2D FULLY_CONNECTED", _ours("only the first axis may be empty")),
        Addition("ROI_ALIGN", _cpu("RoiAlign.cpp")),
        Addition("TRANSPOSE_CONV_2D", _cpu("TransposeConv2D.cpp")),
    ],
    Constraint.AXIS_IN_RANGE: [
        Addition("CONCATENATION", _cpu("Concatenation.cpp")),
        Addition("SPLIT", _SHAPE_STEPS),
        Addition("SQUEEZE", _cpu("Squeeze.cpp")),
    ],
    Constraint.EXTENTS_AGREE: [
        # There must be a class besides the background.
        Addition("BOX_WITH_NMS_LIMIT DETECTION_POSTPROCESSING", _BOXES, "scores"),
        # The text's sizes do not fit a rank above 1, and its state is shorter than Android's.
        Addition("SVDF", _cpu("SVDF.cpp"), "bias state"),
    ],
    Constraint.DIVISIBLE: [
        Addition("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", _SHAPE_STEPS),
        Addition("FULLY_CONNECTED", _validation("FullyConnected.cpp")),
        Addition("SVDF", _cpu("SVDF.cpp")),
    ],
    Constraint.PADDING_FITS: [Addition(_POOLS, _cpu("Pooling.cpp"))],
    Constraint.OUTPUT_SIZE: [
        Addition(_RESIZES, _cpu("ResizeImageOps.cpp")),
        Addition("TRANSPOSE_CONV_2D", _ours("the text gives no formula, and Android does not check output_shape")),
        Addition("TRANSPOSE_CONV_2D", _cpu("TransposeConv2D.cpp"), "pad_*"),
    ],
    # The text asks only for a slice of one cell. Android also wants it taken forwards.
    Constraint.UNIT_AXIS: [Addition("STRIDED_SLICE", _cpu("StridedSlice.cpp"), "strides")],
    Constraint.SLICE_IN_RANGE: [Addition("TOPK_V2", _cpu("TopK_V2.cpp"))],
    Constraint.OPTIONAL_GROUP: [
        Addition("BIDIRECTIONAL_SEQUENCE_LSTM", _cpu("BidirectionalSequenceLSTM.cpp"), "*aux_*"),
        Addition("BIDIRECTIONAL_SEQUENCE_RNN", _cpu("BidirectionalSequenceRNN.cpp")),
    ],
    Constraint.INDEX_IN_RANGE: [
        Addition("AXIS_ALIGNED_BBOX_TRANSFORM", _BOXES),
        Addition("ROI_ALIGN", _cpu("RoiAlign.cpp")),
        Addition("ROI_POOLING", _cpu("RoiPooling.cpp")),
    ],
    Constraint.BOX_ORDER: [Addition("AXIS_ALIGNED_BBOX_TRANSFORM", _BOXES)],
    # The text has no formula for these output shapes, or only a rough one.
    Constraint.DECLARED_SHAPE: [
        Addition(f"{_WINDOWED} TRANSPOSE_CONV_2D", _cpu("OperationsExecutionUtils.h")),
        Addition("BOX_WITH_NMS_LIMIT GENERATE_PROPOSALS", _BOXES),
        Addition("STRIDED_SLICE", _cpu("StridedSlice.cpp")),
        Addition("SVDF", _cpu("SVDF.cpp")),
    ],
}

RESULTS = {
    "ARGMAX": _cpu("ArgMinMax.cpp"),
    "ARGMIN": _cpu("ArgMinMax.cpp"),
    "AXIS_ALIGNED_BBOX_TRANSFORM": _BOXES,
    "BOX_WITH_NMS_LIMIT": _BOXES,
    "CAST": _cpu("Cast.cpp"),
    "DETECTION_POSTPROCESSING": _BOXES,
    "GENERATE_PROPOSALS": _BOXES,
    "HEATMAP_MAX_KEYPOINT": _cpu("HeatmapMaxKeypoint.cpp"),
    "LSH_PROJECTION": _cpu("LSHProjection.cpp"),
    "QUANTIZED_16BIT_LSTM": _cpu("QuantizedLSTM.cpp"),
    "QUANTIZED_LSTM": _cpu("QLSTM.cpp"),
    "RESIZE_BILINEAR": _cpu("ResizeImageOps.cpp"),
    "RESIZE_NEAREST_NEIGHBOR": _cpu("ResizeImageOps.cpp"),
    "ROI_ALIGN": _cpu("RoiAlign.cpp"),
    "ROI_POOLING": _cpu("RoiPooling.cpp"),
    "SVDF": _cpu("SVDF.cpp"),
    "TRANSPOSE_CONV_2D": _cpu("TransposeConv2D.cpp"),
}
"""The operators whose entry in the text is too little to compute their outputs from."""
