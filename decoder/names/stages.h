// What steps and their phases are called.
#pragma once

#include "ledger/accounts.h"

// As JSON and options spell them; the first is NULL.
extern const char *const phase_names[GT_PHASE_COUNT];

// What came before the first step was the loading. Between phases it is GT_PHASE_NONE.
enum gt_phase phase_in(uint64_t step, uint64_t phase);
// "step 3, micro-batch 2, backward pass"; NULL if nothing is known.
const char *stage_text(struct gt_stage stage);
