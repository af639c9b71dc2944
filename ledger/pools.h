// What a framework's pool says of itself as a whole: its segments, its limit, and that it is empty.
#pragma once

#include "ledger/blocks.h"

#include "format/event.h"

struct gt_ledger;

// These only spare searches through all blocks, so a summary does not store them.
struct gt_pools {
    struct gt_block last_host; // of a segment
    // The addresses that a pool has handed out since it was last cleared.
    struct gt_handed_out {
        uint64_t *addresses;
        size_t count;
        bool is_complete;
    } handed_out[GT_POOL_LIMIT];
};

void gt_pools_add_segment(struct gt_ledger *ledger, const struct gt_event *event);
void gt_pools_set_limit(struct gt_ledger *ledger, const struct gt_event *event);
void gt_pools_clear(struct gt_ledger *ledger, const struct gt_event *event);
void gt_pools_list_block(struct gt_handed_out *list, uint64_t address);
void gt_pools_deinit(struct gt_pools *pools);

static inline void gt_pools_note_block(struct gt_pools *pools, const struct gt_block *block) {
    if (GT_UNLIKELY(pools->handed_out[block->pool].is_complete))
        gt_pools_list_block(&pools->handed_out[block->pool], block->key);
}
