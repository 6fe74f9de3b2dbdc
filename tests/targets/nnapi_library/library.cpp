// NNAPI's C API as Android's runtime gives it, for testing the runner. It rebuilds each model and answers from the
// reference. A model that is wrong gets BAD_DATA. A caller that breaks a rule of NeuralNetworks.h is aborted.
// In the environment, NNAPI_TEST_FAULT and NNAPI_TEST_LEVEL make the device "npu" sick or old, NNAPI_TEST_DEVICES says
// how many devices there are, and NNAPI_TEST_PERMISSIVE switches SELinux off.
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "reference.hpp"

#define API(name) extern "C" int ANeuralNetworks##name
#define FREE(name) extern "C" void ANeuralNetworks##name##_free
#define RULE(holds) \
    if (!(holds)) std::fprintf(stderr, "%s: the caller broke the rule %s\n", __func__, #holds), abort()
#define VALID(holds) \
    if (!(holds)) return BAD_DATA

struct Type {
    int32_t code;
    uint32_t rank;
    const uint32_t* dimensions;
    float scale;
    int32_t zeroPoint;
};

struct Scales {
    uint32_t axis, count;
    const float* scales;
};

struct Compilation : Used {
    const Model* model;
    bool isForTheCpu;
    bool finished = false;
};

struct Buffer {
    uint8_t* start;
    size_t length;
    const Memory* memory;  // null if it was given by pointer
    Dimensions shape;
    bool fits = true;
};

struct Run {
    const Compilation* compilation;
    std::map<size_t, std::optional<Tensor>> inputs;
    std::map<size_t, Buffer> outputs;
    bool computed = false, hasShapes = false;
};

struct LogMessage {
    size_t size;
    int32_t buffer, priority;
    const char *tag, *file;
    uint32_t line;
    const char* text;
};

static const char* const DEVICES[] = {"nnapi-reference", "npu", "dsp"};
static std::set<const Model*> supportedModels;
static int liveObjects = 0;
static bool isDead = false;
static void (*logger)(const LogMessage*) = nullptr;

static bool has(std::string_view fault) { return getenv("NNAPI_TEST_FAULT") && fault == getenv("NNAPI_TEST_FAULT"); }
static int64_t setting(const char* name, int64_t usual) { return getenv(name) ? atoll(getenv(name)) : usual; }
static int64_t featureLevel() { return setting("NNAPI_TEST_LEVEL", 1000008); }

// Feature level 4 brought the result that tells a death from an error.
static int die() {
    isDead = true;
    return featureLevel() >= 30 ? DEAD_OBJECT : OP_FAILED;
}

static bool isTensor(const std::string& type) { return contains(type, "TENSOR"); }

// 0 if it is not fully specified.
static size_t bytesIn(const std::string& type, const Dimensions& dimensions) {
    size_t bytes = isTensor(type) && dimensions.empty() ? 0 : elementBytes(type);
    for (uint32_t extent : dimensions) bytes *= extent;
    return bytes;
}

static bool uses(const Model* model, const char* name) {
    const auto& operations = model->graph.operations;
    return std::any_of(operations.begin(), operations.end(), [&](auto& each) { return each.type == name; });
}

static bool areIn(const Model* model, const Indices& indices) {
    return std::all_of(indices.begin(), indices.end(), [&](auto each) { return each < model->graph.operands.size(); });
}

template <typename Object>
static int created(Object** made, Object object) {
    *made = new Object(object);
    ++liveObjects;
    return NO_ERROR;
}

template <typename Object>
static void destroy(Object* object) {
    delete object;
    --liveObjects;
}

__attribute__((destructor)) static void atExit() { RULE(liveObjects == 0); }

extern "C" void __android_log_set_logger(void (*given)(const LogMessage*)) { logger = given; }

extern "C" int ASharedMemory_create(const char*, size_t size) {
    const int descriptor = memfd_create("ashmem", 0);
    RULE(size > 0 && ftruncate(descriptor, size) == 0);
    return descriptor;
}

API(_getDeviceCount)(uint32_t* count) {
    std::puts("A library may print.");
    *count = setting("NNAPI_TEST_DEVICES", 2);
    return NO_ERROR;
}

API(_getDevice)(uint32_t number, const char* const** device) {
    RULE(number < std::size(DEVICES));
    *device = &DEVICES[number];
    return NO_ERROR;
}

API(Device_getName)(const char* const* device, const char** name) {
    *name = *device;
    return NO_ERROR;
}

API(Device_getVersion)(const char* const*, const char** version) {
    *version = "1\n\"beta\"";
    return NO_ERROR;
}

API(Device_getFeatureLevel)(const char* const*, int64_t* level) {
    *level = featureLevel();
    return NO_ERROR;
}

API(Device_wait)(const char* const*) { return isDead ? DEAD_OBJECT : NO_ERROR; }

API(Memory_createFromFd)(size_t size, int protection, int descriptor, size_t offset, Memory** made) {
    RULE(size > 0 && offset + size <= size_t(lseek(descriptor, 0, SEEK_END)));
    auto* start = static_cast<uint8_t*>(mmap(nullptr, size, protection, MAP_SHARED, descriptor, offset));
    RULE(start != MAP_FAILED);
    // The runtime takes any file. SELinux steps in only when the file is sent to a driver.
    const auto file = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    return created(made, {{}, start, size, contains(file, "memfd:ashmem") || getenv("NNAPI_TEST_PERMISSIVE")});
}

FREE(Memory)(Memory* memory) {
    RULE(memory->users == 0);
    munmap(memory->start, memory->size);
    destroy(memory);
}

API(Model_create)(Model** made) { return created(made, {}); }

API(Model_addOperand)(Model* model, const Type* type) {
    RULE(!model->finished && (type->rank == 0) == (type->dimensions == nullptr));
    RULE(TYPE_NAMES.count(type->code));
    const std::string& name = TYPE_NAMES.at(type->code);
    VALID(isTensor(name) || type->rank == 0);
    const Dimensions dimensions(type->dimensions, type->dimensions + type->rank);
    model->graph.operands.push_back({name, dimensions, "TEMPORARY_VARIABLE", type->scale, type->zeroPoint, {}, {}});
    return NO_ERROR;
}

static Operand& editable(Model* model, int32_t index) {
    RULE(!model->finished && size_t(index) < model->graph.operands.size());
    RULE(model->graph.operands[index].lifetime == "TEMPORARY_VARIABLE");
    return model->graph.operands[index];
}

static int setConstant(Operand& operand, const uint8_t* start, size_t length) {
    VALID(length == bytesIn(operand.type, operand.dimensions));
    operand.lifetime = "CONSTANT";
    operand.data = Bytes(start, start + length);
    return NO_ERROR;
}

API(Model_setOperandSymmPerChannelQuantParams)(Model* model, int32_t index, const Scales* given) {
    editable(model, index).channels = {given->axis, {given->scales, given->scales + given->count}};
    return NO_ERROR;
}

API(Model_setOperandValue)(Model* model, int32_t index, const uint8_t* start, size_t length) {
    RULE((start == nullptr) == (length == 0));
    if (length > 128) model->uncopied[index] = start;
    if (start) return setConstant(editable(model, index), start, length);
    editable(model, index).lifetime = "NO_VALUE";
    return NO_ERROR;
}

static void need(Model* model, const Used* other) {
    model->needs.push_back(other);
    ++other->users;
}

API(Model_setOperandValueFromMemory)(Model* model, int32_t index, const Memory* memory, size_t offset, size_t length) {
    Operand& operand = editable(model, index);
    RULE(offset + length <= memory->size && offset % elementBytes(operand.type) == 0);
    need(model, memory);
    model->hasForbiddenMemory |= !memory->isAllowedToDrivers;
    return setConstant(operand, memory->start + offset, length);
}

API(Model_setOperandValueFromModel)(Model* model, int32_t index, const Model* value) {
    RULE(value->finished);
    editable(model, index).lifetime = "SUBGRAPH";
    model->subgraphs[index] = value;
    need(model, value);
    return NO_ERROR;
}

API(Model_addOperation)(Model* model, int32_t code, uint32_t inputCount, const uint32_t* inputs, uint32_t outputCount,
                        const uint32_t* outputs) {
    RULE(!model->finished && OPERATOR_NAMES.count(code));
    const Operation operation{OPERATOR_NAMES.at(code), {inputs, inputs + inputCount}, {outputs, outputs + outputCount}};
    VALID(areIn(model, operation.inputs) && areIn(model, operation.outputs));
    model->graph.operations.push_back(operation);
    return NO_ERROR;
}

API(Model_identifyInputsAndOutputs)(Model* model, uint32_t inputCount, const uint32_t* inputs, uint32_t outputCount,
                                    const uint32_t* outputs) {
    RULE(!model->finished);
    Graph& graph = model->graph;
    graph.inputs.assign(inputs, inputs + inputCount);
    graph.outputs.assign(outputs, outputs + outputCount);
    VALID(areIn(model, graph.inputs) && areIn(model, graph.outputs));
    for (uint32_t index : graph.inputs) graph.operands[index].lifetime = "SUBGRAPH_INPUT";
    for (uint32_t index : graph.outputs) graph.operands[index].lifetime = "SUBGRAPH_OUTPUT";
    return NO_ERROR;
}

API(Model_relaxComputationFloat32toFloat16)(Model* model, bool allows) {
    RULE(!model->finished);
    model->relaxed = allows;
    return NO_ERROR;
}

API(Model_finish)(Model* model) {
    RULE(!model->finished);
    VALID(!model->graph.inputs.empty() && !model->graph.outputs.empty());
    std::vector<int> writers(model->graph.operands.size());
    for (const Operation& operation : model->graph.operations)
        for (uint32_t index : operation.outputs) ++writers[index];
    for (size_t index = 0; index < writers.size(); ++index) {
        const std::string& lifetime = model->graph.operands[index].lifetime;
        VALID(writers[index] == (lifetime == "TEMPORARY_VARIABLE" || lifetime == "SUBGRAPH_OUTPUT"));
    }
    // A large value is read only now.
    for (auto [index, start] : model->uncopied) {
        Bytes& data = *model->graph.operands[index].data;
        std::copy(start, start + data.size(), data.begin());
    }
    model->finished = true;
    return NO_ERROR;
}

// The status and the reason with which the question does not get the driver's answer, or null.
static const char* failureToAsk(const Model* model) {
    if (uses(model, "FLOOR")) {
        if (has("dies when asked") || has("takes only ABS, and dies when asked")) die();
        if (has("dies when asked, and is back at once")) return "DEAD_OBJECT: no reply";
        if (has("fails when asked")) return "GENERAL_FAILURE: no reason";
        if (has("is too old for FLOOR")) return "GENERAL_FAILURE: getSlice(1) failed";
    }
    return isDead ? "DEAD_OBJECT: no service" : model->hasForbiddenMemory ? "GENERAL_FAILURE: denied" : nullptr;
}

// Whatever goes wrong with the driver is only logged, and reads as "supports nothing".
API(Model_getSupportedOperationsForDevices)(const Model* model, const char* const* const* devices, uint32_t count,
                                            bool* supported) {
    RULE(model->finished && count == 1);
    const char* failure = devices[0] == DEVICES ? nullptr : failureToAsk(model);
    if (failure && logger) {
        const std::string text = std::string("getSupportedOperations failed with code ") + failure;
        const LogMessage message{sizeof message, 0, 6, "Manager", nullptr, 0, text.c_str()};
        logger(&message);
    }
    const auto& operations = model->graph.operations;
    for (size_t at = 0; at < operations.size(); ++at) {
        const std::string& name = operations[at].type;
        const bool lacks = has("takes only ABS, and dies when asked") ? name != "ABS" : has("lacks " + name);
        supported[at] = !failure && !lacks;
    }
    if (std::count(supported, supported + operations.size(), false) == 0) supportedModels.insert(model);
    return NO_ERROR;
}

FREE(Model)(Model* model) {
    RULE(model->users == 0);
    for (const Used* other : model->needs) --other->users;
    supportedModels.erase(model);
    destroy(model);
}

API(Compilation_createForDevices)(Model* model, const char* const* const* devices, uint32_t count, Compilation** made) {
    RULE(supportedModels.count(model) && count == 1);
    ++model->users;
    return created(made, {{}, model, devices[0] == DEVICES});
}

static bool areSized(const Model* model, const Indices& inputs, const Indices& outputs) {
    auto isSized = [&](uint32_t index) {
        return bytesIn(model->graph.operands[index].type, model->graph.operands[index].dimensions) > 0;
    };
    return std::all_of(inputs.begin(), inputs.end(), isSized) && std::all_of(outputs.begin(), outputs.end(), isSized);
}

API(Compilation_finish)(Compilation* compilation) {
    RULE(!compilation->finished);
    // The runtime keeps control flow with an operand of unknown size for its own CPU, whatever a driver supports.
    const Model* model = compilation->model;
    if (!compilation->isForTheCpu) {
        for (const Operation& each : model->graph.operations)
            VALID((each.type != "IF" && each.type != "WHILE") || areSized(model, each.inputs, each.outputs));
        for (auto [index, inner] : model->subgraphs) VALID(areSized(inner, inner->graph.inputs, inner->graph.outputs));
    }
    if (has("dies when preparing")) return die();
    compilation->finished = !has("does not prepare");
    return compilation->finished ? NO_ERROR : OP_FAILED;
}

FREE(Compilation)(Compilation* compilation) {
    RULE(compilation->users == 0);
    --compilation->model->users;
    destroy(compilation);
}

API(Execution_create)(Compilation* compilation, Run** made) {
    RULE(compilation->finished);
    ++compilation->users;
    return created(made, {compilation, {}, {}});
}

API(Execution_setInput)(Run* run, int32_t number, const Type* type, const uint8_t* start, size_t length) {
    const Graph& graph = run->compilation->model->graph;
    RULE(!run->computed && !run->inputs.count(number) && (start == nullptr) == (length == 0));
    VALID(size_t(number) < graph.inputs.size());
    const Operand& operand = graph.operands[graph.inputs[number]];
    RULE(!type || TYPE_NAMES.at(type->code) == operand.type);
    RULE(!type || (type->scale == operand.scale && type->zeroPoint == operand.zeroPoint));
    const Dimensions shape = type ? Dimensions(type->dimensions, type->dimensions + type->rank) : operand.dimensions;
    auto admits = [](uint32_t declared, uint32_t given) { return !declared || declared == given; };
    const Dimensions& declared = operand.dimensions;
    VALID(declared.empty() || std::equal(declared.begin(), declared.end(), shape.begin(), shape.end(), admits));
    RULE(!start || bytesIn(operand.type, shape) > 0);
    VALID(!start || length == bytesIn(operand.type, shape));
    run->inputs[number] = start ? std::optional(Tensor{shape, {start, start + length}}) : std::nullopt;
    return NO_ERROR;
}

static int setOutput(Run* run, int32_t number, const Type* type, uint8_t* start, size_t length, const Memory* memory) {
    const Graph& graph = run->compilation->model->graph;
    RULE(!run->computed && size_t(number) < graph.outputs.size() && !run->outputs.count(number));
    const Operand& operand = graph.operands[graph.outputs[number]];
    const size_t declared = bytesIn(operand.type, operand.dimensions);
    RULE(!type && start && length && (!declared || length == declared));
    run->outputs[number] = {start, length, memory, operand.dimensions};
    if (memory) ++memory->users;
    return NO_ERROR;
}

API(Execution_setOutput)(Run* run, int32_t number, const Type* type, uint8_t* start, size_t length) {
    return setOutput(run, number, type, start, length, nullptr);
}

API(Execution_setOutputFromMemory)(Run* run, int32_t number, const Type* type, const Memory* memory, size_t offset,
                                   size_t length) {
    RULE(offset + length <= memory->size && offset % 4 == 0);
    return setOutput(run, number, type, memory->start + offset, length, memory);
}

static bool isWrittenByALoop(const Graph& graph, uint32_t index) {
    return std::any_of(graph.operations.begin(), graph.operations.end(), [&](const Operation& each) {
        return each.type == "WHILE" && std::count(each.outputs.begin(), each.outputs.end(), index);
    });
}

API(Execution_compute)(Run* run) {
    const Model& model = *run->compilation->model;
    RULE(!run->computed && run->outputs.size() == model.graph.outputs.size());
    run->computed = true;
    VALID(run->inputs.size() == model.graph.inputs.size());
    if (has("dies when executing")) return die();
    for (const auto& [number, buffer] : run->outputs)
        if (buffer.memory && !buffer.memory->isAllowedToDrivers && !run->compilation->isForTheCpu) return OP_FAILED;
    std::vector<std::optional<Tensor>> inputs;
    for (const auto& [number, input] : run->inputs) inputs.push_back(input);
    const Json answer = askReference(model, inputs);
    if (answer["status"].string() != "ok") return answer["status"].string() == "invalid" ? BAD_DATA : OP_FAILED;
    run->hasShapes = true;
    for (auto& [number, buffer] : run->outputs) {
        const Json& output = answer["outputs"].list()[number];
        const Bytes data = bytesOf(output["data"], model.graph.operands[model.graph.outputs[number]].type);
        buffer.fits = data.size() <= buffer.length;
        if (buffer.fits || !has("hides the needed shape")) {
            buffer.shape.clear();
            for (const Json& extent : output["shape"].list()) buffer.shape.push_back(extent.integer());
        }
        // As Android's CPU does, it stops at the first output that does not fit.
        if (!buffer.fits) return OUTPUT_INSUFFICIENT_SIZE;
        // Android's CPU aborts unless a loop's result fills its buffer.
        if (run->compilation->isForTheCpu && isWrittenByALoop(model.graph, model.graph.outputs[number]))
            RULE(data.size() == buffer.length);
        // For a pointer the driver gets a new pool of zeros, which is copied back.
        if (!buffer.memory) std::fill_n(buffer.start, buffer.length, 0);
        if (!has("writes nothing")) std::copy(data.begin(), data.end(), buffer.start);
    }
    return NO_ERROR;
}

API(Execution_getOutputOperandRank)(Run* run, int32_t number, uint32_t* rank) {
    RULE(run->hasShapes && run->outputs.count(number));
    *rank = run->outputs[number].shape.size();
    return run->outputs[number].fits ? NO_ERROR : OUTPUT_INSUFFICIENT_SIZE;
}

API(Execution_getOutputOperandDimensions)(Run* run, int32_t number, uint32_t* dimensions) {
    RULE(run->hasShapes && run->outputs.count(number) && !run->outputs[number].shape.empty());
    std::copy(run->outputs[number].shape.begin(), run->outputs[number].shape.end(), dimensions);
    return run->outputs[number].fits ? NO_ERROR : OUTPUT_INSUFFICIENT_SIZE;
}

FREE(Execution)(Run* run) {
    for (const auto& [number, buffer] : run->outputs)
        if (buffer.memory) --buffer.memory->users;
    --run->compilation->users;
    destroy(run);
}
