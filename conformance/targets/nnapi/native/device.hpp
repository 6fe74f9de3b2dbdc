// The device under test: which one it is, what it supports, and whether its driver still lives.
#pragma once

#include "model.hpp"
#include "plain_request.hpp"
#include "runtime_log.hpp"

namespace nnconform {

inline constexpr std::string_view ANDROID_CPU = "nnapi-reference";

struct Device {
    const nn::Device* handle;
    std::string name, version;
    int64_t featureLevel;
};

// Without a name, the only device besides Android's CPU, which is always listed.
inline Device select(const nn::Api& api, const char* wanted) {
    uint32_t count = 0;
    api.deviceCount(&count);
    std::vector<std::string> names;
    std::vector<Device> matches;
    for (uint32_t number = 0; number < count; ++number) {
        nn::Device* handle;
        const char *name, *version;
        int64_t featureLevel;
        api.device(number, &handle);
        api.deviceName(handle, &name);
        names.push_back(name);
        if (wanted ? names.back() != wanted : name == ANDROID_CPU) continue;
        api.deviceVersion(handle, &version);
        api.featureLevel(handle, &featureLevel);
        matches.push_back({handle, name, version, featureLevel});
    }
    if (wanted ? !matches.empty() : matches.size() == 1) return matches.front();
    const std::string problem = wanted ? "there is no device " + jsonString(wanted) : "name a device";
    throw std::runtime_error(problem + "; the library has " + listed(names, jsonString));
}

// A refusal would pass on an invalid model, so this ends the runner.
struct DriverDied : std::runtime_error {
    explicit DriverDied(const std::string& evidence) : std::runtime_error("the driver died: " + evidence) {}
};

// Android turns a driver's death into "supports nothing", and before feature level 4 into a plain error. So each
// refusal is checked against the log, and against a witness: a model that the device is known to take.
class Driver {
public:
    const nn::Api& api;
    const Device device;

    Driver(const nn::Api& api, const Device& device) : api(api), device(device) {
        RuntimeLog::listen(api);
        if (api.waitForDevice.address) api.waitForDevice(device.handle);  // an earlier request may have killed it
        findWitness();
    }

    // One flag for each operation. Throws nn::CallFailed or DriverDied.
    std::vector<bool> supported(const BuiltModel& model, const Request& request) {
        const std::vector<bool> flags = ask(model, request);
        requireNoLoggedFailure();
        if (!takesAny(flags))
            requireAlive();
        else if (!witness)
            witness = std::make_unique<Witness>(api, request);
        return flags;
    }

    // Throws DriverDied.
    void requireAlive() const {
        requireNoLoggedDeath(RuntimeLog::takeFailure());
        try {
            if (witness && !takesAny(ask(witness->model, witness->request)))
                throw DriverDied("it no longer supports a model that it took before");
            if (!witness && api.waitForDevice.address) api.waitForDevice(device.handle);
        } catch (const nn::CallFailed& error) {
            throw DriverDied(error.what());
        }
    }

private:
    struct Witness {
        const Request request;
        const BuiltModel model;

        Witness(const nn::Api& api, const Request& given) : request(given), model(api, request) {}
    };

    std::unique_ptr<Witness> witness;

    static bool takesAny(const std::vector<bool>& flags) { return std::count(flags.begin(), flags.end(), true); }

    std::vector<bool> ask(const BuiltModel& model, const Request& request) const {
        const size_t count = request.main.operations.size();
        const auto flags = std::make_unique<bool[]>(count);
        RuntimeLog::takeFailure();
        api.supported(model.get(), &device.handle, 1, flags.get());
        return std::vector<bool>(flags.get(), flags.get() + count);
    }

    static void requireNoLoggedDeath(const std::string& line) {
        if (line.find("DEAD_OBJECT") != line.npos) throw DriverDied(line);
    }

    // Throws what the call would have given, had the runtime not swallowed it.
    void requireNoLoggedFailure() const {
        const std::string line = RuntimeLog::takeFailure();
        if (line.empty()) return;
        requireNoLoggedDeath(line);
        auto says = [&](const char* words) { return line.find(words) != line.npos; };
        // The runtime first cuts a model down to the driver's feature level, and fails if nothing is left.
        const nn::Answerer answerer = says("getSlice") ? nn::Answerer::Runtime : nn::Answerer::Device;
        const int result = says("INVALID_ARGUMENT") ? nn::BAD_DATA : nn::OP_FAILED;
        throw nn::CallFailed(api.supported.name, result, answerer, line);
    }

    // If the device takes none of these, the first request of which it takes anything serves.
    void findWitness() {
        for (auto type : {"TENSOR_FLOAT32", "TENSOR_QUANT8_ASYMM", "TENSOR_QUANT8_ASYMM_SIGNED", "TENSOR_FLOAT16"})
            for (auto name : {"RELU", "ADD", "CONV_2D"}) {
                const Request request = plainRequest(name, *detail::placeOf(type, OPERAND_TYPES));
                try {
                    supported(BuiltModel(api, request), request);
                } catch (const nn::CallFailed& error) {
                    if (error.result == nn::DEAD_OBJECT) throw;
                }
                if (witness) return;
            }
    }
};

}  // namespace nnconform
