// What PyTorch does at the beginning of a pass, of a backward pass and of an optimizer's step.
#pragma once

#include "shim/record/part.h"
#include "shim/record/watch.h"

void gt_torch_module_call(struct gt_watched *call);
void gt_torch_backward(struct gt_watched *call);
void gt_torch_range(struct gt_watched *call);
// Before the caching allocator's report is recorded.
void gt_torch_before_request(void);
void gt_torch_before_failure(struct gt_thread *thread, bool asked_for_memory);
void gt_torch_steps_after_dlclose(void);
