// A request's model, built through the C API.
#pragma once

#include <set>

#include "api.hpp"
#include "request.hpp"

namespace nnconform {

// The C API has no way to say what the request says, so no driver is asked.
struct Inexpressible : std::runtime_error {
    explicit Inexpressible(const std::string& what) : std::runtime_error("the C API cannot express " + what) {}
};

// The API wants a null pointer for an empty list.
template <typename Item>
const Item* firstOf(const std::vector<Item>& items) {
    return items.empty() ? nullptr : items.data();
}

inline nn::OperandType typeOf(const Operand& operand, const Dimensions& dimensions) {
    return {operand.type, uint32_t(dimensions.size()), firstOf(dimensions), operand.scale, operand.zeroPoint};
}

// The API derives lifetimes and the order of operations by itself, so it would mend a model in which they are wrong.
inline void requireExpressible(const Graph& graph) {
    const std::set<uint32_t> inputs(graph.inputs.begin(), graph.inputs.end());
    const std::set<uint32_t> outputs(graph.outputs.begin(), graph.outputs.end());
    for (uint32_t index = 0; index < graph.operands.size(); ++index) {
        const Operand& operand = graph.operands[index];
        auto is = [&](Lifetime lifetime) { return operand.lifetime == lifetime; };
        if (is(Lifetime::SubgraphInput) != bool(inputs.count(index)) ||
            is(Lifetime::SubgraphOutput) != bool(outputs.count(index)) ||
            is(Lifetime::Subgraph) != typeHas(operand.type, "SUBGRAPH") ||
            (is(Lifetime::Constant) || is(Lifetime::Subgraph)) != operand.data.has_value())
            throw Inexpressible("a lifetime that differs from its operand's use");
        if (operand.data && operand.data->empty()) throw Inexpressible("an empty constant");
    }
    std::set<uint32_t> readEarlier;
    for (const Operation& operation : graph.operations) {
        if (operation.type == VENDOR_OPERATOR) throw Inexpressible(operation.name + " without its extension");
        for (uint32_t index : operation.outputs)
            if (readEarlier.count(index)) throw Inexpressible("operations that are out of order");
        readEarlier.insert(operation.inputs.begin(), operation.inputs.end());
    }
}

inline bool hasUnknownSize(const Operand& operand) {
    const Dimensions& extents = operand.dimensions;
    return isTensor(operand.type) && (extents.empty() || std::count(extents.begin(), extents.end(), 0u));
}

// The index into `referenced` that a SUBGRAPH operand holds. Out of range if it holds none.
inline uint32_t subgraphNumber(const Bytes& data) {
    uint32_t number = UINT32_MAX;
    if (data.size() == sizeof number) std::memcpy(&number, data.data(), sizeof number);
    return number;
}

// Whether an IF or a WHILE passes on a tensor of unknown size. The request's model must have been built.
inline bool hasControlFlowOfUnknownSize(const Request& request) {
    auto anyIsUnknown = [](const Graph& graph, const Indices& inputs, const Indices& outputs) {
        auto isUnknown = [&](uint32_t index) { return hasUnknownSize(graph.operands.at(index)); };
        return std::any_of(inputs.begin(), inputs.end(), isUnknown) ||
               std::any_of(outputs.begin(), outputs.end(), isUnknown);
    };
    for (const Operation& operation : request.main.operations)
        for (uint32_t index : operation.inputs) {
            const Operand& operand = request.main.operands.at(index);
            if (operand.lifetime != Lifetime::Subgraph) continue;
            const Graph& inner = request.referenced.at(subgraphNumber(*operand.data));
            if (anyIsUnknown(request.main, operation.inputs, operation.outputs) ||
                anyIsUnknown(inner, inner.inputs, inner.outputs))
                return true;
        }
    return false;
}

// The main model, with the referenced models that must outlive it. So must the request, whose constants it points to.
class BuiltModel {
public:
    // Throws Inexpressible or nn::CallFailed.
    BuiltModel(const nn::Api& api, const Request& request)
        : api(api), request(request), referenced(request.referenced.size()), main(build(request.main)) {}

    nn::Model* get() const { return main.get(); }

private:
    // A model is freed before those that it refers to, which were finished before it.
    struct Finished : std::vector<nn::Owned<nn::Model>> {
        ~Finished() {
            while (!empty()) pop_back();
        }
    };

    const nn::Api& api;
    const Request& request;
    Finished finished;
    std::vector<std::optional<nn::Model*>> referenced;  // null while it is being built
    nn::Owned<nn::Model> main;

    nn::Owned<nn::Model> build(const Graph& graph) {
        requireExpressible(graph);
        auto owned = nn::make(api.createModel, api.freeModel);
        nn::Model* model = owned.get();
        for (size_t index = 0; index < graph.operands.size(); ++index) addOperand(model, index, graph.operands[index]);
        for (const Operation& each : graph.operations)
            api.addOperation(model, each.type, each.inputs.size(), firstOf(each.inputs), each.outputs.size(),
                             firstOf(each.outputs));
        api.identify(model, graph.inputs.size(), firstOf(graph.inputs), graph.outputs.size(), firstOf(graph.outputs));
        if (request.relaxed) api.relax(model, true);
        api.finishModel(model);
        return owned;
    }

    void addOperand(nn::Model* model, int32_t index, const Operand& operand) {
        const nn::OperandType type = typeOf(operand, operand.dimensions);
        api.addOperand(model, &type);
        if (const auto& channels = operand.channels) {
            const uint32_t count = channels->scales.size();
            const nn::ChannelScales scales{channels->axis, count, firstOf(channels->scales)};
            api.setScales(model, index, &scales);
        }
        if (operand.lifetime == Lifetime::NoValue)
            api.setValue(model, index, nullptr, 0);
        else if (operand.lifetime == Lifetime::Subgraph)
            api.setValueFromModel(model, index, subgraph(*operand.data));
        else if (operand.lifetime == Lifetime::Constant)  // Android pools large ones where a driver may read them
            api.setValue(model, index, operand.data->data(), operand.data->size());
    }

    nn::Model* subgraph(const Bytes& data) {
        const uint32_t number = subgraphNumber(data);
        if (!api.setValueFromModel.address) throw Inexpressible("a subgraph before feature level 4");
        if (number >= referenced.size()) throw Inexpressible("a subgraph that does not exist");
        if (!referenced[number]) {
            referenced[number] = nullptr;
            finished.push_back(build(request.referenced[number]));
            referenced[number] = finished.back().get();
        }
        if (!*referenced[number]) throw Inexpressible("a subgraph that refers to itself");
        return *referenced[number];
    }
};

}  // namespace nnconform
