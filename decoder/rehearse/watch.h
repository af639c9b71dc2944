// Follows a rehearsal while it runs, and says when it has shown all that it is likely to.
#pragma once

#include "decoder/read/follower.h"
#include "decoder/util/text.h"

enum stop {
    STOP_NONE,      // it goes on, or has ended by itself
    STOP_REPEATING, // the work goes on, and the peak stays
    STOP_IDLE,      // it waits, as a server does
    STOP_TIME_LIMIT,
};

// How far all its processes have come, together.
struct pulse {
    uint64_t work, steps, captures;
    uint64_t peak, tensor_peak;
    uint64_t fullest; // the most that one process had in use on one device
    uint64_t carried; // tensors at the start of the latest pass
    uint64_t input;   // elements in that pass
    bool is_training;
};

struct followed {
    const char *path;
    struct follower *follower;
};

struct watch {
    const char *folder;
    texts earlier_files;
    uint64_t patience, time_limit; // nanoseconds; with no patience it runs to its end

    LIST(struct followed) traces;
    struct pulse now, at_last_rise;
    uint64_t began, last_rise, last_activity, processor_ticks;
    bool input_varies, is_creeping; // since the last rise
};

enum stop watch_look(struct watch *watch);
void watch_deinit(struct watch *watch);
