// The least that a step which ran out of memory would still have needed.
#pragma once

#include "decoder/evidence/evidence.h"

// Sets the fields from `stage` on. The request and the roles must be known.
void measure_step(struct memory_evidence *memory, const struct failure *failure);
