// Kernels that could not be loaded, and kernels that died.
#pragma once

#include "decoder/diagnose/verdict.h"

struct verdict *diagnose_missing_code(struct process *process, const struct failure *failure);
struct verdict *diagnose_new_ptx(struct process *process, const struct failure *failure);
struct verdict *diagnose_fault(struct process *process, const struct failure *failure);
// A library on the process's stacks that has no code for the card, when CUDA never started.
struct verdict *foresee_missing_code(struct process *process);
// "sm_80, sm_90a, PTX for sm_90"
const char *targets_text(const struct gt_targets *targets);
