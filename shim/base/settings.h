// The settings, read once when the shim loads: the program may clear its environment later.
#pragma once

#include "shim/base/system.h"

#include <limits.h>

enum gt_unwinder { GT_UNWINDER_OWN, GT_UNWINDER_LIBUNWIND };

// As GPUTRACE_UNWINDER and the trace spell them.
static const char *const gt_unwinder_names[] = {
    [GT_UNWINDER_OWN] = "own",
    [GT_UNWINDER_LIBUNWIND] = "libunwind",
};

// docs/settings.md says what each one means.
struct gt_settings {
    char folder[PATH_MAX];
    char temporary_folder[PATH_MAX];
    uint64_t ring_size, disk_limit; // bytes
    uint64_t start_time;            // of the first process of this start, by the wall clock
    enum gt_unwinder unwinder;
    bool quiet;
    bool makes_room;
    bool launch_stacks;
    bool python;
    bool keepers;
    bool swaps_slots;
    bool signals;
    char complaint[768]; // one line on the settings that made no sense, said when tracing starts
};

// Also exports the run's folder and the injection variables, for children and libraries.
const struct gt_settings *gt_settings(void);
// Works where a program, such as bash, has replaced getenv.
const char *gt_environment(const char *name);
