// Listens to Android's log, the only place where its runtime says that a driver's getSupportedOperations failed.
#pragma once

#include <cstdio>
#include <mutex>
#include <utility>

#include "api.hpp"

namespace nnconform {

class RuntimeLog {
public:
    // Before Android 11 there is no way to listen, and nothing is ever heard.
    static void listen(const nn::Api& api) {
        if (nn::IS_ANDROID) logcat = api.ofThePlatform<void(const Message*)>("liblog.so", "__android_log_logd_logger");
        if (auto setLogger = api.ofThePlatform<void(Listener)>("liblog.so", "__android_log_set_logger")) setLogger(hear);
    }

    // The line about such a failure since the last call, or an empty one.
    static std::string takeFailure() {
        const std::lock_guard lock(mutex);
        return std::exchange(failure, "");
    }

private:
    // liblog's __android_log_message.
    struct Message {
        size_t size;
        int32_t buffer, priority;
        const char *tag, *file;
        uint32_t line;
        const char* text;
    };
    using Logger = void (*)(const Message*);
    using Listener = void (*)(const Message*, const char*);
    static constexpr int32_t ERROR_PRIORITY = 6;

    static inline Logger logcat = nullptr;
    static inline std::mutex mutex;
    static inline std::string failure;

    // Debian 12's liblog has a shorter message, and gives its text beside it.
    static void hear(const Message* message, const char* textBeside) {
        const char* text = message->size < sizeof *message ? textBeside : message->text;
        if (logcat) logcat(message);
        if (message->priority < ERROR_PRIORITY || !text) return;
        std::fprintf(stderr, "%s\n", text);
        const std::lock_guard lock(mutex);
        if (std::string(text).rfind("getSupportedOperations failed", 0) == 0) failure = text;
    }
};

}  // namespace nnconform
