// Adds up what keeps growing and is not meant to.
#pragma once

#include "decoder/evidence/growth.h"

struct leak_finder {
    struct attribution *attribution;
    struct families families;
    steady_rises steady;
};

struct leak_finder leak_finder_for(struct attribution *attribution);
// The largest on any device. `bytes` is 0 if there is none.
struct leak_evidence leak_at_end(const struct leak_finder *finder);
// For a failure that has its copy of the ledger.
struct leak_evidence leak_at_failure(const struct leak_finder *finder,
                                     const struct failure *failure);
