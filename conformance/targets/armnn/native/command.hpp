// Reads one command: `Name key=value key=value`. worker.py writes them, and describes the format.
#pragma once

#include <armnn/ArmNN.hpp>

#include <charconv>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Text = std::string_view;

inline std::vector<Text> split(Text text, char separator) {
    std::vector<Text> pieces;
    for (size_t start = 0; !text.empty() && start <= text.size();) {
        size_t end = std::min(text.find(separator, start), text.size());
        pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

template <typename Number>
Number parse(Text text) {
    if constexpr (std::is_floating_point_v<Number>) {
        return static_cast<Number>(std::strtod(std::string(text).c_str(), nullptr));
    } else {
        return static_cast<Number>(std::stoll(std::string(text)));
    }
}

template <typename Number>
std::vector<Number> parseList(Text text) {
    std::vector<Number> numbers;
    for (Text piece : split(text, ',')) numbers.push_back(parse<Number>(piece));
    return numbers;
}

// The member of one of Arm NN's enumerations that `nameOf` calls `name`.
template <typename Enum>
Enum parseName(Text name, const char* (*nameOf)(Enum)) {
    for (int value = 0; value < 32; ++value) {
        if (name == nameOf(static_cast<Enum>(value))) return static_cast<Enum>(value);
    }
    throw std::invalid_argument("Arm NN has nothing named " + std::string(name));
}

inline armnn::TensorShape parseShape(Text text) {
    if (text == "*") return armnn::TensorShape(armnn::Dimensionality::NotSpecified);
    if (text.empty()) return armnn::TensorShape(armnn::Dimensionality::Scalar);
    std::vector<Text> pieces = split(text, ',');
    unsigned extents[armnn::MaxNumOfTensorDimensions] = {};
    bool known[armnn::MaxNumOfTensorDimensions] = {};
    if (pieces.size() > std::size(extents)) throw std::invalid_argument("too many axes in " + std::string(text));
    for (size_t axis = 0; axis < pieces.size(); ++axis) {
        known[axis] = pieces[axis] != "?";
        if (known[axis]) extents[axis] = parse<unsigned>(pieces[axis]);
    }
    return armnn::TensorShape(pieces.size(), extents, known);
}

inline armnn::TensorInfo parseInfo(Text text) {
    std::vector<Text> parts = split(text, ':');
    armnn::TensorShape shape = parseShape(parts.at(1));
    armnn::DataType type = parseName(parts.at(0), armnn::GetDataTypeName);
    if (parts.at(4).empty()) return {shape, type, parse<float>(parts[2]), parse<int>(parts[3])};
    return {shape, type, parseList<float>(parts[2]), parse<unsigned>(parts[4])};
}

// The bytes live as long as the process, which handles one network.
inline armnn::ConstTensor parseTensor(Text text) {
    Text digits = split(text, ':').at(5);
    auto* bytes = new unsigned char[digits.size() / 2];
    for (size_t at = 0; at < digits.size() / 2; ++at) {
        std::from_chars(&digits[2 * at], &digits[2 * at] + 2, bytes[at], 16);
    }
    return {parseInfo(text), bytes};
}

class Command {
public:
    explicit Command(Text text) {
        std::vector<Text> words = split(text, ' ');
        name = words.at(0);
        for (size_t at = 1; at < words.size(); ++at) {
            size_t equals = words[at].find('=');
            fields[words[at].substr(0, equals)] = words[at].substr(equals + 1);
        }
    }

    Text name;

    bool has(Text key) const { return fields.count(key); }
    Text text(Text key) const {
        if (!has(key)) throw std::invalid_argument(std::string(name) + " lacks " + std::string(key));
        return fields.at(key);
    }
    int integer(Text key) const { return parse<int>(text(key)); }
    float real(Text key) const { return parse<float>(text(key)); }
    std::vector<int> integers(Text key) const { return parseList<int>(text(key)); }
    std::vector<unsigned> sizes(Text key) const { return parseList<unsigned>(text(key)); }
    armnn::ConstTensor tensor(Text key) const { return parseTensor(text(key)); }
    const armnn::ConstTensor* optional(Text key) const {
        return has(key) ? new armnn::ConstTensor(tensor(key)) : nullptr;
    }
    armnn::DataLayout layout() const { return integer("nchw") ? armnn::DataLayout::NCHW : armnn::DataLayout::NHWC; }

    template <typename Enum>
    Enum function(const char* (*nameOf)(Enum)) const {
        return parseName(text("function"), nameOf);
    }

    std::vector<std::pair<unsigned, unsigned>> pairs(Text key) const {
        std::vector<unsigned> flat = sizes(key);
        std::vector<std::pair<unsigned, unsigned>> paired;
        for (size_t at = 0; at + 1 < flat.size(); at += 2) paired.emplace_back(flat[at], flat[at + 1]);
        return paired;
    }

private:
    std::map<Text, Text> fields;
};
