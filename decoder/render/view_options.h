// Which part of a run to show, and how to group it.
#pragma once

#include "decoder/detect/diagnosis.h"

enum moment { AT_DEFAULT, AT_PEAK, AT_TENSOR_PEAK, AT_FAILURE, AT_END, AT_TIME };

struct view_options {
    enum grouping grouping;
    enum moment moment;
    struct stage_choice stage; // with AT_TIME, in place of a time
    bool is_detailed;          // a grouping, a moment or a count was asked for
    bool unfold, full_stack, what_if;
    size_t top;
    int device; // -1 for all
    unsigned width;
    bool colour;
};

struct gt_snapshot snapshot_to_show(const struct diagnosis *diagnosis,
                                    const struct subject *subject, unsigned device,
                                    const struct view_options *options);
bool shows_device(const struct view_options *options, const struct trace *trace, uint64_t slot);
