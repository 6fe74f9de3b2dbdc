// The part of NNAPI's C API that the runner uses, found in a library at run time.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>

namespace nnconform::nn {

struct Device;
struct Memory;
struct Model;
struct Compilation;
struct Execution;

struct OperandType {
    int32_t type;
    uint32_t rank;
    const uint32_t* dimensions;
    float scale;
    int32_t zeroPoint;
};

struct ChannelScales {
    uint32_t axis;
    uint32_t count;
    const float* scales;
};

inline constexpr int NO_ERROR = 0, BAD_DATA = 4, OP_FAILED = 5, OUTPUT_INSUFFICIENT_SIZE = 8, DEAD_OBJECT = 14;
inline constexpr const char* RESULTS[] = {
    "NO_ERROR", "OUT_OF_MEMORY", "INCOMPLETE", "UNEXPECTED_NULL", "BAD_DATA", "OP_FAILED", "BAD_STATE", "UNMAPPABLE",
    "OUTPUT_INSUFFICIENT_SIZE", "UNAVAILABLE_DEVICE", "MISSED_DEADLINE_TRANSIENT", "MISSED_DEADLINE_PERSISTENT",
    "RESOURCE_EXHAUSTED_TRANSIENT", "RESOURCE_EXHAUSTED_PERSISTENT", "DEAD_OBJECT",
};
#ifdef __ANDROID__
inline constexpr bool IS_ANDROID = true;
#else
inline constexpr bool IS_ANDROID = false;
#endif

// Whose word a call's result is. Most calls never leave the runtime.
enum class Answerer { Runtime, Device };

// A call gave another result than NO_ERROR.
struct CallFailed : std::runtime_error {
    int result;
    Answerer answerer;

    CallFailed(const std::string& function, int result, Answerer answerer, const std::string& reason = "")
        : std::runtime_error(function + " gave " +
                             (size_t(result) < std::size(RESULTS) ? RESULTS[result] : std::to_string(result)) +
                             (reason.empty() ? "" : ": " + reason)),
          result(result),
          answerer(answerer) {}
};

template <typename Result, typename... Arguments>
struct Symbol {
    std::string name;
    Result (*address)(Arguments...);

    Symbol(void* library, const char* suffix, bool isRequired = true)
        : name(std::string("ANeuralNetworks") + suffix),
          address(reinterpret_cast<decltype(address)>(dlsym(library, name.c_str()))) {
        if (isRequired && !address)
            throw std::runtime_error("the library lacks " + name + ", so it is no NNAPI of feature level 3 or later");
    }
};

// Calling it throws CallFailed.
template <Answerer ANSWERER, typename... Arguments>
struct Call : Symbol<int, Arguments...> {
    using Symbol<int, Arguments...>::Symbol;

    void operator()(Arguments... arguments) const {
        if (int result = this->address(arguments...)) throw CallFailed(this->name, result, ANSWERER);
    }

    // Gives whether the buffers were large enough, which is no failure either way.
    bool fits(Arguments... arguments) const {
        int result = this->address(arguments...);
        if (result != NO_ERROR && result != OUTPUT_INSUFFICIENT_SIZE) throw CallFailed(this->name, result, ANSWERER);
        return result == NO_ERROR;
    }
};

template <typename... Arguments>
using Function = Call<Answerer::Runtime, Arguments...>;
template <typename... Arguments>
using DeviceFunction = Call<Answerer::Device, Arguments...>;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// The object that `create` makes of the arguments, which `free` is to be called on.
template <typename Object, typename Create, typename... Arguments>
Owned<Object> make(const Create& create, const Symbol<void, Object*>& free, Arguments... arguments) {
    Object* made = nullptr;
    create(arguments..., &made);
    return {made, free.address};
}

struct Api {
    using List = const uint32_t*;
    using Devices = const Device* const*;
    static constexpr bool SINCE_LEVEL_4 = false, IF_PRESENT = false;

    void* library;

    explicit Api(const char* path) : library(open(path)) {}

    // A function of another of Android's libraries, which this one may bring along. Null if there is none.
    template <typename Signature>
    Signature* ofThePlatform(const char* home, const char* name) const {
        void* address = dlsym(library, name);
        if (void* other = address ? nullptr : dlopen(home, RTLD_NOW)) address = dlsym(other, name);
        return reinterpret_cast<Signature*>(address);
    }

    Function<uint32_t*> deviceCount{library, "_getDeviceCount"};
    Function<uint32_t, Device**> device{library, "_getDevice"};
    Function<const Device*, const char**> deviceName{library, "Device_getName"};
    Function<const Device*, const char**> deviceVersion{library, "Device_getVersion"};
    Function<const Device*, int64_t*> featureLevel{library, "Device_getFeatureLevel"};
    DeviceFunction<const Device*> waitForDevice{library, "Device_wait", SINCE_LEVEL_4};

    using CreateAshmem = int(const char*, size_t);
    CreateAshmem* createAshmem = ofThePlatform<CreateAshmem>("libandroid.so", "ASharedMemory_create");
    Function<size_t, int, int, size_t, Memory**> createMemory{library, "Memory_createFromFd", IF_PRESENT};
    Symbol<void, Memory*> freeMemory{library, "Memory_free", IF_PRESENT};

    Function<Model**> createModel{library, "Model_create"};
    Function<Model*, const OperandType*> addOperand{library, "Model_addOperand"};
    Function<Model*, int32_t, const ChannelScales*> setScales{library, "Model_setOperandSymmPerChannelQuantParams"};
    Function<Model*, int32_t, const void*, size_t> setValue{library, "Model_setOperandValue"};
    Function<Model*, int32_t, const Model*> setValueFromModel{library, "Model_setOperandValueFromModel", SINCE_LEVEL_4};
    Function<Model*, int32_t, uint32_t, List, uint32_t, List> addOperation{library, "Model_addOperation"};
    Function<Model*, uint32_t, List, uint32_t, List> identify{library, "Model_identifyInputsAndOutputs"};
    Function<Model*, bool> relax{library, "Model_relaxComputationFloat32toFloat16"};
    Function<Model*> finishModel{library, "Model_finish"};
    DeviceFunction<const Model*, Devices, uint32_t, bool*> supported{
        library, "Model_getSupportedOperationsForDevices"};
    Symbol<void, Model*> freeModel{library, "Model_free"};

    Function<Model*, Devices, uint32_t, Compilation**> createCompilation{library, "Compilation_createForDevices"};
    DeviceFunction<Compilation*> finishCompilation{library, "Compilation_finish"};
    Symbol<void, Compilation*> freeCompilation{library, "Compilation_free"};

    Function<Compilation*, Execution**> createExecution{library, "Execution_create"};
    Function<Execution*, int32_t, const OperandType*, const void*, size_t> setInput{library, "Execution_setInput"};
    Function<Execution*, int32_t, const OperandType*, void*, size_t> setOutput{library, "Execution_setOutput"};
    Function<Execution*, int32_t, const OperandType*, const Memory*, size_t, size_t> setOutputFromMemory{
        library, "Execution_setOutputFromMemory", IF_PRESENT};
    DeviceFunction<Execution*> compute{library, "Execution_compute"};
    DeviceFunction<Execution*, int32_t, uint32_t*> outputRank{library, "Execution_getOutputOperandRank"};
    DeviceFunction<Execution*, int32_t, uint32_t*> outputDimensions{library, "Execution_getOutputOperandDimensions"};
    Symbol<void, Execution*> freeExecution{library, "Execution_free"};

private:
    static void* open(const char* path) {
        if (void* library = dlopen(path, RTLD_NOW)) return library;
        throw std::runtime_error(dlerror());
    }
};

}  // namespace nnconform::nn
