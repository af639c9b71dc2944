// Blocks inside a framework's own pool, on any vendor's device. These run under the framework's
// locks, so they never call into it or wait for the GIL.
#pragma once

#include "shim/record/shapes.h"
#include "shim/record/thread.h"

// Each framework's folder has one of these for each of its pools, and sets only the name.
struct gt_pool {
    const char *name;
    uint32_t noted_in; // the gt_notes_generation that `number` belongs to
    uint8_t number;
};

// Inside gt_enter: what a tensor's events carry as their object.
uint8_t gt_pool_number(struct gt_pool *pool);

// A device as a framework names it.
struct gt_pool_device {
    enum gt_vendor_id vendor;
    int ordinal; // or one of the two below
};
enum { GT_POOL_CURRENT_DEVICE = -1, GT_POOL_UNKNOWN_DEVICE = -2 };

// `shape` is NULL where it is not known.
void gt_pool_take(struct gt_pool *pool, struct gt_pool_device device, const void *address,
                  uint64_t bytes, const struct gt_shape *shape, const struct gt_origin *origin);
void gt_pool_give(struct gt_pool *pool, struct gt_pool_device device, const void *address);
// The pool could not serve a request, even after it had asked the device for more.
void gt_pool_failed(struct gt_pool *pool, struct gt_pool_device device, uint64_t bytes,
                    const struct gt_shape *shape, const struct gt_origin *origin);
