// Pools that a framework makes as objects, often of one class for the host and for each device.
//
// No field of such an object is read, and its functions are called only outside its own lock. It
// is known for a device's pool once a call of it has asked that device for memory, and until then
// its calls record nothing.
#pragma once

#include "shim/record/pool.h"

enum { GT_ALLOCATOR_NAME_SIZE = 48 };

struct gt_allocator {
    const void *object; // NULL once it is closed
    struct gt_pool pool;
    struct gt_pool_device device;
    uint64_t limit;
    uint32_t limit_noted_in; // a gt_notes_generation
    char name[GT_ALLOCATOR_NAME_SIZE];
};

// NULL if the object is not known for a device's pool.
struct gt_allocator *gt_allocator_of(const void *object);
// NULL if there are too many. With no `object`, it stands for itself.
struct gt_allocator *gt_allocator_open(const char *name, const void *object,
                                       struct gt_pool_device device);
void gt_allocator_close(struct gt_allocator *allocator);
// It goes into the trace with the next gt_allocator_note_limit, so it starts no trace itself.
void gt_allocator_set_limit(struct gt_allocator *allocator, uint64_t bytes);
void gt_allocator_note_limit(struct gt_allocator *allocator);

// One call that asks an allocator for a block.
struct gt_allocation {
    const char *pool_name;
    const void *object;
    struct gt_pool_request request;
    // gt_allocation_end sets these:
    struct gt_allocator *allocator; // NULL if it is no device's
    enum gt_request_outcome of_device;
};

static inline void gt_allocation_begin(void) {
    if (gt_self)
        gt_self->device_request.outcome = GT_NOT_ASKED;
}

// Returns whether the allocator is a device's.
bool gt_allocation_end(struct gt_allocation *allocation);
// With no address it is a refusal, unless the device failed in another way.
void gt_allocation_record(const struct gt_allocation *allocation, const void *address);
void gt_allocator_give(const void *object, const void *address);

static inline struct gt_pool_device gt_device_of_request(const struct gt_device_request *request) {
    return (struct gt_pool_device){.vendor = request->vendor,
                                   .ordinal = gt_ordinal_of(request->vendor, request->slot)};
}
