#include "gpusim_runtime.h"

#include <dlfcn.h>

// Returns its runtime's version if both a linked call and a lookup in its own scope work.
int use_runtime(void) {
    int (*allocate)(void **, size_t) = dlsym(RTLD_DEFAULT, "cudaMalloc");
    void *memory;
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return allocate && !allocate(&memory, version) && !cudaMalloc(&memory, version + 1) ? version
                                                                                        : -1;
}
