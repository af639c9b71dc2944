// Two runs side by side, aligned by meaning. Index 0 is run A and index 1 is run B.
#pragma once

#include "decoder/compare/steps.h"
#include "decoder/diagnose/diagnosis.h"

struct side {
    struct diagnosis *diagnosis;
    struct steps steps;
};

// `process` is NULL where a run made no such call.
struct located_event {
    struct process *process;
    struct gt_event event;
};

// A value is NULL where the run has none.
struct setting_difference {
    const char *key, *values[2];
};

struct memory_difference {
    enum role role;
    const char *layer;
    uint64_t bytes[2];
};

typedef LIST(struct setting_difference) setting_differences;
typedef LIST(struct memory_difference) memory_differences;

struct comparison {
    const struct diagnosis *diagnoses[2];
    bool diverges;
    struct located_event divergence[2];
    setting_differences environment;
    memory_differences memory;
    uint64_t total_bytes[2];
};

struct comparison compare(struct side sides[2], bool unfold);
// The other run's processes that are most like this one in rank and command.
process_list counterparts_of(const struct process *process, const struct diagnosis *other);
// `start_differs`: the runs part ways while the driver starts, so where it was found matters.
setting_differences compare_environments(const struct process *const processes[2],
                                         bool start_differs);
// The text with every path reduced to its last part.
const char *without_folders(const char *string);
