#include "shim/record/bfc.h"

enum { NAME_SIZE = 112 };

// Scratch space is asked for without retries, and its user has a way that needs none.
static bool is_only_a_try(const void *attributes) {
    bool retries_on_failure = *(const uint8_t *)attributes;
    return !retries_on_failure;
}

void *gt_bfc_take(const struct gt_bfc *bfc, void *self, size_t alignment, size_t bytes,
                  const void *attributes, const struct gt_origin *origin) {
    gt_allocation_begin();
    void *address = bfc->allocate(self, alignment, bytes, attributes);
    char name[NAME_SIZE];
    struct gt_allocation allocation = {
        .pool_name = bfc->pool_name,
        .object = self,
        .request = {.bytes = bytes, .name = name, .origin = origin},
    };
    if (!gt_allocation_end(&allocation) || (!address && is_only_a_try(attributes)))
        return address;
    if (allocation.of_device != GT_NOT_ASKED && bfc->statistics) {
        struct gt_bfc_statistics statistics = bfc->statistics(self);
        if (statistics.has_limit)
            gt_allocator_set_limit(allocation.allocator, (uint64_t)statistics.limit);
    }
    // A chunk that is a little too large is not split, and counts in full.
    if (address && bfc->allocated_size)
        allocation.request.bytes = bfc->allocated_size(self, address);
    name[0] = 0;
    if (bfc->name_operation)
        bfc->name_operation(name, sizeof name);
    // In a graph it is a path, such as model/dense/MatMul.
    allocation.request.names_only_operator = !strchr(name, '/');
    gt_allocation_record(&allocation, address);
    return address;
}
