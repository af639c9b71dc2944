// A run of events in order, stored by column: each field as its change since the last event of
// the same operation.
#pragma once

#include "format/event.h"
#include "format/frame.h"

enum { GT_BATCH_EVENTS = 8192, GT_BATCH_COLUMNS = 9, GT_TIME_UNIT_NS = 1000 };

// What the next event is compared with; the writer and the reader keep it alike.
struct gt_batch_context {
    struct gt_event last[GT_OP_COUNT];
    uint64_t time, address;
};

struct gt_batch_writer {
    struct gt_batch_context context;
    uint8_t *storage;
    uint8_t *columns[GT_BATCH_COLUMNS];
    uint32_t count;
};

struct gt_batch_reader {
    struct gt_batch_context context;
    struct gt_cursor columns[GT_BATCH_COLUMNS];
    uint32_t left;
};

bool gt_batch_writer_init(struct gt_batch_writer *writer);
// The caller finishes a batch once it holds GT_BATCH_EVENTS events.
void gt_batch_add(struct gt_batch_writer *writer, const struct gt_event *event);
// Appends the batch to `out` as one frame, and starts an empty one.
bool gt_batch_finish(struct gt_batch_writer *writer, ZSTD_CCtx *compressor, uint64_t first_event,
                     struct gt_buffer *out);

bool gt_batch_reader_init(struct gt_batch_reader *reader, const struct gt_buffer *raw,
                          uint32_t count);
// Gives the next event, valid until the next call, or NULL. `left` stays above 0 after damage.
const struct gt_event *gt_batch_next(struct gt_batch_reader *reader);
