// Memory that survives whole steps and keeps growing, in a process whose steps are known.
#pragma once

#include "decoder/evidence/families.h"
#include "decoder/replay/ledger_copy.h"

// One place's rise. Under a range for each step it is spread over the accounts of a family.
struct pile {
    LIST(uint64_t) accounts;
    uint64_t bytes;
    uint64_t rises, rises_in_blocks;
    uint64_t first_round, last_round;
    uint64_t falls, given_back;
};

typedef LIST(struct pile) pile_list;

// `rounds` is how many had begun. A failure needs less proof than a run that ended well.
bool keeps_growing(const struct pile *pile, uint64_t rounds, bool ran_out);
// Those that keep growing.
pile_list piles_in(struct attribution *attribution, const struct families *families,
                   const struct ledger_copy *ledger, bool ran_out);
