// Paddle's tensors, whichever of its allocators serves them.
#pragma once

#include "shim/record/watch.h"

P gt_paddle_allocate(P self, Z bytes, void *real);
void gt_paddle_memory_event(struct gt_watched *call);
