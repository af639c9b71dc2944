// Preloaded after the shim, this makes any program a traced one.
#include "gpusim_runtime.h"

__attribute__((constructor)) static void allocate(void) {
    void *memory;
    cudaMalloc(&memory, 1);
}
