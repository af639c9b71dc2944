// What a training step is going to need and has not asked for yet: gradients, and an optimizer's
// state. A first step that fails in its forward pass would otherwise say nothing of them.
#pragma once

#include "shim/base/system.h"

// At the start of an outermost module's call that builds a graph, where the GIL is held.
void gt_torch_survey_training(uintptr_t frame, uintptr_t module);
void gt_torch_training_after_fork(void);
