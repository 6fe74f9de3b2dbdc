// What the library has been told, as a request for the reference, and the reference's answer.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "request.hpp"

using namespace nnconform;

// It frees nothing while something else still needs it.
struct Used {
    mutable int users = 0;
};

struct Memory : Used {
    Bytes content;
};

struct Model : Used {
    Graph graph;
    std::map<uint32_t, const Model*> subgraphs;
    std::vector<const Used*> needs;
    bool relaxed = false, finished = false;
};

inline std::string integers(const Indices& list) {
    return listed(list, [](uint32_t each) { return std::to_string(each); });
}

inline std::string real(float value) {
    char text[32];
    std::snprintf(text, sizeof text, "%.17g", value);
    return text;
}

// The keys of a graph. Its subgraphs, and theirs, are added to `referenced`.
inline std::string written(const Model& model, std::vector<std::string>& referenced) {
    std::vector<Operand> operands = model.graph.operands;
    for (auto [index, subgraph] : model.subgraphs) {
        const std::string inner = "{" + written(*subgraph, referenced) + "}";
        operands[index].data = Bytes{uint8_t(referenced.size()), 0, 0, 0};
        referenced.push_back(inner);
    }
    auto operand = [](const Operand& each) {
        std::string keys = "\"type\":" + jsonString(OPERAND_TYPES[each.type]) +
                           ",\"dimensions\":" + integers(each.dimensions) +
                           ",\"lifetime\":" + jsonString(LIFETIMES[int(each.lifetime)]) +
                           ",\"scale\":" + real(each.scale) + ",\"zero_point\":" + std::to_string(each.zeroPoint);
        if (each.channels)
            keys += ",\"channel_quant\":{\"axis\":" + std::to_string(each.channels->axis) +
                    ",\"scales\":" + listed(each.channels->scales, real) + "}";
        if (each.data) keys += ",\"data\":\"" + toBase64(*each.data) + '"';
        return "{" + keys + "}";
    };
    auto operation = [](const Operation& each) {
        return "{\"type\":" + jsonString(OPERATORS[each.type]) + ",\"inputs\":" + integers(each.inputs) +
               ",\"outputs\":" + integers(each.outputs) + "}";
    };
    return "\"operands\":" + listed(operands, operand) + ",\"operations\":" + listed(model.graph.operations, operation) +
           ",\"inputs\":" + integers(model.graph.inputs) + ",\"outputs\":" + integers(model.graph.outputs);
}

inline FILE* startReference() {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    if (fork() == 0) {
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execlp("nnconform", "nnconform", "serve", "--target", "reference", nullptr);
        _exit(1);
    }
    close(ends[1]);
    return fdopen(ends[0], "r");
}

inline Json askReference(const Model& model, const std::vector<std::optional<Tensor>>& inputs) {
    static FILE* reference = startReference();
    auto input = [](const std::optional<Tensor>& each) {
        return each ? "{\"shape\":" + integers(each->shape) + ",\"data\":\"" + toBase64(each->data) + "\"}" : "null";
    };
    std::vector<std::string> referenced;
    const std::string main = written(model, referenced);
    const std::string line = "{\"hal\":\"aidl3\",\"inputs\":" + listed(inputs, input) + ",\"model\":{" + main +
                             ",\"relaxed\":" + (model.relaxed ? "true" : "false") +
                             ",\"referenced\":" + listed(referenced, [](auto& each) { return each; }) + "}}\n";
    static char* answer = nullptr;
    static size_t capacity = 0;
    if (write(fileno(reference), line.data(), line.size()) < 0 || getline(&answer, &capacity, reference) < 0) abort();
    return JsonParser::parse(answer);
}
