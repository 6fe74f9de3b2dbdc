// Models so ordinary that nearly every device takes one of them.
#pragma once

#include "request.hpp"

namespace nnconform {

// One RELU, ADD or CONV_2D on a small image of this type, with no execution.
inline Request plainRequest(const std::string& name, int32_t type) {
    constexpr uint32_t EXTENT = 8, VALID_PADDING = 2, STRIDE = 1, NO_ACTIVATION = 0;
    const bool isQuantized = typeHas(type, "QUANT");
    const Dimensions image{1, EXTENT, EXTENT, EXTENT};
    Request request{};
    Graph& graph = request.main;
    Operation operation{name, *detail::placeOf(name, OPERATORS), {}, {}};
    auto read = [&](const Operand& operand) {
        if (operand.lifetime == Lifetime::SubgraphInput) graph.inputs.push_back(graph.operands.size());
        operation.inputs.push_back(graph.operands.size());
        graph.operands.push_back(operand);
    };
    auto tensor = [&](int32_t type, const Dimensions& dimensions, Lifetime lifetime, float scale) {
        return Operand{type, dimensions, lifetime, isQuantized ? scale : 0, 0, {}, {}};
    };
    auto readZeros = [&](int32_t type, const Dimensions& dimensions, size_t elements, float scale) {
        Operand constant = tensor(type, dimensions, Lifetime::Constant, scale);
        constant.data = Bytes(elements * elementBytes(type));
        read(constant);
    };
    auto readScalar = [&](uint8_t value) {
        read({*detail::placeOf("INT32", OPERAND_TYPES), {}, Lifetime::Constant, 0, 0, {}, Bytes{value, 0, 0, 0}});
    };
    read(tensor(type, image, Lifetime::SubgraphInput, 0.5));
    if (name == "ADD") read(tensor(type, image, Lifetime::SubgraphInput, 0.5));
    if (name == "CONV_2D") {
        readZeros(type, {EXTENT, 1, 1, EXTENT}, EXTENT * EXTENT, 0.5);
        readZeros(isQuantized ? *detail::placeOf("TENSOR_INT32", OPERAND_TYPES) : type, {EXTENT}, EXTENT, 0.25);
        for (uint8_t value : {VALID_PADDING, STRIDE, STRIDE}) readScalar(value);
    }
    if (name != "RELU") readScalar(NO_ACTIVATION);
    graph.outputs = operation.outputs = {uint32_t(graph.operands.size())};
    graph.operands.push_back(tensor(type, image, Lifetime::SubgraphOutput, 0.5));
    graph.operations = {operation};
    return request;
}

}  // namespace nnconform
