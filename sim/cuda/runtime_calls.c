// The simulated runtime: memory and copies, each a call of the driver.
#include "sim/cuda/runtime.h"

#define ADDRESS(pointer) ((uint64_t *)(pointer))

struct pointer_attributes {
    int type, device;
    void *on_device, *on_host;
};

struct extent {
    size_t width, height, depth;
};

struct pitched_pointer {
    void *address;
    size_t pitch, width, height;
};

static int nothing_at(void **address) {
    *address = NULL;
    return 0;
}

int cudaMemGetInfo(size_t *free_bytes, size_t *total) {
    IN_CONTEXT(driver.cuMemGetInfo(free_bytes, total));
}

int cudaMalloc(void **address, size_t bytes) {
    IN_CONTEXT(bytes ? driver.cuMemAlloc(ADDRESS(address), bytes) : nothing_at(address));
}

int cudaMallocManaged(void **address, size_t bytes, unsigned flags) {
    IN_CONTEXT(driver.cuMemAllocManaged(ADDRESS(address), bytes, flags));
}

int cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
    IN_CONTEXT(driver.cuMemAllocPitch(ADDRESS(address), pitch, width, height, 4));
}

API int cudaMalloc3D(struct pitched_pointer *pointer, struct extent extent) {
    *pointer = (struct pitched_pointer){.width = extent.width, .height = extent.height};
    return cudaMallocPitch(&pointer->address, &pointer->pitch, extent.width,
                           extent.height * extent.depth);
}

API int cudaMalloc3DArray(void **array, const struct gpusim_channels *channels,
                          struct extent extent, unsigned flags) {
    enum { BYTES = 0x01, FLOATS = 0x20 };
    int bits = channels->x + channels->y + channels->z + channels->w;
    struct gpusim_array shape = {extent.width,
                                 extent.height,
                                 extent.depth,
                                 channels->x == 32 ? FLOATS : BYTES,
                                 (unsigned)bits / (channels->x == 32 ? 32 : 8),
                                 flags};
    IN_CONTEXT(driver.cuArray3DCreate(array, &shape));
}

int cudaMallocArray(void **array, const struct gpusim_channels *channels, size_t width,
                    size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, channels, (struct extent){width, height, 0}, flags);
}

int cudaFree(void *address) {
    IN_CONTEXT(address ? driver.cuMemFree((uintptr_t)address) : 0);
}

int cudaFreeArray(void *array) {
    IN_CONTEXT(driver.cuArrayDestroy(array));
}

int cudaHostAlloc(void **address, size_t bytes, unsigned flags) {
    IN_CONTEXT(driver.cuMemHostAlloc(address, bytes, flags));
}

int cudaMallocHost(void **address, size_t bytes) {
    IN_CONTEXT(driver.cuMemHostAlloc(address, bytes, 0));
}

int cudaFreeHost(void *address) {
    IN_CONTEXT(driver.cuMemFreeHost(address));
}

int cudaHostRegister(void *address, size_t bytes, unsigned flags) {
    IN_CONTEXT(driver.cuMemHostRegister(address, bytes, flags));
}

int cudaHostUnregister(void *address) {
    IN_CONTEXT(driver.cuMemHostUnregister(address));
}

int cudaMallocAsync(void **address, size_t bytes, void *stream) {
    IN_CONTEXT(driver.cuMemAllocAsync(ADDRESS(address), bytes, stream));
}

API int cudaMallocFromPoolAsync(void **address, size_t bytes, void *pool, void *stream) {
    IN_CONTEXT(driver.cuMemAllocFromPoolAsync(ADDRESS(address), bytes, pool, stream));
}

int cudaFreeAsync(void *address, void *stream) {
    IN_CONTEXT(driver.cuMemFreeAsync((uintptr_t)address, stream));
}

API int cudaDeviceGetDefaultMemPool(void **pool, int device) {
    STARTED(driver.cuDeviceGetMemPool(pool, device));
}

API int cudaMemPoolCreate(void **pool, const struct gpusim_properties *properties) {
    STARTED(driver.cuMemPoolCreate(pool, properties));
}

API int cudaMemPoolDestroy(void *pool) {
    STARTED(driver.cuMemPoolTrimTo(pool, 0));
}

API int cudaMemPoolGetAttribute(void *pool, int attribute, void *value) {
    STARTED(driver.cuMemPoolGetAttribute(pool, attribute, value));
}

API int cudaMemPoolSetAttribute(void *pool, int attribute, void *value) {
    STARTED(driver.cuMemPoolSetAttribute(pool, attribute, value));
}

API int cudaMemPoolTrimTo(void *pool, size_t bytes) {
    STARTED(driver.cuMemPoolTrimTo(pool, bytes));
}

int cudaMemcpy(void *to, const void *from, size_t bytes, int direction) {
    IN_CONTEXT(driver.cuMemcpy((uintptr_t)to, (uintptr_t)from, bytes));
}

API int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int direction, void *stream) {
    IN_CONTEXT(driver.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream));
}

API int cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
    IN_CONTEXT(driver.cuMemcpy((uintptr_t)to, (uintptr_t)from, bytes));
}

static int copy_rows(uintptr_t to, size_t to_pitch, uintptr_t from, size_t from_pitch, size_t width,
                     size_t height) {
    int code = 0;
    for (size_t row = 0; !code && row < height; row++)
        code = driver.cuMemcpy(to + row * to_pitch, from + row * from_pitch, width);
    return code;
}

API int cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height) {
    IN_CONTEXT(copy_rows((uintptr_t)to, to_pitch, (uintptr_t)from, from_pitch, width, height));
}

API int cudaMemset(void *address, int value, size_t bytes) {
    IN_CONTEXT(driver.cuMemsetD8((uintptr_t)address, (unsigned char)value, bytes));
}

API int cudaHostGetDevicePointer(void **on_device, void *address) {
    *on_device = address;
    return 0;
}

API int cudaPointerGetAttributes(struct pointer_attributes *attributes, void *address) {
    enum { MEMORY_TYPE = 2, HOST = 1 };
    *attributes = (struct pointer_attributes){0};
    if (start() || driver.cuPointerGetAttribute(&attributes->type, MEMORY_TYPE, (uintptr_t)address))
        return 0; // unregistered
    attributes->on_device = address;
    attributes->on_host = attributes->type == HOST ? address : NULL;
    return cudaGetDevice(&attributes->device);
}

ALIAS(cudaDeviceGetMemPool, cudaDeviceGetDefaultMemPool);
ALIAS(cudaMallocAsync_ptsz, cudaMallocAsync);
ALIAS(cudaMallocFromPoolAsync_ptsz, cudaMallocFromPoolAsync);
ALIAS(cudaFreeAsync_ptsz, cudaFreeAsync);
ALIAS(cudaMemcpy_ptds, cudaMemcpy);
ALIAS(cudaMemcpyAsync_ptsz, cudaMemcpyAsync);
ALIAS(cudaMemcpyPeerAsync, cudaMemcpyPeer);
ALIAS(cudaMemcpy2D_ptds, cudaMemcpy2D);
ALIAS(cudaMemcpy2DAsync, cudaMemcpy2D);
ALIAS(cudaMemcpy2DAsync_ptsz, cudaMemcpy2D);
ALIAS(cudaMemset_ptds, cudaMemset);
ALIAS(cudaMemsetAsync, cudaMemset);
ALIAS(cudaMemsetAsync_ptsz, cudaMemset);
SUCCEEDS(cudaMemcpyToSymbol)
SUCCEEDS(cudaMemcpyToSymbol_ptds)
SUCCEEDS(cudaMemPoolSetAccess)
