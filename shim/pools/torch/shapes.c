#include "shim/pools/torch/shapes.h"

#include "shim/pools/torch/c10.h"

enum stage { NOTHING, RESIZING, AWAITS_MEMORY };

static __thread struct {
    enum stage stage;
    uint8_t empty_type; // of the last tensor that had no elements
    uint64_t elements, bytes;
    struct gt_shape shape;
} next __attribute__((tls_model("initial-exec")));

// The dimensions are an ArrayRef, which takes two words.
static bool copy_dimensions(const struct gt_watched *call, unsigned position) {
    const uint64_t *dimensions = (const uint64_t *)gt_watched_word(call, position);
    uintptr_t count = gt_watched_word(call, position + 1);
    next.stage = NOTHING;
    if (count > GT_SHAPE_DIMENSIONS)
        return false;
    next.shape.count = (uint32_t)count;
    next.elements = 1;
    for (uintptr_t i = 0; i < count; i++) {
        next.shape.dimensions[i] = dimensions[i];
        next.elements *= dimensions[i];
    }
    return true;
}

static void await_memory(uint8_t scalar_type) {
    struct gt_c10_type type = gt_c10_type_of(scalar_type);
    next.shape.type = type.name;
    next.bytes = next.elements * type.bytes;
    next.stage = next.bytes ? AWAITS_MEMORY : NOTHING;
}

// The dispatch keys are followed by the type.
static void expect_tensor(const struct gt_watched *call, unsigned position_of_keys) {
    if (!(gt_watched_word(call, position_of_keys) & GT_C10_KEY_CUDA) ||
        !copy_dimensions(call, GT_RESULT_WORDS))
        return;
    uint8_t scalar_type = (uint8_t)gt_watched_word(call, position_of_keys + 1);
    if (!next.elements)
        next.empty_type = scalar_type;
    await_memory(scalar_type);
}

// (sizes, allocator, keys, type, memory format)
void gt_torch_empty(struct gt_watched *call) {
    expect_tensor(call, GT_RESULT_WORDS + 3);
}

// (sizes, strides, allocator, keys, type)
void gt_torch_empty_strided(struct gt_watched *call) {
    expect_tensor(call, GT_RESULT_WORDS + 5);
}

// (tensor, sizes, memory format). Many operators make an empty result and then resize it.
void gt_torch_resize(struct gt_watched *call) {
    if (copy_dimensions(call, 1))
        next.stage = RESIZING;
}

// (storage, bytes)
void gt_torch_resize_storage(struct gt_watched *call) {
    if (next.stage == RESIZING)
        await_memory(next.empty_type);
    if (next.bytes != gt_watched_word(call, 1))
        next.stage = NOTHING;
}

// A block is rounded up, but never smaller than its tensor. One that is, is a view's.
const struct gt_shape *gt_torch_take_shape(uint64_t bytes) {
    bool is_known = next.stage == AWAITS_MEMORY && bytes >= next.bytes;
    next.stage = NOTHING;
    return is_known ? &next.shape : NULL;
}
