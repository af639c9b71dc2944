#include "decoder/compare/steps.h"

// Sizes tell calls of one place apart until there are this many steps.
enum { SIZED_STEPS = 200000 };

void gather_step(void *context, struct process *process, const struct gt_event *event,
                 bool is_summarised) {
    struct steps *steps = context;
    (void)is_summarised;
    if (!event->call || gt_event_failed(event) || event->op == GT_OP_FREE_RESULT ||
        event->flags & GT_EVENT_QUERY)
        return;
    uint64_t detail = event->op == GT_OP_LAUNCH ? event->object : 0;
    if (event->op == GT_OP_ALLOC && steps->all.count < SIZED_STEPS)
        detail = event->bytes;
    uint64_t key =
        gt_mix(gt_hash_pair((uintptr_t)process, (uint64_t)event->site << 16 | event->call), detail);
    uint64_t position = index_get(&steps->positions, key);
    if (!position) {
        PUSH(steps->all, (struct step){process, *event});
        index_put(&steps->positions, key, position = steps->all.count);
    }
    struct step *step = &steps->all.items[position - 1];
    step->bytes_ever += event->op == GT_OP_ALLOC ? event->bytes : 0;
    step->has_several_threads |= event->tid != step->first.tid;
}
