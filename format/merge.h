// Puts the records of several tails in one order. The shim does so to fill the ring, and the
// decoder for what was left in the tails.
#pragma once

#include "format/event.h"

struct gt_merge_source {
    struct gt_event *records;
    uint64_t mask; // capacity - 1
    uint64_t next, end;
};

// `heap` is scratch space for one pointer a source.
struct gt_merge {
    struct gt_merge_source **heap;
    size_t count;
};

void gt_merge_init(struct gt_merge *merge, struct gt_merge_source *sources, size_t count,
                   struct gt_merge_source **heap);
void gt_merge_restore(struct gt_merge *merge, size_t at);

static inline struct gt_event *gt_merge_front(const struct gt_merge_source *source) {
    return &source->records[source->next & source->mask];
}

// Takes the earliest record if it is earlier than `before`.
static inline struct gt_event *gt_merge_next(struct gt_merge *merge, uint64_t before) {
    if (!merge->count)
        return NULL;
    struct gt_merge_source *source = merge->heap[0];
    struct gt_event *record = gt_merge_front(source);
    if (record->time >= before)
        return NULL;
    __builtin_prefetch(&source->records[(source->next + 16) & source->mask]);
    if (++source->next == source->end)
        merge->heap[0] = merge->heap[--merge->count];
    if (merge->count > 1)
        gt_merge_restore(merge, 0);
    return record;
}
