#include "decoder/read/events.h"

#include "decoder/util/language.h"

// No honest batch is larger, and no honest summary expands further.
enum { BATCH_RAW_LIMIT = GT_BATCH_EVENTS * 256, SUMMARY_EXPANSION_LIMIT = 2048 };

static int by_first_event(const void *a, const void *b) {
    return COMPARE(((const struct stored_frame *)a)->header.first_event,
                   ((const struct stored_frame *)b)->header.first_event);
}

static bool read_summary(struct events *events, struct gt_summary *summary) {
    struct gt_cursor stream =
        gt_cursor_over(events->image->summary.data, events->image->summary.size);
    struct stored_frame newest = {0};
    for (struct stored_frame frame; gt_frame_next(&stream, &frame.header, &frame.packed);)
        if (frame.header.first_event >= newest.header.first_event)
            newest = frame;
    if (!newest.header.raw_size)
        return !events->image->commit.summary_size;
    uint64_t intervals = summary->ledger.history.interval_limit;
    if (newest.header.raw_size / SUMMARY_EXPANSION_LIMIT <= newest.header.packed_size &&
        gt_frame_expand(events->expander, &newest.header, newest.packed, &events->raw) &&
        gt_summary_decode(summary, gt_cursor_over(events->raw.data, events->raw.size)))
        return true;
    gt_summary_deinit(summary);
    gt_summary_init(summary, intervals);
    return false;
}

void events_init(struct events *events, struct image *image, struct gt_summary *summary) {
    *events = (struct events){.image = image, .expander = ZSTD_createDCtx()};
    require_memory(events->expander);
    if (!read_summary(events, summary))
        texts_add(&image->problems, tr("the summary of its oldest events is damaged"));
    events->number = summary->events;
    struct gt_cursor stream = gt_cursor_over(image->ring.data, image->ring.size);
    for (struct stored_frame frame; gt_frame_next(&stream, &frame.header, &frame.packed);)
        if (image->is_unordered || frame.header.first_event < image->commit.events)
            PUSH(events->frames, frame);
    SORT(events->frames, by_first_event);
}

static bool open_next_frame(struct events *events) {
    while (events->next_frame < events->frames.count) {
        const struct stored_frame *frame = &events->frames.items[events->next_frame++];
        if (frame->header.first_event >= events->number &&
            frame->header.raw_size <= BATCH_RAW_LIMIT &&
            gt_frame_expand(events->expander, &frame->header, frame->packed, &events->raw) &&
            gt_batch_reader_init(&events->batch, &events->raw, frame->header.count)) {
            events->missing += frame->header.first_event - events->number;
            events->number = frame->header.first_event;
            return true;
        }
    }
    return false;
}

const struct gt_event *events_next_slowly(struct events *events) {
    events->time = GT_MAX(events->time, events->batch.context.time * GT_TIME_UNIT_NS);
    events->batch.left = 0;
    while (open_next_frame(events)) {
        const struct gt_event *event = gt_batch_next(&events->batch);
        if (event) {
            events->number++;
            return event;
        }
    }
    events->batch.left = 0;
    if (!events->next_in_tail) {
        events->missing += minus(events->image->commit.events, events->number);
        events->number = GT_MAX(events->number, events->image->commit.events);
    }
    if (events->next_in_tail == events->image->tail.count)
        return NULL;
    events->current = events->image->tail.items[events->next_in_tail++];
    events->current.time -= events->current.time % GT_TIME_UNIT_NS;
    events->time = events->current.time = GT_MAX(events->current.time, events->time);
    events->number++;
    return &events->current;
}

void events_deinit(struct events *events) {
    ZSTD_freeDCtx(events->expander);
    gt_buffer_deinit(&events->raw);
}
