#include "shim/pools/mnn/mnn.h"

#include "shim/record/allocators.h"
#include "shim/record/vendor.h"

// MNN::MemChunk. This allocator leaves `node` empty.
struct chunk {
    char *base;
    size_t offset;
    void *node;
};

// From a watcher to the function that it has put in the real one's place.
static __thread void *real __attribute__((tls_model("initial-exec")));

static const void *address_of(struct chunk chunk) {
    return chunk.base ? chunk.base + chunk.offset : NULL;
}

// A static runtime that could not start calls no driver again. So only this shows who is behind
// MNN's "out of memory" then.
static void record_refusal_without_device(const struct gt_allocation *allocation) {
    static struct gt_pool pool = {.name = "MNN"};
    if (!gt_self || !allocation->request.bytes || !gt_vendors[GT_VENDOR_CUDA]->never_started())
        return;
    struct gt_pool_device device = {.vendor = GT_VENDOR_CUDA, .ordinal = GT_POOL_UNKNOWN_DEVICE};
    if (allocation->of_device == GT_NOT_ASKED)
        gt_pool_refusal(&pool, device, &allocation->request);
    gt_self->device_request.outcome =
        GT_FAILED_OTHERWISE; // for an allocator that draws on this one
}

static struct chunk take(void *self, size_t bytes, bool is_separate, size_t alignment) {
    struct gt_origin origin = GT_ORIGIN();
    gt_allocation_begin();
    struct chunk chunk =
        ((struct chunk(*)(void *, size_t, bool, size_t))real)(self, bytes, is_separate, alignment);
    struct gt_allocation allocation = {
        .pool_name = "MNN", .object = self, .request = {.bytes = bytes, .origin = &origin}};
    if (gt_allocation_end(&allocation))
        gt_allocation_record(&allocation, address_of(chunk));
    else if (!chunk.base)
        record_refusal_without_device(&allocation);
    return chunk;
}

static bool give(void *self, struct chunk chunk) {
    gt_allocator_give(self, address_of(chunk));
    return ((bool (*)(void *, struct chunk))real)(self, chunk);
}

void gt_mnn_alloc(struct gt_watched *call) {
    real = call->real;
    call->real = (void *)take;
}

void gt_mnn_free(struct gt_watched *call) {
    real = call->real;
    call->real = (void *)give;
}

// The destructor releases everything too.
void gt_mnn_release(struct gt_watched *call) {
    struct gt_allocator *allocator = gt_allocator_of((const void *)gt_watched_word(call, 0));
    bool releases_all = (uint8_t)gt_watched_word(call, 1);
    if (allocator && releases_all)
        gt_allocator_close(allocator);
}
