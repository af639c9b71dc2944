// Gives a site its role and its layer.
#pragma once

#include "decoder/attribute/rules.h"
#include "decoder/replay/process.h"

struct origin {
    enum role role;
    const char *layer;
    const struct frame *frame;       // the first outside allocator plumbing, or NULL
    const struct frame *python_line; // likewise, among the Python frames
    const char *library;             // the library or Python package of `frame`
    const struct stack *stack;
    bool is_cache; // taken by a framework's caching allocator
};

void origin_use_rules(const struct rules *rules);
const struct rules *origin_rules(void);
const struct origin *origin_of(struct process *process, uint64_t site);
struct origin origin_of_account(struct process *process, const struct gt_account_key *key);
// The origin's frame; but in stripped code, the Python line that called it says more than an
// offset.
const struct frame *telling_frame(const struct origin *origin);
bool frame_is_plumbing(struct frame *frame);

// model.layers.17.mlp becomes model.layers.*.mlp.
const char *fold_layer(const char *layer);
// The position and length of the first such number, or false.
bool find_block_number(const char *layer, size_t *start, size_t *length);
// "torch" for …/site-packages/torch/lib/libc10.so, else NULL.
const char *package_of(const char *path);
