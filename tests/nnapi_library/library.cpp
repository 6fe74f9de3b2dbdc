// NNAPI's C API with two devices, for testing the runner. It rebuilds each model and answers from the reference.
// A model that is wrong gets BAD_DATA. A caller that breaks a rule of NeuralNetworks.h is aborted.
// The environment's NNAPI_TEST_FAULT and NNAPI_TEST_LEVEL make the device "npu" sick or old.
#include <sys/mman.h>

#include <set>

#include "reference.hpp"

#define API(name) extern "C" int ANeuralNetworks##name
#define FREE(name) extern "C" void ANeuralNetworks##name##_free
#define RULE(holds) \
    if (!(holds)) std::fprintf(stderr, "%s: the caller broke the rule %s\n", __func__, #holds), abort()
#define VALID(holds) \
    if (!(holds)) return BAD_DATA

enum { NO_ERROR = 0, BAD_DATA = 4, OP_FAILED = 5, OUTPUT_INSUFFICIENT_SIZE = 8, DEAD_OBJECT = 14 };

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
    bool finished = false;
};

struct Buffer {
    void* start;
    size_t length;
    Dimensions shape;
    bool fits = true;
};

struct Run {
    const Compilation* compilation;
    std::map<size_t, std::optional<Tensor>> inputs;
    std::map<size_t, Buffer> outputs;
    bool computed = false, hasShapes = false;
};

static const char* const DEVICES[] = {"nnapi-reference", "npu"};
static std::set<const Model*> supportedModels;
static int liveObjects = 0;

static bool has(std::string_view fault) { return getenv("NNAPI_TEST_FAULT") && fault == getenv("NNAPI_TEST_FAULT"); }

static bool isOnlyTheNpu(const char* const* const* devices, uint32_t count) {
    return count == 1 && devices[0] == &DEVICES[1];
}

// 0 if it is not fully specified.
static size_t bytesIn(int32_t type, const Dimensions& dimensions) {
    size_t bytes = isTensor(type) && dimensions.empty() ? 0 : elementBytes(type);
    for (uint32_t extent : dimensions) bytes *= extent;
    return bytes;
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

API(_getDeviceCount)(uint32_t* count) {
    std::puts("A library may print.");
    *count = std::size(DEVICES);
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
    *level = getenv("NNAPI_TEST_LEVEL") ? atoll(getenv("NNAPI_TEST_LEVEL")) : 1000008;
    return NO_ERROR;
}

API(Memory_createFromFd)(size_t size, int protection, int descriptor, size_t offset, Memory** made) {
    RULE(size > 0 && offset + size <= size_t(lseek(descriptor, 0, SEEK_END)));
    auto* start = static_cast<uint8_t*>(mmap(nullptr, size, protection, MAP_SHARED, descriptor, offset));
    RULE(start != MAP_FAILED);
    const Memory memory{{}, Bytes(start, start + size)};
    munmap(start, size);
    return created(made, memory);
}

FREE(Memory)(Memory* memory) {
    RULE(memory->users == 0);
    destroy(memory);
}

API(Model_create)(Model** made) { return created(made, {}); }

API(Model_addOperand)(Model* model, const Type* type) {
    RULE(!model->finished && (type->rank == 0) == (type->dimensions == nullptr));
    RULE(size_t(type->code) < std::size(OPERAND_TYPES));
    const Dimensions dimensions(type->dimensions, type->dimensions + type->rank);
    model->graph.operands.push_back(
        {type->code, dimensions, Lifetime::TemporaryVariable, type->scale, type->zeroPoint, {}, {}});
    return NO_ERROR;
}

static Operand& editable(Model* model, int32_t index) {
    RULE(!model->finished && size_t(index) < model->graph.operands.size());
    RULE(model->graph.operands[index].lifetime == Lifetime::TemporaryVariable);
    return model->graph.operands[index];
}

static int setConstant(Operand& operand, const uint8_t* start, size_t length) {
    VALID(length == bytesIn(operand.type, operand.dimensions));
    operand.lifetime = Lifetime::Constant;
    operand.data = Bytes(start, start + length);
    return NO_ERROR;
}

API(Model_setOperandSymmPerChannelQuantParams)(Model* model, int32_t index, const Scales* given) {
    editable(model, index).channels = {given->axis, {given->scales, given->scales + given->count}};
    return NO_ERROR;
}

API(Model_setOperandValue)(Model* model, int32_t index, const uint8_t* start, size_t length) {
    RULE((start == nullptr) == (length == 0));
    RULE(length <= 128);  // the API takes more, but the runner is to use shared memory
    if (start) return setConstant(editable(model, index), start, length);
    editable(model, index).lifetime = Lifetime::NoValue;
    return NO_ERROR;
}

static void need(Model* model, const Used* other) {
    model->needs.push_back(other);
    ++other->users;
}

API(Model_setOperandValueFromMemory)(Model* model, int32_t index, const Memory* memory, size_t offset, size_t length) {
    Operand& operand = editable(model, index);
    RULE(offset + length <= memory->content.size() && offset % elementBytes(operand.type) == 0);
    need(model, memory);
    return setConstant(operand, memory->content.data() + offset, length);
}

API(Model_setOperandValueFromModel)(Model* model, int32_t index, const Model* value) {
    RULE(value->finished);
    editable(model, index).lifetime = Lifetime::Subgraph;
    model->subgraphs[index] = value;
    need(model, value);
    return NO_ERROR;
}

API(Model_addOperation)(Model* model, int32_t code, uint32_t inputCount, const uint32_t* inputs, uint32_t outputCount,
                        const uint32_t* outputs) {
    RULE(!model->finished && size_t(code) < std::size(OPERATORS));
    const Operation operation{"", code, {inputs, inputs + inputCount}, {outputs, outputs + outputCount}};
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
    for (uint32_t index : graph.inputs) graph.operands[index].lifetime = Lifetime::SubgraphInput;
    for (uint32_t index : graph.outputs) graph.operands[index].lifetime = Lifetime::SubgraphOutput;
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
    model->finished = true;
    return NO_ERROR;
}

API(Model_getSupportedOperationsForDevices)(const Model* model, const char* const* const* devices, uint32_t count,
                                            bool* supported) {
    RULE(model->finished && isOnlyTheNpu(devices, count));
    const auto& operations = model->graph.operations;
    for (size_t at = 0; at < operations.size(); ++at)
        supported[at] = !(has("lacks FLOOR") && OPERATORS[operations[at].type] == "FLOOR");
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
    RULE(supportedModels.count(model) && isOnlyTheNpu(devices, count));
    ++model->users;
    return created(made, {{}, model});
}

API(Compilation_finish)(Compilation* compilation) {
    RULE(!compilation->finished);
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
    RULE(!type || (type->code == operand.type && type->scale == operand.scale && type->zeroPoint == operand.zeroPoint));
    const Dimensions shape = type ? Dimensions(type->dimensions, type->dimensions + type->rank) : operand.dimensions;
    RULE(!start || bytesIn(operand.type, shape) > 0);
    VALID(!start || length == bytesIn(operand.type, shape));
    run->inputs[number] = start ? std::optional(Tensor{shape, {start, start + length}}) : std::nullopt;
    return NO_ERROR;
}

API(Execution_setOutput)(Run* run, int32_t number, const Type* type, void* start, size_t length) {
    const Graph& graph = run->compilation->model->graph;
    RULE(!run->computed && size_t(number) < graph.outputs.size() && !run->outputs.count(number));
    const Operand& operand = graph.operands[graph.outputs[number]];
    const size_t declared = bytesIn(operand.type, operand.dimensions);
    RULE(!type && start && length && (!declared || length == declared));
    run->outputs[number] = {start, length, operand.dimensions};
    return NO_ERROR;
}

API(Execution_compute)(Run* run) {
    const Model& model = *run->compilation->model;
    RULE(!run->computed && run->outputs.size() == model.graph.outputs.size());
    run->computed = true;
    VALID(run->inputs.size() == model.graph.inputs.size());
    if (has("dies")) return DEAD_OBJECT;
    std::vector<std::optional<Tensor>> inputs;
    for (const auto& [number, input] : run->inputs) inputs.push_back(input);
    const Json answer = askReference(model, inputs);
    if (answer["status"].string() != "ok") return answer["status"].string() == "invalid" ? BAD_DATA : OP_FAILED;
    run->hasShapes = true;
    for (auto& [number, buffer] : run->outputs) {
        const Json& output = answer["outputs"].list()[number];
        const Bytes data = detail::bytesOf(output["data"], model.graph.operands[model.graph.outputs[number]].type);
        buffer.fits = data.size() <= buffer.length;
        if (buffer.fits || !has("hides the needed shape")) buffer.shape = detail::integers(output["shape"]);
        // As Android's CPU does, it stops at the first output that does not fit.
        if (!buffer.fits) return OUTPUT_INSUFFICIENT_SIZE;
        std::copy(data.begin(), data.end(), static_cast<uint8_t*>(buffer.start));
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
    --run->compilation->users;
    destroy(run);
}
