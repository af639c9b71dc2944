// One process under the rules that hold for it, with what has been worked out from them so far.
#pragma once

#include "decoder/attribute/rule_set.h"
#include "decoder/replay/process.h"

struct attribution {
    struct process *process;
    struct rule_set rules;
    bool is_overdrawn;              // a rehearsal let it take more than its devices have
    unsigned refusals_replayed;     // through the model of the allocator
    struct index sizes_beyond_help; // of requests that it refused too

    // Caches, which fill as they are asked.
    struct index frame_matches;  // by the frame's address
    struct index scope_matches;  // by the scope's kind and name
    struct index module_matches; // by the module's name
    struct index origins;        // by site
    struct index operators;      // by site, or by the code that saved a tensor
    struct index *wrappers;
    struct index *range_series;
};

// The [rule]s that match one frame, scope or module, and what they come to.
struct matches {
    rule_list rules;
    bool is_plumbing;
    bool is_entry;
    enum naming naming;
};

struct attribution *attribution_create(struct process *process, rule_files files);
const struct matches *matches_of_frame(struct attribution *attribution, const struct frame *frame);
const struct matches *matches_of_scope(struct attribution *attribution, struct scope scope);
const struct matches *matches_of_module(struct attribution *attribution, const char *name);

static inline bool frame_is_plumbing(struct attribution *attribution, const struct frame *frame) {
    return matches_of_frame(attribution, frame)->is_plumbing;
}
