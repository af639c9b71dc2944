// What this thread's frames say about a call of a torch.nn.Module.
#pragma once

#include "shim/base/system.h"

// The innermost frame, if it is that of a module's call that lies inside no other; else 0.
uintptr_t gt_python_outermost_call(void);

// The rest takes that frame, under the notes lock.

struct gt_python_arguments {
    uintptr_t first_tensor; // or 0
    uintptr_t tensors[8];   // with those in tuples
    size_t tensor_count;
    uintptr_t labels; // or 0
    bool is_generating;
};

struct gt_python_arguments gt_python_arguments_of_call(uintptr_t frame);
// Whether the module's `training` is false. It takes no frame.
bool gt_python_is_evaluating(uintptr_t module);
// Whether the program has made an optimizer, even one that has not taken a step yet. It is slow.
bool gt_python_has_optimizer(uintptr_t frame);
// Whether the thread runs inside an optimizer's step, as a closure does. It takes no frame.
bool gt_python_is_in_optimizer(void);
