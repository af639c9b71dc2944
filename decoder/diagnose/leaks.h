// Memory that grows by a piece at every step of a loop, and is still growing at the end.
#pragma once

#include "decoder/diagnose/verdict.h"

struct leak {
    uint64_t bytes, steps, site;
    unsigned device;
};

// The process's largest leak; `bytes` is 0 if it has none.
struct leak find_leak(struct process *process);
void explain_leak(struct verdict *verdict, struct leak leak);
// For a process that did not run out of memory. NULL if nothing leaks.
struct verdict *diagnose_leak(struct process *process, bool *is_serious);
