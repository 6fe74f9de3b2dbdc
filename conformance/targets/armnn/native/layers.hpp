// From a command to Arm NN's layer of the same name. It only fills descriptors: the decisions are made in Python.
#pragma once

#include "command.hpp"
#include "lstm.hpp"

namespace layers {

using namespace armnn;
using Shapes = std::vector<TensorShape>;

template <typename Descriptor>
Descriptor laidOut(const Command& c) {
    Descriptor d;
    d.m_DataLayout = c.layout();
    return d;
}

template <typename Descriptor>
Descriptor sliding(const Command& c) {
    auto d = laidOut<Descriptor>(c);
    std::tie(d.m_PadTop, d.m_PadBottom) = c.pairs("paddings").at(0);
    std::tie(d.m_PadLeft, d.m_PadRight) = c.pairs("paddings").at(1);
    std::tie(d.m_StrideY, d.m_StrideX) = c.pairs("strides").at(0);
    return d;
}

template <typename Descriptor>
Descriptor convolution(const Command& c) {
    auto d = sliding<Descriptor>(c);
    std::tie(d.m_DilationY, d.m_DilationX) = c.pairs("dilations").at(0);
    d.m_BiasEnabled = true;
    return d;
}

inline TransposeConvolution2dDescriptor transposeConvolution(const Command& c) {
    auto d = sliding<TransposeConvolution2dDescriptor>(c);
    d.m_BiasEnabled = true;
    d.m_OutputShapeEnabled = c.has("output_shape");
    if (d.m_OutputShapeEnabled) d.m_OutputShape = c.sizes("output_shape");
    return d;
}

inline Pooling2dDescriptor pooling(const Command& c) {
    auto d = sliding<Pooling2dDescriptor>(c);
    d.m_PoolType = c.function(GetPoolingAlgorithmAsCString);
    std::tie(d.m_PoolHeight, d.m_PoolWidth) = c.pairs("window").at(0);
    return d;
}

inline FullyConnectedDescriptor fullyConnected() {
    FullyConnectedDescriptor d;
    d.m_BiasEnabled = d.m_TransposeWeightMatrix = true;
    return d;
}

inline ResizeDescriptor resize(const Command& c) {
    auto d = laidOut<ResizeDescriptor>(c);
    d.m_Method = c.integer("bilinear") ? ResizeMethod::Bilinear : ResizeMethod::NearestNeighbor;
    std::tie(d.m_TargetHeight, d.m_TargetWidth) = c.pairs("size").at(0);
    d.m_AlignCorners = c.integer("align_corners");
    d.m_HalfPixelCenters = c.integer("half_pixel_centers");
    return d;
}

inline SoftmaxDescriptor softmax(const Command& c) {
    SoftmaxDescriptor d;
    d.m_Beta = c.real("beta");
    d.m_Axis = c.integer("axis");
    return d;
}

inline NormalizationDescriptor normalization(const Command& c) {
    auto d = laidOut<NormalizationDescriptor>(c);
    d.m_NormSize = c.integer("size");
    d.m_K = c.real("bias");
    d.m_Alpha = c.real("alpha");
    d.m_Beta = c.real("beta");
    return d;
}

inline InstanceNormalizationDescriptor instanceNormalization(const Command& c) {
    auto d = laidOut<InstanceNormalizationDescriptor>(c);
    d.m_Gamma = c.real("gamma");
    d.m_Beta = c.real("beta");
    d.m_Eps = c.real("epsilon");
    return d;
}

inline ArgMinMaxDescriptor argMinMax(const Command& c) {
    ArgMinMaxDescriptor d;
    d.m_Function = c.function(GetArgMinMaxFunctionAsCString);
    d.m_Axis = c.integer("axis");
    return d;
}

inline ViewsDescriptor splitter(const Command& c, const TensorShape& input) {
    unsigned axis = c.integer("axis"), count = c.integer("count"), length = input[axis] / count;
    ViewsDescriptor d(count, input.GetNumDimensions());
    for (unsigned view = 0; view < count; ++view) {
        for (unsigned at = 0; at < input.GetNumDimensions(); ++at) {
            d.SetViewOriginCoord(view, at, at == axis ? view * length : 0);
            d.SetViewSize(view, at, at == axis ? length : input[at]);
        }
    }
    return d;
}

inline StridedSliceDescriptor stridedSlice(const Command& c) {
    StridedSliceDescriptor d(c.integers("begin"), c.integers("end"), c.integers("strides"));
    d.m_BeginMask = c.integer("begin_mask");
    d.m_EndMask = c.integer("end_mask");
    d.m_ShrinkAxisMask = c.integer("shrink_mask");
    d.m_DataLayout = DataLayout::NHWC;
    return d;
}

inline SpaceToBatchNdDescriptor spaceToBatch(const Command& c) {
    SpaceToBatchNdDescriptor d(c.sizes("block"), c.pairs("paddings"));
    d.m_DataLayout = c.layout();
    return d;
}

inline BatchToSpaceNdDescriptor batchToSpace(const Command& c) {
    auto d = laidOut<BatchToSpaceNdDescriptor>(c);
    d.m_BlockShape = c.sizes("block");
    return d;
}

inline TransposeDescriptor transpose(const Command& c) {
    std::vector<unsigned> axes = c.sizes("permutation");
    return PermutationVector(axes.data(), axes.size());
}

inline DetectionPostProcessDescriptor detection(const Command& c) {
    DetectionPostProcessDescriptor d;
    d.m_MaxDetections = c.integer("max_detections");
    d.m_MaxClassesPerDetection = c.integer("max_classes_per_detection");
    d.m_DetectionsPerClass = c.integer("max_detections_per_class");
    d.m_NmsScoreThreshold = c.real("score_threshold");
    d.m_NmsIouThreshold = c.real("iou_threshold");
    d.m_NumClasses = c.integer("classes");
    d.m_UseRegularNms = c.integer("regular_nms");
    d.m_ScaleY = c.real("scale_y");
    d.m_ScaleX = c.real("scale_x");
    d.m_ScaleH = c.real("scale_h");
    d.m_ScaleW = c.real("scale_w");
    return d;
}

inline IConnectableLayer* add(INetwork& n, const Command& c, const Shapes& inputs) {
    Text name = c.name;
    auto filter = [&] { return c.tensor("filter"); };
    auto bias = [&] { return Optional<ConstTensor>(c.tensor("bias")); };

    if (name == "Activation")
        return n.AddActivationLayer({c.function(GetActivationFunctionAsCString), c.real("a"), c.real("b")});
    if (name == "Addition") return n.AddAdditionLayer();
    if (name == "ArgMinMax") return n.AddArgMinMaxLayer(argMinMax(c));
    if (name == "BatchToSpaceNd") return n.AddBatchToSpaceNdLayer(batchToSpace(c));
    if (name == "Comparison") return n.AddComparisonLayer(c.function(GetComparisonOperationAsCString));
    if (name == "Concat")
        return n.AddConcatLayer(CreateDescriptorForConcatenation(inputs.begin(), inputs.end(), c.integer("axis")));
    if (name == "Convolution2d")
        return n.AddConvolution2dLayer(convolution<Convolution2dDescriptor>(c), filter(), bias());
    if (name == "DepthToSpace") return n.AddDepthToSpaceLayer({c.sizes("block").at(0), c.layout()});
    if (name == "DepthwiseConvolution2d")
        return n.AddDepthwiseConvolution2dLayer(convolution<DepthwiseConvolution2dDescriptor>(c), filter(), bias());
    if (name == "Dequantize") return n.AddDequantizeLayer();
    if (name == "DetectionPostProcess") return n.AddDetectionPostProcessLayer(detection(c), c.tensor("anchors"));
    if (name == "Division") return n.AddDivisionLayer();
    if (name == "ElementwiseUnary") return n.AddElementwiseUnaryLayer(c.function(GetUnaryOperationAsCString));
    if (name == "Fill") return n.AddFillLayer(c.real("value"));
    if (name == "Floor") return n.AddFloorLayer();
    if (name == "FullyConnected") return n.AddFullyConnectedLayer(fullyConnected(), filter(), bias());
    if (name == "Gather") return n.AddGatherLayer(GatherDescriptor(c.integer("axis")));
    if (name == "InstanceNormalization") return n.AddInstanceNormalizationLayer(instanceNormalization(c));
    if (name == "L2Normalization") return n.AddL2NormalizationLayer(laidOut<L2NormalizationDescriptor>(c));
    if (name == "LogSoftmax") return n.AddLogSoftmaxLayer(softmax(c));
    if (name == "Lstm") return n.AddLstmLayer(lstm(c), lstmWeights(c));
    if (name == "Maximum") return n.AddMaximumLayer();
    if (name == "Mean") return n.AddMeanLayer({c.sizes("axes"), c.integer("keep_dims") != 0});
    if (name == "Minimum") return n.AddMinimumLayer();
    if (name == "Multiplication") return n.AddMultiplicationLayer();
    if (name == "Normalization") return n.AddNormalizationLayer(normalization(c));
    if (name == "Pad") return n.AddPadLayer({c.pairs("paddings"), c.real("value")});
    if (name == "Pooling2d") return n.AddPooling2dLayer(pooling(c));
    if (name == "Prelu") return n.AddPreluLayer();
    if (name == "QLstm") return n.AddQLstmLayer(qLstm(c), lstmWeights(c));
    if (name == "Quantize") return n.AddQuantizeLayer();
    if (name == "QuantizedLstm") return n.AddQuantizedLstmLayer(gateWeights<QuantizedLstmInputParams>(c));
    if (name == "Rank") return n.AddRankLayer();
    if (name == "Reshape") return n.AddReshapeLayer(parseShape(c.text("shape")));
    if (name == "Resize") return n.AddResizeLayer(resize(c));
    if (name == "Slice") return n.AddSliceLayer({c.sizes("begin"), c.sizes("size")});
    if (name == "Softmax") return n.AddSoftmaxLayer(softmax(c));
    if (name == "SpaceToBatchNd") return n.AddSpaceToBatchNdLayer(spaceToBatch(c));
    if (name == "SpaceToDepth") return n.AddSpaceToDepthLayer({c.sizes("block").at(0), c.layout()});
    if (name == "Splitter") return n.AddSplitterLayer(splitter(c, inputs.at(0)));
    if (name == "Stack") return n.AddStackLayer(StackDescriptor(c.integer("axis"), inputs.size(), inputs.at(0)));
    if (name == "StridedSlice") return n.AddStridedSliceLayer(stridedSlice(c));
    if (name == "Subtraction") return n.AddSubtractionLayer();
    if (name == "Transpose") return n.AddTransposeLayer(transpose(c));
    if (name == "TransposeConvolution2d")
        return n.AddTransposeConvolution2dLayer(transposeConvolution(c), filter(), bias());
    throw std::invalid_argument("no layer is named " + std::string(name));
}

}  // namespace layers
