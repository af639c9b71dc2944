// A process under examination, with what all its episodes have in common.
#pragma once

#include "decoder/attribute/holders.h"
#include "decoder/evidence/evidence.h"
#include "decoder/evidence/leaks.h"
#include "decoder/evidence/outcomes.h"

struct subject {
    struct process *process;
    struct trace *trace;
    struct attribution *attribution;
    failure_groups failures;
    bool needs_no_cuda; // it looked for CUDA in a run that uses another vendor's devices
    struct machine_evidence machine;
    struct ending_evidence ending;
    struct leak_finder leak_finder;
    struct leak_evidence leak; // at its end
};

typedef LIST(struct process *) process_list;
typedef LIST(struct subject) subject_list;

subject_list subjects_of(const struct run *run, process_list processes, rule_files rules);
// The moments of the failures that were not handled.
time_list failure_moments(const struct subject *subject);
