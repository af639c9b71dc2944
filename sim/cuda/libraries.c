// cuBLAS, cuBLASLt and cuDNN. Like the real ones, each carries a static runtime of its own
// and takes device memory when a handle is made.
#include "sim/include/gpusim_runtime.h"

#include <stdlib.h>
#include <string.h>

#define API __attribute__((visibility("default")))

enum { CUDA_OUT_OF_MEMORY = 2 };

static int create(void **handle, size_t bytes, int out_of_memory, int not_initialised) {
    int code = cudaMalloc(handle, bytes);
    return code ? (code == CUDA_OUT_OF_MEMORY && cudaFree(NULL) == 0 ? out_of_memory
                                                                     : not_initialised)
                : 0;
}

#if defined(BUILD_cublas)
API int cublasCreate_v2(void **handle) {
    return create(handle, 8 << 20, 3, 1);
}

API int cublasDestroy_v2(void *handle) {
    return cudaFree(handle) ? 14 : 0;
}

API int cublasGetVersion_v2(void *handle, int *version) {
    *version = 130000;
    return 0;
}

API int cublasGetMathMode(void *handle, int *mode) {
    *mode = 0;
    return 0;
}

API int cublasGetPointerMode_v2(void *handle, int *mode) {
    *mode = 0;
    return 0;
}

API int cublasSgemm_v2(void *handle) {
    return cudaMemcpy(handle, handle, 0, 0) ? 13 : 0;
}

#elif defined(BUILD_cublasLt)
API int cublasLtCreate(void **handle) {
    return create(handle, 1 << 20, 3, 1);
}

API int cublasLtDestroy(void *handle) {
    return cudaFree(handle) ? 14 : 0;
}

API size_t cublasLtGetVersion(void) {
    return 130000;
}

API int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                       void *d, void *preference, int wanted, void *results,
                                       int *found) {
    enum { RESULT_SIZE = 96 };
    memset(results, 0, RESULT_SIZE);
    *found = 1;
    return 0;
}

#elif defined(BUILD_cudnn)
API int cudnnCreate(void **handle) {
    return create(handle, 16 << 20, 4000, 1001);
}

API int cudnnDestroy(void *handle) {
    return cudaFree(handle) ? 4000 : 0;
}
#endif
