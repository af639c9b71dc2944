// The simulated driver: start-up, devices and contexts.
#include "sim/cuda/driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_BYTES = 256 << 20 };

__thread struct context *current;
int captures;
bool is_stub;

static struct sim_device devices[SIM_DEVICE_LIMIT];
static struct context primary[SIM_DEVICE_LIMIT];
static int device_count;
static bool is_started, is_forked, is_shut_down;

static void forbid_child(void) {
    is_forked = is_started;
}

// The driver is gone before the runtime cleans up, and so before any exit handler or destructor
// that was registered ahead of cuInit (the trace in ZLUDA's docs/src/troubleshooting.md).
static void shut_down(void) {
    __atomic_store_n(&is_shut_down, true, __ATOMIC_RELAXED);
}

__attribute__((constructor)) static void load(void) {
    is_stub = sim_setting("GPUSIM_STUB", 0);
    pthread_atfork(NULL, NULL, forbid_child);
}

int enter(const char *name, enum need need) {
    int injected = sim_call(name, current, __atomic_load_n(&captures, __ATOMIC_RELAXED));
    sim_lock();
    if (is_stub)
        return STUB_LIBRARY;
    if (injected || need == NEEDS_NOTHING)
        return injected;
    if (__atomic_load_n(&is_shut_down, __ATOMIC_RELAXED))
        return DEINITIALIZED;
    if (!is_started || is_forked)
        return NOT_INITIALIZED;
    if (need == NEEDS_INIT)
        return 0;
    if (!current || !current->is_active)
        return INVALID_CONTEXT;
    // Kernels are asynchronous: a fault surfaces in the next call that is not a launch.
    if (current->pending_fault && !strstr(name, "Launch") && !strstr(name, "Get"))
        current->fault = current->pending_fault;
    return current->fault;
}

void leave(const int *code) {
    (void)code;
    sim_unlock();
}

struct sim_device *device_at(int ordinal) {
    return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

// Not under WSL: https://github.com/microsoft/WSL/issues/7198
bool pages_on_demand(void) {
    return sim_machine() != SIM_WSL;
}

#define ENTER_ON(ordinal)                                                                          \
    ENTER(NEEDS_INIT);                                                                             \
    if (!device_at(ordinal))                                                                       \
    return INVALID_DEVICE

int cuInit(unsigned flags) {
    ENTER(NEEDS_NOTHING);
    if (is_forked)
        return NOT_INITIALIZED;
    if (is_started)
        return 0;
    device_count = sim_devices("CUDA_VISIBLE_DEVICES", devices);
    is_started = device_count;
    if (is_started && sim_is_noisy())
        atexit(shut_down);
    return is_started ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version) {
    ENTER(NEEDS_NOTHING);
    *version = sim_driver_version();
    return 0;
}

int cuDeviceGetCount(int *count) {
    ENTER(NEEDS_INIT);
    *count = device_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER_ON(ordinal);
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    ENTER_ON(device);
    snprintf(name, (size_t)size, "%s", devices[device].name);
    return 0;
}

SIM_EXPORT int cuDeviceGetPCIBusId(char *id, int size, int device) {
    ENTER_ON(device);
    snprintf(id, (size_t)size, "0000:%02x:00.0", device + 1);
    return 0;
}

SIM_EXPORT int cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER(NEEDS_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return 0;
}

int cuDeviceGetUuid(uint8_t *uuid, int device) {
    ENTER_ON(device);
    sim_uuid(&devices[device], uuid);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    ENTER_ON(device);
    *bytes = devices[device].total;
    return 0;
}

// What a multiprocessor has, by the table of compute capabilities in CUDA's programming guide.
static int shared_memory_of(int architecture) {
    if (architecture < 80)
        return architecture == 75 ? 64 << 10 : 96 << 10;
    if (architecture == 80 || architecture == 87)
        return 164 << 10;
    return architecture >= 90 && architecture < 120 ? 228 << 10 : 100 << 10;
}

static int threads_of(int architecture) {
    if (architecture == 75)
        return 1024;
    return (architecture > 80 && architecture < 90) || architecture >= 110 ? 1536 : 2048;
}

static int attribute_of(const struct sim_device *device, int attribute) {
    // Limits of an ordinary card by attribute number, and 1 for the features that are simulated.
    static const int values[] = {
        [1] = 1024,   1024,     1024,           64,         INT32_MAX,      65535,
        65535,        49152,    65536,          32,         INT32_MAX,      65536,
        1500000,      [19] = 1, [36] = 5000000, [37] = 256, [38] = 4 << 20, [41] = 1,
        [82] = 65536, [83] = 1, [95] = 1,       [102] = 1,  [106] = 16,     [115] = 1};
    enum {
        MULTIPROCESSORS = 16,
        INTEGRATED = 18,
        THREADS_OF_MULTIPROCESSOR = 39,
        MAJOR = 75,
        MINOR = 76,
        SHARED_OF_MULTIPROCESSOR = 81,
        CONCURRENT_MANAGED_ACCESS = 89,
        MOST_SHARED_OF_BLOCK = 97,
    };
    int architecture = device->architecture;
    switch (attribute) {
    case MULTIPROCESSORS:
        return device->multiprocessors;
    case INTEGRATED:
        return sim_machine() == SIM_UNIFIED;
    case THREADS_OF_MULTIPROCESSOR:
        return threads_of(architecture);
    case MAJOR:
        return architecture / 10;
    case MINOR:
        return architecture % 10;
    case SHARED_OF_MULTIPROCESSOR:
        return shared_memory_of(architecture);
    case CONCURRENT_MANAGED_ACCESS:
        return pages_on_demand();
    case MOST_SHARED_OF_BLOCK:
        return shared_memory_of(architecture) - (architecture >= 80 ? 1 << 10 : 0);
    default:
        return (size_t)attribute < SIM_COUNT(values) ? values[attribute] : 0;
    }
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    ENTER_ON(device);
    *value = attribute_of(&devices[device], attribute);
    return 0;
}

static int activate(struct context *context, int ordinal) {
    if (context->is_active)
        return 0;
    uint64_t bytes = sim_setting("GPUSIM_CONTEXT_SIZE", CONTEXT_BYTES);
    sim_make_room(&devices[ordinal], bytes);
    if (!sim_charge(&devices[ordinal], bytes, true))
        return OUT_OF_MEMORY;
    *context = (struct context){&devices[ordinal], ordinal, context->references, true, 0, 0};
    return 0;
}

static int deactivate(struct context *context) {
    if (context->is_active) {
        sim_release_all(context);
        sim_refund(context->device, sim_setting("GPUSIM_CONTEXT_SIZE", CONTEXT_BYTES), true);
    }
    context->is_active = false;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    ENTER_ON(device);
    int code = activate(&primary[device], device);
    primary[device].references += !code;
    *context = &primary[device];
    return code;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER_ON(device);
    if (!primary[device].references)
        return INVALID_CONTEXT;
    return --primary[device].references ? 0 : deactivate(&primary[device]);
}

int cuDevicePrimaryCtxReset_v2(int device) {
    ENTER_ON(device);
    return deactivate(&primary[device]);
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    ENTER_ON(device);
    *flags = 0;
    *active = primary[device].is_active;
    return 0;
}

int cuCtxCreate_v2(void **context, unsigned flags, int device) {
    ENTER_ON(device);
    struct context *created = calloc(1, sizeof *created);
    if (!created || activate(created, device)) {
        free(created);
        return OUT_OF_MEMORY;
    }
    *context = current = created;
    return 0;
}

int cuCtxDestroy_v2(void *context) {
    ENTER(NEEDS_INIT);
    if (current == context)
        current = NULL;
    return context ? deactivate(context) : INVALID_CONTEXT;
}

int cuCtxSetCurrent(void *context) {
    ENTER(NEEDS_INIT);
    current = context;
    return 0;
}

// With a context it only reads the thread's own state, and takes no lock.
int cuCtxGetCurrent(void **context) {
    if (current && !is_forked) {
        *context = current;
        return sim_call(__func__, true, __atomic_load_n(&captures, __ATOMIC_RELAXED));
    }
    ENTER(NEEDS_INIT);
    *context = current;
    return 0;
}

int cuCtxGetDevice(int *device) {
    ENTER(NEEDS_INIT);
    if (!current)
        return INVALID_CONTEXT;
    *device = current->ordinal;
    return 0;
}

SIM_EXPORT int cuCtxGetDevice_v2(int *device, const struct context *context) {
    if (!context)
        return cuCtxGetDevice(device);
    *device = context->ordinal;
    return 0;
}

SIM_EXPORT int cuCtxCreate_v3(void **context, void *limits, int count, unsigned flags, int device) {
    return cuCtxCreate_v2(context, flags, device);
}

SIM_EXPORT int cuCtxCreate_v4(void **context, void *parameters, unsigned flags, int device) {
    return cuCtxCreate_v2(context, flags, device);
}

enum { PUSH_LIMIT = 64 };
static __thread struct context *pushed[PUSH_LIMIT];
static __thread size_t pushed_count;

SIM_EXPORT int cuCtxPushCurrent_v2(void *context) {
    ENTER(NEEDS_INIT);
    if (!context || pushed_count == PUSH_LIMIT)
        return INVALID_VALUE;
    pushed[pushed_count++] = current;
    current = context;
    return 0;
}

SIM_EXPORT int cuCtxPopCurrent_v2(void **context) {
    ENTER(NEEDS_INIT);
    if (!current)
        return INVALID_CONTEXT;
    if (context)
        *context = current;
    current = pushed_count ? pushed[--pushed_count] : NULL;
    return 0;
}

SIM_EXPORT int cuCtxGetLimit(size_t *value, int limit) {
    enum { STACK_SIZE = 0 };
    ENTER(NEEDS_CONTEXT);
    *value = limit == STACK_SIZE ? 1 << 10 : 8 << 20;
    return 0;
}

SIM_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);
SIM_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);
SIM_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);
