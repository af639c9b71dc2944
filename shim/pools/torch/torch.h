// Tensors inside a framework's cache. These run under the allocator's mutex, so they never call
// into the framework or wait for the GIL.
#pragma once

#include "shim/record/call.h"
#include "shim/record/part.h"

extern const struct gt_part gt_torch_part;

void gt_torch_tensor(P address, I64 bytes, Z allocated, Z reserved, U32 device, void *real);
void gt_torch_out_of_memory(I64 bytes, Z allocated, Z reserved, U32 device, void *real);
