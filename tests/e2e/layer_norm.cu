// A program that ignores its errors, for the real nvcc.
#include <cublas_v2.h>

__global__ void layer_norm(float *gamma) {
    gamma[threadIdx.x] = 1;
}

static __attribute__((noinline)) void normalise(float *gamma, float *on_host) {
    layer_norm<<<1, 32>>>(gamma);
    *on_host = 1;
}

int main() {
    cublasHandle_t blas;
    float *gamma = nullptr;
    float *on_host = nullptr;
    cublasCreate(&blas);
    cudaMalloc(&gamma, 4096);
    cudaMallocHost(&on_host, 4096);
    normalise(gamma, on_host);
    return cudaDeviceSynchronize();
}
