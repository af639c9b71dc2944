// What a call that says "out of memory" really ran out of.
#pragma once

#include "decoder/diagnose/verdict.h"

struct verdict *diagnose_memory(process_list processes, struct process *process,
                                const struct failure *failure);
struct verdict *diagnose_resource(struct process *process, const struct failure *failure);
// A server that stops by itself, since its own memory budget leaves no room. Else NULL.
struct verdict *diagnose_budget(struct process *process);
