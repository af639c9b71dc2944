// The report as text: one screen, the answer first.
#pragma once

#include "decoder/render/page.h"

void print_report(FILE *out, const struct diagnosis *diagnosis, const struct view_options *options);
void print_holders(struct page *page, struct process *process, const struct gt_snapshot *snapshot,
                   const struct device_account *account);
// "OUT OF MEMORY on NPU 2 (Atlas 300V Pro), rank 2, pid 42150"
const char *verdict_title(const struct verdict *verdict);
const char *process_title(const struct process *process, unsigned device);
