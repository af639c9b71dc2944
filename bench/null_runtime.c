// A CUDA runtime that adds nothing to malloc, so that the heap profilers see the same addresses
// and the same baseline. The simulated driver answers the shim's own questions.
#include "gpusim_driver.h"
#include "gpusim_runtime.h"

#include <stdlib.h>

int cudaSetDevice(int device) {
    void *context;
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, device) || cuCtxSetCurrent(context);
}

int cudaMalloc(void **out, size_t bytes) {
    return (*out = malloc(bytes)) ? 0 : 2;
}

int cudaFree(void *address) {
    free(address);
    return 0;
}

int cudaLaunchKernel(const void *kernel, struct gpusim_dim3 grid, struct gpusim_dim3 block,
                     void **arguments, size_t shared, void *stream) {
    (void)kernel, (void)grid, (void)block, (void)arguments, (void)shared, (void)stream;
    return 0;
}

void __cudaRegisterFunction(void **binary, const void *stub, char *device, const char *name,
                            int limit, void *a, void *b, void *c, void *d, void *e) {
    (void)binary, (void)stub, (void)device, (void)name, (void)limit, (void)a, (void)b, (void)c,
        (void)d, (void)e;
}
