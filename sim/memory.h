// Simulated device memory: addresses with nothing behind them, and physical handles. Like a real
// driver it hands a freed address straight to the next request. Callers hold the machine's lock.
#pragma once

#include "sim/machine.h"

struct sim_block {
    uint64_t key, bytes;
    const struct sim_device *device; // NULL for what takes no device memory
    const void *owner;
    struct sim_block *physical; // of a mapping
    int references;             // of physical memory: its handle and mappings
    bool is_managed;
    uint64_t resident; // of managed memory: the part that is on the device now
    struct sim_block *next, *next_managed;
};

// Device addresses lie above all of the host's.
static const uint64_t sim_first_address = 1ULL << 48;

static inline bool sim_is_on_device(uint64_t address) {
    return address >= sim_first_address;
}

enum sim_table { SIM_ALLOCATIONS, SIM_HANDLES, SIM_MAPPINGS, SIM_TABLE_COUNT };

// These return NULL or false when the device is full or the key is unknown.
struct sim_block *sim_allocate(const struct sim_device *device, uint64_t bytes, const void *owner);
struct sim_block *sim_find(enum sim_table table, uint64_t key);
bool sim_release(uint64_t address);
void sim_release_all(const void *owner);

// Managed memory is populated on access, may exceed the device, and is evicted to make room for
// other requests (cuMemAllocManaged in cuda.h).
struct sim_block *sim_allocate_managed(const struct sim_device *device, uint64_t bytes,
                                       const void *owner);
// Brings as much of the range onto the device as fits. False if it is not managed memory.
bool sim_touch(uint64_t address, uint64_t bytes);
// Evicts this process's managed memory until the request fits, or none is left.
void sim_make_room(const struct sim_device *device, uint64_t bytes);

struct sim_block *sim_create_physical(const struct sim_device *device, uint64_t bytes);
bool sim_release_physical(uint64_t handle);
bool sim_map(uint64_t address, uint64_t bytes, uint64_t handle);
// Returns the size of the mapping that began at `address`, or 0.
uint64_t sim_unmap(uint64_t address);
