// The simulated driver: every kind of device memory.
#include "sim/cuda/driver.h"

#include <stdlib.h>

enum { PITCH_ALIGNMENT = 512, GRANULARITY = 2 << 20, POOL_GRANULARITY = 32 << 20 };
enum { LOCATION_DEVICE = 1, LOCATION_HOST_NUMA = 3 };
enum { POOL_THRESHOLD = 4, POOL_RESERVED = 5, POOL_USED = 7 };

struct pool {
    struct sim_device *device;
    uint64_t used, idle, threshold;
    struct pool *next;
};

static struct pool *pools, *default_pools[SIM_DEVICE_LIMIT];
static uint64_t reserved_addresses;

static __thread bool was_refused;

// For tests that must not come between the tries of one request.
SIM_EXPORT int gpusim_last_request_was_refused(void) {
    return was_refused;
}

static int allocate(uint64_t *address, const struct sim_device *device, size_t bytes,
                    const void *owner) {
    const struct sim_block *block = bytes ? sim_allocate(device, bytes, owner) : NULL;
    *address = block ? block->key : 0;
    was_refused = bytes && !block;
    return block ? 0 : (bytes ? OUT_OF_MEMORY : INVALID_VALUE);
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
    ENTER(NEEDS_CONTEXT);
    *free_bytes = sim_free_bytes(current->device);
    *total = current->device->total;
    return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    ENTER(NEEDS_CONTEXT);
    return allocate(address, current->device, bytes, current);
}

int cuMemAllocManaged(uint64_t *address, size_t bytes, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!bytes || !pages_on_demand())
        return allocate(address, current->device, bytes, current);
    const struct sim_block *block = sim_allocate_managed(current->device, bytes, current);
    *address = block ? block->key : 0;
    return block ? 0 : OUT_OF_MEMORY;
}

// Kernels do nothing, so this is the one way to touch managed memory.
int cuMemPrefetchAsync(uint64_t address, size_t bytes, int device, void *stream) {
    ENTER(NEEDS_CONTEXT);
    if (!pages_on_demand())
        return INVALID_DEVICE;
    return sim_touch(address, device_at(device) ? bytes : 0) ? 0 : INVALID_VALUE;
}

int cuMemAllocPitch_v2(uint64_t *address, size_t *pitch, size_t width, size_t height,
                       unsigned element) {
    ENTER(NEEDS_CONTEXT);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return allocate(address, current->device, *pitch * height, current);
}

int cuMemFree_v2(uint64_t address) {
    ENTER(NEEDS_CONTEXT);
    return sim_release(address) ? 0 : INVALID_VALUE;
}

int cuArray3DCreate_v2(void **array, const struct gpusim_array *shape) {
    enum { FLOAT = 0x20 };
    ENTER(NEEDS_CONTEXT);
    size_t elements =
        shape->width * (shape->height ? shape->height : 1) * (shape->depth ? shape->depth : 1);
    return allocate((uint64_t *)array, current->device,
                    elements * shape->channels * (shape->format == FLOAT ? 4 : 1), current);
}

SIM_EXPORT int cuArrayCreate_v2(void **array, const size_t *flat) {
    const unsigned *element = (const unsigned *)&flat[2];
    return cuArray3DCreate_v2(
        array, &(struct gpusim_array){flat[0], flat[1], 0, (int)element[0], element[1], 0});
}

int cuArrayDestroy(void *array) {
    ENTER(NEEDS_CONTEXT);
    return sim_release((uintptr_t)array) ? 0 : INVALID_VALUE;
}

static struct pool *new_pool(struct sim_device *device) {
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        abort();
    *pool = (struct pool){.device = device, .next = pools};
    return pools = pool;
}

static struct pool *default_pool(int ordinal) {
    if (!default_pools[ordinal])
        default_pools[ordinal] = new_pool(device_at(ordinal));
    return default_pools[ordinal];
}

// What a pool keeps idle takes room on the device, but is in no allocation.
static void set_idle(struct pool *pool, uint64_t bytes) {
    sim_refund(pool->device, pool->idle, true);
    pool->idle = sim_charge(pool->device, bytes, true) ? bytes : 0;
}

int pool_take(struct pool *pool, uint64_t bytes) {
    uint64_t idle = pool->idle;
    sim_make_room(pool->device, bytes > idle ? bytes - idle : 0);
    if (bytes > idle + sim_room(pool->device))
        return OUT_OF_MEMORY;
    set_idle(pool, 0);
    sim_charge(pool->device, bytes, false);
    pool->used += bytes;
    set_idle(pool, idle >= bytes ? idle - bytes : (idle - bytes) % POOL_GRANULARITY);
    return 0;
}

void pool_give_back(struct pool *pool, uint64_t bytes) {
    sim_refund(pool->device, bytes, false);
    pool->used -= bytes;
    set_idle(pool, pool->idle + bytes);
}

void pools_release_idle(void) {
    for (struct pool *pool = pools; pool; pool = pool->next)
        if (pool->idle && pool->used + pool->idle > pool->threshold)
            set_idle(pool, 0);
}

int cuDeviceGetMemPool(void **pool, int device) {
    ENTER(NEEDS_INIT);
    *pool = device_at(device) ? default_pool(device) : NULL;
    return *pool ? 0 : INVALID_DEVICE;
}

int cuMemPoolCreate(void **pool, const struct gpusim_properties *properties) {
    ENTER(NEEDS_INIT);
    *pool = device_at(properties->device) ? new_pool(device_at(properties->device)) : NULL;
    return *pool ? 0 : INVALID_VALUE;
}

int cuMemPoolGetAttribute(void *pool, int attribute, uint64_t *value) {
    ENTER(NEEDS_INIT);
    const struct pool *state = pool;
    if (attribute >= POOL_RESERVED)
        *value = state->used + (attribute < POOL_USED ? state->idle : 0);
    return 0;
}

int cuMemPoolSetAttribute(void *pool, int attribute, uint64_t *value) {
    ENTER(NEEDS_INIT);
    if (attribute == POOL_THRESHOLD)
        ((struct pool *)pool)->threshold = *value;
    return 0;
}

int cuMemPoolTrimTo(void *pool, size_t bytes) {
    ENTER(NEEDS_INIT);
    if (((struct pool *)pool)->idle)
        set_idle(pool, 0);
    return 0;
}

static int allocate_from(struct pool *pool, uint64_t *address, size_t bytes, void *stream) {
    int code = capture_memory_node(stream, pool, (int64_t)bytes) ? 0 : pool_take(pool, bytes);
    return code ? code : allocate(address, NULL, bytes, pool);
}

int cuMemAllocAsync(uint64_t *address, size_t bytes, void *stream) {
    ENTER(NEEDS_CONTEXT);
    return allocate_from(default_pool(current->ordinal), address, bytes, stream);
}

int cuMemAllocFromPoolAsync(uint64_t *address, size_t bytes, void *pool, void *stream) {
    ENTER(NEEDS_CONTEXT);
    return allocate_from(pool, address, bytes, stream);
}

int cuMemFreeAsync(uint64_t address, void *stream) {
    ENTER(NEEDS_CONTEXT);
    const struct sim_block *block = sim_find(SIM_ALLOCATIONS, address);
    if (!block)
        return INVALID_VALUE;
    struct pool *pool = (struct pool *)block->owner;
    if (!block->device && capture_memory_node(stream, pool, -(int64_t)block->bytes))
        return 0; // the graph keeps the address
    if (!block->device)
        pool_give_back(pool, block->bytes);
    sim_release(address);
    return 0;
}

SIM_ALIAS(cuMemAllocAsync_ptsz, cuMemAllocAsync);
SIM_ALIAS(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync);
SIM_ALIAS(cuMemFreeAsync_ptsz, cuMemFreeAsync);
SIM_ALIAS(cuDeviceGetDefaultMemPool, cuDeviceGetMemPool);

SIM_EXPORT int cuMemPoolDestroy(void *pool) {
    return cuMemPoolTrimTo(pool, 0);
}

int cuMemGetAllocationGranularity(size_t *bytes, const struct gpusim_properties *properties,
                                  int option) {
    ENTER(NEEDS_INIT);
    *bytes = GRANULARITY;
    return 0;
}

int cuGetErrorString(int code, const char **text) {
    *text = code == OUT_OF_MEMORY ? "out of memory" : "unknown error";
    return 0;
}

SIM_EXPORT int cuGetErrorName(int code, const char **name) {
    *name = code == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
    return 0;
}

// PyTorch 2.5 looks all of these up before it can say that memory has run out.
#define UNSUPPORTED(name)                                                                          \
    SIM_EXPORT int name(void);                                                                     \
    int name(void) {                                                                               \
        return NOT_SUPPORTED;                                                                      \
    }
UNSUPPORTED(cuMemExportToShareableHandle)
UNSUPPORTED(cuMemImportFromShareableHandle)
UNSUPPORTED(cuMulticastAddDevice)
UNSUPPORTED(cuMulticastBindMem)
UNSUPPORTED(cuMulticastCreate)

int cuMemAddressReserve(uint64_t *address, size_t bytes, size_t alignment, uint64_t wish,
                        uint64_t flags) {
    ENTER(NEEDS_INIT);
    if (reserved_addresses + bytes > sim_setting("GPUSIM_ADDRESS_LIMIT", 1ULL << 47))
        return OUT_OF_MEMORY;
    reserved_addresses += bytes;
    return allocate(address, NULL, bytes, NULL);
}

int cuMemAddressFree(uint64_t address, size_t bytes) {
    ENTER(NEEDS_INIT);
    if (!sim_release(address))
        return INVALID_VALUE;
    reserved_addresses -= bytes;
    return 0;
}

// Docker forbids get_mempolicy, which host memory on a NUMA node needs (ncclCuMemHostEnable in
// NCCL's misc/cudawrap.cc). The source names no code for that failure.
static bool is_forbidden(const struct gpusim_properties *properties) {
    return properties->location_type == LOCATION_HOST_NUMA &&
           (sim_machine() == SIM_CONTAINER || sim_machine() == SIM_CONTAINER_WITH_HOST_PIDS);
}

int cuMemCreate(uint64_t *handle, size_t bytes, const struct gpusim_properties *properties,
                uint64_t flags) {
    ENTER(NEEDS_INIT);
    bool on_device = properties->location_type == LOCATION_DEVICE;
    if (bytes % GRANULARITY || (on_device && !device_at(properties->device)) ||
        is_forbidden(properties))
        return INVALID_VALUE;
    const struct sim_block *block =
        sim_create_physical(on_device ? device_at(properties->device) : NULL, bytes);
    *handle = block ? block->key : 0;
    return block ? 0 : OUT_OF_MEMORY;
}

int cuMemRelease(uint64_t handle) {
    ENTER(NEEDS_INIT);
    return sim_release_physical(handle) ? 0 : INVALID_VALUE;
}

int cuMemMap(uint64_t address, size_t bytes, size_t offset, uint64_t handle, uint64_t flags) {
    ENTER(NEEDS_INIT);
    return sim_map(address, bytes, handle) ? 0 : INVALID_VALUE;
}

int cuMemUnmap(uint64_t address, size_t bytes) {
    ENTER(NEEDS_INIT);
    for (uint64_t done = 0, part; done < bytes; done += part)
        if (!(part = sim_unmap(address + done)))
            return INVALID_VALUE;
    return 0;
}

int cuMemSetAccess(uint64_t address, size_t bytes, const void *access, size_t count) {
    ENTER(NEEDS_INIT);
    return 0;
}
