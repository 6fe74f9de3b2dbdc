// One execution of a compiled model, with output buffers that grow until the results fit.
#pragma once

#include "model.hpp"
#include "output_pool.hpp"

namespace nnconform {

struct Results {
    bool fit;
    std::vector<Tensor> outputs;  // unless they fit, there is no data, and a shape may be partly unknown
};

class Executor {
public:
    Executor(const nn::Api& api, nn::Compilation* compilation, const Request& request)
        : api(api), compilation(compilation), graph(request.main), loops(hasLoop(request)) {}

    // Throws Inexpressible or nn::CallFailed. Results may not fit only if the execution gives its buffers' sizes.
    Results run(const Execution& execution) const {
        std::vector<size_t> sizes;
        for (size_t number = 0; number < graph.outputs.size(); ++number) sizes.push_back(bufferSize(execution, number));
        while (true) {
            Results results = runOnce(execution, sizes);
            if (results.fit || execution.outputBytes) return results;
            if (!grow(sizes, results.outputs))
                throw nn::CallFailed(api.compute.name, nn::OUTPUT_INSUFFICIENT_SIZE, nn::Answerer::Device);
        }
    }

private:
    static constexpr size_t FIRST_GUESS = 1 << 16, GROWTH = 16, LARGEST_BUFFER = 1 << 28;

    const nn::Api& api;
    nn::Compilation* compilation;
    const Graph& graph;
    const bool loops;

    static bool hasLoop(const Request& request) {
        auto isLoop = [](const Operation& each) { return each.name == "WHILE"; };
        auto has = [&](const Graph& each) {
            return std::any_of(each.operations.begin(), each.operations.end(), isLoop);
        };
        return has(request.main) || std::any_of(request.referenced.begin(), request.referenced.end(), has);
    }

    const Operand& output(size_t number) const { return graph.operands.at(graph.outputs[number]); }

    static size_t bytesIn(int32_t type, const Dimensions& shape) {
        double bytes = elementBytes(type);
        for (uint32_t extent : shape) bytes = std::min(bytes * extent, LARGEST_BUFFER + 1.0);
        return size_t(bytes);
    }

    // 0 if the rank or an extent is unknown.
    static size_t knownBytes(int32_t type, const Dimensions& dimensions) {
        return isTensor(type) && dimensions.empty() ? 0 : bytesIn(type, dimensions);
    }

    size_t bufferSize(const Execution& execution, size_t number) const {
        const size_t declared = knownBytes(output(number).type, output(number).dimensions);
        if (declared > LARGEST_BUFFER) throw Inexpressible("so large an output in this runner");
        // Android's CPU code, which many drivers share, aborts if a WHILE's output has room to spare. Starting from one
        // element makes the driver name the exact size.
        const size_t guess = loops ? elementBytes(output(number).type) : FIRST_GUESS;
        if (!execution.outputBytes) return declared ? declared : guess;
        if (execution.outputBytes->size() != graph.outputs.size()) throw Malformed("output_bytes has a wrong length");
        const size_t given = std::min<size_t>((*execution.outputBytes)[number], LARGEST_BUFFER);
        if (given == 0 || given < declared) throw Inexpressible("a buffer that is empty, or smaller than is declared");
        return declared ? declared : given;
    }

    // A driver may name only the first output that did not fit, or none. Gives whether any buffer has grown.
    bool grow(std::vector<size_t>& sizes, const std::vector<Tensor>& reported) const {
        const std::vector<size_t> before = sizes;
        for (bool guesses : {false, true}) {
            for (size_t number = 0; number < sizes.size(); ++number) {
                const Operand& operand = output(number);
                if (knownBytes(operand.type, operand.dimensions)) continue;
                const size_t needed = knownBytes(operand.type, reported[number].shape);
                const size_t guess = std::min(sizes[number], LARGEST_BUFFER / GROWTH) * GROWTH;
                sizes[number] = std::clamp(guesses && !needed ? guess : needed, sizes[number], LARGEST_BUFFER);
            }
            if (sizes != before) return true;
        }
        return false;
    }

    Results runOnce(const Execution& request, const std::vector<size_t>& sizes) const {
        Results results{false, std::vector<Tensor>(sizes.size())};
        OutputPool pool(api, sizes);
        const auto execution = nn::make(api.createExecution, api.freeExecution, compilation);
        for (size_t number = 0; number < request.inputs.size(); ++number)
            setInput(execution.get(), number, request.inputs[number]);
        pool.setOutputs(execution.get());
        if (request.inputs.size() < graph.inputs.size())  // the same result from `compute` could be the device's
            throw nn::CallFailed(api.compute.name, nn::BAD_DATA, nn::Answerer::Runtime, "an input is missing");
        results.fit = api.compute.fits(execution.get());
        for (size_t number = 0; number < sizes.size(); ++number) {
            Tensor& tensor = results.outputs[number];
            uint32_t rank = 0;
            api.outputRank.fits(execution.get(), number, &rank);
            tensor.shape.resize(rank);
            if (rank) api.outputDimensions.fits(execution.get(), number, tensor.shape.data());
            const size_t length = results.fit ? std::min(sizes[number], bytesIn(output(number).type, tensor.shape)) : 0;
            tensor.data.assign(pool.buffer(number), pool.buffer(number) + length);
        }
        return results;
    }

    void setInput(nn::Execution* execution, int32_t number, const std::optional<Tensor>& input) const {
        if (!input) return api.setInput(execution, number, nullptr, nullptr, 0);
        const Operand& operand = graph.operands[graph.inputs[number]];
        if (!knownBytes(operand.type, input->shape)) throw Inexpressible("an input that is empty, or of rank 0");
        const nn::OperandType type = typeOf(operand, input->shape);
        const bool isAsDeclared = input->shape == operand.dimensions;
        api.setInput(execution, number, isAsDeclared ? nullptr : &type, firstOf(input->data), input->data.size());
    }
};

}  // namespace nnconform
