// The named tensors in ggml's buffers of weights and caches. Each buffer is a pool of one segment.
#pragma once

#include "shim/record/row_types.h"
#include "shim/record/watch.h"

void gt_ggml_place_tensor(struct gt_watched *call);
void gt_ggml_free_buffer(P buffer, void *real);
