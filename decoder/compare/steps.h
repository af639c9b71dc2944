// The distinct calls that succeeded in a run, gathered during its replay.
#pragma once

#include "decoder/replay/process.h"

struct step {
    struct process *process;
    struct gt_event first;
    uint64_t bytes_ever;
    bool has_several_threads;
};

struct steps {
    LIST(struct step) all; // in the order of their first calls, process by process
    struct index positions;
};

// An observer for replay_options, whose context is the steps.
void gather_step(void *context, struct process *process, const struct gt_event *event,
                 bool is_summarised);
