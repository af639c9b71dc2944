// The verdict on a whole run: the first failure that mattered, with the rest folded under it.
#pragma once

#include "decoder/diagnose/verdict.h"

typedef LIST(struct verdict *) verdict_list;

struct diagnosis {
    const struct run *run;
    process_list processes;
    struct verdict *verdict;
    verdict_list also;      // independent problems
    verdict_list incidents; // each out-of-memory error, in order of time
    texts notes;            // near misses, and what limits this report
    texts damage;           // why it is partial
    bool is_simulated;
};

// A process counts as hung after `patience` nanoseconds in one call.
struct diagnosis *diagnose(const struct run *run, process_list processes, uint64_t patience);
// The failure's holders on that device, else those at its peak.
struct gt_snapshot telling_snapshot(const struct diagnosis *diagnosis, struct process *process,
                                    unsigned device);
