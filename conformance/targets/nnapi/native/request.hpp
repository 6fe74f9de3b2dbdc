// Decodes a request of the protocol into plain structs, with NNAPI's codes and each tensor's bytes.
// It needs nothing of NNAPI, so a driver's own host test can include it: `nnconform::decode(line)`.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <optional>

#include "json.hpp"

namespace nnconform {

// In both tables a name's place is its code, in the C API and in the HAL alike.
inline constexpr std::string_view OPERAND_TYPES[] = {
    "FLOAT32", "INT32", "UINT32", "TENSOR_FLOAT32", "TENSOR_INT32", "TENSOR_QUANT8_ASYMM", "BOOL",
    "TENSOR_QUANT16_SYMM", "TENSOR_FLOAT16", "TENSOR_BOOL8", "FLOAT16", "TENSOR_QUANT8_SYMM_PER_CHANNEL",
    "TENSOR_QUANT16_ASYMM", "TENSOR_QUANT8_SYMM", "TENSOR_QUANT8_ASYMM_SIGNED", "SUBGRAPH",
};
inline constexpr std::string_view OPERATORS[] = {
    "ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEPTH_TO_SPACE", "DEQUANTIZE",
    "EMBEDDING_LOOKUP", "FLOOR", "FULLY_CONNECTED", "HASHTABLE_LOOKUP", "L2_NORMALIZATION", "L2_POOL_2D",
    "LOCAL_RESPONSE_NORMALIZATION", "LOGISTIC", "LSH_PROJECTION", "LSTM", "MAX_POOL_2D", "MUL", "RELU", "RELU1",
    "RELU6", "RESHAPE", "RESIZE_BILINEAR", "RNN", "SOFTMAX", "SPACE_TO_DEPTH", "SVDF", "TANH", "BATCH_TO_SPACE_ND",
    "DIV", "MEAN", "PAD", "SPACE_TO_BATCH_ND", "SQUEEZE", "STRIDED_SLICE", "SUB", "TRANSPOSE", "ABS", "ARGMAX",
    "ARGMIN", "AXIS_ALIGNED_BBOX_TRANSFORM", "BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN",
    "BOX_WITH_NMS_LIMIT", "CAST", "CHANNEL_SHUFFLE", "DETECTION_POSTPROCESSING", "EQUAL", "EXP", "EXPAND_DIMS",
    "GATHER", "GENERATE_PROPOSALS", "GREATER", "GREATER_EQUAL", "GROUPED_CONV_2D", "HEATMAP_MAX_KEYPOINT",
    "INSTANCE_NORMALIZATION", "LESS", "LESS_EQUAL", "LOG", "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "LOG_SOFTMAX",
    "MAXIMUM", "MINIMUM", "NEG", "NOT_EQUAL", "PAD_V2", "POW", "PRELU", "QUANTIZE", "QUANTIZED_16BIT_LSTM",
    "RANDOM_MULTINOMIAL", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_SUM",
    "ROI_ALIGN", "ROI_POOLING", "RSQRT", "SELECT", "SIN", "SLICE", "SPLIT", "SQRT", "TILE", "TOPK_V2",
    "TRANSPOSE_CONV_2D", "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN", "RESIZE_NEAREST_NEIGHBOR",
    "QUANTIZED_LSTM", "IF", "WHILE", "ELU", "HARD_SWISH", "FILL", "RANK", "BATCH_MATMUL", "PACK", "MIRROR_PAD",
    "REVERSE",
};
inline constexpr int32_t VENDOR_OPERATOR = -1;

enum class Lifetime { SubgraphInput, SubgraphOutput, TemporaryVariable, Constant, NoValue, Subgraph };
inline constexpr std::string_view LIFETIMES[] = {
    "SUBGRAPH_INPUT", "SUBGRAPH_OUTPUT", "TEMPORARY_VARIABLE", "CONSTANT", "NO_VALUE", "SUBGRAPH",
};

using Indices = std::vector<uint32_t>;
using Dimensions = std::vector<uint32_t>;

struct ChannelQuantization {
    uint32_t axis;
    std::vector<float> scales;
};

struct Operand {
    int32_t type;
    Dimensions dimensions;  // 0 is an unknown extent, and none on a tensor an unknown rank
    Lifetime lifetime;
    float scale;
    int32_t zeroPoint;
    std::optional<ChannelQuantization> channels;
    std::optional<Bytes> data;  // a SUBGRAPH's is its uint32_t index into `referenced`
};

struct Operation {
    std::string name;
    int32_t type;  // or VENDOR_OPERATOR
    Indices inputs, outputs;
};

struct Graph {
    std::vector<Operand> operands;
    std::vector<Operation> operations;
    Indices inputs, outputs;
};

struct Tensor {
    Dimensions shape;  // 0 is an empty axis
    Bytes data;
};

struct Execution {
    std::vector<std::optional<Tensor>> inputs;  // an omitted one has no value
    std::optional<std::vector<uint32_t>> outputBytes;
};

// An invalid case is decoded as it stands, so any index in it may be out of range.
struct Request {
    std::string name;  // as JSON spells it, to be echoed between quotes
    std::string hal;
    bool wantsValues;
    Graph main;
    std::vector<Graph> referenced;
    bool relaxed;
    std::vector<Execution> executions;  // the first and then each further one; none at conversion time
};

inline bool typeHas(int32_t type, std::string_view part) { return OPERAND_TYPES[type].find(part) != part.npos; }
inline bool isTensor(int32_t type) { return typeHas(type, "TENSOR_"); }

inline size_t elementBytes(int32_t type) {
    return typeHas(type, "16") ? 2 : typeHas(type, "QUANT8") || typeHas(type, "BOOL") ? 1 : 4;
}

namespace detail {

template <size_t COUNT>
std::optional<int32_t> placeOf(std::string_view name, const std::string_view (&table)[COUNT]) {
    auto found = std::find(std::begin(table), std::end(table), name);
    return found == std::end(table) ? std::nullopt : std::optional(int32_t(found - table));
}

template <size_t COUNT>
int32_t codeOf(const Json& name, const std::string_view (&table)[COUNT]) {
    if (auto code = placeOf(name.string(), table)) return *code;
    throw Malformed("unknown name " + name.string());
}

template <typename Read>
auto each(const Json& list, Read read) {
    std::vector<decltype(read(list))> items;
    for (const Json& item : list.list()) items.push_back(read(item));
    return items;
}

inline Indices integers(const Json& list) {
    return each(list, [](const Json& item) { return uint32_t(item.integer()); });
}

// Rounds to the nearest float16, and a tie to the even one.
inline uint32_t float16Bits(double value) {
    uint32_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return 0x7e00;
    if (std::fabs(value) >= 65520) return sign | 0x7c00;
    int exponent = std::max(-14, value ? std::ilogb(value) : -14);
    return sign | (((exponent + 14) << 10) + uint32_t(std::nearbyint(std::ldexp(std::fabs(value), 10 - exponent))));
}

inline uint32_t storedBits(const Json& element, int32_t type) {
    if (!typeHas(type, "FLOAT")) return uint32_t(element.integer());
    double value = element.kind == Json::String ? std::strtod(element.text.c_str(), nullptr) : element.number();
    if (typeHas(type, "FLOAT16")) return float16Bits(value);
    float single = float(value);
    uint32_t bits;
    std::memcpy(&bits, &single, sizeof bits);
    return bits;
}

inline Bytes bytesOf(const Json& data, int32_t type) {
    if (data.kind == Json::String) return fromBase64(data.text);
    Bytes bytes;
    size_t size = elementBytes(type);
    for (const Json& element : data.list()) {
        uint32_t bits = storedBits(element, type);
        for (size_t byte = 0; byte < size; ++byte) bytes.push_back(uint8_t(bits >> 8 * byte));
    }
    return bytes;
}

inline Operand operand(const Json& json) {
    Operand operand{};
    operand.type = codeOf(json["type"], OPERAND_TYPES);
    operand.dimensions = integers(json["dimensions"]);
    operand.lifetime = Lifetime(codeOf(json["lifetime"], LIFETIMES));
    if (json["scale"]) operand.scale = float(json["scale"].number());
    if (json["zero_point"]) operand.zeroPoint = int32_t(json["zero_point"].integer());
    if (const Json& channels = json["channel_quant"]) {
        auto scales = each(channels["scales"], [](const Json& scale) { return float(scale.number()); });
        operand.channels = ChannelQuantization{uint32_t(channels["axis"].integer()), scales};
    }
    if (json["data"]) operand.data = bytesOf(json["data"], operand.type);
    return operand;
}

inline Operation operation(const Json& json) {
    const std::string& name = json["type"].string();
    int32_t type = placeOf(name, OPERATORS).value_or(VENDOR_OPERATOR);
    return {name, type, integers(json["inputs"]), integers(json["outputs"])};
}

inline Graph graph(const Json& json) {
    return {each(json["operands"], operand), each(json["operations"], operation), integers(json["inputs"]),
            integers(json["outputs"])};
}

inline Execution execution(const Json& json, const Graph& graph) {
    Execution execution;
    for (const Json& input : json["inputs"].list()) {
        size_t number = execution.inputs.size();
        execution.inputs.emplace_back();
        if (!input) continue;
        if (number >= graph.inputs.size() || graph.inputs[number] >= graph.operands.size())
            throw Malformed("input " + std::to_string(number) + " has no operand");
        int32_t type = graph.operands[graph.inputs[number]].type;
        execution.inputs.back() = Tensor{integers(input["shape"]), bytesOf(input["data"], type)};
    }
    if (json["output_bytes"]) execution.outputBytes = integers(json["output_bytes"]);
    return execution;
}

}  // namespace detail

// Throws Malformed.
inline Request decode(const Json& json) {
    const Json& model = json["model"];
    Request request{};
    request.name = json["name"].text;
    request.hal = json["hal"].text;
    request.wantsValues = json["want"].text != "shapes";
    request.main = detail::graph(model);
    if (model["referenced"]) request.referenced = detail::each(model["referenced"], detail::graph);
    request.relaxed = model["relaxed"].value != 0;
    if (json["inputs"]) request.executions.push_back(detail::execution(json, request.main));
    for (const Json& further : json["then"].items)
        request.executions.push_back(detail::execution(further, request.main));
    return request;
}

inline Request decode(const std::string& line) { return decode(JsonParser::parse(line)); }

}  // namespace nnconform
