// What the ledger knew at a failure beside its holders: the tensors, and what had been growing.
#pragma once

#include "decoder/replay/pass_log.h"
#include "decoder/util/list.h"
#include "ledger/summary.h"

struct ledger_copy {
    struct gt_tensor_list tensors;
    struct gt_growth *growths; // only those that have risen
    size_t growth_count;
    uint64_t rounds;
    struct gt_pass_figures pass, fullest_pass;
    uint64_t most_in_earlier_passes;
    struct pass_logs logs;
};

// Not in the arena, since a server may survive millions of failures.
struct ledger_copy *ledger_copy_create(const struct gt_ledger *ledger, uint8_t device);
// Of a failure that has left the ring, only the growths are known. NULL if there were none.
struct ledger_copy *ledger_copy_of_kept(const struct gt_kept_event *kept);
void ledger_copy_destroy(struct ledger_copy *copy);
