// What the library has been told, as a request for the reference, and the reference's answer.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>

#include "codes.hpp"
#include "json.hpp"

using namespace nnconform;
using Indices = std::vector<uint32_t>;
using Dimensions = std::vector<uint32_t>;

struct Channels {
    uint32_t axis;
    std::vector<float> scales;
};

struct Operand {
    std::string type;
    Dimensions dimensions;
    std::string lifetime;
    float scale;
    int32_t zeroPoint;
    std::optional<Channels> channels;
    std::optional<Bytes> data;
};

struct Operation {
    std::string type;
    Indices inputs, outputs;
};

struct Graph {
    std::vector<Operand> operands;
    std::vector<Operation> operations;
    Indices inputs, outputs;
};

struct Tensor {
    Dimensions shape;
    Bytes data;
};

// It frees nothing while something else still needs it.
struct Used {
    mutable int users = 0;
};

struct Memory : Used {
    uint8_t* start;
    size_t size;
    bool isAllowedToDrivers;
};

struct Model : Used {
    Graph graph;
    std::map<uint32_t, const Model*> subgraphs;
    std::vector<const Used*> needs;
    std::map<uint32_t, const uint8_t*> uncopied;
    bool relaxed = false, finished = false, hasForbiddenMemory = false;
};

inline bool contains(const std::string& text, const char* part) { return text.find(part) != text.npos; }
inline size_t elementBytes(const std::string& type) { return contains(type, "32") ? 4 : contains(type, "16") ? 2 : 1; }

// The reference gives values that their type holds exactly, so nothing is rounded.
inline uint32_t bitsOf(const Json& element, const std::string& type) {
    if (!contains(type, "FLOAT")) return element.integer();
    const float value = element.kind == Json::String ? std::atof(element.text.c_str()) : element.number();
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    if (contains(type, "32")) return bits;
    const uint32_t sign = bits >> 16 & 0x8000;
    if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
    if (std::fabs(value) < 0x1p-14) return sign | uint32_t(std::fabs(value) * 0x1p24);
    return sign | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10));
}

inline Bytes bytesOf(const Json& data, const std::string& type) {
    if (data.kind == Json::String) return fromBase64(data.text);
    Bytes bytes;
    for (const Json& element : data.list())
        for (size_t byte = 0; byte < elementBytes(type); ++byte) bytes.push_back(bitsOf(element, type) >> 8 * byte);
    return bytes;
}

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
        std::string keys = "\"type\":" + jsonString(each.type) +
                           ",\"dimensions\":" + integers(each.dimensions) +
                           ",\"lifetime\":" + jsonString(each.lifetime) +
                           ",\"scale\":" + real(each.scale) + ",\"zero_point\":" + std::to_string(each.zeroPoint);
        if (each.channels)
            keys += ",\"channel_quant\":{\"axis\":" + std::to_string(each.channels->axis) +
                    ",\"scales\":" + listed(each.channels->scales, real) + "}";
        if (each.data) keys += ",\"data\":\"" + toBase64(*each.data) + '"';
        return "{" + keys + "}";
    };
    auto operation = [](const Operation& each) {
        return "{\"type\":" + jsonString(each.type) + ",\"inputs\":" + integers(each.inputs) +
               ",\"outputs\":" + integers(each.outputs) + "}";
    };
    return "\"operands\":" + listed(operands, operand) +
           ",\"operations\":" + listed(model.graph.operations, operation) +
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
