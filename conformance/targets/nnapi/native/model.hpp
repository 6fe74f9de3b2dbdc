// A request's model, built through the C API.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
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

// The main model, with the referenced models and the shared memory that must outlive it.
class BuiltModel {
public:
    // Throws Inexpressible or nn::CallFailed.
    BuiltModel(const nn::Api& api, const Request& request)
        : api(api), request(request), referenced(request.referenced.size()), main(build(request.main)) {}

    nn::Model* get() const { return main.get(); }

private:
    static constexpr size_t ALIGNMENT = 64;

    // A model is freed before those that it refers to, which were finished before it.
    struct Finished : std::vector<nn::Owned<nn::Model>> {
        ~Finished() {
            while (!empty()) pop_back();
        }
    };

    const nn::Api& api;
    const Request& request;
    std::vector<nn::Owned<nn::Memory>> pools;
    Finished finished;
    std::vector<std::optional<nn::Model*>> referenced;  // null while it is being built
    nn::Owned<nn::Model> main;

    nn::Owned<nn::Model> build(const Graph& graph) {
        requireExpressible(graph);
        auto owned = nn::make(api.createModel, api.freeModel);
        nn::Model* model = owned.get();
        for (size_t index = 0; index < graph.operands.size(); ++index) addOperand(model, index, graph.operands[index]);
        shareLargeConstants(model, graph);
        for (const Operation& each : graph.operations)
            api.addOperation(model, each.type, each.inputs.size(), firstOf(each.inputs), each.outputs.size(),
                             firstOf(each.outputs));
        api.identify(model, graph.inputs.size(), firstOf(graph.inputs), graph.outputs.size(), firstOf(graph.outputs));
        if (request.relaxed) api.relax(model, true);
        api.finishModel(model);
        return owned;
    }

    static bool isLarge(const Operand& operand) {
        return operand.lifetime == Lifetime::Constant && operand.data->size() > nn::LARGEST_COPIED_VALUE;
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
        else if (operand.lifetime == Lifetime::Constant && !isLarge(operand))
            api.setValue(model, index, operand.data->data(), operand.data->size());
    }

    nn::Model* subgraph(const Bytes& data) {
        uint32_t number = UINT32_MAX;
        if (data.size() == sizeof number) std::memcpy(&number, data.data(), sizeof number);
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

    // All in one pool, as a converter has them, so that a driver must heed each one's offset.
    void shareLargeConstants(nn::Model* model, const Graph& graph) {
        Bytes pool;
        std::vector<std::pair<size_t, size_t>> places;
        for (size_t index = 0; index < graph.operands.size(); ++index) {
            if (!isLarge(graph.operands[index])) continue;
            const Bytes& data = *graph.operands[index].data;
            pool.resize((pool.size() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
            places.emplace_back(index, pool.size());
            pool.insert(pool.end(), data.begin(), data.end());
        }
        if (places.empty()) return;
        pools.push_back(sharedMemory(pool));
        for (auto [index, offset] : places)
            api.setValueFromMemory(model, index, pools.back().get(), offset, graph.operands[index].data->size());
    }

    nn::Owned<nn::Memory> sharedMemory(const Bytes& content) const {
        struct File {
            int descriptor;
            ~File() { close(descriptor); }
        } file{int(syscall(SYS_memfd_create, "constants", 0))};  // Android's libc has no wrapper before API level 30
        if (write(file.descriptor, content.data(), content.size()) != ssize_t(content.size()))
            throw std::runtime_error(std::string("cannot make shared memory: ") + std::strerror(errno));
        return nn::make(api.createMemory, api.freeMemory, content.size(), PROT_READ, file.descriptor, size_t(0));
    }
};

}  // namespace nnconform
