// The shapes and types of tensors.
#pragma once

#include "decoder/read/trace.h"

// Stands for a dimension that differs among the tensors of a group.
static const uint64_t any_size = UINT64_MAX;

struct shape {
    const char *type; // NULL if nothing is known
    bool has_dimensions;
    const uint64_t *dimensions;
    size_t count;
};

struct shape shape_of(const struct trace *trace, uint64_t id);
// "float16[4, 32, 1024]", or only the type; NULL if nothing is known.
const char *shape_text(struct shape shape);
// The same text, made only once.
const char *shape_name(const struct trace *trace, uint64_t id);
// The same dimensions, or those of a matrix the other way round.
bool shapes_are_alike(struct shape a, struct shape b);
