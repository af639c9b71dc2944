// The framework's own library, which has code for the RTX 2080 Ti.
#include "gpusim_runtime.h"

#include <stdio.h>

GPUSIM_KERNEL(embedding_kernel, 75)

static void *blas;

int full(size_t bytes) {
    void *address;
    return cudaMalloc(&address, bytes);
}

int embedding(void) {
    if (!blas)
        cublasCreate_v2(&blas);
    return gpusim_launch(embedding_kernel, NULL);
}

int matmul(void) {
    int code = cublasSgemm_v2(blas) ? cudaDeviceSynchronize() : 0;
    if (code)
        fprintf(stderr, "CUDA error(%d), %s\n", code, cudaGetErrorString(code));
    return code;
}
