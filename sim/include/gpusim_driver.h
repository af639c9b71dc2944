// The part of CUDA's driver API that the simulator implements.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Both CUmemAllocationProp and CUmemPoolProps begin like this.
struct gpusim_properties {
    int type, handle_types, location_type, device;
    uint64_t rest[9];
};

struct gpusim_array {
    size_t width, height, depth;
    int format;
    unsigned channels, flags;
};

enum { GPUSIM_ELAPSED_MILLISECONDS = 100 }; // between any two events

// X(name for cuGetProcAddress, exported ending, version, parameters)
#define GPUSIM_DRIVER_CALLS(X)                                                                     \
    X(cuInit, , 2000, (unsigned flags))                                                            \
    X(cuDriverGetVersion, , 2020, (int *version))                                                  \
    X(cuDeviceGetCount, , 2000, (int *count))                                                      \
    X(cuDeviceGet, , 2000, (int *device, int ordinal))                                             \
    X(cuDeviceGetName, , 2000, (char *name, int size, int device))                                 \
    X(cuDeviceGetUuid, , 9020, (uint8_t * uuid, int device))                                       \
    X(cuDeviceTotalMem, _v2, 3020, (size_t * bytes, int device))                                   \
    X(cuDeviceGetAttribute, , 2000, (int *value, int attribute, int device))                       \
    X(cuDevicePrimaryCtxRetain, , 7000, (void **context, int device))                              \
    X(cuDevicePrimaryCtxRelease, _v2, 11000, (int device))                                         \
    X(cuDevicePrimaryCtxReset, _v2, 11000, (int device))                                           \
    X(cuDevicePrimaryCtxGetState, , 7000, (int device, unsigned *flags, int *active))              \
    X(cuCtxCreate, _v2, 3020, (void **context, unsigned flags, int device))                        \
    X(cuCtxDestroy, _v2, 4000, (void *context))                                                    \
    X(cuCtxSetCurrent, , 4000, (void *context))                                                    \
    X(cuCtxGetCurrent, , 4000, (void **context))                                                   \
    X(cuCtxGetDevice, , 2000, (int *device))                                                       \
    X(cuCtxSynchronize, , 2000, (void))                                                            \
    X(cuMemGetInfo, _v2, 3020, (size_t * free_bytes, size_t * total))                              \
    X(cuMemAlloc, _v2, 3020, (uint64_t * address, size_t bytes))                                   \
    X(cuMemAllocManaged, , 6000, (uint64_t * address, size_t bytes, unsigned flags))               \
    X(cuMemPrefetchAsync, , 8000, (uint64_t address, size_t bytes, int device, void *stream))      \
    X(cuMemAllocPitch, _v2, 3020,                                                                  \
      (uint64_t * address, size_t * pitch, size_t width, size_t height, unsigned element))         \
    X(cuMemFree, _v2, 3020, (uint64_t address))                                                    \
    X(cuArray3DCreate, _v2, 3020, (void **array, const struct gpusim_array *shape))                \
    X(cuArrayDestroy, , 2000, (void *array))                                                       \
    X(cuMemHostAlloc, , 2020, (void **address, size_t bytes, unsigned flags))                      \
    X(cuMemFreeHost, , 2000, (void *address))                                                      \
    X(cuMemHostRegister, _v2, 6050, (void *address, size_t bytes, unsigned flags))                 \
    X(cuMemHostUnregister, , 4000, (void *address))                                                \
    X(cuDeviceGetMemPool, , 11020, (void **pool, int device))                                      \
    X(cuMemPoolCreate, , 11020, (void **pool, const struct gpusim_properties *properties))         \
    X(cuMemPoolGetAttribute, , 11020, (void *pool, int attribute, uint64_t *value))                \
    X(cuMemPoolSetAttribute, , 11020, (void *pool, int attribute, uint64_t *value))                \
    X(cuMemPoolTrimTo, , 11020, (void *pool, size_t bytes))                                        \
    X(cuMemAllocAsync, , 11020, (uint64_t * address, size_t bytes, void *stream))                  \
    X(cuMemAllocFromPoolAsync, , 11020,                                                            \
      (uint64_t * address, size_t bytes, void *pool, void *stream))                                \
    X(cuMemFreeAsync, , 11020, (uint64_t address, void *stream))                                   \
    X(cuGetErrorString, , 6000, (int code, const char **text))                                     \
    X(cuMemGetAllocationGranularity, , 10020,                                                      \
      (size_t * bytes, const struct gpusim_properties *properties, int option))                    \
    X(cuMemAddressReserve, , 10020,                                                                \
      (uint64_t * address, size_t bytes, size_t alignment, uint64_t wish, uint64_t flags))         \
    X(cuMemAddressFree, , 10020, (uint64_t address, size_t bytes))                                 \
    X(cuMemCreate, , 10020,                                                                        \
      (uint64_t * handle, size_t bytes, const struct gpusim_properties *properties,                \
       uint64_t flags))                                                                            \
    X(cuMemRelease, , 10020, (uint64_t handle))                                                    \
    X(cuMemMap, , 10020,                                                                           \
      (uint64_t address, size_t bytes, size_t offset, uint64_t handle, uint64_t flags))            \
    X(cuMemUnmap, , 10020, (uint64_t address, size_t bytes))                                       \
    X(cuMemSetAccess, , 10020, (uint64_t address, size_t bytes, const void *access, size_t count)) \
    X(cuMemcpy, , 4000, (uint64_t to, uint64_t from, size_t bytes))                                \
    X(cuMemcpyAsync, , 4000, (uint64_t to, uint64_t from, size_t bytes, void *stream))             \
    X(cuMemsetD8, _v2, 3020, (uint64_t address, unsigned char value, size_t count))                \
    X(cuPointerGetAttribute, , 4000, (void *value, int attribute, uint64_t address))               \
    X(cuStreamCreate, , 2000, (void **stream, unsigned flags))                                     \
    X(cuStreamDestroy, _v2, 4000, (void *stream))                                                  \
    X(cuStreamSynchronize, , 2000, (void *stream))                                                 \
    X(cuEventCreate, , 2000, (void **event, unsigned flags))                                       \
    X(cuEventQuery, , 2000, (void *event))                                                         \
    X(cuStreamBeginCapture, _v2, 10010, (void *stream, int mode))                                  \
    X(cuStreamEndCapture, , 10000, (void *stream, void **graph))                                   \
    X(cuStreamGetCaptureInfo, , 10010, (void *stream, int *status, uint64_t *id))                  \
    X(cuGraphInstantiateWithFlags, , 11040, (void **executable, void *graph, uint64_t flags))      \
    X(cuGraphLaunch, , 10000, (void *executable, void *stream))                                    \
    X(cuModuleLoadData, , 2000, (void **module, const void *image))                                \
    X(cuModuleGetFunction, , 2000, (void **function, void *module, const char *name))              \
    X(cuLibraryLoadData, , 12000,                                                                  \
      (void **library, const void *image, void *a, void *b, unsigned c, void *d, void *e,          \
       unsigned f))                                                                                \
    X(cuLibraryUnload, , 12000, (void *library))                                                   \
    X(cuLibraryGetKernel, , 12000, (void **kernel, void *library, const char *name))               \
    X(cuKernelGetFunction, , 12000, (void **function, void *kernel))                               \
    X(cuFuncGetAttribute, , 2020, (int *value, int attribute, void *function))                     \
    X(cuLaunchKernel, , 4000,                                                                      \
      (void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,            \
       unsigned bz, unsigned shared, void *stream, void **arguments, void **extra))

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define GPUSIM_DECLARE(name, ending, version, parameters) int name##ending parameters;
GPUSIM_DRIVER_CALLS(GPUSIM_DECLARE)
int cuLaunchKernelEx(const void *configuration, void *function, void **arguments, void **extra);
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *status);
int cuLaunchKernel_ptsz(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, void *stream, void **arguments,
                        void **extra);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
