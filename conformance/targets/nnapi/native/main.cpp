// Puts one NNAPI device behind the protocol of nnapi-conformance. docs/nnapi.md is its manual.
#include <cstdio>
#include <iostream>

#include "execution.hpp"

using namespace nnconform;

namespace {

constexpr const char* USAGE = "usage: nnapi-runner [--capabilities] LIBRARY [DEVICE]";

struct Device {
    const nn::Device* handle;
    std::string name, version;
    int64_t featureLevel;
};

// Without a name, the library's only device.
Device select(const nn::Api& api, const char* wanted) {
    uint32_t count = 0;
    api.deviceCount(&count);
    std::vector<std::string> names;
    for (uint32_t number = 0; number < count; ++number) {
        nn::Device* handle;
        const char *name, *version;
        int64_t featureLevel;
        api.device(number, &handle);
        api.deviceName(handle, &name);
        names.push_back(name);
        if (wanted ? names.back() != wanted : count > 1) continue;
        api.deviceVersion(handle, &version);
        api.featureLevel(handle, &featureLevel);
        return {handle, name, version, featureLevel};
    }
    const std::string problem = wanted ? "there is no device " + jsonString(wanted) : "name a device";
    throw std::runtime_error(problem + "; the library has " + listed(names, jsonString));
}

// Feature level 5 added nothing to a model that HAL 1.3 lacks, and level 8 nothing to level 7's.
const char* halOf(int64_t featureLevel) {
    const std::pair<int64_t, const char*> firstLevels[] = {
        {1000007, "aidl3"}, {1000006, "aidl2"}, {30, "1.3"}, {29, "1.2"}, {28, "1.1"},
    };
    for (auto [level, hal] : firstLevels)
        if (featureLevel >= level) return hal;
    return "1.0";
}

std::string capabilities(const Device& device) {
    return "# The NNAPI device " + jsonString(device.name) + ", version " + jsonString(device.version) +
           ", of feature level " + std::to_string(device.featureLevel) + "\nformat = 1\nhal = \"" +
           halOf(device.featureLevel) + "\"\nexecutions = true\ncomplete = false\nhal_versions = false";
}

std::string refusal(const char* status, const std::string& message, const char* stage = nullptr) {
    return "\"status\":" + jsonString(status) + ",\"message\":" + jsonString(message) +
           (stage ? ",\"stage\":" + jsonString(stage) : "");
}

// The keys of an answer: those that `step` gives, or else those of its failure at this stage.
template <typename Step>
std::string attempt(const char* stage, Step step) {
    try {
        return step();
    } catch (const Inexpressible& error) {
        return refusal("unsupported", error.what());
    } catch (const nn::CallFailed& error) {
        // The driver has crashed. A refusal would pass on an invalid model, so the runner ends too.
        if (error.result == nn::DEAD_OBJECT) throw;
        return refusal(error.result == nn::BAD_DATA ? "invalid" : "error", error.what(), stage);
    }
}

std::string written(const Results& results, bool withValues) {
    auto extent = [&](uint32_t each) { return each || results.fit ? std::to_string(each) : "null"; };
    auto output = [&](const Tensor& tensor) {
        const std::string shape = tensor.shape.empty() && !results.fit ? "null" : listed(tensor.shape, extent);
        const std::string data = results.fit && withValues ? ",\"data\":\"" + toBase64(tensor.data) + '"' : "";
        return "{\"shape\":" + shape + data + "}";
    };
    return std::string("\"status\":") + (results.fit ? "\"ok\"" : "\"insufficient\"") +
           ",\"outputs\":" + listed(results.outputs, output);
}

std::string executeAll(const Executor& executor, const Request& request) {
    auto execute = [&](const Execution& execution) { return written(executor.run(execution), request.wantsValues); };
    return attempt("execute", [&] {
        const std::string first = execute(request.executions.front());
        const std::vector<Execution> further(request.executions.begin() + 1, request.executions.end());
        auto again = [&](const Execution& each) {
            return "{" + attempt("execute", [&] { return execute(each); }) + "}";
        };
        return further.empty() ? first : first + ",\"then\":" + listed(further, again);
    });
}

// The model is compiled for this one device, which leaves the runtime no CPU to fall back on.
std::string prepareAndExecute(const nn::Api& api, const Device& device, const BuiltModel& model,
                              const Request& request) {
    return attempt("prepare", [&] {
        const auto compilation = nn::make(api.createCompilation, api.freeCompilation, model.get(), &device.handle, 1u);
        api.finishCompilation(compilation.get());
        return executeAll(Executor(api, compilation.get(), request.main), request);
    });
}

std::string answer(const nn::Api& api, const Device& device, const Request& request) {
    return attempt("support", [&] {
        if (request.executions.empty()) throw Inexpressible("a question about shapes without an execution");
        const BuiltModel model(api, request);
        const auto& operations = request.main.operations;
        const auto flags = std::make_unique<bool[]>(operations.size());
        api.supported(model.get(), &device.handle, 1, flags.get());
        const std::vector<bool> supported(flags.get(), flags.get() + operations.size());
        const size_t declined = std::find(supported.begin(), supported.end(), false) - supported.begin();
        const std::string keys =
            declined < operations.size()
                ? refusal("unsupported", "the device does not support this " + operations[declined].name, "support")
                : prepareAndExecute(api, device, model, request);
        return keys + ",\"supported\":" + listed(supported, [](bool each) { return each ? "true" : "false"; });
    });
}

std::string answerLine(const nn::Api& api, const Device& device, const std::string& line) {
    std::string name, keys;
    try {
        const Json json = JsonParser::parse(line);
        name = json["name"].text;
        keys = answer(api, device, decode(json));
    } catch (const Malformed& error) {
        keys = refusal("invalid", error.what());
    }
    return "{" + keys + (name.empty() ? "" : ",\"name\":\"" + name + '"') + "}";
}

}  // namespace

int main(int count, char** arguments) try {
    const bool describes = count > 1 && arguments[1] == std::string("--capabilities");
    const std::vector<const char*> given(arguments + 1 + describes, arguments + count);
    if (given.empty() || given.size() > 2) throw std::runtime_error(USAGE);
    FILE* answers = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);  // what the library prints is no answer
    auto say = [&](const std::string& text) {
        std::fprintf(answers, "%s\n", text.c_str());
        std::fflush(answers);
    };

    const nn::Api api(given[0]);
    const Device device = select(api, given.size() > 1 ? given[1] : nullptr);
    if (describes) {
        say(capabilities(device));
        return 0;
    }
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) say(answerLine(api, device, line));
} catch (const std::exception& error) {
    std::cerr << "nnapi-runner: " << error.what() << std::endl;
    return 1;
}
