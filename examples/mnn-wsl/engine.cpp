// An inference engine shaped like MNN's CUDA back end: it logs errors and goes on.
#include "gpusim_runtime.h"

#include <cstdio>
#include <memory>
#include <vector>

GPUSIM_KERNEL(layer_norm_kernel, 86)

namespace MNN {

class CUDARuntime {
  public:
    CUDARuntime() {
        int value = 0;
        cudaRuntimeGetVersion(&value);
        cudaGetDeviceCount(&value);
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

struct DeviceTensor {
    void *address;
    size_t bytes;
};

class LayerNormExecution {
  public:
    explicit LayerNormExecution(size_t width) {
        void *gamma = CUDARuntime::alloc(width * sizeof(float));
        void *beta = CUDARuntime::alloc(width * sizeof(float));
        if (!gamma || !beta) {
            std::fprintf(stderr,
                         "Out of memory when gamma or beta is acquired in CudaLayerNorm.\n");
            return;
        }
        gamma_ = std::make_unique<DeviceTensor>(DeviceTensor{gamma, width * sizeof(float)});
    }

    // NOLINTNEXTLINE(clang-analyzer-core.*): using the tensor unchecked is the bug on show
    int onExecute() const {
        const DeviceTensor *volatile gamma = gamma_.get();
        return gamma->bytes ? gpusim_launch(layer_norm_kernel, nullptr) : 0;
    }

  private:
    std::unique_ptr<DeviceTensor> gamma_;
};

} // namespace MNN

extern "C" int generate(int layers) {
    const MNN::CUDARuntime runtime;
    std::vector<MNN::LayerNormExecution> model;
    model.reserve(layers);
    for (int layer = 0; layer < layers; layer++)
        model.emplace_back(1024);
    int errors = 0;
    for (const auto &layer : model)
        errors += layer.onExecute() != 0;
    return errors + cudaDeviceSynchronize();
}
