// What each account carries over from one round to the next. A round begins with each pass, except
// those of decoding, and with each capture of a graph.
#pragma once

#include "ledger/accounts.h"

// An account's latest unbroken rise. A summary stores the fields in this order.
struct gt_growth {
    uint64_t account;
    uint64_t bytes, blocks; // the most that it has carried over in this rise
    uint64_t base;          // the bytes that it began from
    uint64_t rises, rises_in_blocks;
    uint64_t first_round, last_round;
    uint64_t falls;
    uint64_t given_back; // the largest of the earlier rises
};

struct gt_rounds {
    uint64_t count;
    uint64_t work;                // when the last began
    uint64_t input, input_before; // elements, in the last two passes
    struct gt_growth *growths;    // by account; there may be fewer
    size_t growth_count;
};

bool gt_rounds_reserve(struct gt_rounds *rounds, size_t accounts);
// These return false for lack of memory. `input` is the elements of the new pass's input, or 0.
bool gt_rounds_begin(struct gt_rounds *rounds, struct gt_accounts *accounts, uint64_t input);
// A backward pass has ended, and may have freed what earlier rounds had piled up.
bool gt_rounds_notice_falls(struct gt_rounds *rounds, struct gt_accounts *accounts);
void gt_rounds_deinit(struct gt_rounds *rounds);
