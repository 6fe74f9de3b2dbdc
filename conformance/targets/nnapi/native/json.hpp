// As much JSON as the protocol needs, so that the runner builds with nothing but a compiler.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace nnconform {

using Bytes = std::vector<uint8_t>;

// A line is not what the protocol says.
struct Malformed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Json {
    enum Kind { Null, Number, String, List, Object };

    Kind kind = Null;
    double value = 0;               // a boolean is 0 or 1
    std::string text;               // as it was written, escapes and all
    std::vector<Json> items;        // a list's, or an object's values
    std::vector<std::string> keys;  // an object's

    explicit operator bool() const { return kind != Null; }

    // Null if the key is absent.
    const Json& operator[](std::string_view key) const {
        static const Json absent;
        for (size_t at = 0; at < keys.size(); ++at)
            if (keys[at] == key) return items[at];
        return absent;
    }

    double number() const { return expect(Number, "a number").value; }
    const std::string& string() const { return expect(String, "a string").text; }
    const std::vector<Json>& list() const { return expect(List, "a list").items; }

    // It fits in 32 bits, signed or not.
    int64_t integer() const {
        if (!(number() >= INT32_MIN && value <= UINT32_MAX) || value != int64_t(value))
            throw Malformed("expected a 32-bit integer");
        return int64_t(value);
    }

private:
    const Json& expect(Kind wanted, const std::string& words) const {
        if (kind != wanted) throw Malformed("expected " + words);
        return *this;
    }
};

class JsonParser {
public:
    static Json parse(const std::string& line) {
        JsonParser parser(line.c_str());
        Json document = parser.any(0);
        if (parser.next() != '\0') throw Malformed("text follows the JSON");
        return document;
    }

private:
    static constexpr int DEEPEST = 64;
    const char* at;

    explicit JsonParser(const char* text) : at(text) {}

    char next() {
        while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') ++at;
        return *at;
    }

    bool take(std::string_view word) {
        next();
        for (size_t offset = 0; offset < word.size(); ++offset)
            if (at[offset] != word[offset]) return false;
        at += word.size();
        return true;
    }

    void demand(const std::string& word) {
        if (!take(word)) throw Malformed("the line is not JSON: expected " + word);
    }

    std::string string() {
        demand("\"");
        const char* start = at;
        for (; *at != '"'; ++at) {
            if (*at == '\\') ++at;
            if (*at == '\0') throw Malformed("the line is not JSON: a string does not end");
        }
        return std::string(start, at++);
    }

    Json members(Json::Kind kind, const std::string& closing, int depth) {
        Json json;
        json.kind = kind;
        if (take(closing)) return json;
        do {
            if (kind == Json::Object) {
                json.keys.push_back(string());
                demand(":");
            }
            json.items.push_back(any(depth + 1));
        } while (take(","));
        demand(closing);
        return json;
    }

    Json any(int depth) {
        if (depth > DEEPEST) throw Malformed("the JSON is nested too deeply");
        if (take("{")) return members(Json::Object, "}", depth);
        if (take("[")) return members(Json::List, "]", depth);
        Json json;
        if (take("null")) return json;
        json.kind = next() == '"' ? Json::String : Json::Number;
        if (json.kind == Json::String) {
            json.text = string();
        } else if (take("true")) {
            json.value = 1;
        } else if (!take("false")) {
            char* end;
            json.value = std::strtod(at, &end);
            if (end == at) throw Malformed("the line is not JSON: expected a value");
            at = end;
        }
        return json;
    }
};

// Whatever is not printable ASCII becomes a question mark.
inline std::string jsonString(std::string_view text) {
    std::string written = "\"";
    for (char each : text) {
        if (each == '"' || each == '\\') written += '\\';
        written += each >= ' ' && each <= '~' ? each : '?';
    }
    return written + '"';
}

// A JSON list of what `write` makes of each item.
template <typename Items, typename Write>
std::string listed(const Items& items, Write write) {
    std::string written;
    for (const auto& item : items) written += (written.empty() ? "" : ",") + std::string(write(item));
    return "[" + written + "]";
}

inline constexpr std::string_view BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline std::string toBase64(const Bytes& bytes) {
    std::string text;
    uint32_t held = 0, bits = 0;
    for (uint8_t byte : bytes) {
        held = held << 8 | byte;
        for (bits += 8; bits >= 6; bits -= 6) text += BASE64[held >> (bits - 6) & 63];
    }
    if (bits) text += BASE64[held << (6 - bits) & 63];
    return text.append(-text.size() % 4, '=');
}

inline Bytes fromBase64(std::string_view text) {
    Bytes bytes;
    uint32_t held = 0, bits = 0;
    for (char each : text) {
        if (each == '=' || each == '\\') continue;  // JSON may escape a slash
        size_t digit = BASE64.find(each);
        if (digit == BASE64.npos) throw Malformed("data is not base64");
        held = held << 6 | uint32_t(digit);
        if ((bits += 6) >= 8) bytes.push_back(uint8_t(held >> (bits -= 8)));
    }
    return bytes;
}

}  // namespace nnconform
