// Verdicts for a process whose GPU calls explain nothing: how it ended is all there is.
#pragma once

#include "decoder/diagnose/verdict.h"

bool has_crashed(const struct process *process);
// "SIGSEGV at address 0x0 in …", "exit code 1", …
const char *ending_text(struct process *process);
// The same for the command that `gputrace run` started.
const char *status_text(const struct run_status *status);
struct verdict *diagnose_crash(struct process *process);
struct verdict *diagnose_kill(struct process *process);
// NULL unless some running process has been inside one call for `patience` nanoseconds.
struct verdict *diagnose_hang(process_list processes, uint64_t patience);
// `failure` is an error of no known kind, or NULL.
struct verdict *diagnose_unknown(struct process *process, const struct failure *failure);
struct verdict *diagnose_no_calls(const struct run *run);
