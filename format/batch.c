#include "format/batch.h"

#include <stdlib.h>
#include <string.h>

enum column { OP, CHANGES, TIME, ADDRESS, BYTES, EXTRA, SITE, OBJECT, RARE };

enum change {
    CHANGED_ADDRESS = 1,
    CHANGED_BYTES = 2,
    CHANGED_EXTRA = 4,
    CHANGED_SITE = 8,
    CHANGED_OBJECT = 16,
    CHANGED_THREAD = 32, // tid and stream
    CHANGED_CALL = 64,   // code, and the eight bytes from `call` to `flags`
};

enum { COLUMN_SIZE = GT_BATCH_EVENTS * GT_VARINT_MAX, RARE_FIELDS = 4 };

static uint8_t *column_start(const struct gt_batch_writer *writer, size_t column) {
    return writer->storage + column * COLUMN_SIZE;
}

static void restart(struct gt_batch_writer *writer) {
    memset(&writer->context, 0, sizeof writer->context);
    for (size_t column = 0; column < GT_BATCH_COLUMNS; column++)
        writer->columns[column] = column_start(writer, column);
    writer->count = 0;
}

bool gt_batch_writer_init(struct gt_batch_writer *writer) {
    writer->storage = malloc((size_t)(RARE + RARE_FIELDS) * COLUMN_SIZE);
    if (writer->storage)
        restart(writer);
    return writer->storage;
}

static uint64_t call_word(const struct gt_event *event) {
    uint64_t word;
    memcpy(&word, (const uint8_t *)event + offsetof(struct gt_event, call), sizeof word);
    return word;
}

static inline void put(struct gt_batch_writer *writer, enum column column, uint64_t value) {
    writer->columns[column] = gt_write_varint(writer->columns[column], value);
}

// Only allocations and frees share an address history: a free often names the last allocation.
static inline uint64_t *address_base(struct gt_batch_context *context, unsigned op) {
    return op == GT_OP_ALLOC || op == GT_OP_FREE ? &context->address : &context->last[op].address;
}

void gt_batch_add(struct gt_batch_writer *writer, const struct gt_event *event) {
    struct gt_batch_context *context = &writer->context;
    unsigned op = event->op % GT_OP_COUNT;
    struct gt_event *last = &context->last[op];
    uint64_t *address = address_base(context, op);
    unsigned changes = 0;

    uint64_t time = GT_MAX(event->time / GT_TIME_UNIT_NS, context->time);
    put(writer, TIME, time - context->time);
    context->time = time;
    if (event->address != *address) {
        changes |= CHANGED_ADDRESS;
        put(writer, ADDRESS, gt_zigzag(event->address - *address));
        *address = event->address;
    }
    if (event->bytes != last->bytes) {
        changes |= CHANGED_BYTES;
        put(writer, BYTES, last->bytes = event->bytes);
    }
    if (event->extra != last->extra) {
        changes |= CHANGED_EXTRA;
        put(writer, EXTRA, last->extra = event->extra);
    }
    if (event->site != last->site) {
        changes |= CHANGED_SITE;
        put(writer, SITE, last->site = event->site);
    }
    if (event->object != last->object) {
        changes |= CHANGED_OBJECT;
        put(writer, OBJECT, last->object = event->object);
    }
    if (event->tid != last->tid || event->stream != last->stream) {
        changes |= CHANGED_THREAD;
        put(writer, RARE, last->tid = event->tid);
        put(writer, RARE, last->stream = event->stream);
    }
    uint64_t word = call_word(event);
    if (event->code != last->code || word != call_word(last)) {
        changes |= CHANGED_CALL;
        put(writer, RARE, (uint32_t)(last->code = event->code));
        put(writer, RARE, word);
        memcpy((uint8_t *)last + offsetof(struct gt_event, call), &word, sizeof word);
    }
    *writer->columns[OP]++ = (uint8_t)op;
    *writer->columns[CHANGES]++ = (uint8_t)changes;
    writer->count++;
}

bool gt_batch_finish(struct gt_batch_writer *writer, ZSTD_CCtx *compressor, uint64_t first_event,
                     struct gt_buffer *out) {
    uint8_t directory[(GT_BATCH_COLUMNS + 1) * GT_VARINT_MAX];
    struct gt_part parts[GT_BATCH_COLUMNS + 1];
    uint8_t *at = gt_write_varint(directory, GT_BATCH_COLUMNS);
    for (size_t column = 0; column < GT_BATCH_COLUMNS; column++) {
        const uint8_t *start = column_start(writer, column);
        parts[column + 1] = (struct gt_part){start, (size_t)(writer->columns[column] - start)};
        at = gt_write_varint(at, parts[column + 1].size);
    }
    parts[0] = (struct gt_part){directory, (size_t)(at - directory)};
    bool written =
        gt_frame_put(out, compressor, parts, GT_COUNT(parts), first_event, writer->count);
    restart(writer);
    return written;
}

bool gt_batch_reader_init(struct gt_batch_reader *reader, const struct gt_buffer *raw,
                          uint32_t count) {
    memset(reader, 0, sizeof *reader);
    struct gt_cursor cursor = gt_cursor_over(raw->data, raw->size);
    uint64_t sizes[GT_BATCH_COLUMNS] = {0};
    uint64_t column_count = gt_cursor_varint(&cursor);
    for (uint64_t column = 0; column < column_count && !cursor.failed; column++) {
        uint64_t size = gt_cursor_varint(&cursor);
        if (column < GT_BATCH_COLUMNS)
            sizes[column] = size;
    }
    for (size_t column = 0; column < GT_BATCH_COLUMNS; column++)
        reader->columns[column] = gt_cursor_take(&cursor, sizes[column]);
    if (cursor.failed || count > GT_BATCH_EVENTS || sizes[OP] != count || sizes[CHANGES] != count)
        return false;
    reader->left = count;
    return true;
}

const struct gt_event *gt_batch_next(struct gt_batch_reader *reader) {
    if (!reader->left)
        return NULL;
    struct gt_batch_context *context = &reader->context;
    struct gt_cursor *columns = reader->columns;
    unsigned op = *columns[OP].at++ % GT_OP_COUNT;
    unsigned changes = *columns[CHANGES].at++;
    struct gt_event *event = &context->last[op];
    uint64_t *address = address_base(context, op);

    context->time += gt_cursor_varint(&columns[TIME]);
    event->time = context->time * GT_TIME_UNIT_NS;
    if (changes & CHANGED_ADDRESS)
        *address += gt_unzigzag(gt_cursor_varint(&columns[ADDRESS]));
    event->address = *address;
    if (changes & CHANGED_BYTES)
        event->bytes = gt_cursor_varint(&columns[BYTES]);
    if (changes & CHANGED_EXTRA)
        event->extra = gt_cursor_varint(&columns[EXTRA]);
    if (changes & CHANGED_SITE)
        event->site = (uint32_t)gt_cursor_varint(&columns[SITE]);
    if (changes & CHANGED_OBJECT)
        event->object = (uint32_t)gt_cursor_varint(&columns[OBJECT]);
    if (changes & CHANGED_THREAD) {
        event->tid = (uint32_t)gt_cursor_varint(&columns[RARE]);
        event->stream = gt_cursor_varint(&columns[RARE]);
    }
    if (changes & CHANGED_CALL) {
        event->code = (int32_t)(uint32_t)gt_cursor_varint(&columns[RARE]);
        uint64_t word = gt_cursor_varint(&columns[RARE]);
        memcpy((uint8_t *)event + offsetof(struct gt_event, call), &word, sizeof word);
    }
    if (GT_UNLIKELY(columns[TIME].failed))
        return NULL;
    reader->left--;
    return event;
}
