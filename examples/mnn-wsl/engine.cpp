// An inference engine with the names and the order of calls of MNN's CUDA back end. Like that, it
// prints no CUDA error, says "out of memory" of any failed allocation, and goes on.
#include "gpusim_runtime.h"

#include <array>
#include <cstdio>
#include <memory>
#include <vector>

GPUSIM_KERNEL(layer_norm_kernel, 86)

namespace MNN {

constexpr size_t width = 1024;
constexpr int host_to_device = 1;

class CUDARuntime {
  public:
    CUDARuntime() {
        int value = 0;
        cudaRuntimeGetVersion(&value);
        cudaGetDeviceCount(&value);
        cudaGetDevice(&value);
        cudaSetDevice(0);
        const int status = cublasCreate_v2(&blas_);
        if (status != 0)
            std::fprintf(stderr, "cublasCreate failed: %d\n", status);
    }

    static void *alloc(size_t bytes) {
        void *address = nullptr;
        return cudaMalloc(&address, bytes) == 0 ? address : nullptr;
    }

  private:
    void *blas_ = nullptr;
};

struct MemChunk {
    void *base = nullptr;
    size_t offset = 0;
    void *node = nullptr;
};

// A runtime's allocator asks the device, and a session's asks the runtime's.
class EagerBufferAllocator {
  public:
    explicit EagerBufferAllocator(EagerBufferAllocator *parent) : parent_(parent) {
    }
    virtual ~EagerBufferAllocator() = default;
    virtual MemChunk alloc(size_t bytes, bool is_separate, size_t alignment);

  private:
    EagerBufferAllocator *parent_;
};

MemChunk EagerBufferAllocator::alloc(size_t bytes, bool is_separate, size_t alignment) {
    return parent_ ? parent_->alloc(bytes, is_separate, alignment)
                   : MemChunk{CUDARuntime::alloc(bytes)};
}

struct Tensor {
    size_t bytes;
    void *device = nullptr;
};

class Backend {
  public:
    enum StorageType { STATIC, DYNAMIC };

    bool onAcquireBuffer(Tensor *tensor, StorageType storage) {
        EagerBufferAllocator &pool = storage == STATIC ? static_pool_ : dynamic_pool_;
        tensor->device = pool.alloc(tensor->bytes, false, 0).base;
        return tensor->device;
    }

  private:
    CUDARuntime runtime_;
    EagerBufferAllocator static_pool_{nullptr};
    EagerBufferAllocator dynamic_pool_{&static_pool_};
};

namespace CUDA {

class LayerNormExecution {
  public:
    explicit LayerNormExecution(Backend *backend) {
        static const std::array<float, width> values = {};
        for (const char *name : {"gamma", "beta"}) {
            Tensor tensor = {sizeof values};
            if (!backend->onAcquireBuffer(&tensor, Backend::STATIC))
                std::fprintf(stderr, "Out of memory when %s is acquired in CudaLayerNorm.\n", name);
            cudaMemcpy(tensor.device, values.data(), sizeof values, host_to_device);
        }
    }

    static int onExecute() {
        return gpusim_launch(layer_norm_kernel, nullptr);
    }
};

struct CUDABackend : Backend {
    LayerNormExecution onCreate() {
        return LayerNormExecution(this);
    }
};

} // namespace CUDA

class Pipeline {
  public:
    // The output, or nothing if there was no memory for it.
    std::unique_ptr<Tensor> allocMemory(size_t layers) {
        while (executions_.size() < layers)
            executions_.push_back(backend_.onCreate());
        return _allocForTensor();
    }

    int execute() const {
        int errors = 0;
        for (size_t layer = 0; layer < executions_.size(); layer++)
            errors += CUDA::LayerNormExecution::onExecute() != 0;
        return errors + cudaDeviceSynchronize();
    }

  private:
    // NOLINTNEXTLINE(readability-identifier-naming): MNN's name
    std::unique_ptr<Tensor> _allocForTensor() {
        auto output = std::make_unique<Tensor>(Tensor{8 * width * sizeof(float)});
        if (!backend_.onAcquireBuffer(output.get(), Backend::DYNAMIC))
            output.reset();
        return output;
    }

    CUDA::CUDABackend backend_;
    std::vector<CUDA::LayerNormExecution> executions_;
};

namespace Express {

class Module {
  public:
    int forward(size_t layers) {
        const std::unique_ptr<Tensor> output = pipeline_.allocMemory(layers);
        const Tensor *volatile result = output.get();
        // NOLINTNEXTLINE(clang-analyzer-core.*): using the result unchecked is the bug on show
        return result->bytes ? pipeline_.execute() : 0;
    }

  private:
    Pipeline pipeline_;
};

} // namespace Express
} // namespace MNN

extern "C" int generate(int layers) {
    return MNN::Express::Module().forward(static_cast<size_t>(layers));
}
