// What the events mean for memory. The shim applies the events that leave the ring and the
// decoder applies the rest, so a wrapped trace and a whole one give the same figures.
#pragma once

#include "ledger/blocks.h"
#include "ledger/growth.h"
#include "ledger/history.h"
#include "ledger/pools.h"
#include "ledger/spans.h"
#include "ledger/tensors.h"

// A block whose free had not returned; it comes back if the free fails or never returns.
struct gt_pending_free {
    uint32_t tid;
    struct gt_block block;
};

struct gt_ledger {
    struct gt_blocks blocks;
    struct gt_accounts accounts;
    struct gt_history history;
    struct gt_tensors tensors;
    struct gt_rounds rounds;
    struct gt_pending_free *pending_frees;
    size_t pending_free_count;
    struct gt_spans graph_spans; // memory taken during captures
    // Device memory whose account has held no tensor yet. It follows from `blocks`, and is kept
    // only from the first tensor on, so a program without a pool pays nothing for it.
    struct gt_spans possible_segments;
    bool has_seen_tensors;
    struct gt_pools pools;
    uint64_t highest_pool;
    uint64_t next_serial, unbacked_tensors, time;
    bool failed; // past a limit, or out of memory: the figures are incomplete
};

void gt_ledger_init(struct gt_ledger *ledger, uint64_t history_intervals);
void gt_ledger_apply(struct gt_ledger *ledger, const struct gt_event *event);
// The live block that an allocation made or that a free names, or NULL.
struct gt_block *gt_ledger_block_of(const struct gt_ledger *ledger, const struct gt_event *event);
// The live tensor that begins at an address, in whichever pool; or NULL.
struct gt_block *gt_ledger_tensor_at(const struct gt_ledger *ledger, uint64_t address);
// For ledger/pools.c: these give a live block back, and put it into another account.
void gt_ledger_release(struct gt_ledger *ledger, struct gt_block *block);
void gt_ledger_move(struct gt_ledger *ledger, struct gt_block *block, struct gt_account_key key);
// Call after the last event: restores frees that never returned and closes the history.
void gt_ledger_finish(struct gt_ledger *ledger);
void gt_ledger_deinit(struct gt_ledger *ledger);
