#include "decoder/names/shapes.h"

#include <inttypes.h>

struct shape shape_of(const struct trace *trace, uint64_t id) {
    const struct note *note = note_of(trace, id, GT_NOTE_SHAPE);
    if (!*note->text)
        return (struct shape){0};
    return (struct shape){.type = note->text,
                          .has_dimensions = !*note->detail,
                          .dimensions = note->shape.dimensions,
                          .count = note->shape.count};
}

const char *shape_text(struct shape shape) {
    if (!shape.has_dimensions)
        return shape.type;
    texts dimensions = {0};
    for (size_t i = 0; i < shape.count; i++)
        PUSH(dimensions,
             shape.dimensions[i] == any_size ? "*" : text("%" PRIu64, shape.dimensions[i]));
    return text("%s[%s]", shape.type, text_join(dimensions, ", ", SIZE_MAX));
}

const char *shape_name(const struct trace *trace, uint64_t id) {
    struct note *note = note_of(trace, id, GT_NOTE_SHAPE);
    if (note->kind && !note->path)
        note->path = shape_text(shape_of(trace, id));
    return note->path;
}

bool shapes_are_alike(struct shape a, struct shape b) {
    if (!a.has_dimensions || !b.has_dimensions || a.count != b.count)
        return false;
    bool is_transposed =
        a.count == 2 && a.dimensions[0] == b.dimensions[1] && a.dimensions[1] == b.dimensions[0];
    return is_transposed || memcmp(a.dimensions, b.dimensions, a.count * sizeof *a.dimensions) == 0;
}
