// Advice from a projected step: each piece is a set of changes that is predicted to be enough.
#pragma once

#include "decoder/explain/draft.h"

// Returns whether it could say how much is enough. If not, it may still have offered fixes.
bool advise_on_step(struct draft *draft);
// "about 38 GiB for a whole step: activations 20.1 GiB, ..."; NULL unless the projection is whole.
const char *need_text(const struct projection *projection);
