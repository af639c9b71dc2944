// Reads a TensorImpl. Its layout differs between releases, so it is worked out from the first
// tensors that are seen, with checked reads. Where that fails, nothing is read.
#pragma once

#include "shim/record/shapes.h"

// Tells the layout's search where this thread's newest tensor lies.
void gt_torch_tensor_was_made(uintptr_t data);
// Where the storage of a tensor that the caller keeps alive begins, or 0. Quick, once it has
// worked.
uintptr_t gt_torch_data_of(uintptr_t tensor);

struct gt_torch_tensor {
    struct gt_shape shape; // its type is NULL if the tensor could not be read
    unsigned element_bytes;
    bool is_on_host;
};

// With checked reads.
struct gt_torch_tensor gt_torch_describe(uintptr_t tensor);
// Whether any tensor has been described so far.
bool gt_torch_knows_layout(void);
// Its AutogradMeta, or 0.
uintptr_t gt_torch_autograd_part_of(uintptr_t tensor);
