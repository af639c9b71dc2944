// What the layers that a forward pass did not reach would have added, judged by those that it did.
#pragma once

#include "decoder/project/lives.h"

struct remainder {
    bool is_known;
    struct load kept;   // until the end of the pass
    double guessed;     // of those bytes: for layers with no twin among the finished ones
    double largest;     // of the tensors still to come, logits aside
    double logits;      // their elements, whether they were reached or not
    double logit_bytes; // of one element
};

// The pass's last tensor is the one that was refused.
struct remainder remainder_of(const struct model *model, const struct pass *pass, bool is_training);
