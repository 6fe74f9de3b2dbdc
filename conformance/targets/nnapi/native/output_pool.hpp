// The buffers of one execution's outputs, filled so that an element which the driver does not write is no plausible 0.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "api.hpp"

namespace nnconform {

// Android gives a driver fresh zeros in place of a buffer that is passed by pointer, so the pool is shared memory
// wherever that can be had. It must outlive the execution.
class OutputPool {
public:
    OutputPool(const nn::Api& api, const std::vector<size_t>& sizes) : api(api), sizes(sizes) {
        size_t total = 0;
        for (size_t size : sizes) {
            offsets.push_back((total + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
            total = offsets.back() + size;
        }
        if (!share(total)) unshared.resize(total);
        std::memset(bufferStart(), FILL, total);
    }

    void setOutputs(nn::Execution* execution) {
        for (size_t number = 0; number < sizes.size(); ++number)
            if (memory)
                api.setOutputFromMemory(execution, number, nullptr, memory.get(), offsets[number], sizes[number]);
            else
                api.setOutput(execution, number, nullptr, buffer(number), sizes[number]);
    }

    uint8_t* buffer(size_t number) { return bufferStart() + offsets[number]; }

private:
    static constexpr size_t ALIGNMENT = 64;
    static constexpr int FILL = 0xa5, PROTECTION = PROT_READ | PROT_WRITE;

    struct Mapping {
        int descriptor = -1;
        void* start = MAP_FAILED;
        size_t size = 0;

        ~Mapping() {
            if (start != MAP_FAILED) munmap(start, size);
            if (descriptor >= 0) close(descriptor);
        }
    };

    const nn::Api& api;
    const std::vector<size_t> sizes;
    std::vector<size_t> offsets;
    std::vector<uint8_t> unshared;
    Mapping mapping;
    nn::Owned<nn::Memory> memory{nullptr, nullptr};

    uint8_t* bufferStart() { return memory ? static_cast<uint8_t*>(mapping.start) : unshared.data(); }

    // Gives false where there is no memory that a driver may use.
    bool share(size_t size) {
        if (!api.createMemory.address || !api.freeMemory.address || !api.setOutputFromMemory.address) return false;
        if (api.createAshmem) {
            mapping.descriptor = api.createAshmem("outputs", size);
        } else if (nn::IS_ANDROID) {
            return false;  // SELinux lets no driver use a shell's memfd
        } else {
            mapping.descriptor = int(syscall(SYS_memfd_create, "outputs", 0));
            if (ftruncate(mapping.descriptor, size) != 0) fail(std::strerror(errno));
        }
        mapping.size = size;
        mapping.start = mmap(nullptr, size, PROTECTION, MAP_SHARED, mapping.descriptor, 0);
        if (mapping.start == MAP_FAILED) fail(std::strerror(errno));
        try {
            memory = nn::make(api.createMemory, api.freeMemory, size, PROTECTION, mapping.descriptor, size_t(0));
        } catch (const nn::CallFailed& error) {
            fail(error.what());
        }
        return true;
    }

    // This is no answer about a model, so it ends the runner.
    [[noreturn]] static void fail(const std::string& reason) {
        throw std::runtime_error("cannot make shared memory: " + reason);
    }
};

}  // namespace nnconform
