// The simulated driver: pinned host memory, and what an address points to.
#include "sim/cuda/driver.h"

#include <search.h>
#include <stdlib.h>

enum { ALIGNMENT = 512 };

struct range {
    uintptr_t begin, end;
};

static void *pinned; // a tree of ranges
static uint64_t allocated_bytes;

// Ranges that overlap count as equal.
static int by_address(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

static struct range *range_at(uintptr_t address) {
    struct range **found = tfind(&(struct range){address, address + 1}, &pinned, by_address);
    return found ? *found : NULL;
}

static void pin(void *address, size_t bytes) {
    struct range *range = malloc(sizeof *range);
    if (!range)
        abort();
    *range = (struct range){(uintptr_t)address, (uintptr_t)address + (bytes ? bytes : 1)};
    struct range **kept = tsearch(range, &pinned, by_address);
    if (!kept || *kept != range)
        free(range);
}

// Returns the size that the range had.
static size_t unpin(void *address) {
    struct range *range = range_at((uintptr_t)address);
    if (!range)
        return 0;
    size_t bytes = range->end - range->begin;
    tdelete(range, &pinned, by_address);
    free(range);
    return bytes;
}

static bool may_pin(size_t bytes) {
    return allocated_bytes + bytes <= sim_setting("GPUSIM_PINNED_LIMIT", UINT64_MAX);
}

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!may_pin(bytes) || posix_memalign(address, ALIGNMENT, bytes) != 0)
        return OUT_OF_MEMORY;
    pin(*address, bytes);
    allocated_bytes += bytes ? bytes : 1;
    return 0;
}

SIM_EXPORT int cuMemAllocHost_v2(void **address, size_t bytes) {
    return cuMemHostAlloc(address, bytes, 0);
}

int cuMemFreeHost(void *address) {
    ENTER(NEEDS_CONTEXT);
    allocated_bytes -= unpin(address);
    free(address);
    return 0;
}

int cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!may_pin(bytes))
        return OUT_OF_MEMORY;
    pin(address, bytes);
    return 0;
}

SIM_ALIAS(cuMemHostRegister, cuMemHostRegister_v2);

int cuMemHostUnregister(void *address) {
    ENTER(NEEDS_CONTEXT);
    unpin(address);
    return 0;
}

SIM_EXPORT int cuMemHostGetDevicePointer_v2(void **on_device, void *address, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    *on_device = address;
    return 0;
}

int cuPointerGetAttribute(void *value, int attribute, uint64_t address) {
    enum { CONTEXT = 1, TYPE = 2, DEVICE_POINTER = 3, HOST_POINTER = 4, MANAGED = 8, ORDINAL = 9 };
    enum { HOST = 1, DEVICE = 2 };
    ENTER(NEEDS_INIT);
    if (!sim_is_on_device(address) && !range_at(address))
        return INVALID_VALUE;
    if (attribute == CONTEXT)
        *(void **)value = current;
    else if (attribute == TYPE)
        *(int *)value = sim_is_on_device(address) ? DEVICE : HOST;
    else if (attribute == DEVICE_POINTER || attribute == HOST_POINTER)
        *(uint64_t *)value = address;
    else if (attribute == MANAGED)
        *(bool *)value = false;
    else if (attribute == ORDINAL)
        *(int *)value = current ? current->ordinal : 0;
    return 0;
}

SIM_EXPORT int cuPointerGetAttributes(unsigned count, const int *attributes, void **values,
                                      uint64_t address) {
    for (unsigned i = 0; i < count; i++)
        cuPointerGetAttribute(values[i], attributes[i], address);
    return 0;
}
