// Builds and runs Arm NN networks on request. Each has a process of its own, so that one which corrupts memory
// cannot spoil the next.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iostream>

#include "command.hpp"
#include "layers.hpp"

using namespace armnn;

constexpr int END_OF_INPUT = 3;
constexpr rlim_t MEMORY_BYTES = rlim_t{8} << 30;
constexpr int STALE_BYTE = 0x4b;

// Fresh memory is usually zero, and reused memory is not. Filling it makes a layer that reads what it never wrote
// go wrong on every run, not on some.
void* operator new(size_t size) {
    void* memory = std::malloc(size ? size : 1);
    if (!memory) throw std::bad_alloc();
    return std::memset(memory, STALE_BYTE, size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

struct Refusal {
    std::string status, message;
};

std::string format(const TensorShape& shape) {
    if (shape.GetDimensionality() == Dimensionality::NotSpecified) return "*";
    if (shape.GetDimensionality() == Dimensionality::Scalar) return "";
    std::string text;
    for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis) {
        text += (axis ? "," : "") + (shape.GetDimensionSpecificity(axis) ? std::to_string(shape[axis]) : "?");
    }
    return text;
}

std::string format(const Tensor& tensor) {
    auto* bytes = static_cast<const unsigned char*>(tensor.GetMemoryArea());
    std::string digits;
    for (size_t at = 0, size = tensor.GetNumBytes(); at < size; ++at) {
        digits += "0123456789abcdef"[bytes[at] >> 4];
        digits += "0123456789abcdef"[bytes[at] & 15];
    }
    return digits;
}

class Session {
public:
    explicit Session(IRuntime& runtime) : runtime(runtime) {}

    bool isOver = false;

    // The words that follow "ok" in the reply.
    std::string obey(const Command& command) {
        if (command.name == "Version") return isOver = true, version();
        if (command.name == "Drop") return isOver = true, "";
        if (command.name == "Run") return isOver = true, run(command);
        if (command.name == "Input" || command.name == "Constant") return addSource(command), "";
        try {
            return addLayer(command);
        } catch (const armnn::Exception& error) {
            throw Refusal{"invalid", error.what()};
        }
    }

private:
    IRuntime& runtime;
    INetworkPtr network = INetwork::Create({BackendOptions("ShapeInferenceMethod", {{"InferAndValidate", true}})});
    std::vector<IOutputSlot*> slots;
    InputTensors inputs;

    std::string version() const {
        if (!runtime.GetDeviceSpec().GetSupportedBackends().count("CpuRef")) {
            throw Refusal{"unsupported", "its CpuRef backend is missing"};
        }
        return " " ARMNN_VERSION;
    }

    void addSource(const Command& command) {
        ConstTensor tensor = command.tensor("tensor");
        bool isInput = command.name == "Input";
        IConnectableLayer* layer = isInput ? network->AddInputLayer(inputs.size()) : network->AddConstantLayer(tensor);
        if (isInput) inputs.emplace_back(inputs.size(), tensor);
        slots.push_back(&layer->GetOutputSlot(0));
        slots.back()->SetTensorInfo(tensor.GetInfo());
    }

    std::string addLayer(const Command& command) {
        std::vector<unsigned> sources = command.sizes("inputs");
        layers::Shapes shapes;
        for (unsigned source : sources) shapes.push_back(slots.at(source)->GetTensorInfo().GetShape());
        IConnectableLayer* layer = layers::add(*network, command, shapes);
        for (unsigned at = 0; at < sources.size(); ++at) slots[sources[at]]->Connect(layer->GetInputSlot(at));

        std::vector<Text> declared = split(command.text("outputs"), '/');
        for (unsigned at = 0; at < declared.size(); ++at) {
            slots.push_back(&layer->GetOutputSlot(at));
            slots.back()->SetTensorInfo(parseInfo(declared[at]));
        }
        slots.back()->IsTensorInfoSet();  // asking is what makes Arm NN infer
        std::string reply;
        for (unsigned at = 0; at < declared.size(); ++at) {
            reply += " " + format(layer->GetOutputSlot(at).GetTensorInfo().GetShape());
        }
        return reply;
    }

    std::string run(const Command& command) {
        std::vector<unsigned> results = command.sizes("outputs");
        for (unsigned at = 0; at < results.size(); ++at) {
            slots.at(results[at])->Connect(network->AddOutputLayer(at)->GetInputSlot(0));
        }
        IOptimizedNetworkPtr optimized = optimize();
        if (!command.integer("load")) return "";

        NetworkId id;
        std::string message;
        if (runtime.LoadNetwork(id, std::move(optimized), message) != Status::Success) {
            // Some limits of a backend, such as on rank, show only here.
            throw Refusal{message.find("not supported") == std::string::npos ? "invalid" : "unsupported", message};
        }
        if (!command.integer("execute")) return "";

        OutputTensors outputs;
        for (unsigned at = 0; at < results.size(); ++at) {
            TensorInfo info = runtime.GetOutputTensorInfo(id, at);
            outputs.emplace_back(at, Tensor(info, new char[info.GetNumBytes()]));
        }
        if (runtime.EnqueueWorkload(id, inputs, outputs) != Status::Success) throw Refusal{"error", "execution failed"};
        std::string reply;
        for (const auto& output : outputs) reply += " " + format(output.second);
        return reply;
    }

    IOptimizedNetworkPtr optimize() {
        std::vector<std::string> messages;
        IOptimizedNetworkPtr optimized = Optimize(*network, {"CpuRef"}, runtime.GetDeviceSpec(), {}, messages);
        if (!optimized) throw Refusal{"unsupported", messages.empty() ? "" : messages.front()};
        return optimized;
    }
};

std::string replyTo(Text line, Session& session) {
    std::string reply;
    try {
        for (Text command : split(line, ';')) reply = "ok" + session.obey(Command(command));
        return reply;
    } catch (const Refusal& refusal) {
        reply = refusal.status + " " + refusal.message;
    } catch (const std::exception& error) {
        reply = std::string("error ") + error.what();
    }
    session.isOver = true;
    std::replace(reply.begin(), reply.end(), '\n', ' ');
    return reply;
}

// Only one line is ever waiting, so a process that leaves takes none of the next one's input with it.
[[noreturn]] void serveOneNetwork(IRuntime& runtime, FILE* replies) {
    Session session(runtime);
    for (std::string line; !session.isOver;) {
        if (!std::getline(std::cin, line)) _exit(END_OF_INPUT);
        std::fprintf(replies, "%s\n", replyTo(line, session).c_str());
        std::fflush(replies);
    }
    _exit(0);
}

void limit(int resource, rlim_t amount) {
    rlimit both{amount, amount};
    setrlimit(resource, &both);
}

int main() {
    std::ios::sync_with_stdio(false);
    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_AS, MEMORY_BYTES);
    // Whatever the library prints belongs in the log.
    FILE* replies = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    IRuntimePtr runtime = IRuntime::Create({});

    int status = 0;
    while (status == 0) {
        pid_t child = fork();
        if (child == 0) serveOneNetwork(*runtime, replies);
        if (child < 0 || waitpid(child, &status, 0) < 0) return std::perror("fork"), 1;
    }
    if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
    _exit(WEXITSTATUS(status) == END_OF_INPUT ? 0 : 1);
}
