// A file from torch.cuda.memory._dump_snapshot, read as the trace of one process.
#pragma once

#include "decoder/read/run.h"

// By its first bytes or its name.
bool is_torch_snapshot(const char *path);
// By their names.
texts torch_snapshots_in(const char *folder);
// Returns NULL, or why it cannot be read. `rank` is for a file whose name gives none; or -1.
const char *torch_snapshot_read(struct run *run, const char *path, int64_t rank);
