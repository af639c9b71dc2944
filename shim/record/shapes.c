#include "shim/record/shapes.h"

#include "shim/base/shared_map.h"
#include "shim/file/notes.h"

enum { ORDINARY_SHAPES = 32768, SHAPES_WITH_FAILURES = ORDINARY_SHAPES + 4096 };

static struct gt_shared_map notes_by_hash;
static uint32_t noted;

void gt_shapes_after_fork(void) {
    notes_by_hash.table = NULL;
    noted = 0;
}

static inline uint64_t hash_of(const struct gt_shape *shape) {
    uint64_t hash = (uintptr_t)shape->type;
    for (uint32_t i = 0; i < shape->count; i++)
        hash = gt_hash_pair(hash, shape->dimensions[i]);
    return hash | 1;
}

static __attribute__((noinline)) uint32_t learn(const struct gt_shape *shape, uint32_t limit) {
    if (GT_LOAD(noted) >= limit)
        return GT_INTERN(.kind = GT_NOTE_SHAPE,
                         .texts = {gt_text_of(shape->type), gt_text_of("?")});
    uint32_t note = GT_INTERN(.kind = GT_NOTE_SHAPE, .count = shape->count,
                              .numbers = shape->dimensions, .texts = {gt_text_of(shape->type)});
    gt_notes_lock();
    if (note)
        gt_shared_put(&notes_by_hash, hash_of(shape), note);
    GT_STORE(noted, noted + 1);
    gt_notes_unlock();
    return note;
}

static inline uint32_t note_within(const struct gt_shape *shape, uint32_t limit) {
    if (!shape)
        return 0;
    uint32_t note = (uint32_t)gt_shared_get(&notes_by_hash, hash_of(shape));
    return GT_LIKELY(note) ? note : learn(shape, limit);
}

uint32_t gt_shape_note(const struct gt_shape *shape) {
    return note_within(shape, ORDINARY_SHAPES);
}

uint32_t gt_shape_note_of_failure(const struct gt_shape *shape) {
    enum gt_urgency before = gt_notes_set_urgency(GT_URGENCY_FAILURE);
    uint32_t note = note_within(shape, SHAPES_WITH_FAILURES);
    gt_notes_set_urgency(before);
    return note;
}
