// Puts one NNAPI device behind the protocol of nnapi-conformance. docs/nnapi.md is its manual.
#include <cstdio>
#include <iostream>

#include "device.hpp"
#include "execution.hpp"

using namespace nnconform;

namespace {

constexpr const char* USAGE = "usage: nnapi-runner [--capabilities] LIBRARY [DEVICE]";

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

// The device never saw the request, so it gets neither credit nor blame.
std::string screened(const char* status, const std::string& message) {
    return refusal(status, message) + ",\"screened\":true";
}

// The keys of an answer: those that `step` gives, or else those of the device's refusal at this stage.
template <typename Step>
std::string askDevice(const Driver& driver, const char* stage, Step step) {
    try {
        return step();
    } catch (const nn::CallFailed& error) {
        if (error.result == nn::DEAD_OBJECT) throw DriverDied(error.what());
        if (error.answerer == nn::Answerer::Runtime) throw;
        driver.requireAlive();
        return refusal(error.result == nn::BAD_DATA ? "invalid" : "error", error.what(), stage);
    }
}

// What stops short of the device is answered without `supported`, which would read as a promise that it broke.
template <typename Step>
std::string attempt(const Driver& driver, const char* stage, Step step) {
    try {
        return askDevice(driver, stage, step);
    } catch (const Inexpressible& error) {
        return refusal("unsupported", error.what());
    } catch (const nn::CallFailed& error) {
        return screened("unsupported", error.what());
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

std::string executeAll(const Driver& driver, const Executor& executor, const Request& request) {
    auto execute = [&](const Execution& execution) { return written(executor.run(execution), request.wantsValues); };
    return askDevice(driver, "execute", [&] {
        const std::string first = execute(request.executions.front());
        const std::vector<Execution> further(request.executions.begin() + 1, request.executions.end());
        auto again = [&](const Execution& each) {
            return "{" + attempt(driver, "execute", [&] { return execute(each); }) + "}";
        };
        return further.empty() ? first : first + ",\"then\":" + listed(further, again);
    });
}

void finish(const Driver& driver, nn::Compilation* compilation, const Request& request) {
    try {
        driver.api.finishCompilation(compilation);
    } catch (const nn::CallFailed& error) {
        if (error.result != nn::BAD_DATA || driver.device.name == ANDROID_CPU || !hasControlFlowOfUnknownSize(request))
            throw;
        throw nn::CallFailed(driver.api.finishCompilation.name, error.result, nn::Answerer::Runtime,
                             "Android gives no driver an IF or a WHILE with an operand of unknown size");
    }
}

// The model is compiled for this one device, which leaves the runtime no CPU to fall back on.
std::string prepareAndExecute(const Driver& driver, const BuiltModel& model, const Request& request) {
    const nn::Api& api = driver.api;
    return askDevice(driver, "prepare", [&] {
        const auto compilation =
            nn::make(api.createCompilation, api.freeCompilation, model.get(), &driver.device.handle, 1u);
        finish(driver, compilation.get(), request);
        return executeAll(driver, Executor(api, compilation.get(), request), request);
    });
}

std::string answer(Driver& driver, const Request& request) {
    return attempt(driver, "support", [&] {
        if (request.executions.empty()) throw Inexpressible("a question about shapes without an execution");
        const BuiltModel model(driver.api, request);
        const auto& operations = request.main.operations;
        const std::vector<bool> supported = driver.supported(model, request);
        const size_t declined = std::find(supported.begin(), supported.end(), false) - supported.begin();
        const std::string keys =
            declined < operations.size()
                ? refusal("unsupported", "the device does not support this " + operations[declined].name, "support")
                : prepareAndExecute(driver, model, request);
        return keys + ",\"supported\":" + listed(supported, [](bool each) { return each ? "true" : "false"; });
    });
}

std::string answerLine(Driver& driver, const std::string& line) {
    std::string name, keys;
    try {
        const Json json = JsonParser::parse(line);
        name = json["name"].text;
        keys = answer(driver, decode(json));
    } catch (const Malformed& error) {
        keys = screened("invalid", error.what());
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
    Driver driver(api, device);
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) say(answerLine(driver, line));
} catch (const std::exception& error) {
    std::cerr << "nnapi-runner: " << error.what() << std::endl;
    return 1;
}
