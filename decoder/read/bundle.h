// A bundle: a whole run in one file, as a series of frames (docs/format.md).
#pragma once

#include "decoder/read/run.h"

#include <stdio.h>

#define BUNDLE_MAGIC "GTBUNDLE"

bool is_bundle(const char *path);
// Returns NULL, or why nothing could be read.
const char *bundle_read(struct run *run, const char *path);
const char *bundle_decode(struct run *run, struct gt_cursor content);

void bundle_write_start(FILE *file, size_t part_count);
// `notes` takes the place of the image's own.
void bundle_write_trace(FILE *file, const struct image *image, const struct gt_buffer *notes);
void bundle_write_status(FILE *file, const struct run_status *status);
