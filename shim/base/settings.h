// The settings, read once when the shim loads: the program may clear its environment later.
#pragma once

#include "shim/base/system.h"

#include <limits.h>

struct gt_settings {
    char folder[PATH_MAX];
    char temporary_folder[PATH_MAX];
    uint64_t ring_size, disk_limit;
    bool quiet, launch_stacks, python, signals;
    char complaint[256]; // about a setting that made no sense, said when tracing starts
};

// Also exports the run's folder and the injection variables, for children and libraries.
const struct gt_settings *gt_settings(void);
// Works where a program, such as bash, has replaced getenv.
const char *gt_environment(const char *name);
