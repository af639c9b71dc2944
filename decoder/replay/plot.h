// A process through time in bounded space, for drawing: memory by account, launches and ranges.
// Where events outnumber the points, each point is the fullest moment of its stretch, and the
// peaks, the failures and the end are always points.
#pragma once

#include "decoder/replay/process.h"

enum landmark {
    LANDMARK_PEAK = 1,
    LANDMARK_TENSOR_PEAK = 2,
    LANDMARK_FAILURE = 4,
    LANDMARK_END = 8
};

struct point {
    struct gt_level level;
    struct gt_holding *changes; // each account's new bytes, where they differ from the last point's
    size_t change_count;
    unsigned landmarks;
    block_list blocks;               // at a landmark that the ring still holds
    const struct gt_tensor *tensors; // likewise
    size_t tensor_count;
};

struct track {
    unsigned device;
    struct point *points;
    size_t count;
    bool is_thinned;
};

// Launches that follow each other closely, named by the first.
struct burst {
    uint64_t begin, end, count;
    uint32_t kernel;
    uint8_t device;
};

// A range, or a mark if it takes no time.
struct span {
    uint64_t begin, end;
    uint32_t scope, tid, depth;
};

// A phase of a step, or several short ones that were joined and so have no phase.
struct stage_span {
    uint64_t begin, end;
    uint64_t first_step, last_step;
    enum gt_phase phase;
};

struct plot {
    LIST(struct track) tracks;
    LIST(struct burst) bursts;
    LIST(struct span) spans;
    LIST(struct stage_span) stages;
};

// Each limit is for the process as a whole, and is exceeded by a small factor at most.
struct plot_limits {
    size_t points, changes, spans;
};

// Replays the process once more. The first and the last few of `failures` become landmarks.
struct plot plot_of(const struct run *run, const struct process *process, time_list failures,
                    struct plot_limits limits);
void plot_deinit(struct plot *plot);
