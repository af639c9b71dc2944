// Records which of the program's variables keep PyTorch's tensors and graphs alive.
#pragma once

#include "shim/record/thread.h"

// Inside gt_enter, with the GIL. `exception` is the one that ends the program, or 0.
void gt_torch_record_keepers(struct gt_thread *thread, uintptr_t exception);
