// Where a whole device went at a failure, and how far the asker was from done.
#pragma once

#include "decoder/diagnose/verdict.h"

struct device_account account_for_device(process_list processes, const struct process *process,
                                         const struct failure *failure);

// The asker as one of a row of like blocks that each keep memory.
struct growth {
    uint64_t block, blocks, finished; // its number from 1, how many there are, how many hold memory
    uint64_t held, still_to_come;
};

// `still_to_come` is 0 unless the asker was growing.
struct growth project_growth(const struct process *process, holders parts,
                             const struct holder *request);
