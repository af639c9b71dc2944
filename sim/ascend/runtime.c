// libruntime.so. A failing call sets the thread's last error, whoever made it.
#include "sim/include/gpusim_ascend.h"
#include "sim/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { INVALID = 107000, INVALID_DEVICE = 107001, NO_CONTEXT = 107002, OUT_OF_MEMORY = 207001 };
enum { NO_DEVICE = 207004, CONTEXT_BYTES = 256 << 20, KERNEL_LIMIT = 1024, SIDE_DEVICE = 1 };

static struct sim_device devices[SIM_DEVICE_LIMIT];
static int device_count = -1, references[SIM_DEVICE_LIMIT], faults[SIM_DEVICE_LIMIT];
static __thread int current = -1, last_error;

static struct {
    const void *stub;
    int fault;
} kernels[KERNEL_LIMIT];
static size_t kernel_count;

static int enter(const char *name, bool needs_context) {
    int injected = sim_call(name, current >= 0, false);
    sim_lock();
    if (device_count < 0)
        device_count = sim_devices("ASCEND_RT_VISIBLE_DEVICES", devices);
    return !injected && needs_context && current < 0 ? NO_CONTEXT : injected;
}

static int leave(int code) {
    sim_unlock();
    if (code)
        last_error = code;
    return code;
}

#define CALL(needs_context, action)                                                                \
    do {                                                                                           \
        int code = enter(__func__, needs_context);                                                 \
        return leave(code ? code : (action));                                                      \
    } while (0)

int rtGetLastError(void) {
    sim_call(__func__, current >= 0, false);
    int code = last_error;
    last_error = 0;
    return code;
}

int rtGetDeviceCount(int32_t *count) {
    CALL(false, (*count = device_count) ? 0 : NO_DEVICE);
}

static int select_device(int device) {
    if (device < 0 || device >= device_count)
        return INVALID_DEVICE;
    if (!references[device] &&
        !sim_charge(&devices[device], sim_setting("GPUSIM_CONTEXT_SIZE", CONTEXT_BYTES), true))
        return OUT_OF_MEMORY;
    references[device]++;
    current = device;
    return 0;
}

int rtSetDevice(int32_t device) {
    CALL(false, select_device(device));
}

// A context is its device's number plus one.
SIM_EXPORT int rtCtxSetCurrent(void *context) {
    CALL(false, (current = (int)(intptr_t)context - 1, 0));
}

int rtGetDevice(int32_t *device) {
    CALL(true, (*device = current, 0));
}

static int reset_device(int device) {
    if (device < 0 || device >= device_count || !references[device])
        return INVALID_DEVICE;
    if (--references[device] == 0) {
        sim_release_all(&devices[device]);
        sim_refund(&devices[device], sim_setting("GPUSIM_CONTEXT_SIZE", CONTEXT_BYTES), true);
        current = -1;
    }
    return 0;
}

int rtDeviceReset(int32_t device) {
    CALL(false, reset_device(device));
}

int rtGetSocVersion(char *name, uint32_t size) {
    CALL(false, snprintf(name, size, "%s", devices[0].name) > 0 ? 0 : NO_DEVICE);
}

static int result_of(const struct sim_block *block, void **out) {
    *out = block ? (void *)block->key : NULL;
    return block ? 0 : OUT_OF_MEMORY;
}

int rtMalloc(void **address, uint64_t bytes, uint32_t type, uint16_t module) {
    CALL(true, bytes ? result_of(sim_allocate(&devices[current], bytes, &devices[current]), address)
                     : INVALID);
}

int rtFree(void *address) {
    CALL(false, sim_release((uintptr_t)address) ? 0 : INVALID);
}

int rtMallocHost(void **address, uint64_t bytes, uint16_t module) {
    CALL(true, (*address = malloc(bytes)) ? 0 : OUT_OF_MEMORY);
}

int rtFreeHost(void *address) {
    CALL(false, (free(address), 0));
}

int rtMemGetInfoEx(int attribute, size_t *free_bytes, size_t *total) {
    CALL(true,
         (*free_bytes = sim_free_bytes(&devices[current]), *total = devices[current].total, 0));
}

int rtReserveMemAddress(void **address, size_t bytes, size_t alignment, void *wish,
                        uint64_t flags) {
    CALL(true, result_of(sim_allocate(NULL, bytes, NULL), address));
}

int rtReleaseMemAddress(void *address) {
    CALL(true, sim_release((uintptr_t)address) ? 0 : INVALID);
}

static int create_physical(void **handle, size_t bytes, const struct gpusim_rt_properties *place) {
    if (place->side == SIDE_DEVICE && place->device >= (uint32_t)device_count)
        return INVALID_DEVICE;
    return result_of(
        sim_create_physical(place->side == SIDE_DEVICE ? &devices[place->device] : NULL, bytes),
        handle);
}

int rtMallocPhysical(void **handle, size_t bytes, const struct gpusim_rt_properties *properties,
                     uint64_t flags) {
    CALL(true, create_physical(handle, bytes, properties));
}

int rtFreePhysical(void *handle) {
    CALL(true, sim_release_physical((uintptr_t)handle) ? 0 : INVALID);
}

int rtMapMem(void *address, size_t bytes, size_t offset, void *handle, uint64_t flags) {
    CALL(true, sim_map((uintptr_t)address, bytes, (uintptr_t)handle) ? 0 : INVALID);
}

int rtUnmapMem(void *address) {
    CALL(true, sim_unmap((uintptr_t)address) ? 0 : INVALID);
}

static int register_kernel(const void *stub, const char *name) {
    if (kernel_count < KERNEL_LIMIT) {
        kernels[kernel_count].stub = stub;
        kernels[kernel_count++].fault = sim_fault_of(name);
    }
    return 0;
}

int rtFunctionRegister(void *binary, const void *stub, const char *name, const void *info,
                       uint32_t mode) {
    CALL(false, register_kernel(stub, name));
}

static int launch(const void *stub) {
    for (size_t i = 0; i < kernel_count; i++)
        if (kernels[i].stub == stub && !faults[current])
            faults[current] = kernels[i].fault;
    return 0;
}

int rtKernelLaunch(const void *stub, uint32_t blocks, void *arguments, uint32_t size, void *memory,
                   void *stream) {
    CALL(true, launch(stub));
}

int rtStreamSynchronize(void *stream) {
    CALL(true, faults[current]);
}
