#include "shim/pools/ggml/ggml.h"

#include "shim/base/loader.h"
#include "shim/record/allocators.h"

#include <errno.h>

enum { USAGE_COMPUTE = 2 }; // enum ggml_backend_buffer_usage

struct functions {
    int (*place)(void *buffer, void *tensor, void *address);
    int (*usage_of)(void *buffer);
    size_t (*size_of)(void *buffer, const void *tensor);
    const char *(*name_of)(const void *tensor);
};

// A thread's own, since a program may have two copies of ggml.
static __thread struct functions ggml __attribute__((tls_model("initial-exec")));

static bool meet_library(void *place) {
    if ((void *)ggml.place != place) {
        int saved_errno = errno;
        ggml = (struct functions){.place = place};
        struct gt_loaded module;
        if (gt_loaded_at((uintptr_t)place, &module)) {
            ggml.usage_of = gt_defined_address(&module, "ggml_backend_buffer_get_usage");
            ggml.size_of = gt_defined_address(&module, "ggml_backend_buffer_get_alloc_size");
            ggml.name_of = gt_defined_address(&module, "ggml_get_name");
        }
        errno = saved_errno;
    }
    return ggml.usage_of && ggml.size_of && ggml.name_of;
}

// A buffer gets its tensors as soon as it is made, so its memory is the thread's newest.
static bool is_in_newest_block(uintptr_t address) {
    const struct gt_device_request *newest = gt_self ? &gt_self->device_request : NULL;
    return newest && newest->outcome == GT_GRANTED && address - newest->address < newest->bytes;
}

static int place(void *buffer, void *tensor, void *address) {
    struct gt_origin origin = GT_ORIGIN();
    struct gt_allocation allocation = {
        .pool_name = "ggml",
        .object = buffer,
        .request = {.bytes = ggml.size_of(buffer, tensor),
                    .name = ggml.name_of(tensor),
                    .origin = &origin},
    };
    if (!is_in_newest_block((uintptr_t)address))
        gt_allocation_begin();
    if (gt_allocation_end(&allocation) && allocation.request.bytes)
        gt_allocation_record(&allocation, address);
    return ggml.place(buffer, tensor, address);
}

// Tensors in a compute buffer overlap and are never freed, so that is left as one block.
void gt_ggml_place_tensor(struct gt_watched *call) {
    enum { BUFFER, TENSOR, ADDRESS };
    void *buffer = (void *)gt_watched_word(call, BUFFER);
    bool is_on_device =
        gt_allocator_of(buffer) || is_in_newest_block(gt_watched_word(call, ADDRESS));
    if (is_on_device && meet_library(call->real) && ggml.usage_of(buffer) != USAGE_COMPUTE)
        call->real = (void *)place;
}

void gt_ggml_free_buffer(P buffer, void *real) {
    struct gt_allocator *allocator = gt_allocator_of(buffer);
    if (allocator)
        gt_allocator_close(allocator);
    ((void (*)(P))real)(buffer);
}
