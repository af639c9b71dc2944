// The functions behind gputrace.h for a program's own pools.
#include "shim/record/allocators.h"
#include "shim/record/call.h"

#include <errno.h>

GT_EXPORT struct gt_allocator *gputrace_v1_pool_open(const char *name, int device);
GT_EXPORT void gputrace_v1_pool_segment(struct gt_allocator *own, const void *address,
                                        size_t bytes);
GT_EXPORT void gputrace_v1_pool_take(struct gt_allocator *own, const void *address, size_t bytes);
GT_EXPORT void gputrace_v1_pool_give(struct gt_allocator *own, const void *address);
GT_EXPORT void gputrace_v1_pool_clear(struct gt_allocator *own);
GT_EXPORT void gputrace_v1_pool_refusal(struct gt_allocator *own, size_t bytes);
GT_EXPORT void gputrace_v1_pool_limit(struct gt_allocator *own, size_t bytes);
GT_EXPORT void gputrace_v1_pool_close(struct gt_allocator *own);

// A pool may be opened before any vendor has been called.
static struct gt_pool_device prepare(struct gt_allocator *own) {
    enum gt_vendor_id vendor = GT_LOAD(gt_vendor_in_use);
    if (GT_UNLIKELY(GT_LOAD(own->device.vendor) != vendor)) {
        GT_STORE(own->device.vendor, vendor);
        GT_STORE(own->limit_noted_in, 0);
    }
    gt_allocator_note_limit(own);
    return own->device;
}

struct gt_allocator *gputrace_v1_pool_open(const char *name, int device) {
    int saved_errno = errno;
    struct gt_allocator *own = gt_allocator_open(
        name && *name ? name : "unnamed", NULL,
        (struct gt_pool_device){.ordinal = device < 0 ? GT_POOL_CURRENT_DEVICE : device});
    errno = saved_errno;
    return own;
}

void gputrace_v1_pool_segment(struct gt_allocator *own, const void *address, size_t bytes) {
    gt_pool_segment(&own->pool, prepare(own), address, bytes);
}

void gputrace_v1_pool_take(struct gt_allocator *own, const void *address, size_t bytes) {
    struct gt_origin origin = GT_ORIGIN();
    gt_pool_take(&own->pool, prepare(own), address,
                 &(struct gt_pool_request){.bytes = bytes, .origin = &origin});
}

void gputrace_v1_pool_give(struct gt_allocator *own, const void *address) {
    gt_pool_give(&own->pool, prepare(own), address);
}

void gputrace_v1_pool_clear(struct gt_allocator *own) {
    gt_pool_clear(&own->pool, prepare(own));
}

void gputrace_v1_pool_refusal(struct gt_allocator *own, size_t bytes) {
    struct gt_origin origin = GT_ORIGIN();
    gt_pool_refusal(&own->pool, prepare(own),
                    &(struct gt_pool_request){.bytes = bytes, .origin = &origin});
}

void gputrace_v1_pool_limit(struct gt_allocator *own, size_t bytes) {
    gt_allocator_set_limit(own, bytes == SIZE_MAX ? 0 : bytes);
}

void gputrace_v1_pool_close(struct gt_allocator *own) {
    gt_allocator_close(own);
}
