// libms_tools_ext.so with no tool attached: it does nothing, and has no range ids to give.
#include "sim/include/gpusim_ascend.h"

uint64_t mstxRangeStartA(const char *message, void *stream) {
    return 0;
}

void mstxRangeEnd(uint64_t id) {
}

void mstxMarkA(const char *message, void *stream) {
}

void *mstxDomainCreateA(const char *name) {
    return NULL;
}

void *mstxMemHeapRegister(void *domain, const void *heap) {
    return NULL;
}

void mstxMemHeapUnregister(void *domain, void *heap) {
}

void mstxMemRegionsRegister(void *domain, const void *batch) {
}

void mstxMemRegionsUnregister(void *domain, const void *batch) {
}
