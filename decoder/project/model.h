// The structure of the models on a device, as their parameters show it.
#pragma once

#include "decoder/attribute/holders.h"
#include "decoder/names/shapes.h"

// A module that has parameters of its own.
struct layer {
    uint64_t instance, model;
    const char *name, *class_name, *model_class;
    struct shape shape; // of its largest parameter
    uint64_t bytes;     // of that one
};

struct model {
    LIST(struct layer) layers; // in the order in which the models list them
    struct index positions;    // by instance, from 1
    struct index shapes;       // of all parameters
    uint64_t vocabulary;       // the outputs of a head that is far wider than the rest; or 0
    uint64_t bytes, float32_bytes;
};

struct model model_on(struct attribution *attribution, const struct gt_snapshot *snapshot);
// NULL for a module with no parameters.
const struct layer *layer_at(const struct model *model, uint64_t instance);
bool is_shaped_like_a_parameter(const struct model *model, struct shape shape);

static inline uint64_t elements_of(struct shape shape) {
    uint64_t elements = 1;
    for (size_t i = 0; i < shape.count; i++)
        elements *= shape.dimensions[i];
    return elements;
}

// Counted from the end: 1 is the last. 0 if there is none.
static inline uint64_t dimension_from_end(struct shape shape, size_t place) {
    return shape.count >= place ? shape.dimensions[shape.count - place] : 0;
}

static inline uint64_t outputs_of(const struct layer *layer) {
    return layer->shape.count ? layer->shape.dimensions[0] : 0;
}
