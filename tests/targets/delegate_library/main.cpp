// An external LiteRT delegate for the tests. Its option `does` says what it makes of a float32 NEG, the only operator
// that it may take. It declares just the beginning of each of LiteRT's structures, as far as it reads them.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

struct Ints {
    int size;
    int at[];
};

struct Tensor {
    int type;
    float* data;
    Ints* shape;
    float scale;
    int zeroPoint, allocation;
    size_t bytes;
    char rest[64];
};

struct Node {
    Ints *inputs, *outputs;
};

struct Context;

struct Kernel {
    void *init, *free;
    int (*prepare)(Context*, Node*);
    int (*invoke)(Context*, Node*);
    void* profiling;
    int builtin;
    const char* name;
    int version;
    void* rest[3];
};

struct Delegate {
    void* data;
    int (*prepare)(Context*, Delegate*);
    void* rest[5];
};

struct Context {
    size_t count;
    int (*plan)(Context*, Ints**);
    Tensor* tensors;
    void* own;
    int (*resize)(Context*, Tensor*, Ints*);
    void *report, *addTensors;
    int (*node)(Context*, int, Node**, Kernel**);
    int (*replace)(Context*, Kernel, const Ints*, Delegate*);
};

constexpr int FLOAT32 = 1, NEG = 59, OK = 0, ERROR = 1;
static std::string does;
static int runs;

static Ints* ints(int size, const int* values) {
    auto* made = static_cast<Ints*>(malloc(sizeof(int) * (size + 1)));
    made->size = size;
    memcpy(made->at, values, sizeof(int) * size);
    return made;
}

static int shapeTheOutput(Context* context, Node* node) {
    const Ints* shape = context->tensors[node->inputs->at[0]].shape;
    return context->resize(context, &context->tensors[node->outputs->at[0]], ints(shape->size, shape->at));
}

static int negate(Context* context, Node* node) {
    Tensor &input = context->tensors[node->inputs->at[0]], &output = context->tensors[node->outputs->at[0]];
    if (does == "only_the_first_run" && runs++) return OK;
    static const size_t firstBytes = output.bytes;
    for (size_t at = 0; at < (does == "keep_its_size" ? firstBytes : output.bytes) / sizeof(float); ++at) {
        output.data[at] = does == "copy" ? input.data[at] : -input.data[at];
    }
    if (does == "overwrite_its_input") input.data[0] += 1;
    return OK;
}

static int takeTheFirstNeg(Context* context, Delegate* delegate) {
    Ints* plan;
    context->plan(context, &plan);
    for (int step = 0; step < plan->size && does != "nothing"; ++step) {
        Node* node;
        Kernel* kernel;
        context->node(context, plan->at[step], &node, &kernel);
        if (kernel->builtin != NEG || context->tensors[node->inputs->at[0]].type != FLOAT32) continue;
        if (does == "fail_to_prepare") return ERROR;
        const Kernel own{nullptr, nullptr, shapeTheOutput, negate, nullptr, 0, "test", 1};
        return context->replace(context, own, ints(1, &plan->at[step]), delegate);
    }
    return OK;
}

extern "C" Delegate* tflite_plugin_create_delegate(char** keys, char** values, size_t count, void (*say)(const char*)) {
    if (count != 1 || strcmp(keys[0], "does")) {
        say("it needs the option does");
        return nullptr;
    }
    does = values[0];
    return new Delegate{nullptr, takeTheFirstNeg};
}

extern "C" void tflite_plugin_destroy_delegate(Delegate* delegate) { delete delegate; }
