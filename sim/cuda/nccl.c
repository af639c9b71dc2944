// NCCL, with a static runtime of its own. A communicator takes device memory, and starts with
// probes that are allowed to fail. Collectives move nothing.
#include "sim/cuda/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { UNHANDLED_CUDA_ERROR = 1, BUFFER_BYTES = 64 << 20, NO_COLOUR = -1 };

struct id {
    char bytes[128];
};

struct communicator {
    void *buffers;
    int device, rank, ranks;
};

GPUSIM_PTX_KERNEL(ncclDevKernel_Generic, 50)
GPUSIM_KERNEL(ncclSymDevKernel_AllReduce_f8e4m3, 100)
GPUSIM_KERNEL(ncclSymDevKernel_ReduceScatter_f8e4m3, 100)

// It asks about every kernel and skips those with no code for this GPU, which give 209
// (ncclInitKernelsForDevice in enqueue.cc).
static void probe_kernels(void) {
    const void *kernels[] = {ncclDevKernel_Generic, ncclSymDevKernel_AllReduce_f8e4m3,
                             ncclSymDevKernel_ReduceScatter_f8e4m3};
    uint64_t attributes[32];
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        cudaFuncGetAttributes(attributes, kernels[i]);
}

// It falls back to /dev/shm if this fails (ncclCuMemHostEnable in misc/cudawrap.cc).
static void probe_host_memory(void) {
    enum { PINNED = 1, HOST_NUMA = 3, GRANULARITY = 2 << 20 };
    const struct gpusim_properties on_the_host = {.type = PINNED, .location_type = HOST_NUMA};
    uint64_t handle;
    if (driver.cuMemCreate(&handle, GRANULARITY, &on_the_host, 0) == 0)
        driver.cuMemRelease(handle);
}

static void *probe(void *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (cudaSetDevice(*(const int *)device) == 0) {
        pthread_once(&once, probe_host_memory);
        probe_kernels();
    }
    return NULL;
}

static int create(struct communicator **made, int device, int rank, int ranks) {
    if (cudaSetDevice(device))
        return UNHANDLED_CUDA_ERROR;
    // Each rank starts on a thread of its own (asyncJobLaunch in group.cc).
    pthread_t helper;
    if (sim_is_noisy() && pthread_create(&helper, NULL, probe, &device) == 0)
        pthread_join(helper, NULL);
    void *buffers;
    if (cudaMalloc(&buffers, sim_setting("GPUSIM_COMMUNICATOR_SIZE", BUFFER_BYTES)))
        return UNHANDLED_CUDA_ERROR;
    if (!(*made = malloc(sizeof **made)))
        abort();
    **made = (struct communicator){buffers, device, rank, ranks};
    return 0;
}

static int create_here(struct communicator **made, int rank, int ranks) {
    int device;
    return cudaGetDevice(&device) ? UNHANDLED_CUDA_ERROR : create(made, device, rank, ranks);
}

EXPORT int ncclCommInitAll(void **communicators, int count, const int *devices) {
    int code = 0;
    for (int i = 0; !code && i < count; i++)
        code =
            create((struct communicator **)&communicators[i], devices ? devices[i] : i, i, count);
    return code;
}

EXPORT int ncclCommInitRank(struct communicator **made, int ranks, struct id id, int rank) {
    return create_here(made, rank, ranks);
}

EXPORT int ncclCommInitRankConfig(struct communicator **made, int ranks, struct id id, int rank,
                                  void *configuration) {
    return create_here(made, rank, ranks);
}

EXPORT int ncclCommInitRankScalable(struct communicator **made, int ranks, int rank) {
    return create_here(made, rank, ranks);
}

// Ranks do not talk to each other, so the size of the part is not known.
EXPORT int ncclCommSplit(const struct communicator *whole, int colour, int key,
                         struct communicator **made) {
    *made = NULL;
    return colour == NO_COLOUR ? 0 : create(made, whole->device, key, whole->ranks);
}

EXPORT int ncclCommDestroy(void *communicator) {
    int code = communicator ? cudaFree(((struct communicator *)communicator)->buffers) : 0;
    free(communicator);
    return code ? UNHANDLED_CUDA_ERROR : 0;
}

EXPORT int ncclCommAbort(void *communicator) __attribute__((alias("ncclCommDestroy")));

#define TELLS(name, value)                                                                         \
    EXPORT int name(const struct communicator *communicator, int *out) {                           \
        *out = value;                                                                              \
        return 0;                                                                                  \
    }
TELLS(ncclCommCount, communicator->ranks)
TELLS(ncclCommUserRank, communicator->rank)
TELLS(ncclCommCuDevice, communicator->device)
TELLS(ncclCommGetAsyncError, 0)

EXPORT int ncclGetUniqueId(struct id *id) {
    memset(id, 1, sizeof *id);
    return 0;
}

// Frameworks refuse one that is older than they were built with.
EXPORT int ncclGetVersion(int *version) {
    *version = 29900;
    return 0;
}

EXPORT const char *ncclGetErrorString(int code) {
    return code ? "unhandled cuda error" : "no error";
}

EXPORT const char *ncclGetLastError(void) {
    return "";
}

EXPORT int ncclMemAlloc(void **address, size_t bytes) {
    return cudaMalloc(address, bytes) ? UNHANDLED_CUDA_ERROR : 0;
}

EXPORT int ncclMemFree(void *address) {
    return cudaFree(address) ? UNHANDLED_CUDA_ERROR : 0;
}
