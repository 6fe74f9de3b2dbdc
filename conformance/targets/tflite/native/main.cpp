// Runs a .tflite file through Arm NN's own parser, with shape inference on, and its reference backend.
#include <malloc.h>

#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

using namespace armnn;
using armnnTfLiteParser::ITfLiteParser;

using OnOutput = void (*)(const char* type, unsigned rank, const unsigned* shape, const void* data, size_t bytes);
using OnRefusal = void (*)(bool isUnsupported, const char* message);

constexpr size_t LARGEST_OUTPUT = size_t{1} << 28;
constexpr int STALE_BYTE = 0xb4;

struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

static IRuntime& runtime() {
    static IRuntime* created = IRuntime::CreateRaw({});
    return *created;
}

static const char* numpyName(DataType type) {
    switch (type) {
        case DataType::Float32: return "float32";
        case DataType::QAsymmU8: return "uint8";
        case DataType::QAsymmS8:
        case DataType::QSymmS8: return "int8";
        case DataType::QSymmS16: return "int16";
        case DataType::Signed32: return "int32";
        default: throw Unsupported("an output of another type");
    }
}

static NetworkId load(const INetwork& network) {
    std::vector<std::string> messages;
    IOptimizedNetworkPtr optimized = Optimize(network, {"CpuRef"}, runtime().GetDeviceSpec(), {}, messages);
    if (!optimized) throw Unsupported(messages.empty() ? "" : messages.front());
    NetworkId id;
    std::string message;
    if (runtime().LoadNetwork(id, std::move(optimized), message) == Status::Success) return id;
    // Some limits of a backend, such as on rank, show only here.
    if (message.find("not supported") != std::string::npos) throw Unsupported(message);
    throw std::runtime_error(message);
}

// A process prepares one file, and so frees nothing.
static ITfLiteParser* parser;
static NetworkId id;

static void parse(const char* file) {
    ITfLiteParser::TfLiteParserOptions options;
    options.m_InferAndValidate = true;
    parser = ITfLiteParser::CreateRaw(Optional<ITfLiteParser::TfLiteParserOptions>(options));
    id = load(*parser->CreateNetworkFromBinaryFile(file));
}

static void run(const void* const* given, OnOutput onOutput) {
    InputTensors inputs;
    for (const std::string& name : parser->GetSubgraphInputTensorNames(0)) {
        const auto [binding, info] = parser->GetNetworkInputBindingInfo(0, name);
        inputs.emplace_back(binding, ConstTensor(info, given[inputs.size()]));
    }
    OutputTensors outputs;
    for (const std::string& name : parser->GetSubgraphOutputTensorNames(0)) {
        const LayerBindingId binding = parser->GetNetworkOutputBindingInfo(0, name).first;
        const TensorInfo info = runtime().GetOutputTensorInfo(id, binding);
        if (info.GetNumBytes() > LARGEST_OUTPUT) throw std::runtime_error("it infers an output of over 256 MiB");
        outputs.emplace_back(binding, Tensor(info, new char[info.GetNumBytes()]));
    }
    if (runtime().EnqueueWorkload(id, inputs, outputs) != Status::Success) throw std::runtime_error("execution failed");
    for (const auto& [binding, tensor] : outputs) {
        std::vector<unsigned> shape;
        for (unsigned axis = 0; axis < tensor.GetNumDimensions(); ++axis) shape.push_back(tensor.GetShape()[axis]);
        onOutput(numpyName(tensor.GetDataType()), shape.size(), shape.data(), tensor.GetMemoryArea(),
                 tensor.GetNumBytes());
    }
}

template <typename Work>
static void reporting(OnRefusal onRefusal, Work work) {
    try {
        work();
    } catch (const Unsupported& error) {
        onRefusal(true, error.what());
    } catch (const ParseException& error) {
        onRefusal(true, error.what());
    } catch (const std::exception& error) {
        onRefusal(false, error.what());
    }
}

extern "C" bool start() { return runtime().GetDeviceSpec().GetSupportedBackends().count("CpuRef"); }

extern "C" void prepare(const char* file, OnRefusal onRefusal) {
    mallopt(M_PERTURB, STALE_BYTE);  // a layer that reads what it never wrote then goes wrong on every run
    reporting(onRefusal, [&] { parse(file); });
}

extern "C" void execute(const void* const* inputs, OnOutput onOutput, OnRefusal onRefusal) {
    reporting(onRefusal, [&] { run(inputs, onOutput); });
}
