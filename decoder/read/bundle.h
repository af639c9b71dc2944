// A whole run in one file, with its symbols (docs/format.md).
#pragma once

#include "decoder/read/run.h"
#include "format/frame.h"

#include <stdio.h>

#define BUNDLE_MAGIC "GTBUNDLE"
#define BUNDLE_SUFFIX ".gtpack"

bool is_bundle(const char *path);
// Both return NULL, or why the bundle gave nothing.
const char *bundle_read(struct run *run, const char *path);
const char *bundle_decode(struct run *run, struct gt_cursor content);

struct bundle_writer {
    FILE *file;
    ZSTD_CCtx *compressor;
    uint64_t frames;
};

struct bundle_writer bundle_begin(FILE *file);
// `notes` and `problems` take the place of the image's own.
void bundle_add_trace(struct bundle_writer *writer, const struct image *image,
                      const struct gt_buffer *notes, texts problems);
void bundle_add_status(struct bundle_writer *writer, const struct run_status *status);
void bundle_add_problem(struct bundle_writer *writer, const char *problem);
void bundle_end(struct bundle_writer *writer);
