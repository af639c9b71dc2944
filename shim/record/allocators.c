#include "shim/record/allocators.h"

#include "base/secrets.h"
#include "shim/file/notes.h"

// The other numbers are for the pools that a framework has only one of.
enum { ALLOCATOR_LIMIT = GT_POOL_LIMIT - 16 };

static struct gt_allocator allocators[ALLOCATOR_LIMIT];
static size_t count;

struct gt_allocator *gt_allocator_of(const void *object) {
    for (size_t i = 0, used = GT_LOAD(count); object && i < used; i++)
        if (GT_LOAD(allocators[i].object) == object)
            return &allocators[i];
    return NULL;
}

// A closed one passes its number on, so sessions may come and go for ever.
static struct gt_allocator *free_place_for(const char *name) {
    for (size_t i = 0; i < count; i++)
        if (!GT_LOAD(allocators[i].object) && strcmp(allocators[i].name, name) == 0)
            return &allocators[i];
    if (count == ALLOCATOR_LIMIT)
        return NULL;
    struct gt_allocator *allocator = &allocators[count];
    allocator->pool.name = memcpy(allocator->name, name, strlen(name) + 1);
    GT_STORE(count, count + 1);
    return allocator;
}

struct gt_allocator *gt_allocator_open(const char *name, const void *object,
                                       struct gt_pool_device device) {
    char clean[GT_ALLOCATOR_NAME_SIZE];
    gt_copy_without_secrets(name, strlen(name), clean, sizeof clean);
    gt_notes_lock();
    struct gt_allocator *allocator = gt_allocator_of(object);
    if (!allocator && (allocator = free_place_for(clean))) {
        allocator->device = device;
        gt_allocator_set_limit(allocator, 0);
        GT_STORE(allocator->object, object ? object : allocator);
    }
    gt_notes_unlock();
    return allocator;
}

void gt_allocator_close(struct gt_allocator *allocator) {
    if (GT_LOAD(allocator->pool.noted_in) == gt_notes_generation)
        gt_pool_clear(&allocator->pool, allocator->device);
    GT_STORE(allocator->object, NULL);
}

void gt_allocator_set_limit(struct gt_allocator *allocator, uint64_t bytes) {
    if (GT_LOAD(allocator->limit) == bytes)
        return;
    GT_STORE(allocator->limit, bytes);
    GT_STORE(allocator->limit_noted_in, 0);
}

void gt_allocator_note_limit(struct gt_allocator *allocator) {
    if (GT_LIKELY(GT_LOAD(allocator->limit_noted_in) == gt_notes_generation))
        return;
    GT_STORE(allocator->limit_noted_in, gt_notes_generation);
    gt_pool_limit(&allocator->pool, allocator->device, GT_LOAD(allocator->limit));
}

bool gt_allocation_end(struct gt_allocation *allocation) {
    struct gt_device_request *asked = gt_self ? &gt_self->device_request : NULL;
    allocation->of_device = asked ? asked->outcome : GT_NOT_ASKED;
    allocation->allocator = gt_allocator_of(allocation->object);
    if (allocation->of_device == GT_NOT_ASKED)
        return allocation->allocator;
    // An allocator that draws on this one is not the device's pool as well.
    asked->outcome = GT_NOT_ASKED;
    if (!allocation->allocator && allocation->of_device != GT_FAILED_OTHERWISE)
        allocation->allocator = gt_allocator_open(allocation->pool_name, allocation->object,
                                                  gt_device_of_request(asked));
    return allocation->allocator;
}

void gt_allocation_record(const struct gt_allocation *allocation, const void *address) {
    struct gt_allocator *allocator = allocation->allocator;
    gt_allocator_note_limit(allocator);
    if (address && allocation->of_device == GT_GRANTED)
        gt_pool_segment(&allocator->pool, allocator->device, address, allocation->request.bytes);
    if (address)
        gt_pool_take(&allocator->pool, allocator->device, address, &allocation->request);
    else if (allocation->request.bytes && allocation->of_device != GT_FAILED_OTHERWISE)
        gt_pool_refusal(&allocator->pool, allocator->device, &allocation->request);
}

void gt_allocator_give(const void *object, const void *address) {
    struct gt_allocator *allocator = address ? gt_allocator_of(object) : NULL;
    if (allocator)
        gt_pool_give(&allocator->pool, allocator->device, address);
}
