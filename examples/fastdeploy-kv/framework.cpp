// The framework's own library, with Paddle's names and order of calls. It has code for the
// RTX 2080 Ti.
#include "gpusim_runtime.h"

#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>
#include <vector>

GPUSIM_KERNEL(embedding_kernel, 75)

namespace phi {

struct Place {
    int8_t device, type;
};
constexpr Place first_gpu = {0, 2};

enum class TracerMemEventType { Allocate, Free };

struct Allocation {
    void *address;
    size_t bytes;
};

} // namespace phi

namespace paddle::platform {

// It feeds the profiler, which is off.
struct RecordMemEvent {
    RecordMemEvent(const void *address, const phi::Place &place, size_t bytes,
                   phi::TracerMemEventType type);
};

RecordMemEvent::RecordMemEvent(const void *, const phi::Place &, size_t, phi::TracerMemEventType) {
}

int RecordedGpuMalloc(void **address, size_t bytes) {
    return cudaMalloc(address, bytes);
}

} // namespace paddle::platform

namespace paddle::memory::allocation {

struct Allocator {
    virtual ~Allocator() = default;
    virtual phi::Allocation *AllocateImpl(size_t bytes) = 0;
};

// Nothing is freed in this example, so each tensor needs a new chunk.
struct AutoGrowthBestFitAllocator : Allocator {
    phi::Allocation *AllocateImpl(size_t bytes) override {
        void *chunk = nullptr;
        if (platform::RecordedGpuMalloc(&chunk, bytes))
            throw std::bad_alloc();
        return new phi::Allocation{chunk, bytes};
    }
};

struct StatAllocator : Allocator {
    phi::Allocation *AllocateImpl(size_t bytes) override;
    AutoGrowthBestFitAllocator beneath;
};

phi::Allocation *StatAllocator::AllocateImpl(size_t bytes) {
    phi::Allocation *allocation = beneath.AllocateImpl(bytes);
    const platform::RecordMemEvent event(allocation->address, phi::first_gpu, allocation->bytes,
                                         phi::TracerMemEventType::Allocate);
    return allocation;
}

} // namespace paddle::memory::allocation

namespace paddle::experimental {

static void *blas;

void full(size_t bytes) {
    static const std::unique_ptr<memory::allocation::Allocator> allocator =
        std::make_unique<memory::allocation::StatAllocator>();
    static std::vector<std::unique_ptr<phi::Allocation>> tensors;
    tensors.emplace_back(allocator->AllocateImpl(bytes));
}

int embedding() {
    if (!blas)
        cublasCreate_v2(&blas);
    return gpusim_launch(embedding_kernel, nullptr);
}

int matmul() {
    const int code = cublasSgemm_v2(blas) ? cudaDeviceSynchronize() : 0;
    if (code)
        std::fprintf(stderr, "CUDA error(%d), %s\n", code, cudaGetErrorString(code));
    return code;
}

} // namespace paddle::experimental

extern "C" void full(size_t bytes) {
    paddle::experimental::full(bytes);
}

extern "C" int embedding() {
    return paddle::experimental::embedding();
}

extern "C" int matmul() {
    return paddle::experimental::matmul();
}
