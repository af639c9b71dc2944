// Gathers what a trace shows of the driver and the machine.
#pragma once

#include "decoder/evidence/evidence.h"
#include "decoder/evidence/outcomes.h"

struct machine_evidence machine_of_process(const struct process *process, failure_groups failures,
                                           bool run_has_allocated);
// Sets the fields that depend on whose devices the evidence is about.
void choose_vendor(struct evidence *evidence, const struct trace *trace, enum gt_vendor_id vendor);
// The start of a machine that was only probed.
struct evidence evidence_of_probe(const struct trace *machine);

// NULL unless the list of visible devices was changed after the driver had read it.
const char *late_list_of(const struct trace *trace, enum gt_vendor_id vendor);
bool ever_allocated(const struct process *process);
// As the program was told it; NULL if it never asked.
const char *device_count_of(const struct trace *trace, enum gt_vendor_id vendor);
// The newest static runtimes give up on an old driver without a call that would show it. Only the
// program's exception has their words.
void hear_static_runtime(struct driver_evidence *driver, texts exceptions);
