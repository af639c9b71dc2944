// What is said of a framework's pool, and advice in its own settings.
#pragma once

#include "decoder/explain/draft.h"

// Adds the facts and the figures. Nothing is said of a pool that only caches, as PyTorch's does.
void describe_pool(struct draft *draft);
// Adds to the advice on roles. Returns whether it stands for all that grows with the input.
bool advise_on_pools(struct draft *draft);
