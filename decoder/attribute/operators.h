// The framework's operators, by the names that a program calls them.
#pragma once

#include "decoder/attribute/attribution.h"

// The outermost one that the program itself called, such as "softmax"; or NULL.
const char *operator_of_site(struct attribution *attribution, uint64_t site);
// The one that keeps a tensor for its backward pass; NULL if none does, or it has no name.
const char *operator_that_saved(struct attribution *attribution, const struct gt_tensor *tensor);
