// What keeps a process's tensors alive, as its last search for that found.
#pragma once

#include "decoder/attribute/attribution.h"
#include "decoder/evidence/evidence.h"

// Those that matter, on one device or on GT_DEVICE_UNKNOWN for all. The keepers of the leak come
// first, and else the largest.
keeper_list keepers_of(const struct process *process, unsigned device,
                       const struct leak_evidence *leak);
