// PyTorch's allocator hears only a size. The shape is seen a moment earlier, where the tensor is
// made.
#pragma once

#include "shim/record/shapes.h"
#include "shim/record/watch.h"

void gt_torch_empty(struct gt_watched *call);
void gt_torch_empty_strided(struct gt_watched *call);
void gt_torch_resize(struct gt_watched *call);
void gt_torch_resize_storage(struct gt_watched *call);

// The shape that this thread's request for so many bytes is for, or NULL. It is given only once.
const struct gt_shape *gt_torch_take_shape(uint64_t bytes);
