// Every call of a run's processes in one order of time, those still in progress too.
#pragma once

#include "decoder/read/events.h"
#include "decoder/read/run.h"

struct call_source {
    struct trace *trace;
    struct gt_summary summary;
    struct events events;
    size_t next_kept, next_open;
    struct gt_event current;
    bool has_current, in_progress;
};

struct calls {
    const struct run *run;
    struct call_source *sources; // one for each of the run's traces
    struct call_source *last;
};

struct calls calls_open(const struct run *run);
// The source whose `current` comes next, or NULL.
struct call_source *calls_next(struct calls *calls);
// Says on standard error what the calls left out.
void calls_close(struct calls *calls);
