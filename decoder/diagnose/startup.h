// Why CUDA or ACL never started. Whatever the later errors say, none of this is about memory.
#pragma once

#include "decoder/diagnose/verdict.h"

// NULL if the device started, or nothing shows that it did not.
struct verdict *diagnose_startup(process_list processes, struct process *process);
// The same for a machine that was only probed; `process` holds nothing but the facts.
struct verdict *diagnose_machine(struct process *process);
// For one failed call that speaks of devices or of start-up.
struct verdict *diagnose_device_error(struct process *process, const struct failure *failure);
// PyTorch refuses by itself in a forked child, which then makes no GPU call and leaves no trace.
struct verdict *diagnose_refused_fork(struct process *process);
const char *cuda_version_text(uint64_t version);
