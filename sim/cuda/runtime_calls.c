// The simulated runtime: memory, streams and graphs, each a call of the driver.
#include "sim/cuda/runtime.h"

#include <string.h>

#define ADDRESS(pointer) ((uint64_t *)(pointer))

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

int cudaMallocArray(void **array, const struct gpusim_channels *channels, size_t width,
                    size_t height, unsigned flags) {
    enum { BYTES = 0x01, FLOATS = 0x20 };
    int bits = channels->x + channels->y + channels->z + channels->w;
    struct gpusim_array shape = {width,
                                 height,
                                 0,
                                 channels->x == 32 ? FLOATS : BYTES,
                                 (unsigned)bits / (channels->x == 32 ? 32 : 8),
                                 flags};
    IN_CONTEXT(driver.cuArray3DCreate(array, &shape));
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

API int cudaPointerGetAttributes(int *attributes, const void *address) {
    enum { UNREGISTERED = 0, DEVICE = 2, SIZE = 24, FIRST_DEVICE_BIT = 48 };
    memset(attributes, 0, SIZE);
    attributes[0] = (uintptr_t)address >> FIRST_DEVICE_BIT ? DEVICE : UNREGISTERED;
    return attributes[0] ? cudaGetDevice(&attributes[1]) : 0;
}

int cudaStreamCreate(void **stream) {
    IN_CONTEXT(driver.cuStreamCreate(stream, 0));
}

API int cudaStreamCreateWithFlags(void **stream, unsigned flags) {
    IN_CONTEXT(driver.cuStreamCreate(stream, flags));
}

API int cudaStreamCreateWithPriority(void **stream, unsigned flags, int priority) {
    IN_CONTEXT(driver.cuStreamCreate(stream, flags));
}

int cudaStreamDestroy(void *stream) {
    IN_CONTEXT(driver.cuStreamDestroy(stream));
}

int cudaStreamSynchronize(void *stream) {
    IN_CONTEXT(driver.cuStreamSynchronize(stream));
}

int cudaDeviceSynchronize(void) {
    IN_CONTEXT(driver.cuCtxSynchronize());
}

int cudaEventCreate(void **event) {
    IN_CONTEXT(driver.cuEventCreate(event, 0));
}

API int cudaEventCreateWithFlags(void **event, unsigned flags) {
    IN_CONTEXT(driver.cuEventCreate(event, flags));
}

int cudaEventQuery(void *event) {
    IN_CONTEXT(driver.cuEventQuery(event));
}

int cudaStreamBeginCapture(void *stream, int mode) {
    IN_CONTEXT(driver.cuStreamBeginCapture(stream, mode));
}

int cudaStreamEndCapture(void *stream, void **graph) {
    IN_CONTEXT(driver.cuStreamEndCapture(stream, graph));
}

API int cudaStreamIsCapturing(void *stream, int *status) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, NULL));
}

API int cudaStreamGetCaptureInfo(void *stream, int *status, uint64_t *id) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, id));
}

API int cudaStreamGetCaptureInfo_v2(void *stream, int *status, uint64_t *id) {
    IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, status, id));
}

int cudaGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
    IN_CONTEXT(driver.cuGraphInstantiateWithFlags(executable, graph, flags));
}

int cudaGraphLaunch(void *executable, void *stream) {
    IN_CONTEXT(driver.cuGraphLaunch(executable, stream));
}
