// The weights and descriptors of Arm NN's three LSTM layers. The keys are the HAL signatures' names.
#pragma once

#include "command.hpp"

namespace layers {

template <typename Params>
Params gateWeights(const Command& c) {
    Params p;
    p.m_InputToInputWeights = c.optional("input_to_input");
    p.m_InputToForgetWeights = c.optional("input_to_forget");
    p.m_InputToCellWeights = c.optional("input_to_cell");
    p.m_InputToOutputWeights = c.optional("input_to_output");
    p.m_RecurrentToInputWeights = c.optional("recurrent_to_input");
    p.m_RecurrentToForgetWeights = c.optional("recurrent_to_forget");
    p.m_RecurrentToCellWeights = c.optional("recurrent_to_cell");
    p.m_RecurrentToOutputWeights = c.optional("recurrent_to_output");
    p.m_InputGateBias = c.optional("input_bias");
    p.m_ForgetGateBias = c.optional("forget_bias");
    p.m_CellBias = c.optional("cell_bias");
    p.m_OutputGateBias = c.optional("output_bias");
    return p;
}

inline armnn::LstmInputParams lstmWeights(const Command& c) {
    auto p = gateWeights<armnn::LstmInputParams>(c);
    p.m_CellToInputWeights = c.optional("cell_to_input");
    p.m_CellToForgetWeights = c.optional("cell_to_forget");
    p.m_CellToOutputWeights = c.optional("cell_to_output");
    p.m_ProjectionWeights = c.optional("projection_weights");
    p.m_ProjectionBias = c.optional("projection_bias");
    p.m_InputLayerNormWeights = c.optional("input_norm");
    p.m_ForgetLayerNormWeights = c.optional("forget_norm");
    p.m_CellLayerNormWeights = c.optional("cell_norm");
    p.m_OutputLayerNormWeights = c.optional("output_norm");
    return p;
}

template <typename Descriptor>
Descriptor variant(const Command& c) {
    Descriptor d;
    d.m_CifgEnabled = !c.has("input_to_input");
    d.m_PeepholeEnabled = c.has("cell_to_forget");
    d.m_ProjectionEnabled = c.has("projection_weights");
    d.m_LayerNormEnabled = c.has("forget_norm");
    return d;
}

inline armnn::LstmDescriptor lstm(const Command& c) {
    auto d = variant<armnn::LstmDescriptor>(c);
    d.m_ActivationFunc = c.integer("activation");
    d.m_ClippingThresCell = c.real("cell_clip");
    d.m_ClippingThresProj = c.real("projection_clip");
    return d;
}

inline armnn::QLstmDescriptor qLstm(const Command& c) {
    auto d = variant<armnn::QLstmDescriptor>(c);
    d.m_CellClip = c.real("cell_clip");
    d.m_ProjectionClip = c.real("projection_clip");
    std::vector<float> scales = parseList<float>(c.text("gate_scales"));
    d.m_InputIntermediateScale = scales.at(0);
    d.m_ForgetIntermediateScale = scales.at(1);
    d.m_CellIntermediateScale = scales.at(2);
    d.m_OutputIntermediateScale = scales.at(3);
    d.m_HiddenStateZeroPoint = c.integer("hidden_zero_point");
    d.m_HiddenStateScale = c.real("hidden_scale");
    return d;
}

}  // namespace layers
