// A file from torch.cuda.memory._dump_snapshot, read as the trace of one process.
#pragma once

#include "decoder/read/run.h"

// By its first bytes or its name.
bool is_torch_snapshot(const char *path);
// By their names.
texts torch_snapshots_in(const char *folder);
// These return NULL, or why nothing can be read.
const char *torch_snapshot_read(struct run *run, const char *path);
// One that cannot be read is a problem of the run, unless it names code.
const char *torch_snapshots_read(struct run *run, texts files);
