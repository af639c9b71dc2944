// tsl::BFCAllocator, of which TensorFlow and JAX each have a copy (xla/tsl/framework).
#pragma once

#include "shim/record/allocators.h"

// Larger than any release's std::optional<AllocatorStats>. It begins with four counters.
struct gt_bfc_statistics {
    int64_t counters[4];
    int64_t limit;
    bool has_limit;
    int64_t rest[58];
};

struct gt_bfc {
    const char *pool_name;
    void *(*allocate)(void *self, size_t alignment, size_t bytes, const void *attributes);
    // The rest may be NULL.
    size_t (*allocated_size)(const void *self, const void *address);
    struct gt_bfc_statistics (*statistics)(void *self);
    // Names the operation that is running on this thread.
    void (*name_operation)(char *name, size_t size);
};

void *gt_bfc_take(const struct gt_bfc *bfc, void *self, size_t alignment, size_t bytes,
                  const void *attributes, const struct gt_origin *origin);
