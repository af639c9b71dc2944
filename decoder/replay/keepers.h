// The last search for the variables that keep tensors alive.
#pragma once

#include "decoder/util/list.h"
#include "ledger/ledger.h"

struct kept_tensor {
    uint32_t keeper;
    uint64_t link;                     // its place in `tensors` plus 1; 0 if it was not seen
    uint64_t oldest_pass, newest_pass; // of its graph
    uint64_t graph_serial;
};

struct keeper_search {
    uint64_t time;                 // 0 if there was none
    struct gt_tensor_list tensors; // as they were then, on all devices, with unused entries
    struct kept_tensor *kept;
    size_t kept_count;
};

void keeper_search_see(struct keeper_search *search, struct gt_ledger *ledger,
                       const struct gt_event *event);
void keeper_search_deinit(struct keeper_search *search);
