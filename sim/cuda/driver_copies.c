// The simulated driver: copies and fills.
#include "sim/cuda/driver.h"
#include "sim/values.h"

static int copy(uint64_t to, uint64_t from, size_t bytes) {
    if (bytes && (!to || !from))
        return INVALID_VALUE;
    sim_copy(to, from, bytes);
    return 0;
}

int cuMemcpy(uint64_t to, uint64_t from, size_t bytes) {
    ENTER(NEEDS_CONTEXT);
    return copy(to, from, bytes);
}

int cuMemcpyAsync(uint64_t to, uint64_t from, size_t bytes, void *stream) {
    ENTER(NEEDS_CONTEXT);
    return copy(to, from, bytes);
}

SIM_ALIAS(cuMemcpy_ptds, cuMemcpy);
SIM_ALIAS(cuMemcpyAsync_ptsz, cuMemcpyAsync);

// An address shows where it lies, so the direction in a name does not matter. Nor does a stream.
#define COPY(direction)                                                                            \
    SIM_ALIAS(cuMemcpy##direction##_v2, cuMemcpy);                                                 \
    SIM_ALIAS(cuMemcpy##direction##_v2_ptds, cuMemcpy);                                            \
    SIM_ALIAS(cuMemcpy##direction##Async_v2, cuMemcpyAsync);                                       \
    SIM_ALIAS(cuMemcpy##direction##Async_v2_ptsz, cuMemcpyAsync)
COPY(HtoD);
COPY(DtoH);
COPY(DtoD);

SIM_EXPORT int cuMemcpyPeer(uint64_t to, void *to_context, uint64_t from, void *from_context,
                            size_t bytes) {
    ENTER(NEEDS_CONTEXT);
    return copy(to, from, bytes);
}

SIM_ALIAS(cuMemcpyPeer_ptds, cuMemcpyPeer);
SIM_ALIAS(cuMemcpyPeerAsync, cuMemcpyPeer);
SIM_ALIAS(cuMemcpyPeerAsync_ptsz, cuMemcpyPeer);

#define FILL(bits, type)                                                                           \
    SIM_EXPORT int cuMemsetD##bits##_v2(uint64_t address, type value, size_t count) {              \
        ENTER(NEEDS_CONTEXT);                                                                      \
        if (count && !address)                                                                     \
            return INVALID_VALUE;                                                                  \
        sim_fill(address, value, sizeof value, count);                                             \
        return 0;                                                                                  \
    }                                                                                              \
    SIM_ALIAS(cuMemsetD##bits##Async, cuMemsetD##bits##_v2)
FILL(8, unsigned char);
FILL(16, unsigned short);
FILL(32, unsigned);
