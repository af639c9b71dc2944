// libhccl.so: a communicator takes its buffers straight from the runtime, under HCCL's module id.
#include "sim/include/gpusim_ascend.h"

#include <stdlib.h>

enum { MODULE_HCCL = 3, ERROR_RUNTIME = 15, DEFAULT_BUFFER_MIB = 200 };

int HcclCommInitRootInfo(uint32_t ranks, const void *root, uint32_t rank, void **communicator) {
    const char *setting = getenv("HCCL_BUFFSIZE");
    uint64_t mebibytes = setting ? strtoull(setting, NULL, 10) : DEFAULT_BUFFER_MIB;
    return rtMalloc(communicator, 2 * mebibytes << 20, 0, MODULE_HCCL) ? ERROR_RUNTIME : 0;
}

int HcclCommDestroy(void *communicator) {
    return rtFree(communicator) ? ERROR_RUNTIME : 0;
}
