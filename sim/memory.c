#include "sim/memory.h"

#include "sim/values.h"

#include <stdlib.h>

enum { BUCKETS = 1 << 16, SIZE_CLASSES = 64, ALIGNMENT_BITS = 9 };

static struct sim_block *tables[SIM_TABLE_COUNT][BUCKETS];
static struct sim_block *unused[SIZE_CLASSES];
static struct sim_block *managed;
static uint64_t next_address = sim_first_address;

static struct sim_block **link_to(enum sim_table table, uint64_t key) {
    struct sim_block **link = &tables[table][key * 0x9e3779b97f4a7c15ULL >> 48];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

struct sim_block *sim_find(enum sim_table table, uint64_t key) {
    return *link_to(table, key);
}

static struct sim_block *insert(enum sim_table table, struct sim_block *block) {
    block->next = NULL;
    return *link_to(table, block->key) = block;
}

static struct sim_block *take(enum sim_table table, uint64_t key) {
    struct sim_block **link = link_to(table, key);
    struct sim_block *block = *link;
    if (block)
        *link = block->next;
    return block;
}

static struct sim_block *new_block(void) {
    struct sim_block *block = calloc(1, sizeof *block);
    if (!block)
        abort();
    return block;
}

static unsigned size_class(uint64_t bytes) {
    return bytes <= 1U << ALIGNMENT_BITS ? ALIGNMENT_BITS
                                         : 64 - (unsigned)__builtin_clzll(bytes - 1);
}

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

void sim_make_room(const struct sim_device *device, uint64_t bytes) {
    for (struct sim_block *block = managed; block; block = block->next_managed) {
        uint64_t missing = block->device == device ? bytes - smaller(bytes, sim_room(device)) : 0;
        uint64_t evicted = smaller(missing, block->resident);
        sim_refund(device, evicted, true);
        block->resident -= evicted;
    }
}

static bool charge(const struct sim_device *device, uint64_t bytes) {
    sim_make_room(device, bytes);
    return sim_charge(device, bytes, false);
}

struct sim_block *sim_allocate(const struct sim_device *device, uint64_t bytes, const void *owner) {
    if (bytes > 1ULL << 48 || (device && !charge(device, bytes)))
        return NULL;
    unsigned bits = size_class(bytes);
    struct sim_block *block = unused[bits];
    if (block) {
        unused[bits] = block->next;
    } else {
        uint64_t span = 1ULL << bits;
        block = new_block();
        block->key = (next_address + span - 1) & ~(span - 1);
        next_address = block->key + span;
    }
    *block =
        (struct sim_block){.key = block->key, .bytes = bytes, .device = device, .owner = owner};
    return insert(SIM_ALLOCATIONS, block);
}

struct sim_block *sim_allocate_managed(const struct sim_device *device, uint64_t bytes,
                                       const void *owner) {
    struct sim_block *block = sim_allocate(NULL, bytes, owner);
    if (!block)
        return NULL;
    sim_book(device, (int64_t)bytes);
    block->device = device;
    block->is_managed = true;
    block->next_managed = managed;
    return managed = block;
}

// Only amounts are kept, so a touch is taken to be of pages that are not on the device yet.
bool sim_touch(uint64_t address, uint64_t bytes) {
    struct sim_block *block = managed;
    while (block && address - block->key >= block->bytes)
        block = block->next_managed;
    if (!block)
        return false;
    uint64_t absent = smaller(bytes, block->bytes - block->resident);
    uint64_t brought = smaller(absent, sim_room(block->device));
    if (sim_charge(block->device, brought, true))
        block->resident += brought;
    return true;
}

static void release_managed(const struct sim_block *block) {
    struct sim_block **link = &managed;
    while (*link != block)
        link = &(*link)->next_managed;
    *link = block->next_managed;
    sim_refund(block->device, block->resident, true);
    sim_book(block->device, -(int64_t)block->bytes);
}

bool sim_release(uint64_t address) {
    struct sim_block *block = take(SIM_ALLOCATIONS, address);
    if (!block)
        return false;
    sim_forget_values(address, block->bytes);
    if (block->is_managed)
        release_managed(block);
    else if (block->device)
        sim_refund(block->device, block->bytes, false);
    block->next = unused[size_class(block->bytes)];
    unused[size_class(block->bytes)] = block;
    return true;
}

void sim_release_all(const void *owner) {
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        for (struct sim_block *block = tables[SIM_ALLOCATIONS][bucket], *next; block;
             block = next) {
            next = block->next;
            if (block->owner == owner)
                sim_release(block->key);
        }
    }
}

// A handle's number is free for reuse once it is released, though its memory may still be mapped.
struct sim_block *sim_create_physical(const struct sim_device *device, uint64_t bytes) {
    static uint64_t lowest_free = 1;
    if (device && !charge(device, bytes))
        return NULL;
    struct sim_block *block = new_block();
    lowest_free = sim_find(SIM_HANDLES, lowest_free) ? lowest_free + 1 : lowest_free;
    *block =
        (struct sim_block){.key = lowest_free, .bytes = bytes, .device = device, .references = 1};
    return insert(SIM_HANDLES, block);
}

static void drop_reference(struct sim_block *physical) {
    if (--physical->references)
        return;
    if (physical->device)
        sim_refund(physical->device, physical->bytes, false);
    free(physical);
}

bool sim_release_physical(uint64_t handle) {
    struct sim_block *physical = take(SIM_HANDLES, handle);
    if (!physical)
        return false;
    drop_reference(physical);
    return true;
}

bool sim_map(uint64_t address, uint64_t bytes, uint64_t handle) {
    struct sim_block *physical = sim_find(SIM_HANDLES, handle);
    if (!physical || !bytes || sim_find(SIM_MAPPINGS, address))
        return false;
    struct sim_block *mapping = new_block();
    *mapping = (struct sim_block){.key = address, .bytes = bytes, .physical = physical};
    physical->references++;
    return insert(SIM_MAPPINGS, mapping);
}

uint64_t sim_unmap(uint64_t address) {
    struct sim_block *mapping = take(SIM_MAPPINGS, address);
    if (!mapping)
        return 0;
    uint64_t bytes = mapping->bytes;
    drop_reference(mapping->physical);
    free(mapping);
    return bytes;
}
