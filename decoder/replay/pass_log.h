// What happened to tensors during one pass, in order, so that a step can be projected from it.
// Nothing of it is in the arena.
#pragma once

#include "format/event.h"

struct pass_entry {
    uint64_t address, bytes;
    uint32_t site, shape;
    uint8_t op, device;
    uint8_t phase;
};

struct pass_log {
    size_t references;
    uint32_t input; // its shape
    unsigned hints;
    bool builds_graph, has_backward;
    bool is_cut;     // it grew too long, and its end is missing
    bool has_failed; // it ran out of memory
    enum gt_phase phase;
    uint64_t bytes_made;
    struct pass_entry *entries;
    size_t count;
};

// The earlier passes that are kept. They may be one and the same, or NULL.
enum { EARLIER_TRAINING, EARLIER_LATEST, EARLIER_LARGEST, EARLIER_COUNT };

struct pass_logs {
    struct pass_log *current, *earlier[EARLIER_COUNT];
    size_t count; // of the current one's entries; only a copy has this
};

void pass_logs_add(struct pass_logs *logs, const struct gt_event *event);

static inline void pass_logs_see(struct pass_logs *logs, const struct gt_event *event) {
    if (GT_UNLIKELY(logs->current || event->op == GT_OP_STEP))
        pass_logs_add(logs, event);
}

// As they stand at a failure. It shares their entries.
struct pass_logs pass_logs_copy(const struct pass_logs *logs);
void pass_logs_release(struct pass_logs *logs);
