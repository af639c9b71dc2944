// Finds the program's optimizer before its first step, which is when its state is made.
#pragma once

#include "shim/base/system.h"

// Its class and the options that change its memory, as in "AdamW fused". False if no variable of
// this frame or of its callers holds one. Under the notes lock.
bool gt_python_describe_optimizer(uintptr_t frame, char *out, size_t size);
