#include "format/merge.h"

static uint64_t front_time(const struct gt_merge *merge, size_t at) {
    return gt_merge_front(merge->heap[at])->time;
}

void gt_merge_restore(struct gt_merge *merge, size_t at) {
    for (size_t child = 2 * at + 1; child < merge->count; child = 2 * at + 1) {
        if (child + 1 < merge->count && front_time(merge, child + 1) < front_time(merge, child))
            child++;
        if (front_time(merge, at) <= front_time(merge, child))
            return;
        struct gt_merge_source *parent = merge->heap[at];
        merge->heap[at] = merge->heap[child];
        merge->heap[child] = parent;
        at = child;
    }
}

void gt_merge_init(struct gt_merge *merge, struct gt_merge_source *sources, size_t count,
                   struct gt_merge_source **heap) {
    *merge = (struct gt_merge){.heap = heap};
    for (size_t i = 0; i < count; i++)
        if (sources[i].next != sources[i].end)
            heap[merge->count++] = &sources[i];
    for (size_t at = merge->count / 2; at-- > 0;)
        gt_merge_restore(merge, at);
}
