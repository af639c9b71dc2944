// The shapes and types of tensors, as notes.
#pragma once

#include "shim/base/system.h"

enum { GT_SHAPE_DIMENSIONS = 12 };

struct gt_shape {
    const char *type; // a constant, such as "float16"
    uint32_t count;
    uint64_t dimensions[GT_SHAPE_DIMENSIONS];
};

// 0 for NULL.
static inline uint64_t gt_shape_elements(const struct gt_shape *shape) {
    uint64_t elements = shape ? 1 : 0;
    for (uint32_t i = 0; shape && i < shape->count; i++)
        elements *= shape->dimensions[i];
    return elements;
}

// Inside gt_enter. 0 for NULL. Once a trace has very many shapes, a new one keeps only its type.
uint32_t gt_shape_note(const struct gt_shape *shape);
// In full even then.
uint32_t gt_shape_note_of_failure(const struct gt_shape *shape);
void gt_shapes_after_fork(void);
